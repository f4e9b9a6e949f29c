"""How often terms and phrases stand on some pages.

tantivy has no call for that, so counts are worked back from its BM25 scores. They are close, not exact: it rounds a
field's length.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import tantivy

from searchsite.search.backends.embedded.collapsing import best_hits
from searchsite.search.backends.interface import ByPage, Counting
from searchsite.search.backends.queries import Boost, Term, any_of, phrase

if TYPE_CHECKING:
    from searchsite.search.backends.embedded.reader import EmbeddedReader

K1, B = 1.2, 0.75  # tantivy's own
# Scoring so many pages costs less than picking the wanted ones out first, whose ids are looked up in each segment.
FEW_PAGES_A_SEGMENT = 350


class TermCounter:
    def __init__(
        self, reader: "EmbeddedReader", wanted: tantivy.Query, numbers: Mapping[str, Mapping[int, int]]
    ) -> None:
        """`wanted` matches the pages, and scores 0."""
        self._reader, self._wanted, self._numbers = reader, (tantivy.Occur.Must, wanted), numbers

    def __call__(self, counting: Counting) -> ByPage:
        reader, (field, terms, is_phrase, slop) = self._reader, counting
        pages = [reader.searcher.doc_freq(field, text) for text in terms]
        if not (most_pages := min(pages) if is_phrase else sum(pages)):
            return {}
        if is_phrase or len(terms) == 1:
            query, highest = phrase(field, terms, slop), (K1 + 1) * sum(map(reader.idf, pages))
        else:
            each = (Boost(Term(field, text), 1 / reader.idf(n)) for text, n in zip(terms, pages, strict=True) if n)
            query, highest = any_of(each), K1 + 1
        scored, lengths, mean = reader.translate(query), self._numbers[f"{field}_length"], reader.mean_lengths[field]
        if most_pages > FEW_PAGES_A_SEGMENT * reader.searcher.num_segments:
            scored, most_pages = tantivy.Query.boolean_query([self._wanted, (tantivy.Occur.Must, scored)]), len(lengths)
        scores, addresses = best_hits(reader.searcher, scored, most_pages)
        return {
            url_id: K1 * (1 - B + B * lengths[url_id] / mean) * score / max(highest - score, 1e-4 * highest)
            for url_id, score in zip(reader.numbers("id", addresses), scores, strict=True)
            if score and url_id in lengths
        }
