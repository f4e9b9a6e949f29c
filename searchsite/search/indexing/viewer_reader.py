"""The index as one viewer sees it. Every search, completion and near spelling is filtered here, and nowhere else."""

from collections.abc import Collection, Iterable, Mapping

from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.search.backends.interface import (
    Completion,
    Counting,
    Features,
    Found,
    Misspelling,
    PassageHit,
    Reader,
    Search,
)
from searchsite.search.backends.queries import EVERYTHING, Query, Term, among
from searchsite.search.indexing.viewer_filter import ViewerFilter, filter_for

RARE = 1000  # pages
MOST_SIFTED, SPARE_HITS = 600, 8


class ViewerReader(Reader):
    def __init__(self, whole: Reader, viewer: Viewer) -> None:
        self.whole, self.position, self.size = whole, whole.position, whole.size
        self.has_copies = whole.has_copies
        self.filter = filter_for(whole, access_of(viewer))
        self._known_visible: set[int] = set()  # the pages that its own searches have found

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ViewerReader) and self.filter is other.filter

    def __hash__(self) -> int:
        return hash(self.filter)

    @property
    def size_with_replaced(self) -> int:
        return self.whole.size_with_replaced

    @property
    def languages(self) -> list[str]:
        return self.whole.languages

    @property
    def mean_lengths(self) -> dict[str, float]:
        return self.whole.mean_lengths

    def search(self, *searches: Search) -> list[Found]:
        """A filter keeps an index from skipping the pages that cannot win. So a search for a few hits asks for more
        without one, and is repeated with it only if too few of them are visible."""
        if self.filter.shows_all:
            return self.whole.search(*searches)
        widened = [self._widened(each) for each in searches]
        tried = self.whole.search(*(wide or self._filtered(own) for own, wide in zip(searches, widened, strict=True)))
        found = [
            self._sifted(each, own, wide) if wide else each
            for each, own, wide in zip(tried, searches, widened, strict=True)
        ]
        again = [self._filtered(own) for own, each in zip(searches, found, strict=True) if each is None]
        repeated = iter(self.whole.search(*again) if again else ())
        visible = [each or next(repeated) for each in found]
        self._known_visible.update(*(each.ids for each in visible))
        return visible

    def _filtered(self, search: Search) -> Search:
        return search._replace(query=self.filter(search.query))

    def _widened(self, search: Search) -> Search | None:
        limit = 2 * search.limit * self.size // max(self.filter.pages, 1) + SPARE_HITS
        if not search.limit or search.total or search.facets or limit > MOST_SIFTED or not self.filter.goes_by_site:
            return None
        numbers = {*search.numbers, "site_id", *(["group"] if search.collapse else [])}
        return search._replace(limit=limit, numbers=tuple(numbers), collapse=False)

    def _sifted(self, found: Found, search: Search, widened: Search) -> Found | None:
        """None if there may be visible hits beyond these."""
        firsts: dict[int, int] = {}
        identities = found.numbers["group"] if search.collapse else found.ids
        for place, key in enumerate(found.numbers["site_id"]):
            if key in self.filter.boosts:
                firsts.setdefault(identities[place], place)
        if len(firsts) < search.limit and len(found.ids) == widened.limit:
            return None
        kept = list(firsts.values())[: search.limit]
        numbers = {name: [found.numbers[name][place] for place in kept] for name in search.numbers}
        return Found([found.ids[place] for place in kept], [found.scores[place] for place in kept], numbers)

    def passages(self, url_ids: Collection[int], stems: Mapping[str, float]) -> list[PassageHit]:
        found = self.whole.passages(url_ids, stems)
        if self.filter.shows_all:
            return found
        if unknown := {hit.url_id for hit in found} - self._known_visible:
            self.search(Search(among(unknown), len(unknown)))
        return [hit for hit in found if hit.url_id in self._known_visible]

    def frequencies(self, terms: Iterable[Term]) -> dict[Term, int]:
        """Those of the whole index, but 0 for a rare term that only hidden pages have: scores would give it away."""
        frequencies = self.whole.frequencies(terms)
        if self.filter.shows_all:
            return frequencies
        rare = [term for term, pages in frequencies.items() if 0 < pages <= RARE]
        found = self.search(*(Search(term, 1) for term in rare))
        return frequencies | {term: 0 for term, each in zip(rare, found, strict=True) if not each.ids}

    def features(self, url_ids: Collection[int], countings: Iterable[Counting]) -> Features:
        """The ids come from this reader's own searches."""
        return self.whole.features(url_ids, countings)

    def completions(self, *completions: Completion) -> list[dict[str, int]]:
        return self.whole.completions(*(each._replace(within=self._within(each.within)) for each in completions))

    def near_spellings(self, *misspellings: Misspelling) -> list[dict[str, int]]:
        return self.whole.near_spellings(*(each._replace(within=self._within(each.within)) for each in misspellings))

    def _within(self, allowed: Query | None) -> Query | None:
        return allowed if self.filter.shows_all else self.filter(allowed or EVERYTHING)


def filter_of(reader: Reader) -> ViewerFilter:
    """A back end's own reader shows everything."""
    return (reader if isinstance(reader, ViewerReader) else ViewerReader(reader, OPERATOR)).filter
