"""A view of the embedded index at one moment."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial

import tantivy
from tantivy import DocAddress

from searchsite.corpus.db import bulk
from searchsite.search.backends import interface, queries
from searchsite.search.backends.embedded.collapsing import best_hits, first_of_each, groups_by_value
from searchsite.search.backends.embedded.counts import TermCounter
from searchsite.search.backends.embedded.near_spellings import near_spellings
from searchsite.search.backends.embedded.schema import PASSAGES, open_index, passage_schema, reporting_faults
from searchsite.search.backends.embedded.storage import Pointer
from searchsite.search.backends.embedded.translation import Translator, as_text
from searchsite.search.backends.interface import Counting, Features, Found, PassageHit, Search, Statistics, WholeReader
from searchsite.search.backends.queries import Bool, Boost, Query, Term
from searchsite.search.fields import feature_names
from searchsite.text.analysis.languages import DEFAULT

PASSAGES_A_PAGE = 10  # a first guess
HITS_REMEMBERED = 200  # of the latest search, whose features are nearly always asked for next
TOTAL = {"total": {"value_count": {"field": "id"}}}


class EmbeddedReader(WholeReader):
    def __init__(self, pointer: Pointer) -> None:
        self.pointer, self.position = pointer, pointer.position
        self.searcher: tantivy.Searcher = open_index(pointer.folder).searcher()
        self.size = self.searcher.num_docs
        self.translate = Translator(self.searcher)
        self._passage_searcher = open_index(pointer.folder / PASSAGES).searcher()
        self._for_passages = Translator(self._passage_searcher, passage_schema())
        self.has_groups = self.searcher.doc_freq(queries.GROUPED.field, queries.GROUPED.value) > 0
        self._latest_hits: dict[int, DocAddress] = {}

    @cached_property
    @reporting_faults()
    def languages(self) -> list[str]:
        return [code for code, _ in self.searcher.terms_with_prefix("lang", "", limit=interface.MAX_LANGUAGES)] or [
            DEFAULT
        ]

    @cached_property
    @reporting_faults()
    def size_with_replaced(self) -> int:
        return sum(count for _, count in self.searcher.terms_with_prefix("kind", ""))

    @cached_property
    @reporting_faults()
    def mean_lengths(self) -> dict[str, float]:
        return interface.means_in(self.searcher.aggregate(tantivy.Query.all_query(), interface.MEANS))

    @reporting_faults()
    def statistics_of(self, pages: Query) -> Statistics:
        found = self.searcher.aggregate(self.translate(pages), interface.MEANS | interface.LANGUAGES | TOTAL)
        passages = self._passage_searcher.aggregate(self._for_passages(pages), TOTAL)["total"]["value"]
        return Statistics(
            int(found["total"]["value"]), int(passages), interface.languages_in(found), interface.means_in(found)
        )

    @reporting_faults()
    def frequencies_on(self, pages: Query, terms: Sequence[Term]) -> dict[Term, int]:
        """Many terms in one pass, since the filter costs the most. Rare terms go together, and touch few pages."""
        translate = self._for_passages if terms[0].field == interface.PASSAGE else self.translate
        counts = {term: translate.searcher.doc_freq(term.field, term.value) for term in terms}
        for batch in bulk.batches(
            sorted(filter(counts.get, terms), key=counts.__getitem__), interface.TERMS_COUNTED_AT_ONCE
        ):
            each = {str(place): {"filter": as_text(term)} for place, term in enumerate(batch)}
            found = translate.searcher.aggregate(translate(queries.filtered(queries.any_of(batch), pages)), each)
            counts |= {term: found[str(place)]["doc_count"] for place, term in enumerate(batch)}
        return counts

    @reporting_faults()
    def engine_idfs(self, terms: Sequence[Term]) -> dict[Term, float]:
        searcher = self._passage_searcher if terms[0].field == interface.PASSAGE else self.searcher
        size = sum(count for _, count in searcher.terms_with_prefix("site_key", ""))  # with what was replaced
        return {term: interface.idf(searcher.doc_freq(term.field, term.value), size) for term in terms}

    @reporting_faults()
    def search(self, *searches: Search) -> list[Found]:
        return list(map(self._search, searches))

    @reporting_faults()
    def passages(self, url_ids: Collection[int], stems: Mapping[str, float]) -> list[PassageHit]:
        query = queries.filtered(
            queries.any_of(Boost(Term(interface.PASSAGE, stem), weight) for stem, weight in stems.items()),
            queries.among(url_ids),
        )
        searcher = self._passage_searcher
        scores, addresses = first_of_each("id", searcher, self._for_passages(query), len(url_ids), "", PASSAGES_A_PAGE)
        columns = (searcher.fast_field_values(name, addresses) for name in ("id", "start", "end"))
        return list(map(PassageHit, *columns, scores))

    @reporting_faults()
    def frequencies(self, terms: Iterable[Term]) -> dict[Term, int]:
        return {term: self.searcher.doc_freq(term.field, term.value) for term in terms}

    @reporting_faults()
    def features(self, url_ids: Collection[int], countings: Iterable[Counting]) -> Features:
        known = self._latest_hits
        if not known.keys() >= set(url_ids):
            addresses = best_hits(self.searcher, self.translate(queries.among(url_ids)), len(url_ids))[1]
            known = dict(zip(self.numbers("id", addresses), addresses, strict=True))
        ids = [url_id for url_id in url_ids if url_id in known]
        addresses = list(map(known.__getitem__, ids))
        by_page = {name: dict(zip(ids, self.numbers(name, addresses), strict=True)) for name in feature_names()}
        count = TermCounter(self, by_page)
        return Features(by_page, {counting: count(counting) for counting in set(countings)})

    @reporting_faults()
    def completions(self, *completions: interface.Completion) -> list[dict[str, int]]:
        found = (
            self.searcher.terms_with_prefix(field, prefix, None if within is None else self.translate(within), limit)
            for field, prefix, limit, within in completions
        )
        return [{text: pages for text, pages in terms if pages} for terms in found]

    @reporting_faults()
    def near_spellings(self, *misspellings: interface.Misspelling) -> list[dict[str, int]]:
        return [near_spellings(self, each) for each in misspellings]

    def numbers(self, field: str, addresses: list[DocAddress]) -> list[int]:
        return self.searcher.fast_field_values(field, addresses)  # type: ignore[return-value]

    def _search(self, search: Search) -> Found:
        collapse = search.collapse and self.has_groups
        found = Found(numbers={name: [] for name in search.numbers})
        if search.limit:
            best = partial(first_of_each, "group") if collapse else best_hits
            scores, addresses = best(self.searcher, self.translate(search.query), search.limit, search.order_by)
            numbers = {name: self.numbers(name, addresses) for name in search.numbers}
            found = Found(self.numbers("id", addresses), scores, numbers)
            self._latest_hits = dict(zip(found.ids[:HITS_REMEMBERED], addresses, strict=False))
        if search.total or search.facets:
            counts = self._group_counts(search) if collapse else self._counts(search.query, search)
            found.total = counts["total"].total()
            found.facets = {name: interface.commonest(counts[name], search.facet_values) for name in search.facets}
        return found

    def _counts(self, query: Query, search: Search) -> dict[str, Counter[str]]:
        if not search.facets:  # with an order it scores nothing, and takes half the time of an aggregation
            return {"total": Counter({"": self.searcher.search(self.translate(query), 1, True, "id").count})}  # type: ignore[attr-defined]
        facets, size = search.facets, max(search.facet_values, interface.FACET_VALUES_READ)
        asked: dict[str, object] = {name: {"terms": {"field": name, "size": size}} for name in facets}
        counted = self.searcher.aggregate(self.translate(query), asked | TOTAL)
        counts = {name: {each["key"]: each["doc_count"] for each in counted[name]["buckets"]} for name in facets}
        counts["total"] = {"": int(counted["total"]["value"] or 0)}
        return {name: Counter(values) for name, values in counts.items()}

    def _group_counts(self, search: Search) -> dict[str, Counter[str]]:
        single = self._counts(Bool(must=(search.query,), must_not=(queries.GROUPED,)), search)
        grouped = self.translate(queries.all_of([queries.GROUPED, search.query]))
        return {name: single[name] + groups_by_value(self.searcher, grouped, name) for name in single}
