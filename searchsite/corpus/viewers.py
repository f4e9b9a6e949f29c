"""Who may see what. A viewer becomes a set of sites each time it is asked, so a change holds at once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from searchsite.corpus.access.memberships import Directory, Membership, directory
from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.states import PUBLIC, USERS, Role, SiteKind, State
from searchsite.text.ids import stable_id
from searchsite.text.inputs.groups import is_in_any, stored_groups
from searchsite.text.urls import canonical


@dataclass(frozen=True)
class Viewer:
    signed_in: bool = False
    groups: frozenset[str] = frozenset()
    sees_all: bool = False

    def may_see(self, visible: str) -> bool:
        """`visible` is a site's option of that name."""
        if self.sees_all or visible == PUBLIC:
            return True
        if visible == USERS:
            return self.signed_in
        return is_in_any(stored_groups(visible), self.groups)


STRANGER, OPERATOR = Viewer(), Viewer(signed_in=True, sees_all=True)


class Access:
    """What one viewer may see, at one moment."""

    def __init__(self, sites: Directory, viewer: Viewer) -> None:
        self.directory, self._viewer = sites, viewer
        self.hidden = frozenset(pk for pk in sites.restricted if not viewer.may_see(sites.sites[pk].visible))

    def allows(self, page: Membership) -> bool:
        """An index that lags may name a site that is gone, and that may have been restricted."""
        if not (sites := page.claiming | page.holding) <= self.directory.sites.keys():
            return self._viewer.sees_all
        return not sites or (self.hidden.isdisjoint(self.directory.guards(page)) and not sites <= self.hidden)

    def site_of(self, page: Membership) -> Site | None:
        known = (pk for pk in page.claiming | page.holding if pk in self.directory.sites)
        return self.directory.closest(page, [pk for pk in known if pk not in self.hidden])

    def visible_ids(self, url_ids: Collection[int]) -> set[int]:
        if not self.hidden:
            return set(url_ids)
        return set(url_ids) - {pk for pk, page in self.directory.of_ids(url_ids).items() if not self.allows(page)}

    def visible_urls(self, urls: Iterable[str]) -> set[str]:
        """The URLs need not be stored, nor canonical."""
        if not self.hidden:
            return set(urls)
        addresses = {url: canonical(url) for url in urls}
        pages = self.directory.of_addresses({stable_id(each): each for each in addresses.values() if each})
        return {url for url, address in addresses.items() if not address or self.allows(pages[stable_id(address)])}


def access_of(viewer: Viewer) -> Access:
    return _access(directory(), viewer)


_access = lru_cache(maxsize=256)(Access)


def visible_ids(url_ids: Collection[int], viewer: Viewer = STRANGER) -> set[int]:
    return access_of(viewer).visible_ids(url_ids)


def visible_urls(urls: Iterable[str], viewer: Viewer = STRANGER) -> set[str]:
    return access_of(viewer).visible_urls(urls)


def visible_sites(sites: QuerySet[Site], viewer: Viewer = STRANGER) -> QuerySet[Site]:
    return sites.exclude(id__among=hidden) if (hidden := access_of(viewer).hidden) else sites


class Source(NamedTuple):
    name: str
    seeds: list[str]
    pages: int


def sources(viewer: Viewer = STRANGER) -> list[Source]:
    """By name. Sites that share a name are one source."""
    sites = Site.objects.exclude(kind=SiteKind.LOOKUP).filter(blocked=False).order_by("seed")
    shown = Q(url__state=State.INDEXED)
    if hidden := access_of(viewer).hidden:  # a copy stands in for a hidden original
        pages_there = SiteUrl.objects.filter(site__among=hidden, refusal="").values("url")
        shown = (shown | Q(url__state=State.DUPLICATE, url__target__in=pages_there)) & ~Q(url__in=pages_there)
    held = SiteUrl.objects.filter(shown, refusal="", role=Role.PAGE)
    counts = dict(held.values_list("site_id").annotate(Count("id")))
    seeds, pages = defaultdict(list), Counter[str]()
    for site in sites:
        if viewer.may_see(site.visible):
            seeds[site.source].append(site.seed)
            pages[site.source] += counts.get(site.id, 0)
    return [Source(name, seeds[name], pages[name]) for name in sorted(seeds, key=str.casefold)]
