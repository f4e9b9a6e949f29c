"""Signing in by the headers of a proxy that has checked who the visitor is. This makes no session."""

import logging
from typing import Any

from django.contrib import auth
from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import BadRequest
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject

from searchsite.accounts import identities
from searchsite.config import config
from searchsite.web.middleware import Handler

logger = logging.getLogger(__name__)

NAME_AT_SIGN_IN = "proxy_user"  # in the session


def proxy_sign_in(get_response: Handler) -> Handler:
    """The user is lazy, so that `ServiceUnavailable` sees a database that is away."""
    if config().user_header and not config().trusted_proxy:
        logger.warning("ORBWEAVE_USER_HEADER is ignored until ORBWEAVE_TRUSTED_PROXY gives the proxy's address.")
    elif config().user_header and config().trusted_proxy == "*":
        logger.warning("With ORBWEAVE_TRUSTED_PROXY=*, whoever can reach this port can sign in under any name.")

    def middleware(request: HttpRequest) -> HttpResponse:
        if not (name := _header(request, config().user_header)):
            return get_response(request)
        if len(name) > identities.MAX_SUBJECT_LENGTH or not name.isprintable():
            raise BadRequest
        request.user = SimpleLazyObject(lambda: _user(request, name))  # type: ignore[assignment]
        return get_response(request)

    return middleware


def _user(request: HttpRequest, name: str) -> User | AnonymousUser:
    """Someone behind the proxy may sign in to a local account too. That lasts until the proxy names someone else."""
    if request.session.get(NAME_AT_SIGN_IN) == name and (local := auth.get_user(request)).is_authenticated:
        return local
    user = identities.account_of(identities.PROXY, name, name)
    if not user.is_active:
        return AnonymousUser()
    user.is_named_by_proxy = True  # type: ignore[attr-defined]
    if config().groups_header:
        groups = identities.group_names(_header(request, config().groups_header))
        user.current_groups = groups  # type: ignore[attr-defined]
        identities.follow_groups(user, groups)  # for the user's tokens, feeds and watches
    return user


@receiver(auth.user_logged_in)
def _remember_name(request: HttpRequest, **_: Any) -> None:
    if name := _header(request, config().user_header):
        request.session[NAME_AT_SIGN_IN] = name


def _header(request: HttpRequest, name: str) -> str:
    """Empty unless the trusted proxy sent it."""
    if not (name and config().trusts(request.META.get("REMOTE_ADDR"))):
        return ""
    value = request.headers.get(name, "")
    try:
        return value.encode("latin-1").decode().strip()  # WSGI reads headers as Latin-1, and proxies write UTF-8
    except UnicodeError:
        return value.strip()
