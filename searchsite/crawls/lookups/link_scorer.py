"""How likely a link is to lead to a word, by its text and its meaning, its URL and its neighbourhood."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from searchsite.corpus.db.bulk import batches
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.query.units import units_of
from searchsite.search.vectors.availability import current_space
from searchsite.text.analysis.languages import STOP_WORDS, stems_in
from searchsite.text.analysis.tokens import fold, lower, terms_of
from searchsite.text.documents import Document
from searchsite.text.urls import readable

IN_TEXT, IN_URL, NEARBY, ON_PARENT = 4.0, 3.0, 1.0, 1.0
SHORTEST_INSIDE_A_WORD = 4
BLOCKS_BEFORE = 1
IN_MEANING, UNRELATED = 4.0, 0.2
TEXTS_AT_ONCE, TEXTS_A_ROUND, MOST_TEXTS = 32, 600, 3000  # each takes 2 ms or so


def idfs_in(phrase: str, reader: Reader) -> dict[str, float]:
    units = units_of(phrase, reader)
    found = reader.search(*(Search(unit.anywhere(), total=True) for unit in units))
    return {unit.word: reader.idf(pages.total) for unit, pages in zip(units, found, strict=True)}


class LinkScorer:
    def __init__(self, phrase: str, idfs: Mapping[str, float]) -> None:
        """With no `idfs`, every word counts the same."""
        idfs = idfs or dict.fromkeys(terms_of(phrase), 1)
        weights = {fold(word): idfs[word] for word in [word for word in idfs if word not in STOP_WORDS] or idfs}
        self._phrase = f" {' '.join(terms_of(phrase))} "
        total = sum(weights.values())
        self._weights = {term: weight / total for term, weight in weights.items()}
        self._stems = {term: stems_in("en")[term] for term in weights}
        self.share = lru_cache(maxsize=20_000)(self._share)

    @property
    def needles(self) -> list[str]:
        """What to look for in URLs."""
        return [self._root(term) for term in self._weights if len(term) > 2]

    def is_on(self, document: Document) -> bool:
        texts = (*document.visible_texts(), *(block.text for block in document.blocks if block.kind == "alt"))
        return any(self._phrase in f" {' '.join(terms_of(text))} " for text in texts)

    def of_url(self, url: str) -> float:
        return IN_URL * self.share(re.sub(r"^\w+://[^/]*|\.\w{3,4}$", "", readable(url)))

    def of_link_text(self, text: str) -> float:
        return IN_TEXT * self.share(text)

    def of_parent(self, parent: Document) -> float:
        return ON_PARENT * (self._share(parent.main_text()) + self.share(parent.title)) / 2

    def of_place(self, parent: Document, block: int) -> float:
        around = parent.blocks[max(0, block - BLOCKS_BEFORE) : block + 1] if block >= 0 else ()
        return NEARBY * max((self.share(each.text) for each in around), default=0)

    def _root(self, term: str) -> str:
        stem = self._stems[term]
        return stem if term.startswith(stem) else stem[:-1] or term

    def _share(self, text: str) -> float:
        """How much of the phrase the text has, from 0 to 1. URLs and identifiers run their words together, so a
        word also counts inside another, and a word of the text counts inside one of the phrase."""
        folded = fold(lower(text))
        terms = set(terms_of(folded))
        stems = {stems_in("en")[term] for term in terms}
        share = 0.0
        for term, weight in self._weights.items():
            root = self._root(term)
            if self._stems[term] in stems:
                share += weight
            elif (len(root) >= SHORTEST_INSIDE_A_WORD or not root.isascii()) and root in folded:
                share += 0.8 * weight
            elif len(term) > SHORTEST_INSIDE_A_WORD + 1:
                inside = sum(len(stem) for stem in stems if len(stem) >= SHORTEST_INSIDE_A_WORD and stem in term)
                share += 0.6 * weight * min(1, inside / len(term))
        return share


class LinkMeaning:
    """Finds that "Parental leave" is a lead for "maternity". With no model, every score is 0."""

    def __init__(self, phrase: str) -> None:
        self._space = current_space()
        self._phrase = self._space.encode(phrase) if self._space else None
        self._texts: dict[int, str] = {}  # by URL id
        self._scores: dict[str, float] = {}

    @property
    def is_on(self) -> bool:
        return self._phrase is not None

    def note(self, url_id: int, texts: Iterable[str]) -> None:
        """The longest text says most: the others tend to be "Next" and "Section 2"."""
        self._texts[url_id] = max([self._texts.get(url_id, ""), *texts], key=lambda text: (len(text), text))

    def compare(self, url_ids: Iterable[int]) -> None:
        """Embed the texts of the first few of these that are new. It is slow, so call it outside the write lock."""
        if self._space is None or self._phrase is None:
            return
        texts = dict.fromkeys(text for pk in url_ids if (text := self._texts.get(pk)) and text not in self._scores)
        for batch in batches(list(texts)[: min(TEXTS_A_ROUND, MOST_TEXTS - len(self._scores))], TEXTS_AT_ONCE):
            if (vectors := self._space.encode(*batch)) is not None:
                nearness = self._space.calibration.similarity(vectors @ self._phrase[0]).tolist()
                self._scores |= {t: IN_MEANING * max(0, s - UNRELATED) for t, s in zip(batch, nearness, strict=True)}

    def score(self, url_id: int) -> float:
        return self._scores.get(self._texts.get(url_id, ""), 0)
