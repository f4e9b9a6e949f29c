"""Answers while the database or the index is away."""

import logging

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from searchsite.errors import InputError, OrbweaveError
from searchsite.startup import as_fault
from searchsite.web import refusals
from searchsite.web.middleware import Handler, middleware
from searchsite.web.views import meta

logger = logging.getLogger(__name__)

OUTAGES = (OperationalError, InterfaceError, OrbweaveError)


@middleware
def health_check(get_response: Handler, request: HttpRequest) -> HttpResponse:
    """Answers before the host name is checked, since a load balancer asks by the machine's address."""
    is_check = request.path_info == "/healthz" and request.method in ("GET", "HEAD", "OPTIONS")
    return meta.healthz(request) if is_check else get_response(request)


class ServiceUnavailable(MiddlewareMixin):
    """Answers 503, and logs one line."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            bool(request.user)  # reads the session now: Django calls `process_exception` for views only
        except OUTAGES as error:
            return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OUTAGES) or isinstance(error, InputError):
            return None
        logger.error("%s", as_fault(error))
        return refusals.unavailable(request)
