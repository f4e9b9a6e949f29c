"""A user's reading tokens."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from searchsite.accounts import tokens
from searchsite.errors import InputError
from searchsite.web.views.own_data import change_own_data, user_of
from searchsite.web.views.parameters import parameter

NEW_TOKEN, SECONDS_TO_SHOW_IT = "new_token", 60  # a cookie


@login_required
def page(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _create(request)
    user, secret = user_of(request), request.COOKIES.get(NEW_TOKEN, "")
    context = {
        "tokens": user.reading_tokens.order_by("-id"),
        "secret": secret if secret and tokens.belongs_to(user, secret) else "",
        "search_url": request.build_absolute_uri(reverse("api:search")),
    }
    response = render(request, "web/account/tokens.html", context)
    if secret:
        response.delete_cookie(NEW_TOKEN, reverse("tokens"))
    return response


def _create(request: HttpRequest) -> HttpResponse:
    """It redirects, so that a reload makes no second token. A cookie takes the secret along, which is never stored."""
    response = redirect("tokens")
    try:
        token, secret = tokens.prepare(user_of(request), parameter(request, "label"))
        change_own_data(request, token.save)
        response.set_cookie(
            NEW_TOKEN, secret, SECONDS_TO_SHOW_IT, path=reverse("tokens"), secure=request.is_secure(), httponly=True,
            samesite="Strict",
        )  # fmt: skip
    except InputError as error:
        messages.error(request, str(error))
    return response


@login_required
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    change_own_data(request, user_of(request).reading_tokens.filter(pk=pk).delete, "The token no longer works.")
    return redirect("tokens")
