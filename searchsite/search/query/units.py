"""A query's words, as the index knows them."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from searchsite.search.backends.interface import Counting, Reader
from searchsite.search.backends.queries import Query, Term, any_of, phrase
from searchsite.search.fields import STEMMED, in_language
from searchsite.text.analysis.languages import STOP_WORDS, stems_in
from searchsite.text.analysis.tokens import fold, lower, pieces_in, terms_of
from searchsite.text.analysis.unspaced import is_paired, regrouped
from searchsite.text.analysis.word_variants import EMOJI

# 1.2, v1.2, and the end of python3.11.
WHOLE_VERSION = re.compile(r"(?:(?<![a-z\d_.])v?|(?<=[a-z]{3}))(\d++(?:\.\d++){1,5})(?![a-z_])", re.IGNORECASE)


@dataclass(frozen=True)
class Synonyms:
    """What may stand for a unit: see query/synonyms."""

    pages: Query
    frequency: int
    countings: tuple[Counting, ...]
    stems: tuple[str, ...]


@dataclass(frozen=True)
class Unit:
    """One word, version or emoji; or two characters in a row, of a script that is searched by pairs."""

    word: str
    terms: tuple[str, ...]  # folded, as the field `exact` has them: a phrase if there are several
    stems: tuple[str, ...]  # one for each language of the index
    synonyms: Synonyms | None = field(default=None, compare=False)

    @property
    def is_stop_word(self) -> bool:
        return self.word in STOP_WORDS

    @property
    def counted_terms(self) -> list[Term]:
        return [*(Term("text", stem) for stem in self.stems), *(Term("exact", text) for text in self.terms)]

    def pages_by(self, frequencies: Mapping[Term, int]) -> int:
        """About how many pages have it."""
        by_stem = sum(frequencies[Term("text", stem)] for stem in self.stems)
        by_terms = min(frequencies[Term("exact", text)] for text in self.terms)
        if self.terms == (self.word,):
            return max(by_stem, by_terms)
        return by_stem or by_terms  # other words have its letters too, or its form without accents

    def exact(self, field: str = "exact") -> Query:
        return phrase(field, self.terms)

    def followed_by(self, other: "Unit") -> tuple[str, ...]:
        """The terms of both as one phrase. Two pairs of characters share the one in the middle."""
        shared = is_paired(self.word) and len(other.terms) > 1 and self.terms[-1] == other.terms[0]
        return *self.terms, *other.terms[shared:]

    def anywhere(self, *, aside: bool = True, link_text: bool = True, parts: bool = True) -> Query:
        left_out = {"headings": True, "link_text": not link_text, "parts": not parts}  # the text has the headings
        stemmed = [Term(field, stem) for field in STEMMED if not left_out.get(field) for stem in self.stems]
        synonyms = [self.synonyms.pages] if self.synonyms else []
        return any_of([*stemmed, self.exact(), *([self.exact("aside")] if aside else []), *synonyms])


def units_of(text: str, reader: Reader) -> list[Unit]:
    found = [each for chunk in text.split() for each in _words_and_terms(lower(chunk))]
    found += ((emoji, (emoji,)) for emoji in EMOJI.findall(text))
    return [Unit(word, terms, stems_of(word, reader.languages)) for word, terms in found if terms]


def idfs_of(units: Collection[Unit], reader: Reader) -> dict[Unit, float]:
    frequencies = reader.frequencies({term for unit in units for term in unit.counted_terms})
    return {
        unit: reader.idf(max(unit.pages_by(frequencies), unit.synonyms.frequency if unit.synonyms else 0))
        for unit in units
    }


def stems_of(word: str, languages: Iterable[str]) -> tuple[str, ...]:
    return tuple(in_language(stems_in(language)[word], language) for language in languages)


def _words_and_terms(chunk: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    for place, part in enumerate(WHOLE_VERSION.split(chunk)):
        if place % 2:
            yield fold(part), tuple(terms_of(part))
            continue
        for paired, group in groupby(regrouped(pieces_in(part)), is_paired):
            words = list(group)
            if paired and len(words) > 1:
                yield from (("".join(pair), pair) for pair in pairwise(words))
            else:
                yield from ((word, tuple(terms_of(word))) for word in words)
