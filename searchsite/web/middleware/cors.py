"""Which pages on other origins may use the API. django-cors-headers answers their preflights and adds its headers."""

from typing import Any

from corsheaders.signals import check_request_enabled
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import HttpHeaders

from searchsite.config import config
from searchsite.web.middleware import Handler, middleware
from searchsite.web.views.parameters import is_from_another_site


def is_allowed_origin(origin: str) -> bool:
    return bool(origin) and not {"*", origin}.isdisjoint(map(_as_browsers_send_it, config().embed_origins))


def _as_browsers_send_it(origin: str) -> str:
    origin = origin.lower().rstrip("/")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


@receiver(check_request_enabled)
def _may_be_answered(request: HttpRequest, **_: Any) -> bool:
    is_reading = request.method in ("GET", "HEAD", "OPTIONS") or request.path_info == "/api/lookups"
    return request.path_info.startswith("/api/") and is_reading and is_allowed_origin(request.headers.get("Origin", ""))


@middleware
def other_origins(get_response: Handler, request: HttpRequest) -> HttpResponse:
    """The API has no CSRF token, so that programs can call it. This comes before whatever reads a user's cookie."""
    is_from_a_script_or_form = "Origin" in request.headers or request.method == "POST"
    if request.path_info.startswith("/api/") and is_from_a_script_or_form and is_from_another_site(request):
        if not _may_be_answered(request):
            detail = "Another site's page may only search and read, and only if it is in ORBWEAVE_EMBED_ORIGINS."
            return JsonResponse({"detail": detail}, status=403)
        # A browser or a proxy adds these whichever page asks, so they do not show that the user trusts this one.
        for header in filter(None, ("Cookie", config().user_header, config().groups_header)):
            request.META.pop(HttpHeaders.to_wsgi_name(header), None)
        request.COOKIES, request.headers = {}, HttpHeaders(request.META)
    return get_response(request)
