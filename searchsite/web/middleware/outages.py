"""Answers while the database or the index is away."""

import logging

from django.contrib.sessions.middleware import SessionMiddleware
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
    return meta.healthz(request) if is_a_health_check(request) else get_response(request)


def is_a_health_check(request: HttpRequest) -> bool:
    return request.path_info == "/healthz" and request.method in ("GET", "HEAD", "OPTIONS")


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
        return _refuse(request, error)


class Sessions(SessionMiddleware):
    def process_request(self, request: HttpRequest) -> None:
        super().process_request(request)
        # Any request deletes a session from before a change of password, and a search must not wait for that.
        request.session.may_wait_to_delete = request.method == "POST"  # type: ignore[attr-defined]

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """The session is stored after `ServiceUnavailable` has had its turn."""
        try:
            return super().process_response(request, response)
        except OUTAGES as error:
            return _refuse(request, error)


def _refuse(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.error("%s", as_fault(error))
    return refusals.unavailable(request)
