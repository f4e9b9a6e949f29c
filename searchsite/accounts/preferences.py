"""A user's preferences are in the database; a visitor's are in a cookie."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject

from searchsite.accounts.kept_pages import finds_of
from searchsite.accounts.models import Preferences
from searchsite.config import config

COOKIE = "orbweave-looks"
LOOKS = ("theme", "density", "per_page")
COOKIE_SECONDS = 365 * 24 * 3600


class LooksForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Preferences
        fields = LOOKS
        widgets = dict.fromkeys(LOOKS, forms.RadioSelect)


def preferences_of(request: HttpRequest) -> Preferences:
    user = getattr(request, "user", None)
    if user and user.is_authenticated:
        return getattr(user, "preferences", None) or Preferences(user=user)  # read once, however often a page asks
    if COOKIE not in request.COOKIES:
        return Preferences()
    form = LooksForm(dict(zip(LOOKS, request.COOKIES[COOKIE].split("."), strict=False)))
    return form.instance if form.is_valid() else Preferences()


def keep(preferences: Preferences, request: HttpRequest, response: HttpResponse) -> None:
    if request.user.is_authenticated:
        looks = {name: getattr(preferences, name) for name in LOOKS}
        Preferences.objects.update_or_create(user=request.user, defaults=looks)
    else:
        value = ".".join(str(getattr(preferences, name)) for name in LOOKS)
        response.set_cookie(COOKIE, value, COOKIE_SECONDS, httponly=True, samesite="Lax", secure=request.is_secure())


def template_context(request: HttpRequest) -> dict[str, Any]:
    return {
        "preferences": SimpleLazyObject(lambda: preferences_of(request)),
        "new_finds": lambda: finds_of(request.user, is_new=True).count() if request.user.is_authenticated else 0,
        "signup_allowed": config().signup,
        "has_sign_on": bool(config().oidc_issuer),
    }
