"""One hit for each group of copies. tantivy cannot collapse hits, nor count different values exactly."""

from collections import Counter

import tantivy

from searchsite.search.backends.embedded.schema import MEMBER
from searchsite.search.fields import Entry, keywords, keywords_of

Hits = list[tuple[float, tantivy.DocAddress]]
GROWTH = 4


def first_of_each(
    field: str, searcher: tantivy.Searcher, query: tantivy.Query, limit: int, order_by: str = "", hits_each: int = 1
) -> Hits:
    """Asks for more hits until they hold enough different values of the field."""
    asked = limit * hits_each
    while True:
        hits: Hits = searcher.search(query, max(1, min(asked, searcher.num_docs)), False, order_by or None).hits
        groups = searcher.fast_field_values(field, [address for _, address in hits])
        firsts = dict(zip(reversed(groups), reversed(hits), strict=True))
        if len(firsts) >= limit or len(hits) < asked:
            return [firsts[group] for group in dict.fromkeys(groups)][:limit]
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
