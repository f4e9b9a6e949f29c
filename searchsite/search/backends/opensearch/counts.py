"""How often terms and phrases stand on some pages: each is a named query, whose score tells the count."""

from collections.abc import Collection, Iterable

from searchsite.corpus.db import bulk
from searchsite.search.backends.interface import Counting, Features
from searchsite.search.backends.opensearch.client import Json
from searchsite.search.backends.opensearch.searches import MOST_HITS
from searchsite.search.backends.opensearch.snapshot import Snapshot
from searchsite.search.fields import feature_names

QUERIES_A_REQUEST = 250
TERM_FREQUENCY = "termFreq(params.field, params.term)"


def features_of(snapshot: Snapshot, url_ids: Collection[int], countings: Iterable[Counting]) -> Features:
    parts = {counting: _parts_of(counting) for counting in countings}
    counted: dict[Counting, dict[int, float]] = {part: {} for own in parts.values() for part in own}
    by_page: dict[str, dict[int, int]] = {name: {} for name in feature_names()}
    for pages in bulk.batches(url_ids, MOST_HITS):
        for batch in list(bulk.batches(counted, QUERIES_A_REQUEST)) or [[]]:
            for hit in snapshot.search(_request(pages, batch), include_named_queries_score=True)["hits"]["hits"]:
                [url_id] = hit["fields"]["id"]
                for name, values in by_page.items():
                    [values[url_id]] = hit["fields"][name]
                for place, score in hit.get("matched_queries", {}).items():
                    part = batch[int(place)]
                    counted[part][url_id] = score / max(1 - score, 1e-6) if part.is_phrase else score
    counts = {counting: {pk: n for part in own for pk, n in counted[part].items()} for counting, own in parts.items()}
    return Features(by_page, counts)


def _parts_of(counting: Counting) -> list[Counting]:
    if counting.is_phrase and len(counting.terms) > 1:
        return [counting]
    return [Counting(counting.field, (term,)) for term in counting.terms]


def _request(url_ids: list[int], parts: list[Counting]) -> Json:
    """Inside a filter, the named queries run only once, for the hits."""
    named = [{"bool": {"must": _query(part), "_name": str(place)}} for place, part in enumerate(parts)]
    return {
        "query": {"constant_score": {"filter": {"bool": {"filter": {"terms": {"id": url_ids}}, "should": named}}}},
        "size": len(url_ids),
        "track_total_hits": False,
        "stored_fields": "_none_",
        "docvalue_fields": ["id", *feature_names()],
    }


def _query(part: Counting) -> Json:
    field, terms, is_phrase, slop = part
    if is_phrase:  # scores n / (n + 1), with no IDF and no length. A match with gaps counts for less than one.
        return {"intervals": {field: {"match": {"query": " ".join(terms), "max_gaps": slop, "mode": "ordered"}}}}
    script = {"source": TERM_FREQUENCY, "params": {"field": field, "term": terms[0]}}
    return {"script_score": {"query": {"term": {field: terms[0]}}, "script": script}}
