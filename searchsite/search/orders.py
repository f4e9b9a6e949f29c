"""The orders other than `best`."""

from collections.abc import Collection
from math import log

from searchsite.config import SearchWeights, config
from searchsite.corpus.models import WordUrl
from searchsite.search.matching import Match, counted_words
from searchsite.search.ranking import Hit, best, candidate_query
from searchsite.search.reader import Reader, term
from searchsite.search.tallies import counts_of
from searchsite.search.units import all_of, among, within
from searchsite.text.counting import rank
from searchsite.text.ids import stable_id

MOST_SORTED = 10_000
MOST_READ = 1000  # pages whose text is read to count a phrase


def by_hits(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    """Pages with more of the words first, then by the sum of their ranks."""
    keys = {stable_id(key): key for key in counted_words(match.tree)}
    stored = WordUrl.objects.filter(word__among=keys).values_list("word_id", "url_id", "rank")
    ranks = {(keys[word_id], url_id): value for word_id, url_id, value in stored}
    parts: dict[int, dict[str, float]] = {}
    for key in keys.values():
        for url_id, matches, children, length in counts_of(key, reader, match.pages, MOST_READ):
            value = ranks.get((key, url_id)) or rank(matches, children, length, config().rank_weights)
            parts.setdefault(url_id, {})[f"rank of “{key}”"] = value
    hits = [Hit(url_id, sum(values.values()), values, tier=len(values)) for url_id, values in parts.items()]
    return hits + _only_by_stem(match, reader, limit, weights, parts)


def by_tfidf(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    parts: dict[int, dict[str, float]] = {}
    for key in counted_words(match.tree):
        everywhere = counts_of(key, reader, most_read=MOST_READ)
        allowed = counts_of(key, reader, match.pages, MOST_READ) if match.is_narrowed else everywhere
        for url_id, matches, _, length in allowed:
            value = matches / length * (1 + log(reader.size / len(everywhere)))
            parts.setdefault(url_id, {})[f"TF-IDF of “{key}”"] = value
    hits = [Hit(url_id, sum(values.values()), values, tier=1) for url_id, values in parts.items()]
    return hits + _only_by_stem(match, reader, limit, weights, parts)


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
