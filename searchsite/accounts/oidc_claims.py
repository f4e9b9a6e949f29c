"""What the provider says of a person, in the ID token and beyond it."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urljoin

from requests import HTTPError

from searchsite.accounts import identities
from searchsite.accounts.admission import allow_list
from searchsite.accounts.oidc_provider import UNUSABLE, ProviderAwayError, SignOnError, serves_many_tenants
from searchsite.config import config
from searchsite.text.inputs.groups import GUID

logger = logging.getLogger(__name__)

NAME_CLAIMS = ("preferred_username", "email", "name", "sub")
GOOGLE, GMAIL = "https://accounts.google.com", ("gmail.com", "googlemail.com")
MAX_DOMAIN_LENGTH = 253
MEMBERSHIPS = "/v1.0/me/transitiveMemberOf?$select=id&$top=999"  # in Microsoft Graph
MOST_PAGES_OF_GROUPS = 20

Claims = Mapping[str, Any]


class Person(NamedTuple):
    issuer: str
    subject: str
    name: str
    domain: str  # of their mail address, if that is verified
    is_name_assigned: bool  # by the provider; people choose their display name
    groups: frozenset[str] | None  # None if the provider's are not used


def person_of(client: Any, token: Claims) -> Person:
    own: Claims = token["userinfo"]  # Authlib's name for the ID token's claims
    subject = str(own["sub"])
    if len(subject) > identities.MAX_SUBJECT_LENGTH or not subject.isprintable():
        raise SignOnError("the ID token's subject is not valid")
    claim = config().oidc_groups_claim
    has_too_many = claim in own.get("_claim_names", ()) or (claim == "groups" and bool(own.get("hasgroups")))
    lacks_groups = claim != "off" and not has_too_many and _groups_claim(own) is None
    lacks_domain = bool(allow_list().domains) and not verified_domain(own)
    is_complete = NAME_CLAIMS[0] in own and not lacks_groups and not lacks_domain
    more = {} if is_complete else _user_info(client, token, is_needed=lacks_groups or lacks_domain)
    claims = {**more, **own}
    groups = _groups_in_graph(client, token) if has_too_many else groups_in(claims)
    if serves_many_tenants(client):  # any tenant can call a group "hr"
        groups = frozenset(filter(GUID.fullmatch, groups))
    name = next(str(claims[each]) for each in NAME_CLAIMS if claims.get(each))
    # Each answer vouches only for its own address.
    domain = verified_domain(own) or verified_domain({**more, "iss": own["iss"]})
    is_assigned = name == claims.get(NAME_CLAIMS[0]) or (name == claims.get("email") and bool(domain))
    return Person(own["iss"], subject, name, domain, is_assigned, None if claim == "off" else groups)


def verified_domain(claims: Claims) -> str:
    """Entra's `email` is whatever a tenant's admin typed, unless `xms_edov` says that the tenant owns its domain."""
    is_verified = any(claims.get(name) in (True, "true", "1") for name in ("email_verified", "xms_edov"))
    domain = _lowered(str(claims.get("email")).partition("@")[2]) if is_verified else ""
    if claims["iss"] == GOOGLE and domain not in GMAIL:  # a private account keeps the address of a job that has ended
        domain = _lowered(str(claims.get("hd") or ""))
    return domain if len(domain) <= MAX_DOMAIN_LENGTH and domain.isprintable() else ""


def groups_in(claims: Claims) -> frozenset[str]:
    value = _groups_claim(claims)
    return identities.valid_groups(value if isinstance(value, list) else [value])


def _lowered(domain: str) -> str:
    """In ASCII alone: `str.lower` turns the Kelvin sign into a k."""
    return domain.encode(errors="replace").lower().decode()


def _groups_claim(claims: Claims) -> object:
    """The claim's name may have dots of its own, or be a path such as realm_access.roles."""
    name = config().oidc_groups_claim
    value: object = claims
    for key in [name] if name in claims else name.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _user_info(client: Any, token: Claims, *, is_needed: bool) -> Claims:
    """A client may have no right to it. But a fault that will pass must not take anyone's groups away."""
    try:
        return dict(client.userinfo(token=token)) if "userinfo_endpoint" in client.server_metadata else {}
    except UNUSABLE as error:
        status = error.response.status_code if isinstance(error, HTTPError) and error.response is not None else 0
        if is_needed and status not in (400, 401, 403, 404, 405):
            raise
        logger.warning("Signing in with the ID token's claims alone, since UserInfo failed: %r", str(error)[:300])
        return {}


def _groups_in_graph(client: Any, token: Claims) -> frozenset[str]:
    """Entra leaves out all groups of someone who has over 200. In each of its clouds, UserInfo is on Graph's host."""
    try:
        root = urljoin(client.server_metadata["userinfo_endpoint"], "/")
        url, ids = urljoin(root, MEMBERSHIPS), []
        for _ in range(MOST_PAGES_OF_GROUPS):
            response = client.get(url, token=token)
            response.raise_for_status()
            page = response.json()
            ids += [each["id"] for each in page["value"]]
            if not (url := page.get("@odata.nextLink")):
                return identities.valid_groups(ids)
            if not url.startswith(root):  # the token goes to no other host
                break
        cause = "its list does not end"
    except UNUSABLE as error:
        cause = str(error)[:150]
    raise ProviderAwayError(
        "this person has more groups than a token holds. In Entra, grant the application User.Read, or have it send "
        f"only the groups that are assigned to it. Microsoft Graph did not list them: {cause}"
    )
