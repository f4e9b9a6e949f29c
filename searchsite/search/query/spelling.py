"""Words that no page has: corrected to the index's own words, or reported as missing."""

from collections.abc import Mapping
from typing import NamedTuple

from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import NOTHING, Query, Term, any_of, phrase
from searchsite.search.query.corrections import corrections_of
from searchsite.search.query.parser import Text, Tree
from searchsite.search.query.synonyms import equivalents_in
from searchsite.search.query.units import WHOLE_VERSION, units_of
from searchsite.text.analysis.tokens import terms_of, word_spans
from searchsite.text.analysis.unspaced import is_unspaced, typed_words
from searchsite.text.analysis.word_variants import variants_of

MOST_CORRECTED = 8
LONGEST_UNSPACED_WORD = 4


class Spelling(NamedTuple):
    corrected: str | None
    mended: list[str]  # the words that were corrected, as they were typed
    missing: list[str]
    suggestion: str | None  # the query with near spellings that were not applied


class Typed(NamedTuple):
    """One word of the query."""

    start: int
    end: int
    word: str
    is_quoted: bool
    others: tuple[str, ...]  # other spellings of the name that it is in: email, for the mail of e-mail


def check(tree: Tree, reader: Reader, *, mend: bool) -> Spelling:
    typed = [each for text in tree.wanted if not text.is_prefix for each in _words_in(text)]
    spellings = list(dict.fromkeys(word for each in typed for word in (each.word, *each.others)))
    known = _known_among(spellings, reader)
    if not (unknown := [each for each in typed if known.isdisjoint((each.word, *each.others))]):
        return Spelling(None, [], [], None)
    for listed in equivalents_in(tree, reader):  # a word with synonyms is meant as it is
        unknown = [each for each in unknown if each.is_quoted or not listed.covers(terms_of(each.word))]
    written = {each.word: tree.source[each.start : each.end] for each in unknown}

    asked = dict(list(written.items())[:MOST_CORRECTED]) if mend else {}
    near = corrections_of(asked, [_pages_with(word, reader) for word in spellings if word in known], tree, reader)
    quoted = {each.word for each in unknown if each.is_quoted}
    applied = {word: each.text for word, each in near.items() if each.is_sure and word not in quoted}
    offered = {word: each.text for word, each in near.items()}
    return Spelling(
        corrected=_rewritten(tree.source, unknown, applied) if applied else None,
        mended=list(applied),
        missing=[word for word in written if word not in applied],
        suggestion=_rewritten(tree.source, unknown, offered) if offered != applied else None,
    )


def _known_among(words: list[str], reader: Reader) -> set[str]:
    """Most words stand on some page just as they were typed, and a count shows that without a search."""
    counts = reader.frequencies(Term("exact", word) for word in words if terms_of(word) == [word])
    replaced = max(reader.size_with_replaced - reader.size, 0)  # they are still counted
    unsure = [word for word in words if counts.get(Term("exact", word), 0) <= replaced]
    found = reader.search(*(Search(_pages_with(word, reader), 1) for word in unsure)) if unsure else []
    return set(words) - {word for word, hits in zip(unsure, found, strict=True) if not hits.ids}


def _rewritten(query: str, typed: list[Typed], replacements: Mapping[str, str]) -> str:
    for start, end, word, *_ in reversed(typed):
        if word in replacements:
            query = query[:start] + replacements[word] + query[end:]
    return query


def _words_in(text: Text) -> list[Typed]:
    """A run of characters from a script with no spaces is one word here."""
    words: list[tuple[int, int, str]] = []
    for start, end, word in word_spans(WHOLE_VERSION.sub(lambda version: " " * len(version[0]), text.text)):
        if words and words[-1][1] == start and is_unspaced(word) and is_unspaced(words[-1][2]):
            words[-1] = words[-1][0], end, words[-1][2] + word
        elif terms_of(word) or word.isalnum():
            words.append((start, end, word))
    words = sorted(words + [(*version.span(), version[1]) for version in WHOLE_VERSION.finditer(text.text)])
    others = [] if text.is_phrase else variants_of(text.text)
    return [
        Typed(
            text.start + start,
            text.start + end,
            word,
            text.is_phrase,
            tuple(other for first, last, other in others if first <= start and end <= last),
        )
        for start, end, word in words
    ]


def _pages_with(word: str, reader: Reader) -> Query:
    terms, units = terms_of(word), units_of(word, reader)
    if not units:
        return NOTHING
    if is_unspaced(word) and len(terms) > LONGEST_UNSPACED_WORD and typed_words(word) > 1:
        return any_of(unit.anywhere() for unit in units)  # a sentence, of which any part will do
    return any_of(phrase(name, terms) for name in ("exact", "aside")) if len(units) > 1 else units[0].anywhere()
