"""A view of the index in OpenSearch at one moment."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from searchsite.corpus.writing.changes import Position
from searchsite.search.backends import interface
from searchsite.search.backends.batch_cache import BatchCache
from searchsite.search.backends.interface import Completion, Counting, Features, Found, PassageHit, Search, Statistics
from searchsite.search.backends.opensearch import counts, statistics, vocabulary
from searchsite.search.backends.opensearch.client import Client, Json
from searchsite.search.backends.opensearch.searches import RunningSearch
from searchsite.search.backends.opensearch.snapshot import Snapshot
from searchsite.search.backends.opensearch.translation import as_filter, fitted, translate
from searchsite.search.backends.queries import EVERYTHING, GROUPED, Boost, Query, Term, among, any_of
from searchsite.text.analysis.languages import DEFAULT

TERMS_REMEMBERED = 50_000
MOST_PASSAGE_STEMS = 1000


class OpenSearchReader(interface.WholeReader):
    def __init__(self, client: Client, position: Position) -> None:
        self.position = position
        self._snapshot = Snapshot(client)
        self.size, grouped = vocabulary.totals_of(self._snapshot, [EVERYTHING, GROUPED])
        self.has_groups = grouped > 0
        self._frequencies = BatchCache[int](TERMS_REMEMBERED)
        self._idfs = BatchCache[float](TERMS_REMEMBERED)

    @cached_property
    def languages(self) -> list[str]:
        return list(self.completions(Completion("lang", "", interface.MAX_LANGUAGES))[0]) or [DEFAULT]

    @cached_property
    def mean_lengths(self) -> dict[str, float]:
        return statistics.mean_lengths_of(self._snapshot, EVERYTHING, self.size)

    def statistics_of(self, pages: Query) -> Statistics:
        asked = {**interface.LANGUAGES, "pages": {"filter": {"match_all": {}}}, "passages": statistics.IN_PASSAGES}
        found = statistics.aggregated(self._snapshot, asked, as_filter(pages))
        size, passages = found["pages"]["doc_count"], found["passages"]["doc_count"]
        return Statistics(
            size, passages, interface.languages_in(found), statistics.mean_lengths_of(self._snapshot, pages, size)
        )

    def frequencies_on(self, pages: Query, terms: Sequence[Term]) -> dict[Term, int]:
        return statistics.frequencies_on(self._snapshot, pages, terms)

    def engine_idfs(self, terms: Sequence[Term]) -> dict[Term, float]:
        return self._idfs.get(terms, lambda new: statistics.idfs_of(self._snapshot, new))

    def search(self, *searches: Search) -> list[Found]:
        running = [
            RunningSearch(
                each._replace(collapse=each.collapse and self.has_groups), fitted(each.query, self.frequencies)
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
        return self._frequencies.get(
            terms, lambda new: dict(zip(new, vocabulary.totals_of(self._snapshot, new), strict=True))
        )

    def features(self, url_ids: Collection[int], countings: Iterable[Counting]) -> Features:
        return counts.features_of(self._snapshot, url_ids, countings)

    def completions(self, *completions: Completion) -> list[dict[str, int]]:
        return vocabulary.completions_of(self._snapshot, completions)

    def near_spellings(self, *misspellings: interface.Misspelling) -> list[dict[str, int]]:
        return vocabulary.near_spellings_of(self._snapshot, misspellings)


def _passage_request(url_ids: Collection[int], weights: Mapping[str, float]) -> Json:
    stems = sorted(weights, key=lambda stem: -weights[stem])[:MOST_PASSAGE_STEMS]
    best = {
        "path": "passages",
        "score_mode": "max",
        "query": translate(any_of(Boost(Term(interface.PASSAGE, stem), weights[stem]) for stem in stems)),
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
