"""Signing in and up, and preferences."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.utils import timezone

from searchsite.accounts import first_admin, limits
from searchsite.accounts.models import ReaderName
from searchsite.accounts.preferences import LooksForm, keep, preferences_of
from searchsite.config import config
from searchsite.process.write_turns import storing
from searchsite.web.views.own_data import change_own_data
from searchsite.web.views.parameters import way_back

DOUBLE_CLICK_WITHIN = timedelta(minutes=1)


def _too_many(request: HttpRequest, limit: limits.Limit) -> HttpResponse:
    context = {"title": "Too many attempts", "text": f"Wait {limit.seconds / 60:.0f} minutes, then try again."}
    response = render(request, "web/message.html", context, status=429)
    response["Retry-After"] = f"{limit.seconds:.0f}"
    return response


class SignIn(auth.LoginView):
    template_name = "web/account/form.html"
    extra_context = {"title": "Sign in", "is_sign_in": True}  # noqa: RUF012

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """An attempt is counted before it is checked, so that many at once cannot slip through."""
        address, account = limits.address_of(request), limits.account_of(request.POST.get("username", ""))
        if not limits.SIGN_INS_FROM_AN_ADDRESS.allows(address):
            return _too_many(request, limits.SIGN_INS_FROM_AN_ADDRESS)
        if not limits.SIGN_INS_TO_A_NAME.allows(account):
            limits.SIGN_INS_FROM_AN_ADDRESS.refund(address)  # no password was tried
            return _too_many(request, limits.SIGN_INS_TO_A_NAME)
        self._counted = address, account
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        """The password was right, so it is no failed attempt even if the database is too busy for the session."""
        address, account = self._counted
        limits.SIGN_INS_FROM_AN_ADDRESS.refund(address)
        limits.SIGN_INS_TO_A_NAME.refund(account)
        with storing():
            return super().form_valid(form)


@login_not_required
def admin_sign_in(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated and not request.user.is_staff:
        raise PermissionDenied
    return auth.redirect_to_login(request.GET.get("next") or reverse("admin:index"))


class ChangePassword(SuccessMessageMixin, auth.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "web/account/form.html"
    title = "Change password"
    success_url = reverse_lazy("preferences")
    success_message = "Your password is changed."

    def form_valid(self, form: Any) -> HttpResponse:
        with storing():
            return super().form_valid(form)


@login_not_required
def sign_up(request: HttpRequest) -> HttpResponse:
    if not config().signup:
        raise Http404
    form: UserCreationForm[User] = UserCreationForm(request.POST if request.method == "POST" else None)
    back, user = way_back(request), None
    if form.is_valid():
        if not limits.SIGN_UPS.allows(limits.address_of(request)):
            return _too_many(request, limits.SIGN_UPS)
        try:
            with storing():
                user = form.save()
                ReaderName.objects.create(user=user)
        except OperationalError:
            limits.SIGN_UPS.refund(limits.address_of(request))
            raise
        except IntegrityError:  # another request took the name since it was checked
            limits.SIGN_UPS.refund(limits.address_of(request))
            form.add_error("username", "A user with that username already exists.")
    if user := user or _made_by_the_first_click(request):
        login(request, user)
        return redirect(back or "home")
    return render(
        request, "web/account/form.html", {"title": "Sign up", "form": form, "next": back, "is_sign_up": True}
    )


@login_not_required
def make_admin(request: HttpRequest, secret: str) -> HttpResponse:
    form: UserCreationForm[User] = UserCreationForm(request.POST if request.method == "POST" else None)
    user = None
    if first_admin.links_with(secret).exists() and form.is_valid():
        form.instance.is_staff = form.instance.is_superuser = True
        with storing():
            if first_admin.links_with(secret).delete()[0]:  # else another request was faster
                user = form.save()
    if not user and first_admin.links_with(secret).exists():
        return render(request, "web/account/form.html", {"title": "Make the admin account", "form": form})
    if user := user or _made_by_the_first_click(request):
        login(request, user)
        return redirect("dashboard")
    context = {"title": "This link no longer works", "text": "It was used, or the server has printed a newer one."}
    return render(request, "web/message.html", context, status=404)


def _made_by_the_first_click(request: HttpRequest) -> User | None:
    """The account that this very form has just made. After a double click, the browser shows the second answer."""
    name = request.POST.get("username", "").strip().replace("\0", "")
    form = AuthenticationForm(request, {"username": name, "password": request.POST.get("password1")})
    is_new = User.objects.filter(username=name, date_joined__gt=timezone.now() - DOUBLE_CLICK_WITHIN).exists()
    if is_new and limits.SIGN_INS_TO_A_NAME.allows(limits.account_of(name)) and form.is_valid():
        return form.get_user()
    return None


def preferences(request: HttpRequest) -> HttpResponse:
    if "for_account" in request.POST and not request.user.is_authenticated:
        return auth.redirect_to_login(request.path)
    form = LooksForm(request.POST if request.method == "POST" else None, instance=preferences_of(request))
    if not form.is_valid():
        return render(request, "web/account/preferences.html", {"form": form})
    response, confirmation = redirect("preferences"), "Your preferences are saved."
    if request.user.is_authenticated:
        change_own_data(request, lambda: keep(form.instance, request, response), confirmation)
    else:
        keep(form.instance, request, response)
        messages.success(request, confirmation)
    return response
