"""What else a run of text may be typed as: postmortem for post-mortem, timeout for readTimeoutMs, 1.2 for v1.2.3."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Final

from searchsite.text.analysis.tokens import MARKS, fold, lower
from searchsite.text.analysis.unspaced import UNSPACED

Placed = tuple[int, int, str]  # a lower-case word, with the start and the end of the text that it stands for

MOST_JOINED, LONGEST_JOINED = 4, 32  # pieces and characters
LONGEST_NAME: Final = 48  # a longer one is a hash or a key
# Hyphens, apostrophes, Catalan's middle dot, the invisible joiners of Persian and Sinhala, Hebrew's own three.
JOINERS: Final = "-._\u2010\u2011'’·\u200c\u200d־׳״"
PIECE: Final = re.compile(rf"(?:[^\W_{UNSPACED}]|[{MARKS}])+")
NAME: Final = re.compile(rf"{PIECE.pattern}(?:[{JOINERS}]{PIECE.pattern})*")
ASCII_NAME: Final = re.compile(r"(?<![a-zA-Z\d])[a-zA-Z\d]++(?:[-._'][a-zA-Z\d]++)+")
JOINER: Final = re.compile(f"([{JOINERS}])")
CONTRACTED: Final = re.compile(r"['’](?:s|d|m|ll|re|ve)$")  # we'll is not well
SPLIT_NUMBER: Final = re.compile(r"\d[\W_]\d")  # 1.2 is not 12
THOUSANDS: Final = re.compile(r"(?<![\w,.])\d{1,3}(?:[,'’]\d{3})+(?!\d)")
VERSION: Final = re.compile(r"(?<![\d.])\d++(?:\.\d++){1,5}")
EMOJI: Final = re.compile(  # a flag is two letters; a skin tone is left out
    "[\U0001f1e6-\U0001f1ff]{2}|[\u231a\u231b\u23e9-\u23fa\u2600-\u2775\u2794-\u27bf\u2b05-\u2b55"
    "\U0001f170-\U0001f19a\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"
)
CAPITAL, SMALL = "A-ZÀ-ÖØ-ÞА-ЯЁ", "a-zß-öø-ÿа-яё"
HAS_HUMP: Final = re.compile(rf"[{SMALL}\d][{CAPITAL}]|[{CAPITAL}]{{2}}[{SMALL}]{{2}}|[{CAPITAL}{SMALL}]{{3}}\d")
HUMP: Final = re.compile(rf"[{CAPITAL}]{{2,}}s?(?![{SMALL}])|[{CAPITAL}]?[{SMALL}]+|[{CAPITAL}]|\d+")
LETTERS_AND_DIGITS: Final = re.compile(rf"[{CAPITAL}{SMALL}\d]+")
DIGRAPHS: Final = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
HAS_DIGRAPH: Final = re.compile("[äöüåøÄÖÜÅØ]")


def variants_of(chunk: str) -> list[Placed]:
    """Words that mean just the same: names without their dots and hyphens, 1000 for 1,000, mueller for Müller."""
    found: list[Placed] = []
    for name in (ASCII_NAME if chunk.isascii() else NAME).finditer(chunk):
        found += _joined(CONTRACTED.sub("", name[0]) if "'" in chunk or "’" in chunk else name[0], name.start())
    if "," in chunk or "'" in chunk:
        found += [(*number.span(), re.sub(r"\D", "", number[0])) for number in THOUSANDS.finditer(chunk)]
    if not chunk.isascii() and HAS_DIGRAPH.search(chunk):
        words = [word for word in PIECE.finditer(chunk) if HAS_DIGRAPH.search(word[0])]
        found += [(*word.span(), lower(word[0]).translate(DIGRAPHS)) for word in words]
    return found


def _joined(name: str, start: int) -> Iterator[Placed]:
    """The whole name. If its joiners differ, as in Node.js-based, also each two pieces in a row."""
    cut = JOINER.split(name)
    pieces, joiners = cut[::2], cut[1::2]
    if 1 < len(pieces) <= MOST_JOINED and len(name) <= LONGEST_JOINED and not SPLIT_NUMBER.search(name):
        yield start, start + len(name), lower("".join(pieces))
    if len(set(joiners)) > 1 and "_" not in joiners:
        for one, other in pairwise(pieces):
            if len(one + other) <= LONGEST_JOINED and not (one[-1].isdigit() and other[0].isdigit()):
                yield start, start + len(one + other) + 1, lower(one + other)
            start += len(one) + 1


def name_parts(chunk: str) -> list[Placed]:
    """The parts of each name such as readTimeoutMs or sha256, and each two of them in a row."""
    found: list[Placed] = []
    is_plain = chunk.isalpha() and chunk.islower()
    for name in () if is_plain or not HAS_HUMP.search(chunk) else LETTERS_AND_DIGITS.finditer(chunk):
        if len(name[0]) > LONGEST_NAME or not HAS_HUMP.search(name[0]):
            continue
        parts = [(*part.span(), part[0].casefold()) for part in HUMP.finditer(chunk, *name.span())]
        if sum(word.isdigit() for *_, word in parts) > 1:  # a hash
            continue
        found += [part for part in parts if len(part[2]) > 1]
        if len(parts) > 2:
            found += [(start, end, one + other) for (start, _, one), (_, end, other) in pairwise(parts)]
    return found


def versions(chunk: str) -> Iterator[Placed]:
    """Each number with dots, and the shorter ones that it starts with: 1.2.3 is a release of 1.2."""
    for version in VERSION.finditer(chunk):
        _, *others = accumulate(fold(lower(version[0])).split("."), "{}.{}".format)
        yield from [(version.start(), version.start() + len(number), number) for number in others]
