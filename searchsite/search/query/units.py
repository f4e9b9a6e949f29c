"""A query's words, as the index knows them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby, pairwise

from searchsite.search.backends.fields import in_language
from searchsite.search.backends.interface import Reader
from searchsite.search.backends.queries import Query, Term, any_of, phrase
from searchsite.text.languages import STOP_WORDS, stems_in
from searchsite.text.tokens import fold, is_unspaced, pieces_of, words_of


@dataclass(frozen=True)
class Unit:
    """One word; or two characters in a row, of a script that has no spaces."""

    word: str
    terms: tuple[str, ...]  # folded
    stems: tuple[str, ...]  # one for each language of the index; none for two characters

    @property
    def is_stop_word(self) -> bool:
        return self.word in STOP_WORDS

    @property
    def counted_terms(self) -> list[Term]:
        return [*(Term("text", stem) for stem in self.stems), *(Term("exact", text) for text in self.terms)]

    def pages(self, reader: Reader) -> int:
        """About how many pages have it."""
        return self.pages_by(reader.frequencies(self.counted_terms))

    def pages_by(self, frequencies: Mapping[Term, int]) -> int:
        by_stem = sum(frequencies[Term("text", stem)] for stem in self.stems)
        return max(by_stem, min(frequencies[Term("exact", text)] for text in self.terms))

    def exact(self, field: str = "exact") -> Query:
        return phrase(field, self.terms)

    def anywhere(self, *, aside: bool = True, link_text: bool = True) -> Query:
        fields = ("text", "title", "link_text") if link_text else ("text", "title")
        stemmed = [Term(field, stem) for field in fields for stem in self.stems]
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
