"""A page's text, cut into the terms of every field in one go."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from searchsite.search.backends.fields import GAP, in_language
from searchsite.text.languages import stems_in
from searchsite.text.tokens import Memo, fold, identifiers_of, lower, pieces_of, tails_of, words_of

BETWEEN_BLOCKS = "\0"  # no stored text has it


class Terms(NamedTuple):
    """Each with spaces between."""

    words: str = ""
    folded: str = ""
    stems: str = ""
    identifiers: str = ""


def terms_in(texts: Iterable[str], language: str) -> Terms:
    chunks = map(_chunks_in(language).__getitem__, f" {BETWEEN_BLOCKS} ".join(texts).split())
    return Terms(*(" ".join(filter(None, column)) for column in zip(*chunks, strict=True)))


def stems_in_text(text: str, language: str) -> str:
    return " ".join([chunk[2] for chunk in map(_chunks_in(language).__getitem__, text.split())])


@lru_cache(maxsize=4)
def _chunks_in(language: str) -> Memo[tuple[str, str, str, str]]:
    stems = stems_in(language)

    def cut(chunk: str) -> tuple[str, str, str, str]:
        if chunk == BETWEEN_BLOCKS:
            return "", GAP, "", ""
        if chunk.isascii() and chunk.isalnum() and len(chunk) < 20:
            word = chunk.lower()
            return word, word, in_language(stems[word], language), ""
        words = words_of(chunk)
        return (
            " ".join(words),
            fold(" ".join([piece for word in words for piece in pieces_of(word)])),
            in_language(" ".join(map(stems.__getitem__, words)), language),
            " ".join([tail for name in identifiers_of(lower(chunk)) for tail in tails_of(name)]),
        )

    return Memo(cut)
