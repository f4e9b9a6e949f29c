"""A page's text, cut into the terms of every field in one go."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from searchsite.search.backends.fields import GAP, in_language
from searchsite.text.compounds import LINKS, compound_parts
from searchsite.text.languages import stems_in
from searchsite.text.spellings import EMOJI, name_parts, other_spellings, versions
from searchsite.text.tokens import (
    VERSION_MARK,
    Memo,
    fold,
    identifiers_of,
    lower,
    pieces_in,
    pieces_of,
    tails_of,
    words_in_chunk,
)
from searchsite.text.unspaced import IS_UNSPACED, is_unspaced, pairs_in, regrouped

BETWEEN_BLOCKS = "\0"  # no stored text has it
# Most runs of text are one plain word, perhaps in a sentence's punctuation.
PLAIN = re.compile(r"""[(\["'“‘]*([A-Z]?[a-z]{1,30}|[A-Z]{1,30}|[0-9]{1,30})[()\]"'”’,.;]*(?:[:?!])?""")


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
    chunks = map(_chunks_in(language).__getitem__, f" {BETWEEN_BLOCKS} ".join(texts).split())
    cells: list[Any] = list(chain.from_iterable(chunks))  # slicing this is twice as fast as zip(*chunks)
    columns = cells[0::4], cells[1::4], cells[2::4], *zip(*filter(None, cells[3::4]), strict=True)
    return Terms(*(" ".join(filter(None, column)) for column in columns))


def stems_in_text(text: str, language: str) -> str:
    """Every stem that a query's unit may match, in no order."""
    chunks = list(map(_chunks_in(language).__getitem__, text.split()))
    others = [stems for chunk in chunks if chunk[3] for stems in chunk[3][1:] if stems]
    return " ".join([chunk[2] for chunk in chunks if chunk[2]] + others)


@lru_cache(maxsize=4)
def _chunks_in(language: str) -> Memo[Cut]:
    stem = stems_in(language).__getitem__
    has_compounds = language in LINKS

    def stems(words: Iterable[str]) -> str:
        return in_language(" ".join(map(stem, words)), language)

    def cut(chunk: str) -> Cut:
        if chunk == BETWEEN_BLOCKS:
            return "", GAP, "", None
        if not has_compounds and (plain := PLAIN.fullmatch(chunk)):
            word = plain[1].lower()
            return word, word, in_language(stem(word), language), None

        lowered = lower(chunk)
        words = words_in_chunk(lowered)
        searched = [piece for word in words for piece in pieces_of(word)]
        others = [word for *_, word in other_spellings(chunk)]
        parts = [word for *_, word in name_parts(chunk)]
        if "." in lowered:
            others += (number for *_, number in versions(lowered))
            if VERSION_MARK.search(lowered):
                parts += (word for word in searched if word[0] == "v" and word[1:].isdigit())  # v1 still finds v1.2
                searched, lowered = pieces_in(lowered), VERSION_MARK.sub("", lowered)
        folded = fold(" ".join(searched))
        if has_compounds:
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
            stems(others) if others else "",
            stems(parts) if parts else "",
        )
        return " ".join(words), folded, stems(searched), rare if any(rare) else None

    return Memo(cut)
