"""A query's total, and its counts by each facet."""

import re
from collections import Counter
from itertools import islice, zip_longest

from searchsite.search import fields
from searchsite.search.backends.interface import Found, Search, commonest
from searchsite.search.backends.queries import Query, filtered
from searchsite.search.indexing.viewer_reader import ViewerReader

VALUES_SHOWN, SOURCES_SHOWN, FILTERS_OFFERED = 8, 20, 6
CUSTOM_VALUES_COUNTED = 500  # of all custom fields together, the commonest


def count(pages: Query, reader: ViewerReader, *, facets: bool) -> Found:
    if not facets:
        return reader.search(Search(pages, total=True, collapse=True))[0]
    names = [each.name for each in fields.facets() if isinstance(each, fields.Keyword)]
    has_sources = reader.filter.access.directory.has_sources
    asked = (*names, "site_key", *[fields.CUSTOM] * has_sources)
    most = max(len(reader.filter.boosts), CUSTOM_VALUES_COUNTED if has_sources else VALUES_SHOWN)
    [found] = reader.search(Search(pages, total=True, facets=asked, facet_values=most, collapse=True))
    by_name = {name: found.facets[name] for name in names}
    for term, pages_with_it in found.facets.get(fields.CUSTOM, {}).items():
        name, _, value = term.partition(":")
        by_name.setdefault(name, {})[value] = pages_with_it
    shown = {name: commonest(counts, VALUES_SHOWN) for name, counts in by_name.items()}
    return Found(total=found.total, facets=shown | {"source": _by_source(found.facets["site_key"], pages, reader)})


def _by_source(by_key: dict[str, int], pages: Query, reader: ViewerReader) -> dict[str, int]:
    counts, keys = Counter[str](), Counter[str]()
    for key, found in by_key.items():
        if source := reader.filter.sources.get(int(key)):
            counts[source] += found
            keys[source] += 1
    shown = commonest(counts, SOURCES_SHOWN)
    # Copies on two sites of one source were counted twice.
    several = [source for source in shown if keys[source] > 1]
    recounted = reader.search(
        *(Search(filtered(pages, reader.filter.of_source(source)), total=True, collapse=True) for source in several)
    )
    shown |= {source: each.total for source, each in zip(several, recounted, strict=True)}
    return commonest(shown, SOURCES_SHOWN)


def narrowing(facets: dict[str, dict[str, int]], total: int) -> dict[str, int]:
    """A few filters that would leave some of the results, as they are typed, with their counts."""
    choices = (
        [(as_filter(name, value), pages) for value, pages in values.items() if pages < total]
        for name, values in facets.items()
        if name not in ("site", "lang")
    )
    in_turn = (each for row in zip_longest(*choices) for each in row if each)
    return dict(islice(in_turn, FILTERS_OFFERED))


def as_filter(name: str, value: str) -> str:
    return f'{name}:"{value}"' if re.search(r"[\s()]", value) else f"{name}:{value}"
