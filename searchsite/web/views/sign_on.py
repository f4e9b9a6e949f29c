"""Single sign-on: the way to the provider, and back. Authlib is imported late, so only those who use it pay for it."""

import logging
from datetime import timedelta

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from searchsite.config import config
from searchsite.web.views.parameters import way_back

logger = logging.getLogger(__name__)

SESSION_LENGTH = timedelta(hours=12)  # groups are read at sign-in, so this is how old they can get


@login_not_required
@never_cache
def start(request: HttpRequest) -> HttpResponse:
    if not config().oidc_issuer:
        raise Http404
    from searchsite.accounts import oidc, oidc_provider

    try:
        return oidc.redirect_to_provider(request, _callback_url(request), way_back(request))
    except oidc_provider.SignOnError as error:
        return _failed(request, error, 502, way_back(request))


@login_not_required
@never_cache
def callback(request: HttpRequest) -> HttpResponse:
    if not config().oidc_issuer:
        raise Http404
    from searchsite.accounts import oidc, oidc_provider

    back, _, has_succeeded = oidc.attempt_of(request)
    if has_succeeded and request.user.is_authenticated:  # Back led to the provider, which has answered again
        return redirect(back or "home")
    try:
        if retry := oidc.retry_with_fewer_scopes(request, _callback_url(request)):
            return retry
        user = oidc.account_from_callback(request)
    except oidc.NotAllowedError as error:
        return _failed(request, error, 403, back)
    except oidc_provider.SignOnError as error:
        return _failed(request, error, 502 if isinstance(error, oidc_provider.ProviderAwayError) else 400, back)
    if not user.is_active:
        context = {"title": "Your account is not active", "text": "Ask whoever runs this search to turn it on again."}
        return render(request, "web/message.html", context, status=403)
    login(request, user)
    oidc.remember(request, request.GET["state"], oidc.Attempt(back, has_succeeded=True))
    request.session.set_expiry(SESSION_LENGTH)
    return redirect(back or "home")


def _callback_url(request: HttpRequest) -> str:
    return request.build_absolute_uri(reverse("sign-on-callback"))


def _failed(request: HttpRequest, error: Exception, status: int, back: str) -> HttpResponse:
    """The cause goes to the log alone: anyone can write an error's text into a link to the callback."""
    logger.warning("Single sign-on failed: %r", str(error)[:500])
    context = {"is_sign_in": True, "status": status, "next": back}
    return render(request, "web/account/sign_on_failed.html", context, status=status)
