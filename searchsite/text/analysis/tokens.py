"""The one tokenizer, for counting, indexing, queries and highlights.

A *word* is what is counted: lower case, accents kept, underscores inside. A *term* is what is searched: a word
split at its underscores, and folded. Scripts that have no spaces make one word of each character.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Final, TypeVar

from searchsite.text.analysis.folding import fold as fold
from searchsite.text.analysis.unspaced import UNSPACED
from searchsite.text.analysis.unspaced import is_unspaced as is_unspaced

T = TypeVar("T")
MAX_WORD_LENGTH: Final = 80
MARKS: Final = (  # which \w leaves out, though they stand inside words
    "\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0730-\u074a\u07a6-\u07b0"
    "\u0900-\u0963\u0981-\u0df3\u0f39\u0f71-\u0f84\u0f8d-\u0fbc"
)
LETTER: Final = rf"[^\W{UNSPACED}]"
SIGNED: Final = r"[a-zA-Z](?:\+\+|#(?!\w))"  # C++, C#
WORD: Final = re.compile(rf"{SIGNED}|{LETTER}+(?:[{MARKS}]+{LETTER}*)*|[{UNSPACED}][\uff9e\uff9f]?")
ASCII_WORD: Final = re.compile(rf"{SIGNED}|\w+", re.ASCII)
INVISIBLE: Final = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u2060\ufeff\ud800-\udfff\ufffe\uffff]")
EXPONENT: Final = re.compile("([0-9])([⁰¹²³⁴-⁹₀-₉¼-¾])")
VERSION_MARK: Final = re.compile(r"[vV](?<![\w.].)(?=\d+[. ]\d)")  # the v of v1.2, whose counted words are "v1 2"
COMPOUND: Final = re.compile(r"(?<![)\]}>+*%])--?\w+(?:-\w+)*|\w+(?:(?:[./-]|::)\w+)*")
JOINED: Final = re.compile(r"[_./:\\-]")
SIGNS: Final = "§©®°±×÷£¥¬\u20a0-\u20bf\u2190-\u21ff\u2200-\u22ff\u27f0-\u27ff"  # currencies, arrows, mathematics
SYMBOL: Final = re.compile(rf"[!-/:-@\[-^`{{-~{SIGNS}]{{1,4}}|\\\w")
OPERATOR: Final = re.compile(rf"[-+*/<>=~!@#%^&|?:]{{2,}}|[{SIGNS}]")
NO_OPERATORS: Final = ("--", "++", "://")  # inside other text, these belong to a flag, to C++ and to a URL

# For UTF-8: lowers ASCII letters, and blanks the ASCII that no word has. The signs of C++ and C# stay.
BLANKING: Final = re.sub(rb"[^\w+#\x80-\xff]", b" ", bytes(range(256)).lower())


class Memo(dict[str, T]):
    """A bounded cache. Every word of every page is looked up, and `lru_cache` takes 1.7 times as long as a dict."""

    def __init__(self, compute: Callable[[str], T], limit: int = 60_000) -> None:
        self._compute, self._limit = compute, limit

    def __missing__(self, key: str) -> T:
        value = self._compute(key)
        if len(key) <= MAX_WORD_LENGTH:
            if len(self) >= self._limit:  # keep the older half, since frequent words turn up first
                for newer in list(self)[self._limit // 2 :]:
                    self.pop(newer, None)
            self[key] = value
        return value


def clean(text: str, *, keep_lines: bool = False) -> str:
    """Text as it is stored: composed, with single spaces and nothing invisible."""
    text = text.strip("\r\n").rstrip() if keep_lines else " ".join(text.split())
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", text if text.isprintable() else INVISIBLE.sub("", text))


def lower(text: str) -> str:
    if text.isascii():
        return text.lower()
    # NFKC would glue a trade mark sign to its word, and an exponent to its base.
    if not unicodedata.is_normalized("NFKC", text):
        text = unicodedata.normalize("NFKC", EXPONENT.sub(r"\1 \2", text.replace("™", " ")))
    return text.casefold().replace("i\u0307", "i")


def words_in_chunk(chunk: str) -> list[str]:
    """The words of a run of lower-case text with no space."""
    return (ASCII_WORD if chunk.isascii() else WORD).findall(chunk)


def _words_in(chunk: str) -> str:
    chunk = lower(chunk)
    return chunk if chunk.isascii() and chunk.isalnum() else " ".join(words_in_chunk(chunk))


_words = Memo(_words_in)


def words_of(text: str) -> list[str]:
    """In a fraction of the time of a regular expression: only what is no plain ASCII word gets to the tokenizer."""
    runs = _runs_of(text)
    if text.isascii() and "+" not in text and "#" not in text:
        return runs
    return " ".join([run if run.isascii() and run.isalnum() else _words[run] for run in runs]).split()


def _runs_of(text: str) -> list[str]:
    return text.encode(errors="replace").translate(BLANKING).decode().split()


def word_counts_of(text: str) -> Counter[str]:
    """As `Counter(words_of(text))`, but each different run is looked at once."""
    counts = Counter(_runs_of(text))
    return recounted(counts, {run: _words[run] for run in counts if not (run.isascii() and run.isalnum())})


def recounted(counts: Counter[str], words_by_run: Mapping[str, str]) -> Counter[str]:
    """Moves the count of each of these runs, in place, to the words that it stands for."""
    for run, words in words_by_run.items():
        count = counts.pop(run)
        for word in words.split():
            counts[word] = counts.get(word, 0) + count
    return counts


def word_spans(text: str) -> Iterator[tuple[int, int, str]]:
    """Each word of the text, with its place in the text as it was given."""
    for match in WORD.finditer(text):
        yield match.start(), match.end(), lower(match[0])


def pieces_of(word: str) -> list[str]:
    return [piece for piece in word.split("_") if 0 < len(piece) <= MAX_WORD_LENGTH]


def pieces_in(text: str) -> list[str]:
    """The terms of a text, before they are folded."""
    return [piece for word in words_of(VERSION_MARK.sub("", text)) for piece in pieces_of(word)]


def terms_of(text: str) -> list[str]:
    return fold(" ".join(pieces_in(text))).split()


def identifiers_of(chunk: str) -> list[str]:
    """What words alone would lose of a run of lower-case text with no space: os.path.join, --dry-run, ->>."""
    if chunk.isalnum():
        return []
    if SYMBOL.fullmatch(chunk):
        return [chunk]
    chunk = fold(chunk)
    found = [name for name in COMPOUND.findall(chunk) if len(name) <= MAX_WORD_LENGTH and JOINED.search(name)]
    if signs := OPERATOR.findall(chunk):
        found += [sign for sign in signs if len(sign) <= 4 and sign not in NO_OPERATORS]
    return found


def tails_of(identifier: str) -> list[str]:
    """The identifier, and the shorter ones that it ends in: people write path.join for os.path.join."""
    tails = [identifier]
    while (identifier := identifier.partition(".")[2]) and JOINED.search(identifier):
        tails.append(identifier)
    return tails
