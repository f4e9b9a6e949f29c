"""The terms that are an edit or two from a word. tantivy tells quickly whether there is one, but not which, so they
are picked from the terms that start as such a term could."""

from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

import tantivy
from rapidfuzz import process
from rapidfuzz.distance import OSA

from searchsite.search.backends.alphabets import alphabet_of
from searchsite.search.backends.embedded.schema import schema
from searchsite.search.backends.interface import Misspelling
from searchsite.search.backends.queries import Term

if TYPE_CHECKING:
    from searchsite.search.backends.embedded.reader import EmbeddedReader

HEAD = 3  # letters: few enough terms share so many


def near_spellings(reader: "EmbeddedReader", misspelling: Misspelling) -> dict[str, int]:
    (field, word, edits, within), searcher = misspelling, reader.searcher

    def exists(query: tantivy.Query) -> bool:
        return bool(searcher.search(query, 1, count=False).hits)

    def pages_with(listed: dict[Term, int]) -> dict[Term, int]:
        """A replaced page's terms stay listed until its segment is merged."""
        if within is not None:
            return reader.frequencies_on(within, list(listed))
        return {term: pages for term, pages in listed.items() if exists(reader.translate(term))}

    def nearest(starts: set[str], most_edits: int) -> dict[str, int]:
        known = dict(pair for start in starts for pair in searcher.terms_with_prefix(field, start))
        near = process.extract(word, known.keys() - {word}, scorer=OSA.distance, score_cutoff=most_edits, limit=None)
        for _, equally_near in groupby(near, itemgetter(1)):
            counts = pages_with({Term(field, text): known[text] for text, *_ in equally_near})
            if live := {str(term.value): pages for term, pages in counts.items() if pages}:
                return live
        return {}

    if found := nearest(_starts_for_one_edit(word), 1):
        return found
    if not exists(tantivy.Query.fuzzy_term_query(schema(), field, word, edits)):
        return {}
    return nearest(_starts_for_two_edits(word), edits)


def _starts_for_one_edit(word: str) -> set[str]:
    """Its first letters as they are, and the whole word with each slip that changes them."""
    starts, alphabet = {word[:HEAD]}, alphabet_of(word)
    for before, rest in ((word[:place], word[place:]) for place in range(HEAD)):
        starts |= {before + rest[1:], before + rest[1:2] + rest[:1] + rest[2:]}
        starts |= {before + letter + after for letter in alphabet for after in (rest, rest[1:])}
    return starts - {""}


def _starts_for_two_edits(word: str) -> set[str]:
    """One of them may be in the first letter: one too many, one swapped, a wrong one, or one left out."""
    starts = {word[:1], word[1:3], word[1:2] + word[:1]}
    return (starts | {letter + rest for letter in alphabet_of(word) for rest in (word[:2], word[1:3])}) - {""}
