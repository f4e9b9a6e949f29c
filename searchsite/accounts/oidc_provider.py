"""The OpenID Connect provider: its metadata, and what can go wrong in talking to it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from cachetools.func import ttl_cache
from joserfc.errors import JoseError, MissingKeyError

from searchsite.config import config
from searchsite.errors import OrbweaveError

SECONDS_TO_ANSWER = 10
SECONDS_TO_KEEP_METADATA = 3600
ANY_TENANT = "{tenantid}"  # in the issuer that Microsoft declares for `common` and `organizations`
# Authlib takes an answer's shape on trust, so a page of HTML or a missing field may raise any of these.
UNUSABLE = (requests.RequestException, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


class SignOnError(OrbweaveError):
    """The provider refused, or its answer was not valid."""


class ProviderAwayError(SignOnError):
    """It gave no answer that can be used."""


@contextmanager
def provider() -> Iterator[Any]:
    """Authlib's client."""
    try:
        yield _client(config().oidc_issuer, config().oidc_client_id, config().oidc_client_secret)
    except (AuthlibBaseError, JoseError) as error:
        if error.error != MissingKeyError.error or not isinstance(error.__cause__, JoseError):
            raise SignOnError(str(error)) from None
        _client.cache_clear()  # or the empty set would be kept
        raise ProviderAwayError(f"{config().oidc_issuer} lists no keys at its jwks_uri") from None
    except UNUSABLE as error:
        _client.cache_clear()
        cause = f"{type(error).__name__}: {error}"
        raise ProviderAwayError(f"no usable answer from {config().oidc_issuer} ({cause})") from None


def serves_many_tenants(client: Any) -> bool:
    return ANY_TENANT in client.server_metadata["issuer"]


def is_its_issuer(client: Any, claims: Mapping[str, Any], issuer: str) -> bool:
    return bool(issuer == client.server_metadata["issuer"].replace(ANY_TENANT, str(claims.get("tid"))))


@ttl_cache(1, SECONDS_TO_KEEP_METADATA)
def _client(issuer: str, client_id: str, secret: str) -> Any:
    """It keeps the provider's metadata and keys."""
    options = {"code_challenge_method": "S256", "default_timeout": SECONDS_TO_ANSWER}
    client = OAuth().register("oidc", client_id=client_id, client_secret=secret or None, client_kwargs=options)
    client.server_metadata.update(_metadata_of(issuer.rstrip("/")))
    return client


def _metadata_of(issuer: str) -> dict[str, Any]:
    response = requests.get(f"{issuer}/.well-known/openid-configuration", timeout=SECONDS_TO_ANSWER)
    response.raise_for_status()
    metadata: dict[str, Any] = response.json()
    declared = metadata["issuer"].rstrip("/")
    if declared not in (issuer, re.sub("/(common|organizations)(?=/|$)", f"/{ANY_TENANT}", issuer)):
        raise ProviderAwayError(
            f"the provider calls itself {declared}, and not {issuer}. Set ORBWEAVE_OIDC_ISSUER to that. If it cannot "
            "be reached by that name, correct the public URL or the issuer in the provider's own settings"
        )
    return metadata
