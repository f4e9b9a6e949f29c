"""What holds for every request and answer, whichever view it is for."""

from django.http import HttpRequest, HttpResponse, QueryDict
from whitenoise.middleware import WhiteNoiseMiddleware

from searchsite.web import refusals
from searchsite.web.middleware import Handler, middleware
from searchsite.web.server import sample

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors '{}'"
)


@middleware
def content_security_policy(get_response: Handler, request: HttpRequest) -> HttpResponse:
    response = get_response(request)
    ancestors = "self" if response.get("X-Frame-Options") == "SAMEORIGIN" else "none"
    policy = POLICY.format(ancestors)
    # Chromium's Back restores even a `no-store` answer, but no sandboxed one. Pages have private.js instead.
    if "no-store" in response.get("Cache-Control", "") and not response.get("Content-Type", "").startswith("text/html"):
        policy += "; sandbox allow-downloads"
    response.headers.setdefault("Content-Security-Policy", policy)
    return response


@middleware
def keep_out_of_caches(get_response: Handler, request: HttpRequest) -> HttpResponse:
    """An answer for a user is never stored, unless its view says that it is the same for all."""
    was_signed_in = request.user.is_authenticated  # the view may sign out
    response = get_response(request)
    if was_signed_in or request.user.is_authenticated:
        response.headers.setdefault("Cache-Control", "private, no-store")
    return response


@middleware
def without_nul(get_response: Handler, request: HttpRequest) -> HttpResponse:
    """PostgreSQL refuses NUL in text, and any part of an address may reach a query, in Django's own views too."""
    request.path_info = request.path_info.replace("\0", "\ufffd")
    if any("\0" in text for name, values in request.GET.lists() for text in (name, *values)):
        request.GET = QueryDict(request.GET.urlencode().replace("%00", ""))
    return get_response(request)


@middleware
def wrong_method(get_response: Handler, request: HttpRequest) -> HttpResponse:
    """Django has no handler for 405, and answers with an empty page."""
    response = get_response(request)
    return refusals.wrong_method(request, response["Allow"]) if response.status_code == 405 else response


class StaticFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    def __init__(self, get_response: Handler) -> None:
        super().__init__(get_response)
        self.add_files(str(sample.folder()), prefix=sample.PREFIX)
