"""The pages that can be among the best by `hits` or `tfidf`, found without reading every page that has a word.

Both orders reward many matches on a short page, and the index can list pages by their matches. So the pages with the
most are scored first. Any other can win only by being short, and the next round looks at such pages alone.
"""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from heapq import nlargest
from math import inf, log1p
from typing import NamedTuple

from searchsite.config import RankWeights
from searchsite.search.backends import queries
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import Bool, Boost, Constant, Query, Range, WordCount

Parts = dict[str, dict[int, float]]  # each word's values, by page
Standing = tuple[int, float]  # a tier, and a sum
FIRST_ROUND, GROWTH = 200, 4
NEAR_TIE = 1e-4  # wider than the rounding by which results are compared
ROUNDING = 1.0001  # an index adds in single precision
A_WORD = 2**16  # in a score that counts words first, and then matches


class Bound(NamedTuple):
    """What the index's score for a query says of a page's standing."""

    query: Query
    more_words_first: bool
    # The greatest length at which a page of this score, or a lower one, could reach this floor.
    longest: Callable[[float, Standing], float]


def tfidf_bound(idfs: Mapping[str, float]) -> Bound:
    query = queries.any_of(Boost(WordCount(word), idf) for word, idf in idfs.items())
    return Bound(query, False, lambda score, floor: ROUNDING * score / floor[1] if floor[1] > 0 else inf)


def rank_bound(wanted: Collection[str], weights: RankWeights, reader: Reader) -> Bound:
    counts = [WordCount(word) for word in wanted]

    @cache
    def most_children() -> float:
        return max(reader.search(Search(queries.any_of(counts), 1, order_by="children"))[0].scores, default=0)

    def longest(score: float, floor: Standing) -> float:
        words, least = floor
        if (matches := round(score) - words * A_WORD) < words:
            return 0
        if words < len(wanted) and matches > A_WORD:  # it may have more words than the floor
            return inf
        # The sum of logarithms is greatest where the matches are spread evenly.
        certain = weights.matches * log1p(matches / words) + weights.children * log1p(most_children())
        missing = least - words * certain
        return ROUNDING * weights.frequency * matches / missing if missing > 0 else inf

    return Bound(queries.any_of([*counts, *(Constant(each, A_WORD) for each in counts)]), True, longest)


def parts_of_contenders(
    parts_among: Callable[[Query], Parts],
    bound: Bound,
    allowed: Query,
    known: Collection[int],
    limit: int,
    reader: Reader,
) -> Parts:
    """`parts_among` scores some pages exactly. The bound need not hold for the `known` ones.

    Copies are always scored, since a group takes each word from the copy that has most of it.
    """
    parts = parts_among(queries.any_of([queries.GROUPED, queries.among(known)]))
    scored, asked, longest = set(known), max(FIRST_ROUND, limit), inf
    rest = Bool(must=(queries.filtered(bound.query, allowed),), must_not=(queries.GROUPED,))
    floor = floor_of(standings_of(parts, bound.more_words_first), limit)
    while longest >= 1:
        short_enough = rest if longest == inf else queries.filtered(rest, Range("length", 0, int(longest)))
        [found] = reader.search(Search(short_enough, asked, numbers=("length",)))
        pages = zip(found.ids, found.scores, found.numbers["length"], strict=True)
        if new := [pk for pk, score, length in pages if pk not in scored and length <= bound.longest(score, floor)]:
            scored.update(new)
            for name, values in parts_among(queries.among(new)).items():
                parts.setdefault(name, {}).update(values)
            floor = floor_of(standings_of(parts, bound.more_words_first), limit)
        if len(found.ids) < asked:
            break
        before, longest = longest, min(longest, bound.longest(found.scores[-1], floor))
        if longest >= before / 2:
            asked *= GROWTH
    return parts


def standings_of(parts: Parts, more_words_first: bool) -> dict[int, Standing]:
    sums: dict[int, Standing] = {}
    for values in parts.values():
        for url_id, value in values.items():
            tier, total = sums.get(url_id, (0, 0.0))
            sums[url_id] = tier + 1 if more_words_first else 1, total + value
    return sums


def floor_of(standings: Mapping[int, Standing], limit: int) -> Standing:
    """What a page needs to be among the best, or to tie with the last of them."""
    if not 0 < limit <= len(standings):
        return 1, -inf
    tier, total = nlargest(limit, standings.values())[-1]
    return tier, total - abs(total) * NEAR_TIE
