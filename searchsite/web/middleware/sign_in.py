"""Requests that need a user and have none."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from searchsite.config import config
from searchsite.web.middleware import Handler, middleware
from searchsite.web.middleware.bearer_tokens import takes_a_sites_token
from searchsite.web.views.parameters import is_from_another_site
from searchsite.web.views.refusals import unauthorized

ROUTES_FOR_PROGRAMS = ("/api/", "/mcp", "/metrics")


class SignInGate(LoginRequiredMiddleware):
    """With ORBWEAVE_LOGIN_REQUIRED, every view needs a user unless it is marked `login_not_required`."""

    def process_view(self, request: HttpRequest, view_func: Any, view_args: Any, view_kwargs: Any) -> Any:
        if not config().login_required or takes_a_sites_token(request):
            return None
        refusal = super().process_view(request, view_func, view_args, view_kwargs)
        if refusal and request.path_info.startswith(ROUTES_FOR_PROGRAMS):
            return unauthorized("Sign in first, or send a reading token: Authorization: Bearer TOKEN.")
        return refusal


@middleware
def form_without_session(get_response: Handler, request: HttpRequest) -> HttpResponse:
    """Says that a form was turned away for want of a session, and leads back to its page after signing in."""
    response = get_response(request)
    if request.method != "POST":
        return response
    doors = (reverse("sign-in"), reverse("admin:login"))
    is_turned_away = response.get("Location", "").startswith(doors) and not request.user.is_authenticated
    if not is_turned_away or request.path in (*doors, reverse("sign-out")):
        return response
    messages.error(request, "Your session had ended, so nothing was changed. Sign in, and send the form again.")
    if "Referer" in request.headers and not is_from_another_site(request):
        return redirect_to_login("/" + "".join(request.headers["Referer"].split("/", 3)[3:]))
    return response
