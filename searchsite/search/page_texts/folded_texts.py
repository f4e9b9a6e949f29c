"""Many texts that one scan searches all at once."""

from array import array
from bisect import bisect_right
from itertools import accumulate
from typing import Final

from searchsite.text.analysis.word_variants import JOINERS

IGNORED: Final = JOINERS + ",ー・་"
IGNORED_IN_ASCII: Final = "".join(filter(str.isascii, IGNORED))
COMMON, MOST_REMEMBERED = 6, 24  # places, and words of one page

# A byte for each text, the first text's lowest: 1 where it has something. Adding such numbers counts for all at once.
Flags = int


class JoinedTexts:
    """In UTF-8, which takes a fraction of the memory of a string for each."""

    def __init__(self, joined: bytes) -> None:
        """A NUL stands between each two."""
        self._joined = joined
        self._starts = array("I", accumulate([len(each) + 1 for each in joined.split(b"\0")], initial=0))
        self._common: dict[bytes, Flags] = {}

    def has_before(self, wanted: bytes, place: int) -> bool:
        return self._joined.find(wanted, 0, self._starts[place]) >= 0

    def places_with(self, wanted: bytes) -> list[int]:
        starts, find, places, at = self._starts, self._joined.find, [], 0
        while (at := find(wanted, at)) >= 0:
            following = bisect_right(starts, at)
            places.append(following - 1)
            at = starts[following]
        return places

    def flags(self, wanted: bytes) -> Flags:
        """The page's common words take the longest to find, and are asked for again and again."""
        if known := self._common.get(wanted):
            return known
        if not (places := self.places_with(wanted)):
            return 0
        found = bytearray(places[-1] + 1)
        for place in places:
            found[place] = 1
        flags = int.from_bytes(found, "little")
        if len(places) >= COMMON and len(self._common) < MOST_REMEMBERED:
            self._common[wanted] = flags
        return flags


class FoldedTexts:
    """Folded, lower-case texts: as they are written, and bare."""

    def __init__(self, texts: list[str]) -> None:
        joined = "\0".join(texts)
        self.written, self.bare = JoinedTexts(joined.encode()), JoinedTexts(bare(joined).encode())


def bare(text: str) -> str:
    """Without what may or may not be written inside a word."""
    for character in IGNORED_IN_ASCII if text.isascii() else IGNORED:
        if character in text:
            text = text.replace(character, "")
    return text
