"""A view of the index in OpenSearch at one moment."""

import threading
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from cachetools import LRUCache

from searchsite.corpus.writing.changes import Position
from searchsite.search.backends.interface import (
    MAX_LANGUAGES,
    Completion,
    Counting,
    Features,
    Found,
    Misspelling,
    PassageHit,
    Reader,
    Search,
)
from searchsite.search.backends.opensearch import counts, vocabulary
from searchsite.search.backends.opensearch.client import Client, Json
from searchsite.search.backends.opensearch.searches import RunningSearch
from searchsite.search.backends.opensearch.snapshot import Snapshot
from searchsite.search.backends.opensearch.translation import as_filter, fitted, translate
from searchsite.search.backends.queries import COPIES, EVERYTHING, Boost, Range, Term, among, any_of
from searchsite.search.fields import MEASURED
from searchsite.text.analysis.languages import DEFAULT

FREQUENCIES_REMEMBERED = 50_000
PAGES_FOR_MEANS = 50_000
MOST_PASSAGE_STEMS = 1000


class OpenSearchReader(Reader):
    def __init__(self, client: Client, position: Position) -> None:
        self.position = position
        self._snapshot = Snapshot(client)
        self.size, copies = vocabulary.totals_of(self._snapshot, [EVERYTHING, COPIES])
        self.has_copies = copies > 0
        self._frequencies: LRUCache[Term, int] = LRUCache(FREQUENCIES_REMEMBERED)
        self._remembering = threading.Lock()

    @cached_property
    def languages(self) -> list[str]:
        return list(self.completions(Completion("lang", "", MAX_LANGUAGES))[0]) or [DEFAULT]

    @cached_property
    def mean_lengths(self) -> dict[str, float]:
        means = {name: {"avg": {"field": f"{name}_length"}} for name in MEASURED}
        # Ids are hashes, so a range of them is a fair sample.
        sample = Range("id", 0, 2**63 * PAGES_FOR_MEANS // max(self.size, 1))
        pages = EVERYTHING if self.size <= PAGES_FOR_MEANS else sample
        found = self._snapshot.search({"query": as_filter(pages), "size": 0, "aggs": means})["aggregations"]
        return {name: found[name]["value"] or 1.0 for name in MEASURED}

    def search(self, *searches: Search) -> list[Found]:
        running = [
            RunningSearch(
                each._replace(collapse=each.collapse and self.has_copies), fitted(each.query, self.frequencies)
            )
            for each in searches
        ]
        while unfinished := [each for each in running if not each.is_done]:
            answers = self._snapshot.search_each([each.request() for each in unfinished])
            for each, answer in zip(unfinished, answers, strict=True):
                each.take(answer)
        return [each.found for each in running]

    def passages(self, url_ids: Collection[int], stems: Mapping[str, float]) -> list[PassageHit]:
        [answer] = self._snapshot.search_each([_passage_request(url_ids, stems)])
        return list(map(_passage_of, answer["hits"]["hits"]))

    def frequencies(self, terms: Iterable[Term]) -> dict[Term, int]:
        with self._remembering:
            known = {term: self._frequencies.get(term, -1) for term in terms}
        unknown = [term for term, pages in known.items() if pages < 0]
        counted = dict(zip(unknown, vocabulary.totals_of(self._snapshot, unknown), strict=True))
        with self._remembering:
            self._frequencies.update(counted)
        return known | counted

    def features(self, url_ids: Collection[int], countings: Iterable[Counting]) -> Features:
        return counts.features_of(self._snapshot, url_ids, countings)

    def completions(self, *completions: Completion) -> list[dict[str, int]]:
        return vocabulary.completions_of(self._snapshot, completions)

    def near_spellings(self, *misspellings: Misspelling) -> list[dict[str, int]]:
        return vocabulary.near_spellings_of(self._snapshot, misspellings)


def _passage_request(url_ids: Collection[int], weights: Mapping[str, float]) -> Json:
    stems = sorted(weights, key=lambda stem: -weights[stem])[:MOST_PASSAGE_STEMS]
    best = {
        "path": "passages",
        "score_mode": "max",
        "query": translate(any_of(Boost(Term("passages.text", stem), weights[stem]) for stem in stems)),
        "inner_hits": {"size": 1, "_source": False, "docvalue_fields": ["passages.start", "passages.end"]},
    }
    return {
        "query": {"bool": {"must": {"nested": best}, "filter": as_filter(among(url_ids))}},
        "size": len(url_ids),
        "track_total_hits": False,
        "_source": False,
        "docvalue_fields": ["id"],
    }


def _passage_of(hit: Json) -> PassageHit:
    page, passage = hit["fields"], hit["inner_hits"]["passages"]["hits"]["hits"][0]["fields"]
    return PassageHit(page["id"][0], passage["passages.start"][0], passage["passages.end"][0], hit["_score"])
