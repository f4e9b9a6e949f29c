from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, QueryDict
from whitenoise.middleware import WhiteNoiseMiddleware

from searchsite.config import config
from searchsite.web import sample
from searchsite.web.views import refusals

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HAS_ITS_OWN_TOKEN = "/api/sites/push"


def content_security_policy(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def without_nul(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """PostgreSQL refuses NUL in text, and any part of an address may reach a query, in Django's own views too."""

    def middleware(request: HttpRequest) -> HttpResponse:
        request.path_info = request.path_info.replace("\0", "\ufffd")
        request.GET = QueryDict(request.GET.urlencode().replace("%00", ""))
        return get_response(request)

    return middleware


def wrong_method(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Django has no handler for 405, and answers with an empty page."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        return refusals.wrong_method(request, response["Allow"]) if response.status_code == 405 else response

    return middleware


class StaticFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        super().__init__(get_response)
        self.add_files(str(sample.folder()), prefix=sample.PREFIX)


class SignInGate(LoginRequiredMiddleware):
    """With ORBWEAVE_LOGIN_REQUIRED, every view needs a user unless it is marked `login_not_required`."""

    def process_view(self, request: HttpRequest, view_func: Any, view_args: Any, view_kwargs: Any) -> Any:
        if not config().login_required or request.path == HAS_ITS_OWN_TOKEN:
            return None
        refusal: HttpResponseBase | None = super().process_view(request, view_func, view_args, view_kwargs)
        if refusal and request.path.startswith("/api/"):
            return JsonResponse({"detail": "Sign in first."}, status=401)
        return refusal
