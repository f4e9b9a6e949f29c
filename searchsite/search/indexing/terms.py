"""A page's text, cut into the terms of every field in one go."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from itertools import chain
from string import punctuation
from typing import Any, NamedTuple

from searchsite.search.backends.fields import GAP, in_language
from searchsite.text.compounds import LINKS, compound_parts
from searchsite.text.languages import stems_in
from searchsite.text.spellings import EMOJI, VERSION, name_parts, other_spellings, versions
from searchsite.text.tokens import (
    MAX_WORD_LENGTH,
    SYMBOL,
    VERSION_MARK,
    Memo,
    fold,
    identifiers_of,
    lower,
    pieces_in,
    tails_of,
    words_in_chunk,
)
from searchsite.text.unspaced import IS_UNSPACED, is_unspaced, pairs_in, regrouped

BETWEEN_BLOCKS = "\0"  # no stored text has it
# No name, number or operator runs across these, so what stands between them is cut, and cached, by itself.
SEPARATORS = re.compile(r"""[(\[{;"“”]|[)\]}](?!-)|,(?!\d{3})|'(?!(?<=\w')\w)|[.:](?<=\w.)$|=(?<=\w=)(?=[\w'"]|$)""")
PUNCTUATION = punctuation.replace("_", "")  # a symbol is searched only if it stood alone
MOST_PIECES = 16


class Terms(NamedTuple):
    """Each with spaces between."""

    words: str = ""
    folded: str = ""
    stems: str = ""  # in the order of the text
    identifiers: str = ""
    other_stems: str = ""  # of other spellings, versions, emoji and pairs of characters
    parts: str = ""  # the stems of the parts of names and compounds

    @property
    def all_stems(self) -> str:
        return f"{self.stems} {GAP} {self.other_stems}" if self.other_stems else self.stems


# The first three of `Terms`, and the other three if there are any: few runs have them.
Cut = tuple[str, str, str, tuple[str, str, str] | None]


def terms_in(texts: Iterable[str], language: str) -> Terms:
    return Terms(*map(_spaced, _columns(texts, language)))


def counted_terms_in(texts: Iterable[str], language: str, counts: Counter[str]) -> Terms:
    """The same, with the words added to `counts` instead: joining them only to split them again costs a tenth more."""
    words, *others = _columns(texts, language)
    by_chunk = Counter(words)
    for several in [text for text in by_chunk if " " in text or not text]:
        count = by_chunk.pop(several)
        for word in several.split():
            by_chunk[word] = by_chunk.get(word, 0) + count
    counts.update(by_chunk)
    return Terms("", *map(_spaced, others))


def stems_in_text(text: str, language: str) -> str:
    """Every stem that a query's unit may match, in no order."""
    chunks = list(map(_chunks_in(language).__getitem__, text.split()))
    others = [stems for chunk in chunks if chunk[3] for stems in chunk[3][1:] if stems]
    return " ".join([chunk[2] for chunk in chunks if chunk[2]] + others)


@lru_cache(maxsize=4)
def _chunks_in(language: str) -> Memo[Cut]:
    stem = stems_in(language).__getitem__
    has_compounds = language in LINKS

    def cut(chunk: str) -> Cut:
        if chunk.isalpha() and chunk.isascii() and (chunk.islower() or chunk[1:].islower()) and not has_compounds:
            word = chunk.lower()
            return word, word if len(word) <= MAX_WORD_LENGTH else "", in_language(stem(word), language), None
        if chunk == BETWEEN_BLOCKS:
            return "", GAP, "", None
        pieces = SEPARATORS.split(chunk, MOST_PIECES)
        if not 1 < len(pieces) <= MOST_PIECES or SYMBOL.fullmatch(chunk):
            return _cut(chunk, language)
        cuts = [chunks[piece] for piece in pieces if len(piece) > 1 or piece not in PUNCTUATION]
        return reduce(_joined, cuts) if cuts else ("", "", "", None)

    chunks = Memo(cut)
    return chunks


def _columns(texts: Iterable[str], language: str) -> list[Sequence[str]]:
    """For each field of `Terms`, its part of each chunk."""
    cuts = map(_chunks_in(language).__getitem__, f" {BETWEEN_BLOCKS} ".join(texts).split())
    cells: list[Any] = list(chain.from_iterable(cuts))  # slicing this is twice as fast as zip(*cuts)
    return [cells[0::4], cells[1::4], cells[2::4], *zip(*filter(None, cells[3::4]), strict=True)]


def _spaced(terms: Iterable[str]) -> str:
    return " ".join(filter(None, terms))


def _joined(one: Cut, other: Cut) -> Cut:
    rare = one[3] or other[3]
    if one[3] and other[3]:
        identifiers, stems, parts = map(_spaced, zip(one[3], other[3], strict=True))
        rare = identifiers, stems, parts
    return f"{one[0]} {other[0]}".strip(), f"{one[1]} {other[1]}".strip(), f"{one[2]} {other[2]}".strip(), rare


def _cut(chunk: str, language: str) -> Cut:
    stem = stems_in(language).__getitem__
    lowered = lower(chunk)
    words = words_in_chunk(lowered)
    searched = [piece for piece in "_".join(words).split("_") if 0 < len(piece) <= MAX_WORD_LENGTH]
    others = [word for _, _, word in other_spellings(chunk)]
    parts = [word for _, _, word in name_parts(chunk)]
    if VERSION.search(lowered):
        others += (number for _, _, number in versions(lowered))
        parts += (word for word in searched if word[0] == "v" and word[1:].isdigit())  # v1 still finds v1.2
        searched, lowered = pieces_in(lowered), VERSION_MARK.sub("", lowered)
    folded = fold(" ".join(searched))
    if language in LINKS:
        parts += (part for word in searched for part in compound_parts(word, language))
    if not chunk.isascii():
        # A stemmer may not know a word without its accents, and many people type none.
        others += (fold(word) for word in searched if not is_unspaced(word))
        if IS_UNSPACED.search(lowered):
            searched = regrouped(searched)
            others += pairs_in(searched)
        own = set(map(stem, searched))
        others = [word for word in (*others, *EMOJI.findall(chunk)) if word and stem(word) not in own]
    rare = (
        " ".join([tail for name in identifiers_of(lowered) for tail in tails_of(name)]),
        in_language(" ".join(map(stem, others)), language),
        in_language(" ".join(map(stem, parts)), language),
    )
    return " ".join(words), folded, in_language(" ".join(map(stem, searched)), language), rare if any(rare) else None
