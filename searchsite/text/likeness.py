"""How alike two texts are, from small sketches of their three-word runs."""

import re
import struct
from collections.abc import Sequence
from zlib import crc32

from searchsite.text.ids import stable_id
from searchsite.text.tokens import lower

SKETCH_SIZE = 128
BANDS = 4
CALENDAR_WORDS = re.compile(
    r"\d+|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\b"
)

Sketch = Sequence[int]


def shingles_of(text: str) -> set[int]:
    words = lower(text).encode(errors="replace").split()
    runs = zip(words, words[1:], words[2:], strict=False) if len(words) > 2 else [words]
    return set(map(crc32, map(b" ".join, runs)))


def timeless_shingles_of(text: str) -> set[int]:
    """Without numbers, months and weekdays, every page of an empty calendar reads the same."""
    return shingles_of(CALENDAR_WORDS.sub(" ", lower(text)))


def sketch_of(text: str) -> Sketch:
    return sorted(shingles_of(text))[:SKETCH_SIZE]


def likeness(one: Sketch, other: Sketch) -> float:
    """The share of runs that the texts have in common: exact for short texts, else an estimate."""
    both = set(one) & set(other)
    sample = sorted({*one, *other})
    if max(len(one), len(other)) == SKETCH_SIZE:
        sample = sample[:SKETCH_SIZE]
    return len(both.intersection(sample)) / max(len(sample), 1)


def bands_of(sketch: Sketch) -> list[int]:
    """Keys of which near copies very likely share one, and other texts hardly ever."""
    bands = ([value for value in sketch if value % BANDS == band][:2] for band in range(BANDS))
    return [stable_id(f"band {band}") for band in bands if band]


def pack(sketch: Sketch) -> bytes:
    return struct.pack(f"<{len(sketch)}I", *sketch)


def unpack(packed: bytes | memoryview) -> Sketch:
    return struct.unpack(f"<{len(packed) // 4}I", packed)
