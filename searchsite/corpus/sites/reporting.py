"""What an operator is told about a site's options. No secret is ever shown."""

import json
from collections.abc import Mapping
from typing import Any

from searchsite.corpus.access import groups
from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.db.compiled_queries import compiled, integer
from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.models.sites import is_secret
from searchsite.corpus.states import PRIVATE, PUBLIC, SHOWN, Noindex, Role
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.reasons import Reason
from searchsite.text.inputs.groups import groups_in

PAGES_SAMPLED = 500  # the dashboard asks again and again
MOSTLY_NOINDEX = (
    "Most pages of {} are marked noindex, so they are not indexed. Some wikis mark every page that was changed lately. "
    "If the site is yours, set its option `noindex` to ignore."
)

_visited_pages = compiled(
    lambda: (
        SiteUrl.objects.admitted()
        .filter(site=integer(0), role=Role.PAGE, pass_number__isnull=False)
        .values_list("url__state", "url__reason_code")[:PAGES_SAMPLED]
    )
)


def shown(name: str, value: Any) -> str:
    if is_secret(name, value):
        return "(secret)"
    if name == "ca" and value:
        return "(certificate)"
    return "(default)" if value is None else json.dumps(value, ensure_ascii=False)


def changes(site: Site, options: Mapping[str, Any]) -> list[str]:
    """A line for each option that would change, with its old and its new value."""
    changed = site.changes_by(options)
    lines = [
        f"    {name}: {shown(name, getattr(site, name))} -> {shown(name, value)}"
        for name, value in changed.items()
        if name != "visible_chosen"
    ]
    if changed.get("visible_chosen") and "visible" not in changed:
        lines.append(f"    visible: (default) -> {shown('visible', site.visible)}")
    return lines


def privacy_notice(site: Site, viewer: Viewer = OPERATOR) -> str:
    """Empty unless the site is private because nobody has said who may see it."""
    if site.visible != PRIVATE or site.visible_chosen:
        return ""
    cause = "as every source is at first" if site.is_a_source else "because it is read with credentials"
    notice = (
        f"{site.seed} is private, {cause}: only superusers see it. "
        f"To change that, set its `visible` to {PUBLIC}, to users or to groups."
    )
    access = access_of(viewer)
    others = [each.seed for each in access.directory.overlapping(site) if each.id not in access.hidden_sites]
    if others:
        notice += f" Pages of {', '.join(others[:5])} that lie in its scope are private too, unless you `exclude` them."
    return notice


def groups_notice(site: Site) -> str:
    """Empty unless the site is visible to a group that does not exist."""
    if not (unknown := groups.unknown_among(groups_in(site.visible))):
        return ""
    named = (f"“{name}”" + f" (did you mean {','.join(meant)}?)" * bool(meant) for name, meant in unknown.items())
    return (
        f"There is no group {' or '.join(named)}. That name opens {site.seed} to nobody, "
        "until signing in brings the group or you add it in the admin."
    )


def secrets_notice(site: Site) -> str:
    """Empty unless this installation's key does not open the site's secrets."""
    if not (names := [f"`{name}`" for name in site.unreadable_secrets]):
        return ""
    return (
        f"{site.seed} is not crawled until you enter its {' and '.join(names)} again, "
        "or restore the secret key that was used for encrypting."
    )


def noindex_notice(site: Site) -> str:
    """Empty unless that mark keeps more pages out than are indexed."""
    if not site.id or site.noindex != Noindex.OBEY:
        return ""
    pages = _visited_pages(site.id)
    is_most = sum(code == Reason.NOINDEX for _, code in pages) > sum(state in SHOWN for state, _ in pages)
    return MOSTLY_NOINDEX.format(site.seed) if is_most else ""


def notices(site: Site, viewer: Viewer = OPERATOR) -> list[str]:
    found = privacy_notice(site, viewer), groups_notice(site), secrets_notice(site), noindex_notice(site)
    return list(filter(None, found))
