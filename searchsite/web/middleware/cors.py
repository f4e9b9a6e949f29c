"""The API for pages on other origins (CORS)."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import HttpHeaders
from django.utils.cache import patch_vary_headers

from searchsite.config import config
from searchsite.web.views.parameters import is_from_another_site

Handler = Callable[[HttpRequest], HttpResponse]
ROUTES_TO_POST_TO = ("/api/lookups",)
PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "7200",
}


def is_allowed_origin(origin: str) -> bool:
    return bool(origin) and not {"*", origin}.isdisjoint(map(_as_browsers_send_it, config().embed_origins))


def _as_browsers_send_it(origin: str) -> str:
    origin = origin.lower().rstrip("/")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


def may_be_answered(request: HttpRequest) -> bool:
    """Whether another origin's page may send this request to the API."""
    is_reading = request.method in ("GET", "HEAD", "OPTIONS") or request.path_info in ROUTES_TO_POST_TO
    return is_reading and is_allowed_origin(request.headers.get("Origin", ""))


def cross_origin_api(get_response: Handler) -> Handler:
    """Comes before whatever reads a cookie or a user's header, and puts its headers on their refusals too."""

    def answer_another_origin(request: HttpRequest) -> HttpResponse:
        if not may_be_answered(request):
            detail = "Another site's page may only search and read, and only if it is in ORBWEAVE_EMBED_ORIGINS."
            return JsonResponse({"detail": detail}, status=403)
        _drop_ambient_credentials(request)
        response = HttpResponse(status=204, headers=PREFLIGHT) if request.method == "OPTIONS" else get_response(request)
        response["Access-Control-Allow-Origin"] = request.headers["Origin"]
        return response

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/api/"):
            return get_response(request)
        is_cross_origin = "Origin" in request.headers and is_from_another_site(request)
        response = answer_another_origin(request) if is_cross_origin else get_response(request)
        patch_vary_headers(response, ["Origin"])
        return response

    return middleware


def _drop_ambient_credentials(request: HttpRequest) -> None:
    """A browser or a proxy adds these whichever page asks, so they do not show that the user trusts this one."""
    for header in filter(None, ("Cookie", config().user_header, config().groups_header)):
        request.META.pop(HttpHeaders.to_wsgi_name(header), None)
    request.COOKIES, request.headers = {}, HttpHeaders(request.META)
