"""What the sites' present options make of the index's entries: which are hidden, and their sources and boosts.

An entry holds only the key of its `Membership`. There are about as many different keys as sites.
"""

from collections import defaultdict
from collections.abc import Iterable
from threading import Lock
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from searchsite.corpus.access.memberships import Membership
from searchsite.corpus.viewers import Access
from searchsite.search.backends.interface import Completion, Reader
from searchsite.search.backends.queries import EVERYTHING, Bool, Query, Term, any_of, filtered
from searchsite.text.ids import stable_id

VIEWERS_REMEMBERED = 256


class VisibleSites:
    def __init__(self, pages_by_key: dict[str, int], access: Access) -> None:
        self.access = access
        memberships = {key: Membership.of_key(key) for key in pages_by_key}
        sites = {key: access.site_of(page) for key, page in memberships.items() if access.allows(page)}
        self.keys = list(sites)
        self.source_by_key = {key: site.source for key, site in sites.items() if site}
        # By an entry's number `sites_id`, for the visible ones alone.
        self.boosts = {stable_id(key): site.boost if site else 1.0 for key, site in sites.items()}
        self.pages = sum(pages_by_key[key] for key in sites)  # with copies
        self.shows_all = len(sites) == len(pages_by_key)
        self._hidden = tuple(Term("sites", key) for key in pages_by_key if key not in sites)

    def only_visible(self, query: Query) -> Query:
        if self.shows_all:
            return query
        if len(self.keys) < len(self._hidden):
            return filtered(query, with_keys(self.keys))
        return Bool(must=(query,), must_not=self._hidden)

    def of_source(self, name: str) -> Query:
        return with_keys(key for key, source in self.source_by_key.items() if source.casefold() == name.casefold())

    def by_boost(self) -> dict[float, Query]:
        keys = defaultdict(list)
        for key in self.keys:
            keys[self.boosts[stable_id(key)]].append(key)
        return {boost: with_keys(own) if len(keys) > 1 else EVERYTHING for boost, own in keys.items()}


def with_keys(keys: Iterable[str]) -> Query:
    return any_of(Term("sites", key) for key in keys)


_remembered: WeakKeyDictionary[Reader, tuple[dict[str, int], LRUCache[Access, VisibleSites]]] = WeakKeyDictionary()
_remembering = Lock()


def visible_sites_in(reader: Reader, access: Access) -> VisibleSites:
    with _remembering:
        if reader not in _remembered:
            [pages_by_key] = reader.completions(Completion("sites", "", max(reader.size, 1), EVERYTHING))
            _remembered[reader] = pages_by_key, LRUCache(VIEWERS_REMEMBERED)
        pages_by_key, by_access = _remembered[reader]
        if access not in by_access:
            by_access[access] = VisibleSites(pages_by_key, access)
        return by_access[access]
