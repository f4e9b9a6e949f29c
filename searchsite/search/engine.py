"""A search, from the words typed to the results."""

from collections.abc import Collection
from dataclasses import dataclass, field

from searchsite.config import SearchWeights, config
from searchsite.errors import InputError
from searchsite.search.backends.fields import FACETS
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import EVERYTHING, filtered
from searchsite.search.backends.queries import among as among_ids
from searchsite.search.indexing.reading import consistently, reading
from searchsite.search.query import matching, spelling, suggestions
from searchsite.search.query.matching import Match
from searchsite.search.query.parser import MAX_QUERY_LENGTH, Tree, parse
from searchsite.search.ranking.orders import ORDERS
from searchsite.search.ranking.scoring import RESCORED, Hit
from searchsite.search.results.listing import Result, in_order, results_of, standing

MAX_LIMIT, MAX_OFFSET = 100, 10_000
TIES_AT_THE_END = 100


@dataclass
class Answer:
    query: str
    total: int = 0
    corrected: str | None = None
    mended: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    facets: dict[str, dict[str, int]] = field(default_factory=dict)


def search(
    query: str, *, sort: str = "best", limit: int = 10, offset: int = 0, mend: bool = True, facets: bool = False,
    weights: SearchWeights | None = None,
) -> Answer:  # fmt: skip
    if sort not in ORDERS:
        raise InputError(f"sort must be one of {', '.join(ORDERS)}, not {sort[:40]!r}")
    if not (0 <= limit <= MAX_LIMIT and 0 <= offset <= MAX_OFFSET):
        raise InputError(f"limit must be from 0 to {MAX_LIMIT}, and offset from 0 to {MAX_OFFSET:,}")
    typed = parse(query)
    if typed.is_empty:
        return Answer(query)

    def answer(reader: Reader) -> Answer:
        spelt = spelling.check(typed, reader, mend=mend)
        match = matching.read(parse(spelt.corrected[:MAX_QUERY_LENGTH]) if spelt.corrected else typed, reader)
        hits = _page_of(match, reader, sort, offset, offset + limit, weights or config().search_weights)
        results = results_of(hits, match.tree, {unit.terms[0]: idf for unit, idf in match.idfs.items()})
        [counted] = reader.search(Search(match.pages, total=True, facets=FACETS if facets else ()))
        return Answer(query, counted.total, spelt.corrected, spelt.mended, spelt.missing, results, counted.facets)

    return consistently(answer)


def _page_of(match: Match, reader: Reader, sort: str, start: int, end: int, weights: SearchWeights) -> list[Hit]:
    """Equal scores go by URL. So where a tie runs past the hits fetched, all are fetched that any page could show."""
    is_among_rescored = sort == "best" and end <= RESCORED
    wanted = end if is_among_rescored else end + TIES_AT_THE_END
    hits = sorted(ORDERS[sort](match, reader, wanted, weights), key=standing)
    if not is_among_rescored and len(hits) >= wanted and standing(hits[end - 1]) == standing(hits[-1]):
        hits = ORDERS[sort](match, reader, MAX_OFFSET + MAX_LIMIT, weights)
    return in_order(hits, start, end)


def suggest(query: str) -> list[str]:
    return reading(lambda reader: suggestions.suggest(query, reader))


def sites_of(query: str) -> list[str]:
    """The hosts that have pages for the query."""

    def job(reader: Reader) -> list[str]:
        [found] = reader.search(Search(matching.read(parse(query), reader).pages, facets=("site",), facet_values=100))
        return sorted(found.facets["site"])

    return reading(job)


def matching_ids(tree: Tree, limit: int, among: Collection[int] | None = None) -> list[int]:
    """The URL ids of pages that have the query's words, with no spelling correction and no meaning."""
    allowed = EVERYTHING if among is None else among_ids(among)
    return reading(lambda reader: list(reader.scores(filtered(matching.read(tree, reader).pages, allowed), limit)))


def index_size() -> int:
    """Raises OrbweaveError unless the index can answer."""
    return reading(lambda reader: reader.size)
