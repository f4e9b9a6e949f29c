"""The excerpts of the leading pages that are worth a model's time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, NamedTuple

from searchsite.search.answers.candidates import Candidate, body_of, candidates_in
from searchsite.search.answers.definitions import defines, subject_of
from searchsite.search.backends.interface import PassageHit
from searchsite.search.indexing.names import NUMBERING
from searchsite.search.page_texts.excerpts import BLOCKS_OF_A_DEFINITION, Position, excerpt_at, sentence_starts
from searchsite.search.page_texts.prepared_pages import PreparedPage
from searchsite.search.query.matching import Match
from searchsite.search.query.questions import asking_terms
from searchsite.search.ranking.hits import Hit
from searchsite.search.results.highlights import Highlighters

if TYPE_CHECKING:
    from searchsite.search.vectors.meaning import Meaning

BY_WORDS = 9
BY_MEANING = (3, 2)  # from the nearest passages of the first pages; one from each other
FEW_WORDS = 0.5  # with less of the question than this, a page's words do not show where its answer is
FOR_THE_PAGE = 0.7
LONGEST_HEADING = 70
ENOUGH_TO_TELL = 60  # characters of a sentence

PageCandidates = tuple[Hit, PreparedPage, list[Candidate]]


class Excerpt(NamedTuple):
    hit: Hit
    page: PreparedPage
    position: Position
    text: str
    by_words: float
    coverage: float
    page_share: float  # the page's score, as a share of the first's
    by_model: float = 0  # on the scale of `by_words`
    is_likely_right: bool = False

    @property
    def with_headings(self) -> str:
        """As a model reads it."""
        document, names = self.page.document, self.page.names_above(self.position.place)
        section = [name for name in names if name[:ENOUGH_TO_TELL] not in self.text.partition("\n")[0]][-1:]
        headings = (
            NUMBERING.sub("", each)[:LONGEST_HEADING] for each in (document.first_heading() or document.title, *section)
        )
        return ". ".join([*dict.fromkeys(headings), self.text])

    def includes(self, hit: Hit, position: Position) -> bool:
        if hit is not self.hit or abs(position.place - self.position.place) >= BLOCKS_OF_A_DEFINITION:
            return False
        start = self.page.blocks[position.place].text[position.offset : position.offset + ENOUGH_TO_TELL]
        return " ".join(start.split()) in " ".join(self.text.split())


def shortlist(
    hits: Sequence[Hit], match: Match, highlighters: Highlighters, meaning: "Meaning | None"
) -> list[Excerpt]:
    """The best by words of all the pages together, the best of each, and some of the passages nearest in meaning."""
    best_score = max((hit.score for hit in hits), default=0) or 1
    pages = _without_other_definitions(list(_with_candidates(hits, match, highlighters)), subject_of(match))
    chosen: list[Excerpt] = []

    def add(most: int, offered: Iterable[tuple[Hit, PreparedPage, Candidate]]) -> None:
        new = (each for each in offered if not any(old.includes(each[0], each[2].position) for old in chosen))
        for hit, page, (position, by_words, coverage) in islice(new, most):
            text = excerpt_at(page, position)
            chosen.append(Excerpt(hit, page, position, text, by_words, coverage, hit.score / best_score))

    together = [(hit, page, candidate) for hit, page, candidates in pages for candidate in candidates]
    add(BY_WORDS, sorted(together, key=lambda each: -each[2].score - FOR_THE_PAGE * each[0].score / best_score))
    for (hit, page, candidates), most in zip(pages, chain(BY_MEANING, repeat(1)), strict=False):
        add(1, [(hit, page, each) for each in candidates[:1]])
        if meaning and not (candidates and candidates[0].coverage >= FEW_WORDS):
            add(most, ((hit, page, each) for each in _within(meaning.passage_of(hit.url_id), page, candidates)))
    return chosen


def with_positions(hits: Sequence[Hit], match: Match, highlighters: Highlighters) -> list[Hit]:
    """Those that have no place for their snippet yet get that of their best sentence by words."""
    positions = {}
    for hit, page, candidates in _with_candidates([hit for hit in hits if not hit.position], match, highlighters):
        near = next(_within(hit.passage, page, candidates), None) if hit.passage_is_by_meaning else None
        if best := near or next(iter(candidates), None):
            positions[hit.url_id] = best.position
    return [hit._replace(position=positions.get(hit.url_id, hit.position)) for hit in hits]


def _without_other_definitions(pages: list[PageCandidates], subject: str) -> list[PageCandidates]:
    """If the subject's own is among them. What stands in no definition stays."""
    if not subject:
        return pages
    verdicts = [[defines(page, each.position.place, subject) for each in own] for _, page, own in pages]
    if not any(map(any, verdicts)):
        return pages
    return [
        (hit, page, [each for each, verdict in zip(own, of_page, strict=True) if verdict is not False])
        for (hit, page, own), of_page in zip(pages, verdicts, strict=True)
    ]


def _with_candidates(hits: Sequence[Hit], match: Match, highlighters: Highlighters) -> Iterator[PageCandidates]:
    asking = asking_terms(match.tree)
    terms = {"".join(unit.terms): match.idfs[unit] for unit in match.content_units if asking.isdisjoint(unit.terms)}
    for hit in hits:
        if stored := hit.page:
            page = stored.text
            yield hit, page, candidates_in(page, highlighters[stored.lang], terms)


def _within(passage: PassageHit | None, page: PreparedPage, candidates: list[Candidate]) -> Iterator[Candidate]:
    """The passage's best sentence by words, and then each of its sentences. One that has none gives way to the next."""
    places = page.places_of(range(passage.start, passage.end)) if passage else range(0)
    own = {each.position: each for each in candidates if each.position.place in places}
    yield from islice(own.values(), 1)
    bodies = (body_of(page, place) for place in places)
    for place in dict.fromkeys(body for body in bodies if body is not None):
        for offset, _ in sentence_starts(page, place):
            yield own.get(Position(place, offset), Candidate(Position(place, offset), 0, 0))
