"""Signing in and up, and preferences."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy

from searchsite.accounts import first_admin, limits
from searchsite.accounts.preferences import LooksForm, keep, preferences_of
from searchsite.config import config
from searchsite.text.tokens import lower
from searchsite.web.views.parameters import way_back


def user_of(request: HttpRequest) -> User:
    """In a view that needs a signed-in user."""
    return cast(User, request.user)


def _too_many(request: HttpRequest, limit: limits.Limit) -> HttpResponse:
    context = {"title": "Too many attempts", "text": f"Wait {limit.seconds / 60:.0f} minutes, then try again."}
    response = render(request, "web/message.html", context, status=429)
    response["Retry-After"] = f"{limit.seconds:.0f}"
    return response


class SignIn(auth.LoginView):
    template_name = "web/form.html"
    extra_context = {"title": "Sign in", "is_sign_in": True}  # noqa: RUF012

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """An attempt is counted before it is checked, so that many at once cannot slip through."""
        keys = {
            limits.SIGN_INS_FROM_AN_ADDRESS: limits.address_of(request),
            limits.SIGN_INS_TO_A_NAME: lower(request.POST.get("username", "").strip())[:150],
        }
        for limit, key in keys.items():
            if not limit.allows(key):
                return _too_many(request, limit)
        response = super().post(request, *args, **kwargs)
        if response.status_code == 302:
            for limit, key in keys.items():
                limit.refund(key)
        return response


@login_not_required
def admin_sign_in(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated and not request.user.is_staff:
        raise PermissionDenied
    return auth.redirect_to_login(request.GET.get("next") or reverse("admin:index"))


class ChangePassword(SuccessMessageMixin, auth.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "web/form.html"
    title = "Change password"
    success_url = reverse_lazy("preferences")
    success_message = "Your password is changed."


@login_not_required
def sign_up(request: HttpRequest) -> HttpResponse:
    if not config().signup:
        raise Http404
    form: UserCreationForm[User] = UserCreationForm(request.POST if request.method == "POST" else None)
    back = way_back(request)
    if form.is_valid():
        if not limits.SIGN_UPS.allows(limits.address_of(request)):
            return _too_many(request, limits.SIGN_UPS)
        login(request, form.save())
        return redirect(back or "home")
    return render(request, "web/form.html", {"title": "Sign up", "form": form, "next": back, "is_sign_up": True})


@login_not_required
def make_admin(request: HttpRequest, secret: str) -> HttpResponse:
    form: UserCreationForm[User] = UserCreationForm(request.POST if request.method == "POST" else None)
    if not first_admin.links_with(secret).exists():
        context = {"title": "This link no longer works", "text": "It was used, or the server has printed a newer one."}
        return render(request, "web/message.html", context, status=404)
    if form.is_valid():
        with transaction.atomic():
            if not first_admin.links_with(secret).delete()[0]:  # another request was faster
                raise Http404
            form.instance.is_staff = form.instance.is_superuser = True
            user = form.save()
        login(request, user)
        return redirect("dashboard")
    return render(request, "web/form.html", {"title": "Make the admin account", "form": form})


def preferences(request: HttpRequest) -> HttpResponse:
    form = LooksForm(request.POST if request.method == "POST" else None, instance=preferences_of(request))
    if form.is_valid():
        response = redirect("preferences")
        keep(form.instance, request, response)
        messages.success(request, "Your preferences are saved.")
        return response
    return render(request, "web/preferences.html", {"form": form})
