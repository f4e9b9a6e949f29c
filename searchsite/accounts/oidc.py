"""OpenID Connect: the authorization code flow with PKCE. Authlib checks the state, the nonce and the ID token."""

import logging
import secrets
from functools import partial

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from searchsite.accounts import identities
from searchsite.accounts.admission import allow_list
from searchsite.accounts.oidc_claims import person_of
from searchsite.accounts.oidc_provider import SignOnError, is_its_issuer, provider
from searchsite.config import config

logger = logging.getLogger(__name__)

OTHER_SCOPES = "sign_on_other_scopes"  # in the session: the last request's state, and the scopes to try after it


class NotAllowedError(SignOnError):
    pass


def redirect_to_provider(request: HttpRequest, callback_url: str, scopes: list[str] | None = None) -> HttpResponse:
    with provider() as client:
        scope, *others = scopes or _scopes_to_try(client.server_metadata.get("scopes_supported", ["profile", "email"]))
        state = secrets.token_urlsafe()
        response: HttpResponse = client.authorize_redirect(request, callback_url, scope=scope, state=state)
    request.session[OTHER_SCOPES] = state, others
    return response


def retry_with_fewer_scopes(request: HttpRequest, callback_url: str) -> HttpResponse | None:
    """Keycloak lists the scopes of all its clients, and refuses one that this client lacks. Else None."""
    state, others = request.session.get(OTHER_SCOPES, ("", []))
    if not others or (request.GET.get("error"), request.GET.get("state")) != ("invalid_scope", state):
        return None
    logger.info("The provider refuses a scope. Asking for: %s", others[0])
    return redirect_to_provider(request, callback_url, others)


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
