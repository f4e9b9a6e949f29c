import logging
import threading
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, QueryDict
from django.urls import reverse
from whitenoise.middleware import WhiteNoiseMiddleware

from searchsite.config import config
from searchsite.errors import InputError, OrbweaveError
from searchsite.startup import as_fault
from searchsite.web.api import refuse_token
from searchsite.web.middleware import body_limits
from searchsite.web.middleware.bearer_tokens import unauthorized
from searchsite.web.middleware.cors import may_be_answered
from searchsite.web.server import sample
from searchsite.web.server.waitress_server import THREADS
from searchsite.web.views import meta, refusals
from searchsite.web.views.parameters import is_from_another_site

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors '{}'"
)
HAS_ITS_OWN_TOKEN = body_limits.PUSH
ROUTES_FOR_PROGRAMS = ("/api/", "/mcp", "/metrics")
FORMS_THAT_NEVER_WAIT = ("/accounts/login/", "/accounts/logout/", "/lookups", "/api/lookups", "/search/clicks")
HAS_ITS_OWN_THREAD_LIMIT = "/mcp"
SECONDS_TO_WAIT_FOR_A_THREAD = 0.5


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        ancestors = "self" if response.get("X-Frame-Options") == "SAMEORIGIN" else "none"
        response.headers.setdefault("Content-Security-Policy", POLICY.format(ancestors))
        return response

    return middleware


def health_check(get_response: Handler) -> Handler:
    """Answers before the host name is checked, since a load balancer asks by the machine's address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        is_check = request.path_info == "/healthz" and request.method in ("GET", "HEAD", "OPTIONS")
        return meta.healthz(request) if is_check else get_response(request)

    return middleware


def without_nul(get_response: Handler) -> Handler:
    """PostgreSQL refuses NUL in text, and any part of an address may reach a query, in Django's own views too."""

    def middleware(request: HttpRequest) -> HttpResponse:
        request.path_info = request.path_info.replace("\0", "\ufffd")
        request.GET = QueryDict(request.GET.urlencode().replace("%00", ""))
        return get_response(request)

    return middleware


class ServiceUnavailable:
    """While the database or the index is away, answers 503 and logs one line."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            bool(request.user)  # reads the session now: Django calls `process_exception` for views only
        except (OperationalError, InterfaceError, OrbweaveError) as error:
            return self._refuse(request, error)
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        is_outage = isinstance(error, OperationalError | InterfaceError | OrbweaveError)
        return self._refuse(request, error) if is_outage and not isinstance(error, InputError) else None

    def _refuse(self, request: HttpRequest, error: Exception) -> HttpResponse:
        logger.error("%s", as_fault(error))
        return refusals.unavailable(request)


def limit_body(get_response: Handler) -> Handler:
    """Refuses by `Content-Length`, before anything reads the body."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        size = int(length) if str(length).isdecimal() else 0
        limit = body_limits.limit_for(request.path_info, request.headers.get("Authorization", ""), size)
        if size <= limit:
            return get_response(request)
        if request.path_info == body_limits.PUSH and limit == body_limits.DEFAULT:
            return refuse_token(request, None)
        return refusals.too_large(request, limit)

    return middleware


def same_origin_api(get_response: Handler) -> Handler:
    """The API has no CSRF token, so that programs can call it. Another site's page must not, unless it may embed."""

    def middleware(request: HttpRequest) -> HttpResponse:
        is_api_post = request.method == "POST" and request.path_info.startswith("/api/")
        if is_api_post and is_from_another_site(request) and not may_be_answered(request):
            return JsonResponse({"detail": "Another site's page may not send this request."}, status=403)
        return get_response(request)

    return middleware


def reserve_threads_for_searches(get_response: Handler) -> Handler:
    """A form may wait for the corpus's writer, so forms get half of the server's threads at most."""
    threads = threading.Semaphore(THREADS // 2)

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or request.path_info in (*FORMS_THAT_NEVER_WAIT, HAS_ITS_OWN_THREAD_LIMIT):
            return get_response(request)
        if not threads.acquire(timeout=SECONDS_TO_WAIT_FOR_A_THREAD):
            return refusals.unavailable(request)
        try:
            return get_response(request)
        finally:
            threads.release()

    return middleware


def form_without_session(get_response: Handler) -> Handler:
    """Says that a form was turned away for want of a session, and leads back to its page after signing in."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        doors = (reverse("sign-in"), reverse("admin:login"))
        if request.method != "POST" or not response.get("Location", "").startswith(doors):
            return response
        if request.user.is_authenticated or request.path in (*doors, reverse("sign-out")):
            return response
        messages.error(request, "Your session had ended, so nothing was changed. Sign in, and send the form again.")
        if "Referer" in request.headers and not is_from_another_site(request):
            return redirect_to_login("/" + "".join(request.headers["Referer"].split("/", 3)[3:]))
        return response

    return middleware


def wrong_method(get_response: Handler) -> Handler:
    """Django has no handler for 405, and answers with an empty page."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        return refusals.wrong_method(request, response["Allow"]) if response.status_code == 405 else response

    return middleware


class StaticFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    def __init__(self, get_response: Handler) -> None:
        super().__init__(get_response)
        self.add_files(str(sample.folder()), prefix=sample.PREFIX)


class SignInGate(LoginRequiredMiddleware):
    """With ORBWEAVE_LOGIN_REQUIRED, every view needs a user unless it is marked `login_not_required`."""

    def process_view(self, request: HttpRequest, view_func: Any, view_args: Any, view_kwargs: Any) -> Any:
        if not config().login_required or request.path_info == HAS_ITS_OWN_TOKEN:
            return None
        refusal: HttpResponseBase | None = super().process_view(request, view_func, view_args, view_kwargs)
        if refusal and request.path_info.startswith(ROUTES_FOR_PROGRAMS):
            return unauthorized("Sign in first, or send a reading token: Authorization: Bearer TOKEN.")
        return refusal
