"""A view of the embedded index at one moment."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import tantivy
from tantivy import DocAddress

from searchsite.corpus.changes import Position
from searchsite.search.backends.embedded.counts import Counter
from searchsite.search.backends.embedded.near_spellings import near_spellings
from searchsite.search.backends.embedded.schema import open_index, reporting_faults
from searchsite.search.backends.embedded.storage import Pointer
from searchsite.search.backends.embedded.translation import Translator
from searchsite.search.backends.fields import MEASURED, NUMBERS
from searchsite.search.backends.interface import Completion, Counting, Features, Found, Misspelling, Reader, Search
from searchsite.search.backends.queries import Query, Term, among
from searchsite.search.indexing.reading import reading as reading
from searchsite.text.languages import DEFAULT

MAX_LANGUAGES = 24


class EmbeddedReader(Reader):
    def __init__(self, pointer: Pointer | None) -> None:
        self.pointer, self.position = pointer, pointer.position if pointer else Position()
        self.searcher: tantivy.Searcher = open_index(pointer and pointer.folder).searcher()
        self.size = self.searcher.num_docs
        self.translate = Translator(self.searcher)

    @cached_property
    @reporting_faults()
    def languages(self) -> list[str]:
        return [code for code, _ in self.searcher.terms_with_prefix("lang", "", limit=MAX_LANGUAGES)] or [DEFAULT]

    @cached_property
    @reporting_faults()
    def size_with_replaced(self) -> int:
        return sum(count for _, count in self.searcher.terms_with_prefix("kind", ""))

    @cached_property
    @reporting_faults()
    def mean_lengths(self) -> dict[str, float]:
        means = {name: {"avg": {"field": f"{name}_length"}} for name in MEASURED}
        found = self.searcher.aggregate(tantivy.Query.all_query(), means)
        return {name: found[name]["value"] or 1.0 for name in MEASURED}

    @reporting_faults()
    def search(self, *searches: Search) -> list[Found]:
        return list(map(self._search, searches))

    @reporting_faults()
    def frequencies(self, terms: Iterable[Term]) -> dict[Term, int]:
        return {term: self.searcher.doc_freq(term.field, term.value) for term in terms}

    @reporting_faults()
    def features(self, url_ids: Collection[int], countings: Iterable[Counting]) -> Features:
        found = self._search(Search(among(url_ids), len(url_ids), numbers=NUMBERS))
        numbers = {name: dict(zip(found.ids, values, strict=True)) for name, values in found.numbers.items()}
        count = Counter(self, numbers)
        return Features(numbers, {counting: count(counting) for counting in set(countings)})

    @reporting_faults()
    def completions(self, *completions: Completion) -> list[dict[str, int]]:
        found = (
            self.searcher.terms_with_prefix(field, prefix, within and self.translate(within), limit)
            for field, prefix, limit, within in completions
        )
        return [{text: pages for text, pages in terms if pages} for terms in found]

    @reporting_faults()
    def near_spellings(self, *misspellings: Misspelling) -> list[dict[str, int]]:
        return [near_spellings(self.searcher, misspelling) for misspelling in misspellings]

    def best(self, query: Query, limit: int, order_by: str = "") -> list[tuple[float, DocAddress]]:
        return self.searcher.search(self.translate(query), max(1, min(limit, self.size)), False, order_by or None).hits

    def numbers(self, field: str, addresses: Sequence[DocAddress]) -> list[int]:
        return self.searcher.fast_field_values(field, list(addresses))  # type: ignore[return-value]

    def _search(self, search: Search) -> Found:
        hits = self.best(search.query, search.limit, search.order_by) if search.limit else []
        addresses = [address for _, address in hits]
        numbers = {name: self.numbers(name, addresses) for name in search.numbers}
        found = Found(self.numbers("id", addresses), [score for score, _ in hits], numbers)
        if search.total or search.facets:
            asked: dict[str, object] = {n: {"terms": {"field": n, "size": search.facet_values}} for n in search.facets}
            counted = self.searcher.aggregate(
                self.translate(search.query), asked | {"total": {"value_count": {"field": "id"}}}
            )
            found.total = int(counted["total"]["value"] or 0)
            found.facets = {n: {each["key"]: each["doc_count"] for each in counted[n]["buckets"]} for n in asked}
        return found
