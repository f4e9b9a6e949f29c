"""The statistics of some of the pages, and the IDFs that OpenSearch scores by."""

from collections.abc import Sequence

from searchsite.corpus.db import bulk
from searchsite.search.backends.interface import MEANS, PASSAGE, TERMS_COUNTED_AT_ONCE, means_in
from searchsite.search.backends.opensearch.client import Json
from searchsite.search.backends.opensearch.snapshot import Snapshot
from searchsite.search.backends.opensearch.translation import as_filter, translate
from searchsite.search.backends.queries import EVERYTHING, Query, Range, Term, any_of, filtered

PAGES_FOR_MEANS = 50_000
IN_PASSAGES = {"nested": {"path": "passages"}}


def aggregated(snapshot: Snapshot, aggregations: Json, *filters: Json) -> Json:
    body = {"query": {"bool": {"filter": filters}}, "size": 0, "aggs": aggregations}
    return dict(snapshot.search(body)["aggregations"])


def mean_lengths_of(snapshot: Snapshot, pages: Query, size: int) -> dict[str, float]:
    """Ids are hashes, so a range of them is a fair sample."""
    sample = EVERYTHING if size <= PAGES_FOR_MEANS else Range("id", 0, 2**63 * PAGES_FOR_MEANS // size)
    return means_in(aggregated(snapshot, MEANS, as_filter(filtered(pages, sample))))


def frequencies_on(snapshot: Snapshot, pages: Query, terms: Sequence[Term]) -> dict[Term, int]:
    counts: dict[Term, int] = {}
    for batch in bulk.batches(terms, TERMS_COUNTED_AT_ONCE):
        each: Json = {"terms": {"filters": {"filters": list(map(translate, batch))}}}
        asked = {"passages": IN_PASSAGES | {"aggs": each}} if batch[0].field == PASSAGE else each
        found = aggregated(snapshot, asked, as_filter(pages), _on_pages(as_filter(any_of(batch)), batch[0].field))
        buckets = found.get("passages", found)["terms"]["buckets"]
        counts |= {term: bucket["doc_count"] for term, bucket in zip(batch, buckets, strict=True)}
    return counts


def idfs_of(snapshot: Snapshot, terms: Sequence[Term]) -> dict[Term, float]:
    """Lucene counts replaced pages too, and only those that have the field. Only a hit's explanation tells."""
    body = {"size": 1, "explain": True, "track_total_hits": False, "_source": False}
    answers = snapshot.search_each([body | {"query": _on_pages(translate(term), term.field)} for term in terms])
    return {term: _idf_in(answer["hits"]["hits"]) for term, answer in zip(terms, answers, strict=True)}


def _idf_in(hits: list[Json]) -> float:
    factors = [hit["_explanation"] for hit in hits]
    while len(factors) == 1:
        factors = factors[0]["details"]
    return float(factors[-2]["value"]) if factors else 1.0  # the last is the term's frequency


def _on_pages(query: Json, field: str) -> Json:
    return {"nested": {"path": "passages", "score_mode": "max", "query": query}} if field == PASSAGE else query
