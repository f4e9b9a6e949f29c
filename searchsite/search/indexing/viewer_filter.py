"""The one filter that keeps a viewer to what they may see of the index, and the sources and boosts of that.

An entry names its site and its grants, and nothing of the site's options, so a change to those holds at once.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from cachetools import LRUCache

from searchsite.corpus.access.grants import site_principal
from searchsite.corpus.access.visibility import Access
from searchsite.corpus.states import SHOWN
from searchsite.corpus.writing import changes
from searchsite.search.backends.batch_cache import BatchCache
from searchsite.search.backends.interface import Completion, Reader, Statistics
from searchsite.search.backends.queries import EVERYTHING, Among, Bool, Query, Term, among, any_of, filtered
from searchsite.search.fields import EVERYONE

VIEWERS_REMEMBERED, TERMS_REMEMBERED = 256, 1000


@dataclass
class Counted:
    """What is known so far of the pages that a filter leaves."""

    statistics: Statistics | None = None
    frequencies: BatchCache[int] = field(default_factory=lambda: BatchCache(TERMS_REMEMBERED))


class Contents(NamedTuple):
    """What one index has."""

    pages_by_site: dict[int, int]
    required: list[str]
    has_readers: bool
    filters: LRUCache[tuple[Access, frozenset[int]], "ViewerFilter"]
    counted: WeakValueDictionary[Query, Counted]  # shared by the viewers whose filters are equal


class ViewerFilter:
    def __init__(self, contents: Contents, access: Access, outdated: frozenset[int]) -> None:
        """`outdated` are the pages that the index still has, and that the viewer may no longer see."""
        self.access, sites, sees_all = access, access.directory.sites, access.viewer.sees_all
        # An index that lags may name a site that is gone, and that may have been restricted.
        shown = [pk for pk in contents.pages_by_site if pk in sites or not pk or sees_all]
        self.boosts = {pk: sites[pk].boost if pk in sites else 1.0 for pk in shown if pk not in access.hidden_sites}
        self.sources = {pk: sites[pk].source for pk in self.boosts if pk in sites}
        self._hidden_sites = tuple(map(_of_site, contents.pages_by_site.keys() - self.boosts.keys()))
        self._barred: tuple[Query, ...] = (among(outdated),) if outdated else ()
        self._readers: Query = EVERYTHING
        if not sees_all:
            self._barred += tuple(Term("required", name) for name in contents.required if name not in access.principals)
        if not sees_all and contents.has_readers:
            self._readers = Among((EVERYONE, *sorted(access.principals)), "readers")
        self.goes_by_site = not self._barred and self._readers == EVERYTHING
        self.shows_all = self.goes_by_site and not self._hidden_sites
        self.counted = contents.counted.setdefault(self(EVERYTHING), Counted())

    def __call__(self, query: Query) -> Query:
        if len(self.boosts) < len(self._hidden_sites):
            query, barred = filtered(query, _of_sites(self.boosts)), self._barred
        else:
            barred = self._barred + self._hidden_sites
        query = filtered(query, self._readers)
        return Bool(must=(query,), must_not=barred) if barred else query

    def of_source(self, name: str) -> Query:
        """With the pages that the source's sites share with other restricted ones."""
        sites = self.access.directory.sites
        named = [pk for pk in sites.keys() - self.access.hidden_sites if sites[pk].source.casefold() == name.casefold()]
        return any_of([*map(_of_site, named), *(Term("readers", site_principal(pk)) for pk in named)])

    @cached_property
    def by_boost(self) -> dict[float, Query]:
        site_ids = defaultdict(list)
        for site_id, boost in self.boosts.items():
            site_ids[boost].append(site_id)
        return {boost: _of_sites(own) if len(site_ids) > 1 else EVERYTHING for boost, own in site_ids.items()}


def _of_site(site_id: int) -> Query:
    return Term("site_key", str(site_id))


def _of_sites(site_ids: Iterable[int]) -> Query:
    return any_of(map(_of_site, site_ids))


_remembered: WeakKeyDictionary[Reader, Contents] = WeakKeyDictionary()
_remembering = Lock()


def filter_for(reader: Reader, access: Access) -> ViewerFilter:
    if outdated := changes.urgent_after(reader.position) - {changes.BARRIER}:
        outdated -= set(access.urls().filter(id__among=outdated, state__in=SHOWN).values_list("id", flat=True))
    with _remembering:
        contents = _remembered.get(reader) or _remembered.setdefault(reader, _contents_of(reader))
        if (access, outdated) not in contents.filters:
            contents.filters[access, outdated] = ViewerFilter(contents, access, outdated)
        return contents.filters[access, outdated]


def _contents_of(reader: Reader) -> Contents:
    limits = {"site_key": reader.size + 1, "required": reader.size + 1, "readers": 2}
    sites, required, readers = reader.completions(*(Completion(name, "", n, EVERYTHING) for name, n in limits.items()))
    has_readers = bool(readers.keys() - {EVERYONE})
    pages = {int(key): n for key, n in sites.items()}
    return Contents(pages, list(required), has_readers, LRUCache(VIEWERS_REMEMBERED), WeakValueDictionary())
