"""Lines back into running text. A hyphen at a line's end may only break a word, or be the word's own."""

import re
from collections.abc import Iterable
from functools import cached_property

from searchsite.text.analysis import lexicon
from searchsite.text.analysis.languages import detect_language
from searchsite.text.analysis.unspaced import UNSPACED

BROKEN = re.compile(r"(?<![\w-])([\w-]{0,60}\w)([-‐\u00ad])$")
REST = re.compile(r"\w+(?:-\w+)*")
UNSPACED_END = re.compile(f"[{UNSPACED}、。，]")
CONJUNCTIONS = frozenset("and or und oder bzw sowie en of och eller og ja".split())  # as in "pre- and post-war"
CAPITALIZES_COMPOUNDS = ("de",)  # so a small letter after the hyphen continues a word
LEAST_PART = 3


class Hyphens:
    def __init__(self, text: str) -> None:
        self._text = text

    def join(self, lines: Iterable[str]) -> str:
        pieces: list[str] = []
        for line in filter(None, map(str.strip, lines)):
            if pieces:
                pieces[-1] = self._before(pieces[-1], line)
            pieces.append(line)
        return "".join(pieces)

    def _before(self, line: str, following: str) -> str:
        broken = BROKEN.search(line[-62:]) if line[-1] in "-‐\u00ad" else None
        if not broken or not (rest := REST.match(following)):
            return line if UNSPACED_END.match(line[-1]) and UNSPACED_END.match(following) else f"{line} "
        if broken[2] == "\u00ad":
            return line[:-1]
        if rest[0] in CONJUNCTIONS and not self._is_a_word(broken[1] + rest[0]):
            return f"{line} "
        return line if self._is_a_compound(broken[1], rest[0]) else line[:-1]

    def _is_a_compound(self, start: str, rest: str) -> bool:
        """The document's own spelling decides first, and then the language's list of words."""
        first, second = start.rpartition("-")[2], rest.partition("-")[0]
        changes_case = len(first) > 1 and first[-1].isupper() != second[0].isupper()
        if changes_case or not (first[-1].isalpha() and second[0].isalpha()):
            return True
        first, second = first.lower(), second.lower()
        if f"{first}-{second}" in self._compounds or first + second in self._words:
            return first + second not in self._words
        if self._language in CAPITALIZES_COMPOUNDS or self._is_listed(first + second):
            return len(first) == 1
        is_inside_one = "-" in start or "-" in rest  # typesetters break a compound at its hyphens alone
        return (
            is_inside_one
            or len(first) == 1
            or (len(second) >= LEAST_PART and self._is_listed(first) and self._is_listed(second))
        )

    def _is_a_word(self, word: str) -> bool:
        return word.lower() in self._words or self._is_listed(word)

    def _is_listed(self, word: str) -> bool:
        return lexicon.is_listed(word.lower(), self._language)

    @cached_property
    def _chunks(self) -> set[str]:
        return set(self._text.lower().split())

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"\w+", " ".join(self._chunks)))

    @cached_property
    def _compounds(self) -> set[str]:
        return set(re.findall(r"\b(?=(\w+-\w+))", " ".join(chunk for chunk in self._chunks if "-" in chunk)))

    @cached_property
    def _language(self) -> str:
        middle = max(len(self._text) // 2 - 2000, 0)
        return detect_language(self._text[middle : middle + 4000].lower().split())
