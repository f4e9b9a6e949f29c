"""What a viewer may see. They become principals each time that is asked, so a change holds at once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from searchsite.corpus.access import acls
from searchsite.corpus.access.directory import Directory, directory
from searchsite.corpus.access.grants import site_principal
from searchsite.corpus.db.compiled_queries import Ids, compiled
from searchsite.corpus.models import Grant, Site, Url
from searchsite.corpus.states import SHOWN, SiteKind, State
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.text.ids import stable_id
from searchsite.text.urls import canonical, keys

MOST_WITH_ONE_LINK = 1000


class Access:
    """One viewer at one moment."""

    def __init__(self, sites: Directory, viewer: Viewer) -> None:
        self.directory, self.viewer = sites, viewer
        self.hidden_sites = frozenset(pk for pk in sites.restricted if not viewer.may_see(sites.sites[pk].visible))
        self.is_limited = bool(self.hidden_sites) or (sites.has_grants and not viewer.sees_all)
        own = {f"group:{group}" for group in viewer.groups} | ({f"user:{viewer.name}"} if viewer.name else set())
        lists = () if viewer.sees_all else (each for each in sites.acls if each[1] not in self.hidden_sites)
        self.principals = frozenset((
            *own,
            *map(site_principal, sites.restricted - self.hidden_sites),
            *(acls.principal_of(acl_id) for acl_id, _, checks in lists if acls.allows(checks, own)),
        ))  # fmt: skip
        self._sites_of_known = compiled(lambda: self.urls().filter(id__in=Ids(0)).values_list("id", "site"))

    def urls(self) -> QuerySet[Url]:
        """Those that the viewer may know of, hidden ones too."""
        urls = Url.objects.exclude(site__in=self.hidden_sites)
        if not self.is_limited or not self.directory.has_grants:
            return urls
        grants, is_theirs = Grant.objects.filter(url=OuterRef("id")), Q(principal__in=self.principals)
        readers = grants.filter(required=False)
        return urls.filter(
            ~Exists(grants.filter(~is_theirs, required=True)), ~Exists(readers) | Exists(readers.filter(is_theirs))
        )

    def known_urls(self, urls: Iterable[str]) -> set[str]:
        """The same for URLs that need not be stored, nor canonical. One that no site holds goes by the scopes."""
        if not self.is_limited:
            return set(urls)
        addresses = {url: _address_in(url) for url in urls}
        ids = set(map(stable_id, addresses.values()))
        allowed: dict[int | None, int] = dict(self._sites_of_known(ids))
        rest = ids - allowed.keys()
        barred: set[int | None] = (
            set(Url.objects.filter(id__among=rest).values_list("id", flat=True)) if rest else set()
        )
        if self.directory.has_sources and (unheld := [pk for pk in ids if not allowed.get(pk)]):  # they may be links
            allowed |= dict(self.urls().filter(link_id__among=unheld).values_list("link_id", "site"))
            barred |= set(Url.objects.filter(link_id__among=unheld).values_list("link_id", flat=True))

        def is_known(address: str) -> bool:
            if allowed.get(url_id := stable_id(address)):
                return True
            if keys.is_key(address):
                return False
            placement = self.directory.place(address)
            return url_id not in barred and self.hidden_sites.isdisjoint({placement.site, *placement.all_of})

        return {url for url, address in addresses.items() if is_known(address)}


def access_of(viewer: Viewer) -> Access:
    return _access(directory(), viewer)


_access = lru_cache(maxsize=256)(Access)


def visible_to(viewer: Viewer) -> QuerySet[Url]:
    """Whatever shows a document, its title or its text starts from here, or from the index's filter."""
    return access_of(viewer).urls().exclude(state=State.HIDDEN)


def visible_ids(url_ids: Collection[int], viewer: Viewer = STRANGER) -> set[int]:
    return set(visible_to(viewer).filter(id__among=url_ids).values_list("id", flat=True))


def visible_urls(urls: Iterable[str], viewer: Viewer = STRANGER) -> set[str]:
    ids = {url: stable_id(_address_in(url)) for url in access_of(viewer).known_urls(urls)}
    at_these = Q(id__among=ids.values()) | Q(link_id__among=ids.values())
    rows = Url.objects.filter(at_these, state=State.HIDDEN).values_list("id", "link_id")
    hidden = {pk for row in rows for pk in row}
    return {url for url, url_id in ids.items() if url_id not in hidden}


def address_at(url: str, viewer: Viewer = STRANGER) -> str:
    """Of the document that a result's URL stands for. Several may have one link; a crawled page there comes first."""
    address = _address_in(url)
    if keys.is_key(address) or not directory().has_sources:
        return address
    at_it = Q(id=stable_id(address), state__in=SHOWN) | Q(link_id=stable_id(address))
    found = visible_to(viewer).filter(at_it).values_list("link", "address")[:MOST_WITH_ONE_LINK]
    return min(found, key=lambda each: (bool(each[0]), each[0] != url, each), default=("", address))[1]


def _address_in(url: str) -> str:
    return keys.key_in(url) or canonical(url) or url


def visible_sites(sites: QuerySet[Site], viewer: Viewer = STRANGER) -> QuerySet[Site]:
    return sites.exclude(id__in=access_of(viewer).hidden_sites)


class Source(NamedTuple):
    name: str
    seeds: list[str]
    pages: int


def sources(viewer: Viewer = STRANGER) -> list[Source]:
    """By name. Sites that share a name are one source."""
    visible = visible_to(viewer)
    stands_in = Q(state=State.DUPLICATE) & ~Exists(visible.filter(id=OuterRef("target")))  # for a hidden original
    counts = dict(visible.filter(Q(state=State.INDEXED) | stands_in).values_list("site").annotate(Count("id")))
    seeds, pages = defaultdict(list), Counter[str]()
    for site in visible_sites(
        Site.objects.exclude(kind=SiteKind.LOOKUP).filter(blocked=False).order_by("seed"), viewer
    ):
        seeds[site.source].append(site.seed)
        pages[site.source] += counts.get(site.id, 0)
    return [Source(name, seeds[name], pages[name]) for name in sorted(seeds, key=str.casefold)]
