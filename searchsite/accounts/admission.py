"""ORBWEAVE_OIDC_ALLOW: who, of those whom the provider knows, may have an account.

It is checked at each sign-in, and against what that sign-in showed whenever a session, a token or a feed is used.
"""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from django.contrib.auth import get_user
from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject

from searchsite.accounts.identities import PROXY
from searchsite.accounts.models import Identity
from searchsite.accounts.open_issuers import may_be_open
from searchsite.config import config
from searchsite.errors import InputError
from searchsite.text.inputs.groups import is_in_any, split_groups, unquoted

DOMAIN = re.compile(r"@?([\w-]+(?:\.[\w-]+)+)")
Handler = Callable[[HttpRequest], HttpResponse]


class AllowList(NamedTuple):
    everyone: bool
    domains: list[str]
    groups: list[str]

    def admits(self, domain: str, groups: Collection[str]) -> bool:
        return self.everyone or domain in self.domains or is_in_any(self.groups, groups)


def allow_list() -> AllowList:
    entries = split_groups(config().oidc_allow)
    allowed = AllowList(not config().oidc_allow or "*" in entries, [], [])
    for entry in entries:
        if entry.startswith("group:") and (name := unquoted(entry.removeprefix("group:").strip())):
            allowed.groups.append(name)
        elif domain := DOMAIN.fullmatch(entry):
            allowed.domains.append(domain[1].lower())
        elif entry != "*":
            kinds = 'a mail domain like example.org, a group like group:hr or group:"Sales, EMEA", nor *'
            raise InputError(f"ORBWEAVE_OIDC_ALLOW: {entry!r} is neither {kinds}")
    return allowed


def check_settings() -> None:
    allowed = allow_list()
    if not any(allowed) or (not config().oidc_allow and may_be_open(config().oidc_issuer, config().public_url)):
        raise InputError(
            f"strangers may be able to get an account at {config().oidc_issuer}, so set ORBWEAVE_OIDC_ALLOW to your "
            "mail domains or group:NAME, or to * for everyone who has one"
        )
    if allowed.groups and config().oidc_groups_claim == "off":
        raise InputError("ORBWEAVE_OIDC_ALLOW names a group, but ORBWEAVE_OIDC_GROUPS_CLAIM is off")


def is_admitted(user: User) -> bool:
    """An account with a password of its own does not depend on the provider."""
    if (allowed := allow_list()).everyone or (user.password and user.has_usable_password()):
        return True
    domain = Identity.objects.filter(user=user).exclude(issuer=PROXY).values_list("domain", flat=True).first()
    return domain is None or allowed.admits(domain, set(user.groups.values_list("name", flat=True)))


def admitted_sessions(get_response: Handler) -> Handler:
    """A middleware. The user stays lazy, so that `ServiceUnavailable` sees a database that is away."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if config().oidc_allow:
            request.user = SimpleLazyObject(lambda: _user_of(request))  # type: ignore[assignment]
        return get_response(request)

    return middleware


def _user_of(request: HttpRequest) -> User | AnonymousUser:
    user = get_user(request)
    return user if isinstance(user, User) and is_admitted(user) else AnonymousUser()
