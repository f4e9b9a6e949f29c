"""One hit for each group of copies. tantivy cannot collapse hits, nor count different values exactly."""

from collections import Counter
from operator import itemgetter

import tantivy

from searchsite.search.backends.embedded.schema import MEMBER
from searchsite.search.fields import Entry, keywords, keywords_of

Hits = tuple[list[float], list[tantivy.DocAddress]]
SCORE, ADDRESS = itemgetter(0), itemgetter(1)
GROWTH = 4


def best_hits(searcher: tantivy.Searcher, query: tantivy.Query, limit: int, order_by: str = "") -> Hits:
    hits = searcher.search(query, max(1, min(limit, searcher.num_docs)), False, order_by or None).hits
    return list(map(SCORE, hits)), list(map(ADDRESS, hits))


def first_of_each(
    field: str, searcher: tantivy.Searcher, query: tantivy.Query, limit: int, order_by: str = "", hits_each: int = 1
) -> Hits:
    """Asks for more hits until they hold enough different values of the field."""
    asked = limit * hits_each
    while True:
        scores, addresses = best_hits(searcher, query, asked, order_by)
        values = searcher.fast_field_values(field, addresses)
        firsts = dict(zip(reversed(values), reversed(range(len(values))), strict=True))
        if len(firsts) >= limit or len(scores) < asked:
            kept = sorted(firsts.values())[:limit]
            return [scores[place] for place in kept], [addresses[place] for place in kept]
        asked *= GROWTH


def member_terms(entry: Entry) -> list[str]:
    """A term for its group, and one for the group with each counted value: counting terms then counts groups."""
    if not entry.is_grouped:
        return []
    is_counted = keywords()
    counted = {name: values for name, values in keywords_of(entry).items() if is_counted[name]} | {"total": [""]}
    return [f"{name} {entry.group} {value}" for name, values in counted.items() for value in values]


def groups_by_value(searcher: tantivy.Searcher, query: tantivy.Query, name: str) -> Counter[str]:
    """For the groups that have several pages. The name "total" has one value, which is empty."""
    terms = searcher.terms_with_prefix(MEMBER, f"{name} ", query)
    return Counter(term.split(" ", 2)[2] for term, pages in terms if pages)
