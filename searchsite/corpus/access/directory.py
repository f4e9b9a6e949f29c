"""All sites at one moment, with their scopes: where each may crawl, and which one a document belongs to."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from django.db.models import Exists, Func, Subquery

from searchsite.corpus.db.compiled_queries import compiled
from searchsite.corpus.models import AccessList, Grant, Site
from searchsite.corpus.states import PUBLIC, SiteKind
from searchsite.text.urls import keys, parts_of
from searchsite.text.urls.scope import Rules, globs_of, is_under

FIELDS = ("id", "seed", "landing", "kind", "scope", "include", "exclude", "also", "name", "visible", "boost")
SITES_REMEMBERED = 20_000  # so that a change to one site does not have all the others parsed again

_sites = compiled(lambda: Site.objects.order_by("id").values_list(*FIELDS))
_version = compiled(
    lambda: Site.objects.values_list(
        Func("stamp", function="SUM"),
        Subquery(AccessList.objects.order_by("-stamp").values("stamp")[:1]),
        Exists(Grant.objects.all()),
    )
)


class Placement(NamedTuple):
    """Site ids."""

    site: int | None = None
    all_of: frozenset[int] = frozenset()  # more restricted sites that a viewer needs
    one_of: frozenset[int] = frozenset()  # for a page that restricted sites found on a host of neither


def scope_of(site: Site) -> Rules:
    """On the site's own hosts."""
    return _scope(site.seed, site.landing, site.kind, site.scope, site.include, site.exclude, site.also)


@lru_cache(maxsize=SITES_REMEMBERED)
def _scope(seed: str, landing: str, kind: str, scope: str, include: str, exclude: str, also: str, /) -> Rules:
    if not seed.startswith(("http://", "https://")):
        return Rules(keys.root_of(seed), include=globs_of(include), exclude=globs_of(exclude))
    if kind == SiteKind.OWNER:
        return Rules(seed, exclude=globs_of(exclude))
    reach = "path" if scope == "path" else "host"
    return Rules(seed, landing, reach, include=globs_of(include), exclude=globs_of(exclude), also=tuple(also.split()))


class Directory:
    def __init__(self, sites: Iterable[Site], *, has_grants: bool = False) -> None:
        self.sites, self.has_grants = {site.id: site for site in sites}, has_grants
        self.restricted = frozenset(pk for pk, site in self.sites.items() if site.visible != PUBLIC)
        self.owned = tuple(sorted(site.seed for site in self.sites.values() if site.kind == SiteKind.OWNER))
        # An unlisted site has no scope: its pages belong to the site around its seed.
        self._scopes = {pk: scope_of(site) for pk, site in self.sites.items() if site.kind != SiteKind.LOOKUP}
        self._on_host: dict[str, set[int]] = defaultdict(set)
        for site_id, scope in self._scopes.items():
            for host in scope.hosts:
                self._on_host[host].add(site_id)
        self._closed: dict[int, tuple[Rules, ...]] = {}

    @cached_property
    def has_sources(self) -> bool:
        return any(site.is_a_source for site in self.sites.values())

    @cached_property
    def acls(self) -> list[tuple[int, int, Any]]:
        """Each one's id, site and checks."""
        return list(AccessList.objects.values_list("id", "site", "checks")) if self.has_sources else []

    def is_listed(self, site_id: int) -> bool:
        return site_id in self._scopes

    def closed_to(self, site: Site) -> tuple[Rules, ...]:
        """The restricted scopes that the site's crawl keeps out of. A restricted site keeps out of the inner ones."""
        if not self.restricted:
            return ()
        own, closed = scope_of(site), []
        in_reach = self._scopes.keys() if site.scope in ("domain", "web") else self._on_hosts_of(own)
        for other in (self._scopes[pk] for pk in sorted(self.restricted.intersection(in_reach) - {site.id})):
            if own.hosts.isdisjoint(other.hosts) or site.visible == PUBLIC or other.narrowness[0] > own.narrowness[0]:
                closed.append(other)
            elif other.narrowness > own.narrowness and site.kind != SiteKind.LOOKUP:
                closed.append(replace(other, takes_its_seed=False))  # which may be the front page of both
        return tuple(closed)

    def overlapping(self, site: Site) -> list[Site]:
        """The public sites that begin in its scope, or in whose scope it begins."""
        own = scope_of(site)
        nearby = self._on_hosts_of(own) - self.restricted - {site.id}
        others = ((self.sites[pk], self._scopes[pk]) for pk in sorted(nearby))
        return [other for other, scope in others if own.takes(other.landing or other.seed) or scope.takes(site.seed)]

    def _on_hosts_of(self, scope: Rules) -> set[int]:
        return {pk for host in scope.hosts for pk in self._on_host.get(host, ())}

    def keeps_out(self, site_id: int, address: str) -> bool:
        """Whether the address is another site's alone."""
        site = self.sites[site_id]
        if site.kind == SiteKind.OWNER:
            return False
        if site_id not in self._closed:
            self._closed[site_id] = self.closed_to(site)
        return any(other.takes(address) for other in self._closed[site_id]) or any(
            is_under(address, root) for root in self.owned
        )

    def place(self, address: str, holders: Collection[int] = ()) -> Placement:
        """A restricted site guards what it holds on its own hosts, and its scope but for the folders of others."""
        on_host = self._on_host.get(parts_of(address).host, set())
        if guards := {pk for pk in on_host & self.restricted if pk in holders or self._scopes[pk].takes(address)}:
            innermost = max(self._scopes[pk].narrowness[0] for pk in guards)
            guards = {pk for pk in guards if pk in holders or self._scopes[pk].narrowness[0] == innermost}
            return Placement(site := self._closest(guards, on_host), all_of=frozenset(guards - {site}))
        sites = [pk for pk in holders if pk in self._scopes]
        sites = sites or [pk for pk in on_host if self._scopes[pk].takes(address)] or list(holders)
        if public := [pk for pk in sites if pk not in self.restricted]:
            return Placement(self._closest(public, on_host))
        return Placement(sites[0]) if len(sites) == 1 else Placement(one_of=frozenset(sites))

    def _closest(self, site_ids: Iterable[int], on_host: set[int]) -> int:
        return max(site_ids, key=lambda pk: (self._scopes[pk].narrowness if pk in on_host else (0, False), -pk))


def directory() -> Directory:
    """Asks the database each time whether anything has changed. The same sites give the same object."""
    return _at_version(*_version()[0])


@lru_cache(maxsize=1)
def _at_version(of_sites: int | None, of_access_lists: int | None, has_grants: bool) -> Directory:
    return _directory(tuple(_sites()), of_access_lists, has_grants)


@lru_cache(maxsize=1)
def _directory(rows: tuple[tuple[Any, ...], ...], of_access_lists: int | None, has_grants: bool) -> Directory:
    return Directory(map(_site_of, rows), has_grants=has_grants)


@lru_cache(maxsize=SITES_REMEMBERED)
def _site_of(row: tuple[Any, ...]) -> Site:
    return Site(**dict(zip(FIELDS, row, strict=True)))
