"""What a source's options allow, and what a change to them does to its documents."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from searchsite.config import config
from searchsite.corpus.access.directory import directory, scope_of
from searchsite.corpus.models import Site
from searchsite.corpus.sites.source_types import OPTIONS, local_path, path_under, type_of
from searchsite.corpus.states import PUBLIC, Permissions, SiteKind
from searchsite.corpus.writing import retention
from searchsite.corpus.writing.ingest import reassign_access
from searchsite.errors import InputError, OptionError
from searchsite.text.urls import keys


def check(site: Site) -> None:
    """An option with no effect is refused: whoever gives `permissions` believes that the documents are protected."""
    known, usual = type_of(site.seed), Site()
    for name in (*OPTIONS, "login", "login_as") if known else OPTIONS:
        if getattr(site, name) != getattr(usual, name) and not (known and name in known.options):
            label = known.label if known else "web site"
            raise OptionError(f"{name} has no effect on a site of this type ({label})", name)
    if not site.id and (path := local_path(site.seed)):
        if not os.path.isdir(path):
            raise InputError(f"there is no folder {path}")
        for other in directory().sites.values():
            if other.seed != site.seed and path_under(other.seed, site.seed) == "":
                raise InputError(f"{path} is the same folder as the source {other.seed}")


def check_from_the_web(site: Site, options: Mapping[str, Any]) -> None:
    """Whoever fills in a form may have no account on this machine, so gets neither its files nor its keys."""
    if site.id and site.changes_by(options).keys().isdisjoint(("auth", "endpoint", "ssh_key")):
        return  # it reads no more than it did
    if path := local_path(site.seed):
        allowed = (Path(folder).expanduser().resolve() for folder in config().folders)
        if not any(map(Path(path).resolve().is_relative_to, allowed)):
            where = ", ".join(config().folders) or "none is set"
            raise InputError(f"Here a folder must lie under ORBWEAVE_FOLDERS ({where}). `sites add` takes any.")
    for scheme, secret in (("s3:", "auth"), ("git+ssh:", "ssh_key")):
        if site.seed.startswith(scheme) and not options.get(secret, getattr(site, secret)):
            raise OptionError(
                f"Give the source its `{secret}`. Only `sites add` lets it use this machine's keys.", secret
            )


def inner_roots(site: Site) -> tuple[str, ...]:
    """The starts of the keys that are other sources' own: a folder inside this one has its own readers."""
    inner = (path_under(site.seed, other.seed) for other in directory().sites.values() if other.is_a_source)
    return tuple(f"{keys.root_of(site.seed)}{path}/" for path in inner if path)


def left_out(site: Site) -> list[int]:
    """The documents that it holds, and that its options do not take."""
    scope, held = scope_of(site), site.holdings.values_list("url", "url__address")
    return [pk for pk, address in held if site.blocked or not scope.takes(address)]


def taken_by(site: Site) -> dict[Site, list[int]]:
    """What a new source takes from those around it."""
    taken = {}
    for outer in directory().sites.values() if site.is_a_source and not site.id else ():
        if path := path_under(outer.seed, site.seed):
            inside = outer.documents.filter(address__startswith=f"{keys.root_of(outer.seed)}{path}/")
            taken[outer] = list(inside.values_list("id", flat=True))
    return taken


def exclusions_in_place_of(site: Site) -> dict[Site, str]:
    """The `exclude` that keeps each source around this one from showing its files to others once it is removed."""
    if site.kind != SiteKind.SOURCE or (site.visible, site.permissions) == (PUBLIC, Permissions.SITE):
        return {}
    others = Site.objects.filter(kind=SiteKind.SOURCE).exclude(visible=site.visible, permissions=site.permissions)
    paths = {outer: path for outer in others if (path := path_under(outer.seed, site.seed))}
    return {outer: f"{outer.exclude},/{path}/*".lstrip(",") for outer, path in paths.items()}


def apply(site: Site, changed: set[str], *, confirmed: bool) -> None:
    """Call this under the write lock. The rest is left to the next pass."""
    if not changed.isdisjoint(("include", "exclude", "blocked")):
        unwanted = left_out(site)
        retention.take_back(site, set(site.holdings.values_list("url", flat=True)) - set(unwanted))
        retention.leave_out(site, unwanted, confirmed=confirmed)
    if "permissions" in changed and site.permissions == Permissions.SOURCE:  # their readers are not known yet
        url_ids = list(site.documents.values_list("id", flat=True))
        reassign_access(url_ids, dict.fromkeys(url_ids, ()))
