"""A query's words, as the index knows them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import log

from tantivy import Occur, Query

from searchsite.search.backends.embedded.reader import Reader, term
from searchsite.search.backends.embedded.schema import in_language, schema
from searchsite.text.languages import STOP_WORDS, stems_in
from searchsite.text.tokens import fold, is_unspaced, pieces_of, words_of

FEW_IDS = 200


@dataclass(frozen=True)
class Unit:
    """One word; or two characters in a row, of a script that has no spaces."""

    word: str
    terms: tuple[str, ...]  # folded
    stems: tuple[str, ...]  # one for each language of the index; none for two characters

    @property
    def is_stop_word(self) -> bool:
        return self.word in STOP_WORDS

    def pages(self, reader: Reader) -> int:
        """About how many pages have it."""
        by_stem = sum(reader.frequency("text", stem) for stem in self.stems)
        return max(by_stem, min(reader.frequency("exact", text) for text in self.terms))

    def exact(self, field: str = "exact") -> Query:
        return phrase(field, self.terms)

    def anywhere(self, *, aside: bool = True, link_text: bool = True) -> Query:
        fields = ("text", "title", "link_text") if link_text else ("text", "title")
        stemmed = [term(field, stem) for field in fields for stem in self.stems]
        return any_of([*stemmed, self.exact(), *([self.exact("aside")] if aside else [])])


def units_of(text: str, reader: Reader) -> list[Unit]:
    units: list[Unit] = []
    pieces = (piece for word in words_of(text) for piece in pieces_of(word))
    for unspaced, group in groupby(pieces, is_unspaced):
        words = list(group)
        if unspaced and len(words) > 1:
            units += (Unit("".join(pair), tuple(map(fold, pair)), ()) for pair in pairwise(words))
        else:
            units += (Unit(word, (fold(word),), stems_of(word, reader.languages)) for word in words)
    return units


def stems_of(word: str, languages: Iterable[str]) -> tuple[str, ...]:
    return tuple(in_language(stems_in(language)[word], language) for language in languages)


def rarity(pages_with_it: int, reader: Reader) -> float:
    """BM25's inverse document frequency."""
    pages = max(reader.size_with_replaced, pages_with_it)
    return log(1 + (pages - pages_with_it + 0.5) / (pages_with_it + 0.5))


def phrase(field: str, terms: Iterable[str], slop: int = 0) -> Query:
    words = list(terms)
    if len(words) > 1:
        return Query.phrase_query(schema(), field, [*words], slop)
    return term(field, words[0]) if words else Query.empty_query()


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def within(allowed: Query, scored: Query) -> Query:
    """The pages that `allowed` matches, scored by `scored` alone."""
    return Query.boolean_query([(Occur.Must, Query.const_score_query(allowed, 0)), (Occur.Should, scored)])


def among(url_ids: Iterable[int]) -> Query:
    """tantivy's query for a set of terms takes a millisecond to start, each time it is used."""
    if len(ids := list(url_ids)) <= FEW_IDS:
        return any_of(term("id", url_id) for url_id in ids)
    return Query.term_set_query(schema(), "id", ids)
