"""The host names that the site answers to. Under any other, a stranger's page could read it by DNS rebinding."""

import logging
import socket
from functools import lru_cache
from ipaddress import ip_address

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port

from searchsite.corpus.document_urls import request_origin
from searchsite.web import refusals
from searchsite.web.middleware import Handler, middleware
from searchsite.web.middleware.outages import is_a_health_check

logger = logging.getLogger(__name__)


def answer_to_this_machine(name: str) -> None:
    """Add its names, and every IP address: behind NAT or in a container it cannot know its own, and an address
    cannot be rebound."""
    own = socket.gethostname()
    short = own.partition(".")[0]
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, name, own, short, f"{short}.local", socket.getfqdn()]
    settings.ALLOW_IP_ADDRESSES = True


@middleware
def known_host(get_response: Handler, request: HttpRequest) -> HttpResponse:
    try:
        request.get_host()
    except DisallowedHost:
        host = request.headers.get("Host", "")
        if settings.ALLOW_IP_ADDRESSES and _is_an_address(host):
            request.get_host = lambda: host  # type: ignore[method-assign]
        elif not is_a_health_check(request):
            _log_once(host[:100])
            return refusals.wrong_host(request)
        else:
            return get_response(request)
    before = request_origin.set(f"{request.scheme}://{request.get_host()}")
    try:
        return get_response(request)
    finally:
        request_origin.reset(before)


def _is_an_address(host: str) -> bool:
    try:
        ip_address(split_domain_port(host)[0].strip("[]"))
    except ValueError:
        return False
    return True


@lru_cache(1000)
def _log_once(host: str) -> None:
    logger.warning("Refused a request for the host %r. If that name is yours, add it to ORBWEAVE_ALLOWED_HOSTS.", host)
