"""A search, from the words typed to the results."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from searchsite.config import SearchWeights, config
from searchsite.corpus import changes
from searchsite.errors import InputError
from searchsite.search.backends.embedded.reader import Reader, reading
from searchsite.search.backends.embedded.schema import FACETS
from searchsite.search.indexing import indexer
from searchsite.search.query import matching, spelling
from searchsite.search.query.matching import Match
from searchsite.search.query.parser import MAX_QUERY_LENGTH, parse
from searchsite.search.query.units import rarity
from searchsite.search.ranking.orders import ORDERS
from searchsite.search.ranking.scoring import RESCORED, Hit
from searchsite.search.results.listing import Result, in_order, results_of, standing

T = TypeVar("T")
MAX_LIMIT, MAX_OFFSET = 100, 10_000
FACET_VALUES = 8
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
        rarities = {unit.terms[0]: rarity(unit.pages(reader), reader) for unit in match.units}
        results = results_of(hits, match.tree, rarities)
        counts = _facets(match, reader) if facets else {}
        return Answer(query, reader.count(match.pages), spelt.corrected, spelt.mended, spelt.missing, results, counts)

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
    return reading(lambda reader: spelling.suggest(query, reader))


def sites_of(query: str) -> list[str]:
    """The hosts that have pages for the query."""

    def job(reader: Reader) -> list[str]:
        found = reader.searcher.terms_with_prefix("site", "", matching.read(parse(query), reader).pages, MAX_LIMIT)
        return sorted(host for host, pages in found if pages)

    return reading(job)


def consistently(job: Callable[[Reader], T]) -> T:
    """Run a job that reads both the index and the database, so that it sees an import whole or not at all."""
    while True:
        result, position = reading(lambda reader: (job(reader), reader.position))
        if not changes.has_barrier_after(position):
            return result
        indexer.catch_up()


def _facets(match: Match, reader: Reader) -> dict[str, dict[str, int]]:
    found = reader.searcher.aggregate(match.pages, {n: {"terms": {"field": n, "size": FACET_VALUES}} for n in FACETS})
    return {name: {bucket["key"]: bucket["doc_count"] for bucket in found[name]["buckets"]} for name in FACETS}
