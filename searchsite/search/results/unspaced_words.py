"""Finding a query's words in the text of a script without spaces."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from searchsite.text.analysis.languages import STOP_WORDS
from searchsite.text.analysis.tokens import fold, lower
from searchsite.text.analysis.unspaced import IS_BY_DICTIONARY, TIBETAN, UNSPACED, segments_of
from searchsite.text.analysis.word_variants import Placed

RUN = re.compile(f"[{UNSPACED}](?:[{UNSPACED}\uff9e\uff9f]|[・･](?=[{UNSPACED}]))*|[{TIBETAN}][\u0f0b\u0f39-\u0fbc]*")
CHARACTER = re.compile(f"[{TIBETAN}][\u0f39-\u0fbc]*|(?:ヴ[ァィェォ]|[^・･\u0f0b])[\uff9e\uff9f]?[ーｰ]?")
LONGEST_INSIDE_ANOTHER = 4  # letters: a word this short is often part of an unrelated one


def term_of(run: str) -> str:
    """The run, folded. Long vowel marks are left out, since folding keeps or drops one by what follows it."""
    return "".join(_folded(character) for character in CHARACTER.findall(run))


def _folded(character: str) -> str:
    return fold(lower(character).replace("ー", ""))


class UnspacedWords:
    def __init__(self) -> None:
        self.terms: dict[str, bool] = {}  # and whether each counts inside a longer word too

    def add_whole(self, run: str) -> None:
        if term := term_of(run):
            self.terms[term] = True

    def add_words(self, run: str) -> None:
        """Each word of the run. A word of one character says too little alone, so it counts with a neighbour."""
        words = [word for word in segments_of(lower(run)) if term_of(word)]
        if IS_BY_DICTIONARY.match(run):
            for word in [word for word in words if word not in STOP_WORDS]:
                self.terms.setdefault(term_of(word), len(word) > LONGEST_INSIDE_ANOTHER)
            return
        single = {word for word in words if len(CHARACTER.findall(word)) == 1}
        pairs = [one + other for one, other in pairwise(words) if one in single or other in single]
        self.terms |= dict.fromkeys(map(term_of, [*(set(words) - single), *pairs]), True)

    def find(self, chunk: str) -> Iterator[Placed]:
        for run in RUN.finditer(chunk) if self.terms else ():
            characters = list(CHARACTER.finditer(chunk, *run.span()))
            pieces = [_folded(character[0]) for character in characters]
            folded, offsets = "".join(pieces), list(accumulate(map(len, pieces), initial=0))
            starts = {offset: character.start() for offset, character in zip(offsets, characters, strict=False)}
            ends = {offset: character.end() for offset, character in zip(offsets[1:], characters, strict=True)}
            edges: set[int] = set()  # between the dictionary's words
            for term, counts_inside in self.terms.items():
                for at in _places_of(term, folded):
                    start, end = starts.get(at), ends.get(at + len(term))
                    if not counts_inside:
                        edges = edges or set(accumulate(map(len, segments_of(run[0])), initial=run.start()))
                    if start is not None and end is not None and (counts_inside or {start, end} <= edges):
                        yield start, end, term


def _places_of(term: str, text: str) -> Iterator[int]:
    at = text.find(term)
    while at >= 0:
        yield at
        at = text.find(term, at + 1)
