"""A page's sentences and rows that have most of a question's words."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from heapq import nlargest
from itertools import islice, pairwise
from math import fsum, log
from typing import NamedTuple

from searchsite.search.page_texts.excerpts import LONGEST_EXCERPT, Position, sentence_starts
from searchsite.search.page_texts.prepared_pages import PreparedPage
from searchsite.search.results.highlights import Highlighter

BLOCKS_READ = 10
SENTENCES_READ = 60  # of a block: a plain-text page may be a single one
# What a word is worth where it is not in the sentence itself.
IN_HEADING, IN_TITLE, NEXT_TO_IT = 0.7, 0.6, 0.3
IDF_FLOOR, RARITY_ON_PAGE = 1.0, 0.5
SIDE_BY_SIDE = 0.15
LENGTH_PENALTY = 0.05  # for each excerpt's length
FOR_A_LABEL = 0.6
TERMS_OF_A_DEFINITION = 4  # more in a row are a table of contents


class Candidate(NamedTuple):
    position: Position
    score: float  # about 1 with every word
    coverage: float  # the share of the question's words that it or its headings have, by IDF


def candidates_in(page: PreparedPage, highlighter: Highlighter, terms: Mapping[str, float]) -> list[Candidate]:
    """The best first. `terms` are the question's, in its order and with their IDFs."""
    places = highlighter.places_by_term(page.folded)
    weights = {
        term: (IDF_FLOOR + idf) * log(2 + len(page.blocks) / (1 + len(places.get(term, ())))) ** RARITY_ON_PAGE
        for term, idf in terms.items()
    }
    scorer = _Scorer(page, highlighter, weights, {term: IDF_FLOOR + idf for term, idf in terms.items()})
    found = (each for place in scorer.likely_places(places) for each in scorer.candidates_at(place))
    return sorted(found, key=lambda each: (-each.score, each.position))


def body_of(page: PreparedPage, place: int) -> int | None:
    """Where a block is quoted from: a heading or a term from the text under it, and a cell from its row's start."""
    for body in range(place, min(place + TERMS_OF_A_DEFINITION + 1, len(page.blocks))):
        row = page.row_at(body)
        if not page.is_name[body] and page.blocks[body].kind != "alt" and not page.is_navigation(body):
            return body if not row or row.cells else None
    return None


class _Scorer:
    def __init__(
        self, page: PreparedPage, highlighter: Highlighter, weights: dict[str, float], idfs: dict[str, float]
    ) -> None:
        self._page, self._highlighter, self._weights, self._idfs = page, highlighter, weights, idfs
        self._pairs = set(pairwise(weights))
        self._in_title = dict.fromkeys(self._terms_in(page.document.title), IN_TITLE)

    def likely_places(self, places: Mapping[str, Collection[int]]) -> list[int]:
        """By scans for the starts of words, which take little time and find too much."""
        page, terms_at = self._page, defaultdict(set)
        for term in self._weights:
            for place in places.get(term, ()):
                row = page.row_at(place)
                terms_at[row.places.start if row else place].add(term)

        def promise(place: int) -> float:
            name = page.name_above(place)
            above = terms_at.get(name, ()) if name is not None else ()
            credits = self._in_title | dict.fromkeys(above, IN_HEADING) | dict.fromkeys(terms_at[place], 1)
            return _share(credits, self._weights)

        bodies = (body_of(page, place) for place in nlargest(3 * BLOCKS_READ, sorted(terms_at), key=promise))
        return list(dict.fromkeys(body for body in bodies if body is not None))[:BLOCKS_READ]

    def candidates_at(self, place: int) -> Iterator[Candidate]:
        page, row = self._page, self._page.row_at(place)
        around = self._in_title | dict.fromkeys(self._terms_in(" ".join(page.names_above(place))), IN_HEADING)
        if row and len(text := row.text(page.blocks)) <= LONGEST_EXCERPT:
            yield self._candidate(Position(place), text, around)
            return
        if row:
            label = " ".join([page.blocks[place].text[:LONGEST_EXCERPT], *(cell.column for cell in row.cells)])
            around |= dict.fromkeys(self._terms_in(label), IN_HEADING)
        for own in row.places[:SENTENCES_READ] if row else (place,):
            for offset, sentence, neighbours in islice(self._sentences_with_words(own), SENTENCES_READ):
                credits = dict.fromkeys(self._terms_in(*neighbours), NEXT_TO_IT) | around
                candidate = self._candidate(Position(own, offset), sentence, credits)
                yield candidate._replace(score=candidate.score * FOR_A_LABEL) if page.is_label(own) else candidate

    def _sentences_with_words(self, place: int) -> Iterator[tuple[int, str, list[str]]]:
        """And the first, which a heading's words lead to. Each with its offset and its neighbours."""
        starts = list(sentence_starts(self._page, place))
        for number, (offset, sentence) in enumerate(starts):
            if not number or self._highlighter.find(sentence[: 2 * LONGEST_EXCERPT]):
                neighbours = [text[: 2 * LONGEST_EXCERPT] for _, text in starts[max(0, number - 1) : number + 2]]
                yield offset, sentence[: 2 * LONGEST_EXCERPT], neighbours

    def _candidate(self, position: Position, text: str, around: dict[str, float]) -> Candidate:
        own = self._terms_in(text)
        credits = around | dict.fromkeys(own, 1)
        side_by_side = len(self._pairs.intersection(pairwise(own))) / (len(self._pairs) or 1)
        score = _share(credits, self._weights) + SIDE_BY_SIDE * side_by_side
        score *= 1 - LENGTH_PENALTY * len(text) / LONGEST_EXCERPT
        return Candidate(position, score, _share(dict.fromkeys(credits, 1), self._idfs))

    def _terms_in(self, *texts: str) -> list[str]:
        return [term for text in texts for *_, term in self._highlighter.find(text) if term in self._weights]


def _share(credits: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return fsum(weights[term] * credit for term, credit in credits.items()) / (fsum(weights.values()) or 1)
