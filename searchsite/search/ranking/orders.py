"""The orders other than `best`."""

from collections.abc import Collection
from heapq import nlargest
from math import log

from searchsite.config import SearchWeights, config
from searchsite.corpus.models import WordUrl
from searchsite.search.backends.embedded.reader import Reader, term
from searchsite.search.query.matching import Match, counted_words
from searchsite.search.query.units import all_of, among, within
from searchsite.search.ranking.scoring import Hit, best, candidate_query
from searchsite.search.ranking.word_counts import counts_of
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
    parts = {
        f"rank of “{key}”": {
            url_id: ranks.get((key, url_id)) or rank(matches, children, length, rank_weights)
            for url_id, matches, children, length in counts_of(key, reader, match.pages, MOST_READ)
        }
        for key in keys.values()
    }
    hits = _best_sums(parts, limit, more_words_first=True)
    return hits + _only_by_stem(match, reader, limit, weights, {hit.url_id for hit in hits})


def by_tfidf(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    parts = {}
    for key in counted_words(match.tree):
        if everywhere := counts_of(key, reader, most_read=MOST_READ):
            allowed = counts_of(key, reader, match.pages, MOST_READ) if match.is_narrowed else everywhere
            rarity = 1 + log(reader.size / len(everywhere))
            parts[f"TF-IDF of “{key}”"] = {url_id: matches / length * rarity for url_id, matches, _, length in allowed}
    hits = _best_sums(parts, limit, more_words_first=False)
    return hits + _only_by_stem(match, reader, limit, weights, {hit.url_id for hit in hits})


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


def _only_by_stem(match: Match, reader: Reader, limit: int, weights: SearchWeights, had: Collection[int]) -> list[Hit]:
    """Pages that match, but have none of the words as they were typed, score nothing and come last."""
    if len(had) >= limit:
        return []
    return [Hit(hit.url_id) for hit in best(match, reader, MOST_SORTED, weights) if hit.url_id not in had]


def by_date(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    """Pages with no date come last. Those of one date are in the order of how well they match."""
    newest = reader.searcher.search(match.pages, max(1, min(limit, reader.size)), False, "published").hits
    if not newest:
        return []
    scored = within(match.pages, candidate_query(match, weights))
    last_date = newest[-1][0]
    later = reader.numbers("id", [address for date, address in newest if date != last_date])
    found = reader.best(within(among(later), scored), len(later)) if later else []
    found += reader.best(within(all_of([match.pages, term("published", last_date)]), scored), limit)
    addresses = [address for _, address in found]
    ids, dates = reader.numbers("id", addresses), reader.numbers("published", addresses)
    return [Hit(url_id, score, tier=date) for url_id, date, (score, _) in zip(ids, dates, found, strict=True)]


ORDERS = {"best": best, "hits": by_hits, "tfidf": by_tfidf, "newest": by_date}
