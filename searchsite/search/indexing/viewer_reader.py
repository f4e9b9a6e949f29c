"""The index as one viewer sees it. Searches, spellings and statistics are filtered here, and nowhere else."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial

from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.search.backends import interface, queries
from searchsite.search.backends.interface import Completion, Features, Found, PassageHit, Reader, Search, Statistics
from searchsite.search.backends.queries import Bool, Boost, Phrase, Query, Term
from searchsite.search.fields import MEASURED
from searchsite.search.indexing.viewer_filter import ViewerFilter, filter_for

MOST_SIFTED, SPARE_HITS = 600, 8
Idfs = dict[Term, tuple[float, float]]  # of each term that a visible page has: the viewer's, and the engine's


class ViewerReader(Reader):
    def __init__(self, whole: interface.WholeReader, viewer: Viewer) -> None:
        self.whole, self.position, self.size = whole, whole.position, whole.size
        self.has_groups = whole.has_groups
        self.filter = filter_for(whole, access_of(viewer))
        self._known_visible: set[int] = set()  # the pages that its own searches have found

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ViewerReader) and self.filter is other.filter

    def __hash__(self) -> int:
        return hash(self.filter)

    @property
    def _statistics(self) -> Statistics:
        counted = self.filter.counted
        counted.statistics = counted.statistics or self.whole.statistics_of(self.filter(queries.EVERYTHING))
        return counted.statistics

    @property
    def size_with_replaced(self) -> int:
        return self.whole.size_with_replaced if self.filter.shows_all else self._statistics.pages

    @property
    def languages(self) -> list[str]:
        return (self.whole if self.filter.shows_all else self._statistics).languages

    @property
    def mean_lengths(self) -> dict[str, float]:
        return (self.whole if self.filter.shows_all else self._statistics).mean_lengths

    def search(self, *searches: Search) -> list[Found]:
        """A filter keeps an index from skipping the pages that cannot win. So a search for a few hits asks for more
        without one, and is repeated with it only if too few of them are visible."""
        if self.filter.shows_all:
            return self.whole.search(*searches)
        searches = self._with_own_idfs(searches)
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

    def _with_own_idfs(self, searches: tuple[Search, ...]) -> tuple[Search, ...]:
        scored = {each.query for each in searches if each.limit and not each.order_by}
        terms = (term for query in scored for term in queries.scored_terms(query) if term.field in MEASURED)
        idfs = self._idfs(terms, self._statistics.pages)
        return tuple(
            each._replace(query=_reweighted(each.query, idfs)) if each.query in scored else each for each in searches
        )

    def _idfs(self, terms: Iterable[Term], out_of: int) -> Idfs:
        counts = {term: count for term, count in self.frequencies(terms).items() if count}
        engines = self.whole.engine_idfs(list(counts)) if counts else {}
        return {term: (interface.idf(count, out_of), engines[term]) for term, count in counts.items()}

    def _filtered(self, search: Search) -> Search:
        return search._replace(query=self.filter(search.query))

    def _widened(self, search: Search) -> Search | None:
        limit = 2 * search.limit * self.size // max(self._statistics.pages, 1) + SPARE_HITS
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
        if self.filter.shows_all:
            return self.whole.passages(url_ids, stems)
        idfs = self._idfs((Term(interface.PASSAGE, stem) for stem in stems), self._statistics.passages)
        weights = {str(term.value): stems[str(term.value)] * own / engine for term, (own, engine) in idfs.items()}
        found = self.whole.passages(url_ids, weights) if weights else []
        if unknown := {hit.url_id for hit in found} - self._known_visible:
            self.search(Search(queries.among(unknown), len(unknown)))
        return [hit for hit in found if hit.url_id in self._known_visible]

    def frequencies(self, terms: Iterable[Term]) -> dict[Term, int]:
        if self.filter.shows_all:
            return self.whole.frequencies(terms)
        return self.filter.counted.frequencies.get(
            terms, partial(self.whole.frequencies_on, self.filter(queries.EVERYTHING))
        )

    def features(self, url_ids: Collection[int], countings: Iterable[interface.Counting]) -> Features:
        """The ids come from this reader's own searches."""
        return self.whole.features(url_ids, countings)

    def completions(self, *completions: Completion) -> list[dict[str, int]]:
        return self.whole.completions(*(each._replace(within=self._within(each.within)) for each in completions))

    def near_spellings(self, *misspellings: interface.Misspelling) -> list[dict[str, int]]:
        return self.whole.near_spellings(*(each._replace(within=self._within(each.within)) for each in misspellings))

    def _within(self, allowed: Query | None) -> Query | None:
        return allowed if self.filter.shows_all else self.filter(allowed or queries.EVERYTHING)


def _reweighted(query: Query, idfs: Idfs) -> Query:
    """With the engine's IDFs divided out of its scores, and the viewer's put in. A phrase has the sum of its terms'."""
    match query:
        case Term() | Phrase() if query.field in MEASURED:
            if not all(map(idfs.get, terms := list(queries.scored_terms(query)))):
                return queries.NOTHING
            return Boost(query, sum(idfs[term][0] for term in terms) / sum(idfs[term][1] for term in terms))
        case Boost(inner, factor):
            return Boost(_reweighted(inner, idfs), factor)
        case Bool(must, should, must_not):
            must, should = (tuple(_reweighted(each, idfs) for each in clauses) for clauses in (must, should))
            return Bool(must, should, must_not)
    return query


def filter_of(reader: Reader) -> ViewerFilter:
    """A back end's own reader shows everything."""
    return reader.filter if isinstance(reader, ViewerReader) else filter_for(reader, access_of(OPERATOR))
