"""The chunks of a text, its runs without a space, that may have a query's word. Few do, and scans find them."""

import re
from collections.abc import Sequence
from itertools import accumulate, repeat
from typing import Final

from searchsite.search.page_texts.folded_texts import IGNORED_IN_ASCII, bare
from searchsite.text.analysis.tokens import Memo, fold, lower

SPACE: Final = re.compile(r"\s")
NEEDS_FOLDING: Final = re.compile("[^\0-\x7f\xa0“”–—]")  # typeset English has little else, and no mark has these
LOWER_AND_SPACED: Final = SPACE.sub(" ", bytes(range(128)).decode().lower()).encode().ljust(256)  # for bytes.translate
IGNORED: Final = IGNORED_IN_ASCII.encode()


def likely_chunks(text: str, marks: Sequence[bytes]) -> list[tuple[int, str]]:
    """Those that have one of the marks once they are folded and bare, in order and with their starts."""
    if not text.isascii() and NEEDS_FOLDING.search(text):
        return _by_counting_spaces(text, marks)
    lowered, chunks = f" {text} ".replace("\xa0", " ").encode("ascii", "replace").translate(LOWER_AND_SPACED), {}
    folded = lowered.translate(None, IGNORED)
    for mark in marks:
        if not (times := folded.count(mark)):
            continue
        if times != lowered.count(mark) or not mark:  # postmortem in post-mortem
            return _by_counting_spaces(text, marks)
        end = 0
        while (at := lowered.find(mark, end)) >= 0:
            start, end = lowered.rfind(b" ", 0, at), lowered.find(b" ", at)
            chunks[start] = text[start : end - 1]
    return sorted(chunks.items())


def _by_counting_spaces(text: str, marks: Sequence[bytes]) -> list[tuple[int, str]]:
    """Folding changes a chunk's length, but not its number."""
    chunks = (text if text.isprintable() else SPACE.sub(" ", text)).split(" ")
    folded = bare(" ".join(map(_folded.__getitem__, chunks))).encode()
    numbers: set[int] = set()
    for mark in marks:
        if mark:
            numbers.update(accumulate(map(bytes.count, folded.split(mark)[:-1], repeat(b" "))))
        else:  # a sign that is ignored inside words
            numbers.update(range(len(chunks)))
    lengths = [0, *accumulate(map(len, chunks))]
    return [(lengths[number] + number, chunks[number]) for number in sorted(numbers)]


_folded = Memo(lambda chunk: fold(lower(chunk)).replace(" ", "\0"))  # lowering makes a space of some characters
