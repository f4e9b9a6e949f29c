"""How often terms and phrases stand on some pages.

tantivy has no call for that, so counts are worked back from its BM25 scores. They are close, not exact: it rounds a
field's length.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import tantivy

from searchsite.search.backends.interface import ByPage, Counting
from searchsite.search.backends.queries import Boost, Term, any_of, phrase

if TYPE_CHECKING:
    from searchsite.search.backends.embedded.reader import EmbeddedReader

K1, B = 1.2, 0.75  # tantivy's own
FEW_PAGES = 300  # scoring this many costs less than picking the wanted ones out first


class TermCounter:
    def __init__(
        self, reader: "EmbeddedReader", wanted: tantivy.Query, numbers: Mapping[str, Mapping[int, int]]
    ) -> None:
        """`wanted` matches the pages, and scores 0."""
        self._reader, self._wanted, self._numbers = reader, wanted, numbers
        self._pages = len(numbers["length"])

    def __call__(self, counting: Counting) -> ByPage:
        field, terms, is_phrase, slop = counting
        pages = [self._reader.searcher.doc_freq(field, text) for text in terms]
        if not (most_pages := min(pages) if is_phrase else sum(pages)):
            return {}
        idf = self._reader.idf  # the query scores without it
        each = (Boost(Term(field, text), 1 / idf(n)) for text, n in zip(terms, pages, strict=True) if n)
        query = Boost(phrase(field, terms, slop), 1 / sum(map(idf, pages))) if is_phrase else any_of(each)
        scored = self._reader.translate(query)
        if most_pages > FEW_PAGES:
            scored = tantivy.Query.boolean_query([(tantivy.Occur.Must, self._wanted), (tantivy.Occur.Must, scored)])
            most_pages = self._pages
        hits = self._reader.best(scored, most_pages)
        lengths, mean = self._numbers[f"{field}_length"], self._reader.mean_lengths[field]
        counts = {}
        for url_id, (score, _) in zip(self._reader.numbers("id", [hit[1] for hit in hits]), hits, strict=True):
            if url_id in lengths and (saturation := score / (K1 + 1)):
                counts[url_id] = K1 * (1 - B + B * lengths[url_id] / mean) * saturation / max(1 - saturation, 1e-4)
        return counts
