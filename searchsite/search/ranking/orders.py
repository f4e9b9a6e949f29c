"""The orders other than `best`."""

from collections.abc import Callable, Collection
from heapq import nlargest
from math import log

from searchsite.config import SearchWeights, config
from searchsite.corpus.models import WordUrl
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import (
    COPIES,
    GROUPED,
    ORIGINALS,
    Query,
    Term,
    all_of,
    among,
    any_of,
    filtered,
    within,
)
from searchsite.search.query.matching import Match, counted_words
from searchsite.search.ranking.hits import Hit
from searchsite.search.ranking.scoring import best, candidate_query
from searchsite.search.ranking.word_counts import counts_of_each
from searchsite.text.counting import rank
from searchsite.text.ids import stable_id

MOST_SORTED = 10_000
MOST_READ = 1000  # pages whose text is read to count a phrase
NEAR_TIE = 1e-4  # wider than the rounding by which results are compared


def by_hits(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    """Pages with more of the words first, then by the sum of their ranks."""
    keys = {stable_id(key): key for key in counted_words(match.tree)}
    stored = WordUrl.objects.filter(word__among=keys).values_list("word_id", "url_id", "rank")
    ranks = {(keys[word_id], url_id): value for word_id, url_id, value in stored}
    rank_weights = config().rank_weights
    counts = counts_of_each(keys.values(), reader, match.pages, MOST_READ)
    parts = {
        f"rank of “{key}”": {
            url_id: ranks.get((key, url_id)) or rank(matches, children, length, rank_weights)
            for url_id, matches, children, length in counts[key]
        }
        for key in keys.values()
    }
    hits = _best_sums(parts, limit, more_words_first=True)
    return hits + _the_others(match, reader, limit, {hit.url_id for hit in hits})


def by_tfidf(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    keys, parts = counted_words(match.tree), {}
    everywhere = counts_of_each(keys, reader, most_read=MOST_READ)
    allowed = counts_of_each(keys, reader, match.pages, MOST_READ)
    pages = reader.count(ORIGINALS) or 1
    for key in filter(allowed.get, keys):
        idf = 1 + log(pages / (len(everywhere[key]) or 1))
        parts[f"TF-IDF of “{key}”"] = {url_id: matches / length * idf for url_id, matches, _, length in allowed[key]}
    hits = _best_sums(parts, limit, more_words_first=False)
    return hits + _the_others(match, reader, limit, {hit.url_id for hit in hits})


def _best_sums(parts: dict[str, dict[int, float]], limit: int, *, more_words_first: bool) -> list[Hit]:
    """The best pages, and all that tie with the last. `parts` has each word's values by page."""
    sums: dict[int, tuple[int, float]] = {}
    for values in parts.values():
        for url_id, value in values.items():
            tier, total = sums.get(url_id, (0, 0.0))
            sums[url_id] = tier + 1 if more_words_first else 1, total + value
    last_tier, last_total = min(nlargest(limit, sums.values()), default=(0, 0.0))
    floor = last_tier, last_total - abs(last_total) * NEAR_TIE
    return [
        Hit(url_id, own[1], {name: values[url_id] for name, values in parts.items() if url_id in values}, tier=own[0])
        for url_id, own in sums.items()
        if own >= floor
    ]


def _the_others(match: Match, reader: Reader, limit: int, had: Collection[int]) -> list[Hit]:
    """Pages that match by stem or by meaning, and have none of the words as they were typed, score 0 and come last."""
    if len(had) >= limit:
        return []
    [found] = reader.search(Search(match.pages, MOST_SORTED, numbers=("group",), collapse=True))
    return [Hit(group) for group in found.numbers["group"] if group not in had]


def by_date(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    """Pages with no date come last. Those of one date are in the order of how well they match."""
    pages = _one_of_each_group(match.pages, reader)
    [newest] = reader.search(Search(pages, max(1, limit), order_by="published"))
    if not newest.ids:
        return []
    scored, last_date = within(match.pages, candidate_query(match, weights)), int(newest.scores[-1])
    later = [url_id for url_id, date in newest.by_page.items() if date != last_date]
    found = reader.search(
        Search(within(among(later), scored), len(later), numbers=("group", "published")),
        Search(within(all_of([pages, Term("published", last_date)]), scored), limit, numbers=("group", "published")),
    )
    return [
        Hit(url_id, score, tier=date)
        for each in found
        for url_id, score, date in zip(each.numbers["group"], each.scores, each.numbers["published"], strict=True)
    ]


def _one_of_each_group(pages: Query, reader: Reader) -> Query:
    """A story is as old as its original, or as a copy if only that matches."""
    copies, originals = reader.search(
        Search(all_of([COPIES, pages]), reader.size, numbers=("group",), collapse=True),
        Search(all_of([GROUPED, ORIGINALS, pages]), reader.size),
    )
    matched = set(originals.ids)
    alone = (url_id for url_id, group in zip(copies.ids, copies.numbers["group"], strict=True) if group not in matched)
    return filtered(pages, any_of([ORIGINALS, among(alone)])) if copies.ids else pages


ORDERS: dict[str, Callable[[Match, Reader, int, SearchWeights], list[Hit]]] = {
    "best": best,
    "hits": by_hits,
    "tfidf": by_tfidf,
    "newest": by_date,
}
