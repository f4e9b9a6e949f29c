"""Where a query's words stand in a text."""

import re
from collections import Counter
from collections.abc import Mapping

from rapidfuzz.distance import Prefix

from searchsite.search.query.parser import Tree
from searchsite.text.languages import STOP_WORDS, stems_in
from searchsite.text.tokens import WORD, fold, is_unspaced, lower, pieces_of, terms_of, words_of

Span = tuple[int, int]
PIECE = re.compile(r"[^_]+")


class Highlighter:
    def __init__(self, tree: Tree, language: str, rarities: Mapping[str, float] | None = None) -> None:
        """`rarities` say, by folded term, which words explain a match best."""
        self._stems = stems_in(language)
        pieces = [
            (piece, text.is_phrase)
            for text in tree.wanted
            for word in words_of(text.text)[: -1 if text.is_prefix else None]
            for piece in pieces_of(word)
        ]
        telling = [piece for piece, quoted in pieces if quoted or piece not in STOP_WORDS] or [p for p, _ in pieces]
        self.prefixes = tuple(terms_of(text.text)[-1] for text in tree.wanted if text.is_prefix)
        self._terms = {fold(piece) for piece in telling}
        self._by_stem = {self._stems[piece]: fold(piece) for piece in telling}
        self._rarities = rarities or {}
        self._seen: dict[str, list[tuple[int, int, str]]] = {}
        # Every form of a word starts with one of these, which `in` finds far faster than a tokenizer would.
        self._starts = {_start(stem, term) for stem, term in self._by_stem.items()} | self._terms | {*self.prefixes}
        self._starts -= {start for start in self._starts if any(start.startswith(o) for o in self._starts - {start})}
        self._any_start = re.compile("|".join(map(re.escape, self._starts)))

    def worth(self, term: str) -> float:
        return self._rarities.get(term, 1.0) * (0.1 if term in STOP_WORDS else 1)

    def may_be_in(self, folded: str) -> int:
        """How many of the words the folded, lower-case text has at most."""
        return sum(start in folded for start in self._starts)

    def likely_places(self, folded: list[str]) -> Counter[int]:
        """The same for many texts at once, by their places in the list."""
        return Counter([place for start in self._starts for place, text in enumerate(folded) if start in text])

    def find(self, text: str) -> list[tuple[int, int, str]]:
        """Each place, with the query's term that it stands for."""
        found: list[tuple[int, int, str]] = []
        end = 0
        for chunk in text.split():  # most have no word of the query, and one look-up shows that
            if (places := self._seen.get(chunk)) is None:
                places = self._seen[chunk] = self._find_in_chunk(chunk)
            if places:
                start = _place_of(chunk, text, end)
                found += ((start + first, start + last, term) for first, last, term in places)
                end = start + len(chunk)
        return found

    def _find_in_chunk(self, chunk: str) -> list[tuple[int, int, str]]:
        if not self._any_start.search(fold(lower(chunk))):
            return []
        pieces = (piece for word in WORD.finditer(chunk) for piece in PIECE.finditer(chunk, *word.span()))
        return [(*piece.span(), term) for piece in pieces if (term := self._term_for(lower(piece[0])))]

    def spans(self, text: str) -> list[Span]:
        """Neighbours that make one name, like os.path or 图书馆, are one span."""
        spans: list[Span] = []
        for start, end, _ in self.find(text):
            if spans and text[spans[-1][1] : start] in ("", "_", ".", "-"):
                spans[-1] = spans[-1][0], end
            else:
                spans.append((start, end))
        several = sum(map(is_unspaced, self._terms)) > 1  # then a single character is part of some other word
        whole = [span for span in spans if not (several and span[1] - span[0] == 1 and is_unspaced(text[span[0]]))]
        return whole or spans

    def _term_for(self, word: str) -> str:
        if (folded := fold(word)) in self._terms:
            return folded
        completed = next((prefix for prefix in self.prefixes if folded.startswith(prefix)), "")
        return self._by_stem.get(self._stems[word], completed)


def _place_of(chunk: str, text: str, start: int) -> int:
    """Of its next occurrence with space on both sides."""
    while True:
        start = text.index(chunk, start)
        before, after = text[max(start - 1, 0) : start], text[start + len(chunk) : start + len(chunk) + 1]
        if not before.strip() and not after.strip():
            return start
        start += 1


def _start(stem: str, term: str) -> str:
    """A stem's last letter may be its own: happy, happiness, happi."""
    shared = stem[: Prefix.similarity(stem, term)]
    return (shared[:-1] if len(shared) > 3 and shared[-1] in "iye" else shared) or term
