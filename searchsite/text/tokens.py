"""The one tokenizer, for counting, indexing, queries and highlights.

A *word* is what is counted: lower case, accents kept, underscores inside. A *term* is what is searched: a word
split at its underscores, with its accents folded. Scripts that have no spaces make one word of each character.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")
MAX_WORD_LENGTH = 80
UNSPACED = (
    "\u0e00-\u0eff\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff"
    "\U00020000-\U0003134f"
)
MARKS = "\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0900-\u0963\u0981-\u0df3"
LETTER = rf"[^\W{UNSPACED}]"
SIGNED = r"[a-zA-Z](?:\+\+|#(?!\w))"  # C++, C#
WORD = re.compile(rf"{SIGNED}|{LETTER}+(?:[{MARKS}]+{LETTER}*)*|[{UNSPACED}]")
ASCII_WORD = re.compile(rf"{SIGNED}|\w+", re.ASCII)
IS_UNSPACED = re.compile(f"[{UNSPACED}]")
UNSPACED_WORD_LENGTHS = (  # a little over the mean, in characters, so that a long word is still one
    (re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]"), 2.1),  # Chinese characters
    (re.compile("[\u3041-\u3096]"), 3),  # hiragana
    (re.compile("[\u30a1-\u30fc]"), 6),  # katakana
    (re.compile("[\u0e00-\u109f\u1780-\u17ff]"), 6),  # Thai, Lao, Tibetan, Burmese, Khmer
)
INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u2060\ufeff\ud800-\udfff\ufffe\uffff]")
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")
UNDECOMPOSED = {"ø": "o", "đ": "d", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe", "ð": "d", "þ": "th"}
ANY_UNDECOMPOSED = re.compile(f"[{''.join(UNDECOMPOSED)}]")
COMPOUND = re.compile(r"--?\w+(?:-\w+)*|\w+(?:(?:[./-]|::)\w+)*")
JOINED = re.compile(r"[_./:\\-]")
SYMBOL = re.compile(r"[!-/:-@\[-^`{-~]{1,4}|\\\w")


class Memo(dict[str, T]):
    """A bounded cache that `map` can read at the speed of a dict."""

    LIMIT = 60_000

    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> T:
        value = self._compute(key)
        if len(key) <= MAX_WORD_LENGTH:
            if len(self) >= self.LIMIT:  # the older half is the common half: frequent words come first
                for newer in list(self)[self.LIMIT // 2 :]:
                    self.pop(newer, None)
            self[key] = value
        return value


def clean(text: str, *, keep_lines: bool = False) -> str:
    """Text as it is stored: composed, with single spaces and nothing invisible."""
    text = text.strip("\r\n").rstrip() if keep_lines else " ".join(text.split())
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", INVISIBLE.sub("", text))


def lower(text: str) -> str:
    if text.isascii():
        return text.lower()
    # NFKC would glue a trade mark sign to its word.
    return unicodedata.normalize("NFKC", text.replace("™", " ")).casefold().replace("i\u0307", "i")


def _words_in(chunk: str) -> str:
    chunk = lower(chunk)
    if chunk.isascii():
        return chunk if chunk.isalnum() else " ".join(ASCII_WORD.findall(chunk))
    return " ".join(WORD.findall(chunk))


_words = Memo(_words_in)


def words_of(text: str) -> list[str]:
    """Splitting at spaces and looking each run up takes a third of the time of a regular expression."""
    return " ".join(map(_words.__getitem__, text.split())).split()


def word_spans(text: str) -> Iterator[tuple[int, int, str]]:
    """Each word of the text, with its place in the text as it was given."""
    for match in WORD.finditer(text):
        yield match.start(), match.end(), lower(match[0])


def fold(text: str) -> str:
    """Lower-case text without its accents."""
    if text.isascii():
        return text
    bare = ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return ANY_UNDECOMPOSED.sub(lambda match: UNDECOMPOSED[match[0]], unicodedata.normalize("NFC", bare))


def pieces_of(word: str) -> list[str]:
    return [piece for piece in word.split("_") if 0 < len(piece) <= MAX_WORD_LENGTH]


def terms_of(text: str) -> list[str]:
    return [fold(piece) for word in words_of(text) for piece in pieces_of(word)]


def is_unspaced(word: str) -> bool:
    return bool(IS_UNSPACED.match(word))


def typed_words(text: str) -> int:
    """About how many words a person would count: the runs between spaces, or by length where a script has none."""
    return sum(
        max(1, int(sum(len(script.findall(chunk)) / length for script, length in UNSPACED_WORD_LENGTHS)))
        for chunk in text.split()
    )


def identifiers_of(chunk: str) -> list[str]:
    """What words alone would lose of a run of lower-case text with no space: os.path.join, --dry-run, **."""
    if SYMBOL.fullmatch(chunk):
        return [chunk]
    found = COMPOUND.findall(fold(chunk))
    return [name for name in found if len(name) <= MAX_WORD_LENGTH and JOINED.search(name)]


def tails_of(identifier: str) -> list[str]:
    """The identifier, and the shorter ones that it ends in: people write path.join for os.path.join."""
    names = identifier.split(".")
    tails = (".".join(names[start:]) for start in range(1, len(names)))
    return [identifier, *(tail for tail in tails if JOINED.search(tail))]
