"""OpenID Connect: the authorization code flow with PKCE. Authlib checks the state, the nonce and the ID token."""

import logging
import secrets
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from searchsite.accounts import identities
from searchsite.accounts.admission import allow_list
from searchsite.accounts.oidc_claims import person_of
from searchsite.accounts.oidc_provider import SignOnError, is_its_issuer, provider
from searchsite.config import config

logger = logging.getLogger(__name__)

ATTEMPTS = "sign_on_attempts"  # in the session, by state: each tab has its own
KEPT_ATTEMPTS = 10


class Attempt(NamedTuple):
    back: str = ""  # the page to return to
    other_scopes: Sequence[str] = ()  # to try if the provider refuses this one
    has_succeeded: bool = False


class NotAllowedError(SignOnError):
    pass


def attempt_of(request: HttpRequest) -> Attempt:
    """The one that a request to the callback answers."""
    return Attempt(*request.session.get(ATTEMPTS, {}).get(request.GET.get("state"), ()))


def remember(request: HttpRequest, state: str, attempt: Attempt) -> None:
    attempts = request.session.get(ATTEMPTS, {}) | {state: attempt}
    request.session[ATTEMPTS] = dict(list(attempts.items())[-KEPT_ATTEMPTS:])


def redirect_to_provider(
    request: HttpRequest, callback_url: str, back: str, scopes: Sequence[str] = ()
) -> HttpResponse:
    with provider() as client:
        scope, *others = scopes or _scopes_to_try(client.server_metadata.get("scopes_supported", ["profile", "email"]))
        state = secrets.token_urlsafe()
        response: HttpResponse = client.authorize_redirect(request, callback_url, scope=scope, state=state)
    remember(request, state, Attempt(back, others))
    return response


def retry_with_fewer_scopes(request: HttpRequest, callback_url: str) -> HttpResponse | None:
    """Keycloak lists the scopes of all its clients, and refuses one that this client lacks. Else None."""
    back, others, _ = attempt_of(request)
    if not others or request.GET.get("error") != "invalid_scope":
        return None
    logger.info("The provider refuses a scope. Asking for: %s", others[0])
    return redirect_to_provider(request, callback_url, back, others)


def account_from_callback(request: HttpRequest) -> User:
    with provider() as client:
        checks = {
            "aud": {"essential": True, "values": [config().oidc_client_id]},
            "iss": {"essential": True, "validate": partial(is_its_issuer, client)},
        }
        token = client.authorize_access_token(request, claims_options=checks)
        if "id_token" not in token:
            raise SignOnError("the provider sent no ID token")
        person = person_of(client, token)
    if allow_list().admits(person.domain, person.groups or ()):
        account = identities.account_of(person.issuer, person.subject, person.name, is_assigned=person.is_name_assigned)
        identities.store_claims(account, person.domain, person.groups)
        return account
    if user := identities.known_account(person.issuer, person.subject):
        identities.store_claims(user, person.domain, person.groups)  # this ends its tokens, feeds and sessions
    domain = f"the verified domain {person.domain}" if person.domain else "no verified mail domain"
    groups = ", ".join(sorted(person.groups or ())) or "none"
    raise NotAllowedError(f"ORBWEAVE_OIDC_ALLOW does not admit {person.name[:100]}, with {domain}; groups: {groups}")


def _scopes_to_try(offered: list[str]) -> list[str]:
    """Some providers send groups only for a scope of that name, and others refuse a scope that they do not know."""
    usual, claim = ["profile", "email"], config().oidc_groups_claim
    choices = [[*usual, "groups", claim], [*usual, claim], [*usual, "groups"], usual, ["email"], []]
    scopes = (dict.fromkeys(["openid", *(each for each in wanted if each in offered)]) for wanted in choices)
    return list(dict.fromkeys(map(" ".join, scopes)))
