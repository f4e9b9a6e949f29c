"""Many texts that one scan searches all at once."""

from array import array
from bisect import bisect_right
from itertools import accumulate

from searchsite.text.analysis.word_variants import JOINERS

IGNORED = JOINERS + ",ー・་"
IGNORED_IN_ASCII = "".join(filter(str.isascii, IGNORED))


class JoinedTexts:
    """In UTF-8, which takes a fraction of the memory of a string for each."""

    def __init__(self, joined: bytes) -> None:
        """A NUL stands between each two."""
        self._joined = joined
        self._starts = array("I", accumulate((len(each) + 1 for each in joined.split(b"\0")), initial=0))

    def has(self, wanted: bytes, place: int) -> bool:
        return self._joined.find(wanted, self._starts[place], self._starts[place + 1] - 1) >= 0

    def places_with(self, wanted: bytes, among: range) -> list[int]:
        starts, find, places = self._starts, self._joined.find, []
        at, end = starts[among.start], starts[among.stop]
        while (at := find(wanted, at, end)) >= 0:
            following = bisect_right(starts, at)
            places.append(following - 1)
            at = starts[following]
        return places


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
