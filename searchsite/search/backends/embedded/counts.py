"""How often terms and phrases stand on some pages.

tantivy has no call for that, so counts are worked back from its BM25 scores. They are close, not exact: it rounds a
field's length.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import tantivy

from searchsite.search.backends.embedded.collapsing import best_hits
from searchsite.search.backends.interface import ByPage, Counting
from searchsite.search.backends.queries import Boost, Constant, Term, among, any_of, phrase

if TYPE_CHECKING:
    from searchsite.search.backends.embedded.reader import EmbeddedReader

K1, B = 1.2, 0.75  # tantivy's own
# Scoring so many pages costs less than picking the wanted ones out first, whose ids are looked up in each segment.
FEW_PAGES_A_SEGMENT = 350


class TermCounter:
    def __init__(self, reader: "EmbeddedReader", numbers: Mapping[str, Mapping[int, int]]) -> None:
        """It counts on the pages that `numbers` are of."""
        self._reader, self._searcher, self._numbers = reader, reader.searcher, numbers
        self._few_pages = FEW_PAGES_A_SEGMENT * reader.searcher.num_segments

    @cached_property
    def _wanted(self) -> tantivy.Query:
        return self._reader.translate(Constant(among(self._numbers["depth"]), 0))

    def __call__(self, counting: Counting) -> ByPage:
        reader, (field, terms, is_phrase, slop) = self._reader, counting
        pages = [self._searcher.doc_freq(field, text) for text in terms]
        if not (most_pages := min(pages) if is_phrase else sum(pages)):
            return {}
        if is_phrase or len(terms) == 1:
            query, highest = phrase(field, terms, slop), (K1 + 1) * sum(map(reader.idf, pages))
        else:
            each = (Boost(Term(field, text), 1 / reader.idf(n)) for text, n in zip(terms, pages, strict=True) if n)
            query, highest = any_of(each), K1 + 1
        scored, lengths = reader.translate(query), self._numbers[f"{field}_length"]
        if most_pages > self._few_pages:
            scored, most_pages = self._wanted.and_must_match(scored), len(lengths)
        scores, addresses = best_hits(self._searcher, scored, most_pages)
        shortest, slope, most = K1 * (1 - B), K1 * B / reader.mean_lengths[field], 0.9999 * highest
        return {
            url_id: (shortest + slope * lengths[url_id]) * score / (highest - (score if score < most else most))
            for url_id, score in zip(reader.numbers("id", addresses), scores, strict=True)
            if url_id in lengths and score
        }
