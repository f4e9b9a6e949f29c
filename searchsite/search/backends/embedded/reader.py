"""A view of the embedded index at one moment."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

import tantivy
from tantivy import DocAddress

from searchsite.search.backends.embedded.collapsing import first_of_each, groups_by_value
from searchsite.search.backends.embedded.counts import TermCounter
from searchsite.search.backends.embedded.near_spellings import near_spellings
from searchsite.search.backends.embedded.schema import PASSAGES, open_index, passage_schema, reporting_faults
from searchsite.search.backends.embedded.storage import Pointer
from searchsite.search.backends.embedded.translation import Translator
from searchsite.search.backends.interface import (
    FACET_VALUES_READ,
    MAX_LANGUAGES,
    Completion,
    Counting,
    Features,
    Found,
    Misspelling,
    PassageHit,
    Reader,
    Search,
    commonest,
)
from searchsite.search.backends.queries import (
    COPIES,
    GROUPED,
    Bool,
    Boost,
    Constant,
    Query,
    Term,
    all_of,
    among,
    any_of,
    filtered,
)
from searchsite.search.fields import MEASURED, feature_names
from searchsite.text.analysis.languages import DEFAULT

PASSAGES_A_PAGE = 10  # a first guess


class EmbeddedReader(Reader):
    def __init__(self, pointer: Pointer) -> None:
        self.pointer, self.position = pointer, pointer.position
        self.searcher: tantivy.Searcher = open_index(pointer.folder).searcher()
        self.size = self.searcher.num_docs
        self.translate = Translator(self.searcher)
        self._passage_searcher = open_index(pointer.folder / PASSAGES).searcher()
        self.has_copies = self.searcher.doc_freq(COPIES.field, COPIES.value) > 0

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
    def passages(self, url_ids: Collection[int], stems: Mapping[str, float]) -> list[PassageHit]:
        query = filtered(any_of(Boost(Term("text", stem), weight) for stem, weight in stems.items()), among(url_ids))
        searcher = self._passage_searcher
        translated = Translator(searcher, passage_schema())(query)
        hits = first_of_each("id", searcher, translated, len(url_ids), hits_each=PASSAGES_A_PAGE)
        addresses = [address for _, address in hits]
        columns = (searcher.fast_field_values(name, addresses) for name in ("id", "start", "end"))
        return list(map(PassageHit._make, zip(*columns, (score for score, _ in hits), strict=True)))

    @reporting_faults()
    def frequencies(self, terms: Iterable[Term]) -> dict[Term, int]:
        return {term: self.searcher.doc_freq(term.field, term.value) for term in terms}

    @reporting_faults()
    def features(self, url_ids: Collection[int], countings: Iterable[Counting]) -> Features:
        wanted = self.translate(Constant(among(url_ids), 0))
        addresses = [address for _, address in self.best(wanted, len(url_ids))]
        ids = self.numbers("id", addresses)
        by_page = {name: dict(zip(ids, self.numbers(name, addresses), strict=True)) for name in feature_names()}
        count = TermCounter(self, wanted, by_page)
        return Features(by_page, {counting: count(counting) for counting in set(countings)})

    @reporting_faults()
    def completions(self, *completions: Completion) -> list[dict[str, int]]:
        found = (
            self.searcher.terms_with_prefix(field, prefix, self._optional(within), limit)
            for field, prefix, limit, within in completions
        )
        return [{text: pages for text, pages in terms if pages} for terms in found]

    @reporting_faults()
    def near_spellings(self, *misspellings: Misspelling) -> list[dict[str, int]]:
        return [near_spellings(self.searcher, each, self._optional(each.within)) for each in misspellings]

    def best(self, query: tantivy.Query, limit: int, order_by: str = "") -> list[tuple[float, DocAddress]]:
        return self.searcher.search(query, max(1, min(limit, self.size)), False, order_by or None).hits

    def numbers(self, field: str, addresses: Sequence[DocAddress]) -> list[int]:
        return self.searcher.fast_field_values(field, list(addresses))  # type: ignore[return-value]

    def _optional(self, query: Query | None) -> tantivy.Query | None:
        return None if query is None else self.translate(query)

    def _search(self, search: Search) -> Found:
        collapse = search.collapse and self.has_copies
        if not search.limit:
            hits = []
        elif collapse:
            hits = first_of_each("group", self.searcher, self.translate(search.query), search.limit, search.order_by)
        else:
            hits = self.best(self.translate(search.query), search.limit, search.order_by)
        addresses = [address for _, address in hits]
        numbers = {name: self.numbers(name, addresses) for name in search.numbers}
        found = Found(self.numbers("id", addresses), [score for score, _ in hits], numbers)
        if search.total or search.facets:
            counts = self._group_counts(search) if collapse else self._counts(search.query, search)
            found.total = counts["total"].total()
            found.facets = {name: commonest(counts[name], search.facet_values) for name in search.facets}
        return found

    def _counts(self, query: Query, search: Search) -> dict[str, Counter[str]]:
        facets, size = search.facets, max(search.facet_values, FACET_VALUES_READ)
        asked: dict[str, object] = {name: {"terms": {"field": name, "size": size}} for name in facets}
        counted = self.searcher.aggregate(self.translate(query), asked | {"total": {"value_count": {"field": "id"}}})
        counts = {name: {each["key"]: each["doc_count"] for each in counted[name]["buckets"]} for name in facets}
        counts["total"] = {"": int(counted["total"]["value"] or 0)}
        return {name: Counter(values) for name, values in counts.items()}

    def _group_counts(self, search: Search) -> dict[str, Counter[str]]:
        single = self._counts(Bool(must=(search.query,), must_not=(GROUPED,)), search)
        grouped = self.translate(all_of([GROUPED, search.query]))
        return {name: single[name] + groups_by_value(self.searcher, grouped, name) for name in single}
