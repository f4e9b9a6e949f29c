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


@login_required
def page(request: HttpRequest) -> HttpResponse:
    """A new secret is in the answer to the form itself: a redirect would have to store it somewhere."""
    user, secret = user_of(request), ""
    if request.method == "POST":
        try:
            token, secret = tokens.prepare(user, parameter(request, "label"))
            change_own_data(request, token.save)
        except InputError as error:
            messages.error(request, str(error))
    context = {
        "tokens": user.reading_tokens.order_by("-id"),
        "secret": secret,
        "search_url": request.build_absolute_uri(reverse("api:search")),
    }
    return render(request, "web/account/tokens.html", context)


@login_required
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    change_own_data(request, user_of(request).reading_tokens.filter(pk=pk).delete, "The token no longer works.")
    return redirect("tokens")
