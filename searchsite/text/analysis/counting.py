"""Matches and ranks: how often a word stands on a page, and what that is worth."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import log1p

from searchsite.config import RankWeights
from searchsite.text.analysis.tokens import word_counts_of, words_of
from searchsite.text.documents import Document


@dataclass
class Tally:
    matches: Counter[str]  # by word, and by phrase with single spaces between its words
    length: int  # the page's words


class Phrases:
    """Phrases to count, found by their first word so that a long dictionary costs a page little."""

    def __init__(self, phrases: Iterable[str] = ()) -> None:
        self._by_first_word: dict[str, list[list[str]]] = {}
        for words in map(str.split, phrases):
            if len(words) > 1:
                self._by_first_word.setdefault(words[0], []).append(words)

    def possible_in(self, matches: Counter[str]) -> list[list[str]]:
        starts = self._by_first_word.keys() & matches.keys()
        return [words for start in starts for words in self._by_first_word[start] if all(w in matches for w in words)]


def tally(document: Document, phrases: Phrases) -> Tally:
    texts = document.visible_texts()
    matches = word_counts_of("\n".join(texts))
    length = matches.total()
    if possible := phrases.possible_in(matches):
        # Each word has a space of its own on both sides, and no phrase runs from one block into the next.
        spaced = "\n".join(f" {'  '.join(words_of(text))} " for text in texts)
        for phrase in possible:
            if count := spaced.count(f" {'  '.join(phrase)} "):
                matches[" ".join(phrase)] = count
    return Tally(matches, length)


def rank(matches: int, children: int, length: int, weights: RankWeights) -> float:
    frequency = matches / max(length, 1)
    return weights.matches * log1p(matches) + weights.children * log1p(children) + weights.frequency * frequency


def ranks_by_matches(counted: Tally, children: int, weights: RankWeights) -> dict[int, float]:
    """On one page, a word's rank depends on its matches alone: thousands of words share a few dozen ranks."""
    return {matches: rank(matches, children, counted.length, weights) for matches in set(counted.matches.values())}


class WordCounts:
    """How often some texts have each word, as `tally` counts, in one string: a Counter takes many times the memory."""

    def __init__(self, texts: Iterable[str]) -> None:
        counts = word_counts_of("\n".join(texts))
        self._words, self._counts = f" {' '.join(counts)} ".encode(), array("I", counts.values())

    def of(self, word: str) -> int:
        at = self._words.find(f" {word} ".encode()) if word else -1
        return self._counts[self._words.count(b" ", 0, at)] if at >= 0 else 0


class SpacedWords:
    """Some texts' words as one string, in which a word or a phrase is counted as `tally` would, but by a mere scan."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._spaced = spaced_words(texts)

    def matches(self, keys: Iterable[str]) -> int:
        return sum(self._spaced.count(spaced_key(key)) for key in keys if key)


def spaced_words(texts: Iterable[str]) -> bytes:
    return " {} ".format(" \n ".join(["  ".join(words_of(text)) for text in texts])).encode()


def spaced_key(key: str) -> bytes:
    """A word or a phrase as `spaced_words` has it."""
    return f" {key.replace(' ', '  ')} ".encode()
