"""OpenID Connect: the authorization code flow with PKCE. Authlib checks the state, the nonce and the ID token."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from cachetools.func import ttl_cache
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from joserfc.errors import JoseError
from requests import RequestException

from searchsite.accounts import identities
from searchsite.config import config
from searchsite.errors import OrbweaveError

SECONDS_TO_ANSWER = 10
SECONDS_TO_KEEP_METADATA = 3600
NAME_CLAIMS = ("preferred_username", "email", "name", "sub")


class SignOnError(OrbweaveError):
    """The provider refused, or its answer was not valid."""


class ProviderAwayError(SignOnError):
    pass


def redirect_to_provider(request: HttpRequest, callback_url: str) -> HttpResponse:
    with _provider() as provider:
        # Some providers send groups only for a scope of that name, and others refuse a scope that they do not know.
        offered = provider.load_server_metadata().get("scopes_supported", ["profile", "email"])
        wanted = dict.fromkeys(["profile", "email", "groups", config().oidc_groups_claim])
        scope = " ".join(["openid", *(each for each in wanted if each in offered)])
        response: HttpResponse = provider.authorize_redirect(request, callback_url, scope=scope)
        return response


def account_from_callback(request: HttpRequest) -> User:
    with _provider() as provider:
        checks = {"aud": {"essential": True, "values": [config().oidc_client_id]}}
        token = provider.authorize_access_token(request, claims_options=checks)
        if "id_token" not in token:
            raise SignOnError("the provider sent no ID token")
        claims = dict(token["userinfo"])
        if not _is_complete(claims) and "userinfo_endpoint" in provider.load_server_metadata():
            claims = dict(provider.userinfo(token=token)) | claims
    subject = str(claims["sub"])
    if len(subject) > identities.MAX_SUBJECT_LENGTH or not subject.isprintable():
        raise SignOnError("the ID token's subject is not valid")
    name = next(str(claims[each]) for each in NAME_CLAIMS if claims.get(each))
    user = identities.account_of(claims["iss"], subject, name)
    if config().oidc_groups_claim != "off" and (write := identities.store_groups(user, groups_in(claims))):
        identities.wait_for(write)  # or the session would start with the old groups
    return user


def groups_in(claims: Mapping[str, Any]) -> frozenset[str]:
    value = _groups_claim(claims)
    return identities.group_names(value if isinstance(value, list) else [value])


def _groups_claim(claims: Mapping[str, Any]) -> object:
    """The claim's name may have dots of its own, or be a path such as realm_access.roles."""
    name = config().oidc_groups_claim
    value: object = claims
    for key in [name] if name in claims else name.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _is_complete(claims: Mapping[str, Any]) -> bool:
    return NAME_CLAIMS[0] in claims and (config().oidc_groups_claim == "off" or _groups_claim(claims) is not None)


@contextmanager
def _provider() -> Iterator[Any]:
    try:
        yield _client(config().oidc_issuer, config().oidc_client_id, config().oidc_client_secret)
    except RequestException as error:
        raise ProviderAwayError(f"no usable answer from {config().oidc_issuer}: {error}") from None
    except (AuthlibBaseError, JoseError) as error:
        raise SignOnError(str(error)) from None


@ttl_cache(1, SECONDS_TO_KEEP_METADATA)
def _client(issuer: str, client_id: str, secret: str) -> Any:
    """It keeps the provider's metadata and keys."""
    return OAuth().register(
        "oidc",
        client_id=client_id,
        client_secret=secret or None,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"code_challenge_method": "S256", "default_timeout": SECONDS_TO_ANSWER},
    )
