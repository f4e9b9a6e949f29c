"""How alike two texts are, from small sketches of their three-word runs."""

import string
import struct
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import Final
from zlib import crc32

from searchsite.text.analysis.tokens import words_of
from searchsite.text.ids import stable_id

SKETCH_SIZE: Final = 128
SHORT_PAGE_RUNS: Final = 50  # fewer three-word runs than this say too little to tell a near copy from a template
BANDS: Final = 4
LONGEST_WORDS: Final = 15  # characters, on average
CALENDAR_WORDS: Final = frozenset(
    form.encode()
    for name in "january february march april may june july august september october november december"
    " monday tuesday wednesday thursday friday saturday sunday".split()
    for form in (name, name[:3])
)
DIGITS_AND_PUNCTUATION: Final = (string.digits + string.punctuation).encode()

Sketch = Sequence[int]


def runs_of(words: list[bytes]) -> Iterator[bytes]:
    return map(b" ".join, zip(words, words[1:], words[2:], strict=False) if len(words) > 2 else [words])


def _bytes_of(text: str) -> bytes:
    return text.encode(errors="replace").lower()


def timeless_words_of(text: str) -> list[bytes]:
    """Without numbers, months and weekdays, every page of an empty calendar reads the same."""
    words = _bytes_of(text).translate(None, DIGITS_AND_PUNCTUATION).split()
    return list(filterfalse(CALENDAR_WORDS.__contains__, words))


def sketch_of(text: str) -> Sketch:
    """The lowest hashes of the text's runs."""
    words = _bytes_of(text).split()
    if len(text) > LONGEST_WORDS * len(words):  # a script with no spaces
        words = [word.encode() for word in words_of(text)]
    if len(words) > 3 * SKETCH_SIZE:  # most of a long text's hashes are too high to be worth sorting
        ceiling = 2**32 * 2 * SKETCH_SIZE // len(words)
        if len(low := {each for each in map(crc32, runs_of(words)) if each < ceiling}) >= SKETCH_SIZE:
            return sorted(low)[:SKETCH_SIZE]
    return sorted(set(map(crc32, runs_of(words))))[:SKETCH_SIZE]


def similarity(one: Sketch, other: Sketch) -> float:
    """The share of runs that the texts have in common: exact for short texts, else an estimate."""
    both = set(one) & set(other)
    sample = sorted({*one, *other})
    if max(len(one), len(other)) == SKETCH_SIZE:
        sample = sample[:SKETCH_SIZE]
    return len(both.intersection(sample)) / max(len(sample), 1)


def bands_of(sketch: Sketch) -> list[int]:
    """Keys of which near copies very likely share one, and other texts hardly ever."""
    bands = [[value for value in sketch if value % BANDS == band][:2] for band in range(BANDS)]
    return [stable_id(f"band {band}") for band in bands if band]


def pack(sketch: Sketch) -> bytes:
    return struct.pack(f"<{len(sketch)}I", *sketch)


def unpack(packed: bytes | memoryview) -> Sketch:
    return struct.unpack(f"<{len(packed) // 4}I", packed)
