"""A query's total, and its counts by host, language, kind and source."""

from collections import Counter

from searchsite.search.backends.fields import FACETS
from searchsite.search.backends.interface import Found, Search
from searchsite.search.backends.queries import Query, filtered
from searchsite.search.indexing.viewer_reader import ViewerReader

VALUES_SHOWN, SOURCES_SHOWN = 8, 20


def count(pages: Query, reader: ViewerReader, *, facets: bool) -> Found:
    most = max(len(reader.sites.keys), VALUES_SHOWN)
    [found] = reader.search(
        Search(pages, total=True, facets=FACETS if facets else (), facet_values=most, collapse=True)
    )
    if facets:
        by_key = found.facets.pop("sites")
        found.facets = {name: dict(list(counts.items())[:VALUES_SHOWN]) for name, counts in found.facets.items()}
        found.facets["source"] = _by_source(by_key, pages, reader)
    return found


def _by_source(by_key: dict[str, int], pages: Query, reader: ViewerReader) -> dict[str, int]:
    counts, keys = Counter[str](), Counter[str]()
    for key, found in by_key.items():
        if source := reader.sites.source_by_key.get(key):
            counts[source] += found
            keys[source] += 1
    shown = _commonest(counts)
    # Copies on two sites of one source were counted twice.
    several = [source for source in shown if keys[source] > 1]
    recounted = reader.search(
        *(Search(filtered(pages, reader.sites.of_source(source)), total=True, collapse=True) for source in several)
    )
    return _commonest(shown | {source: each.total for source, each in zip(several, recounted, strict=True)})


def _commonest(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda each: (-each[1], each[0]))[:SOURCES_SHOWN])
