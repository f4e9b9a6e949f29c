"""A search, from the words typed to the results."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from searchsite.config import SearchWeights, config
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.errors import InputError
from searchsite.search.backends import queries
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.indexing.opening import consistently, with_index
from searchsite.search.indexing.viewer_reader import ViewerReader
from searchsite.search.query import matching, spelling, suggestions
from searchsite.search.query.matching import Match
from searchsite.search.query.parser import MAX_QUERY_LENGTH, Occur, Tree, parse
from searchsite.search.ranking.hits import Hit
from searchsite.search.ranking.orders import ORDERS
from searchsite.search.ranking.pinning import pinned_first, pinned_for, with_pinned
from searchsite.search.ranking.scoring import RESCORED, best
from searchsite.search.results.copies import with_best_copies
from searchsite.search.results.facets import count
from searchsite.search.results.listing import Result, in_order, results_of, standing
from searchsite.search.signals import query_answered
from searchsite.search.vectors.availability import meaning_of

if TYPE_CHECKING:
    from searchsite.search.vectors.meaning import Meaning

MAX_LIMIT, MAX_OFFSET = 100, 10_000
MODES = ("auto", "words")
RELATED = 5
TIES_AT_THE_END = 100


@dataclass
class Answer:
    query: str
    total: int = 0
    corrected: str | None = None
    mended: list[str] = field(default_factory=list)  # the words that were corrected, as they were typed
    missing: list[str] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    facets: dict[str, dict[str, int]] = field(default_factory=dict)
    related: list[Result] = field(default_factory=list)  # near in meaning, if there are no results
    suggestion: str | None = None  # a spelling that was not applied
    excluded: list[str] = field(default_factory=list)  # the words and phrases that a - left out
    by_meaning: bool = False


def search(
    query: str, *, sort: str = "best", limit: int = 10, offset: int = 0, mend: bool = True, facets: bool = False,
    weights: SearchWeights | None = None, mode: str = "auto", languages: Sequence[str] = (),
    viewer: Viewer = STRANGER,
) -> Answer:  # fmt: skip
    """`mend` allows spelling correction. `languages` are the visitor's, and decide between copies."""
    for name, value, choices in (("sort", sort, ORDERS), ("mode", mode, MODES)):
        if value not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {value[:40]!r}")
    if not (0 <= limit <= MAX_LIMIT and 0 <= offset <= MAX_OFFSET):
        raise InputError(f"limit must be from 0 to {MAX_LIMIT}, and offset from 0 to {MAX_OFFSET:,}")
    typed = parse(query)
    if typed.is_empty:
        return Answer(query)

    def answer(reader: ViewerReader) -> Answer:
        pinned = pinned_for(typed, reader)
        spelt, match, meaning = understand(typed, reader, mend=mend and not pinned, mode=mode)
        pinned = pinned_for(match.tree, reader) if spelt.corrected else pinned

        def shown(hits: list[Hit]) -> list[Result]:
            return results_of(with_best_copies(hits, match, reader, languages), match.tree, match.term_idfs, viewer)

        counted = count(with_pinned(match.pages, pinned), reader, facets=facets)
        start, end = 0 if pinned else offset, offset + limit
        hits = _page_of(match, reader, sort, start, end, weights or config().search_weights, meaning)
        hits = pinned_first(hits, pinned)[offset:end] if pinned else hits
        is_a_missed_word = not counted.total and mode == "auto" and match.tree.is_one_word
        return Answer(
            query,
            total=counted.total,
            corrected=spelt.corrected,
            mended=spelt.mended,
            missing=[] if pinned else spelt.missing,
            results=shown(hits),
            facets=counted.facets,
            related=shown(_related(match, reader)) if is_a_missed_word else [],
            suggestion=spelt.suggestion,
            excluded=[text.text for text in match.tree.texts if text.occur is Occur.NOT],
            by_meaning=meaning is not None,
        )

    started = time.perf_counter()
    answered = consistently(answer, viewer)
    query_answered.send(sender=None, seconds=time.perf_counter() - started)
    return answered


def understand(
    typed: Tree, reader: Reader, *, mend: bool = True, mode: str = "auto"
) -> tuple[spelling.Spelling, Match, "Meaning | None"]:
    """What a query asks for. The pages that are near in meaning match too, unless it is a single word."""
    spelt = spelling.check(typed, reader, mend=mend)
    match = matching.read(parse(spelt.corrected[:MAX_QUERY_LENGTH]) if spelt.corrected else typed, reader)
    meaning = meaning_of(match, reader) if mode == "auto" and not match.tree.is_one_word else None
    if meaning and meaning.near:
        near = queries.filtered(queries.in_groups(meaning.near.values()), match.allowed)
        match = replace(match, pages=queries.any_of([match.pages, near]))
    return spelt, match, meaning


def _page_of(
    match: Match, reader: Reader, sort: str, start: int, end: int, weights: SearchWeights, meaning: "Meaning | None"
) -> list[Hit]:
    """Equal scores go by URL. So where a tie runs past the hits fetched, all are fetched that any page could show."""
    order = partial(best, meaning=meaning) if sort == "best" else ORDERS[sort]
    is_among_rescored = sort == "best" and end <= RESCORED
    wanted = end if is_among_rescored else end + TIES_AT_THE_END
    hits = sorted(order(match, reader, wanted, weights), key=standing)
    if not is_among_rescored and len(hits) >= wanted and standing(hits[end - 1]) == standing(hits[-1]):
        hits = order(match, reader, MAX_OFFSET + MAX_LIMIT, weights)
    return in_order(hits, start, end)


def _related(match: Match, reader: Reader) -> list[Hit]:
    if (meaning := meaning_of(match, reader)) is None:
        return []
    nearest = ((group, meaning.passage_of(url_id)) for url_id, group in list(meaning.near.items())[:RELATED])
    return [Hit(group, each.score, {"meaning": each.score}, passage=each) for group, each in nearest if each]


def suggest(query: str, viewer: Viewer = STRANGER) -> list[str]:
    return with_index(lambda reader: suggestions.suggest(query, reader), viewer)


def sources_of(query: str, viewer: Viewer = STRANGER) -> list[str]:
    """The sources that have pages for the query."""

    def job(reader: ViewerReader) -> list[str]:
        pages, names = matching.read(parse(query), reader).pages, reader.sites.source_by_key
        [found] = reader.search(Search(pages, facets=("sites",), facet_values=len(reader.sites.keys)))
        return sorted({names[key] for key in found.facets["sites"] if key in names}, key=str.casefold)

    return with_index(job, viewer)


def matching_ids(tree: Tree, limit: int, among: Collection[int] | None = None, viewer: Viewer = STRANGER) -> list[int]:
    """The URL ids of pages that have the query's words, with no spelling correction and no meaning. Of several
    copies that do, only one: the original if that is among them."""
    allowed = queries.EVERYTHING if among is None else queries.among(among)

    def job(reader: Reader) -> list[int]:
        pages = queries.within(queries.all_of([matching.read(tree, reader).pages, allowed]), queries.ORIGINALS)
        return reader.search(Search(pages, limit, collapse=True))[0].ids

    return with_index(job, viewer)


def index_size() -> int:
    """Raises OrbweaveError unless the index can answer."""
    return with_index(lambda reader: reader.size if reader.whole.has(queries.EVERYTHING) else 0)
