"""The orders other than `best`."""

from collections.abc import Callable, Collection
from dataclasses import astuple
from math import log

from searchsite.config import SearchWeights, config
from searchsite.corpus.models import WordUrl
from searchsite.search.backends import queries
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import Query, Term, WordCount
from searchsite.search.query.matching import Match, counted_words
from searchsite.search.ranking import contenders
from searchsite.search.ranking.hits import Hit
from searchsite.search.ranking.scoring import candidate_query
from searchsite.search.ranking.word_counts import MOST_READ, counts_of_each
from searchsite.text.analysis.counting import rank
from searchsite.text.analysis.tokens import terms_of
from searchsite.text.ids import stable_id

MOST_SORTED = 10_000
FEW_PAGES = 1000  # with a word: reading them all costs less than finding the contenders


def by_hits(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    """Pages with more of the words first, then by the sum of their ranks."""
    keys = {stable_id(key): key for key in counted_words(match.tree)}
    stored = WordUrl.objects.filter(word__among=keys).values_list("word_id", "url_id", "rank")
    ranks = {(keys[word_id], url_id): value for word_id, url_id, value in stored}
    rank_weights = config().rank_weights

    def parts_among(pages: Query) -> contenders.Parts:
        counts = counts_of_each(keys.values(), reader, queries.filtered(match.pages, pages), MOST_READ)
        return {
            f"rank of “{key}”": {
                url_id: ranks.get((key, url_id)) or rank(matches, children, length, rank_weights)
                for url_id, matches, children, length in counts[key]
            }
            for key in keys.values()
        }

    if _has_many_pages(keys.values(), reader) and min(astuple(rank_weights)) >= 0:
        bound, known = contenders.rank_bound(keys.values(), rank_weights, reader), {url_id for _, url_id in ranks}
        parts = contenders.parts_of_contenders(parts_among, bound, match.allowed, known, limit, reader)
    else:
        parts = parts_among(queries.EVERYTHING)
    return _best_sums(parts, match, reader, limit, more_words_first=True)


def by_tfidf(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    keys = counted_words(match.tree)
    words = [key for key in keys if " " not in key]
    phrases = counts_of_each([key for key in keys if " " in key], reader, most_read=MOST_READ)
    originals, *found = reader.search(
        Search(queries.ORIGINALS, total=True),
        *(Search(queries.filtered(WordCount(word), queries.ORIGINALS), total=True) for word in words),
    )
    pages_with = {key: len(own) for key, own in phrases.items()} | {
        w: n.total for w, n in zip(words, found, strict=True)
    }
    idfs = {key: 1 + log((originals.total or 1) / (pages_with[key] or 1)) for key in keys}

    def parts_among(pages: Query) -> contenders.Parts:
        counts = counts_of_each(keys, reader, queries.filtered(match.pages, pages), MOST_READ)
        return {
            f"TF-IDF of “{key}”": {url_id: matches / length * idfs[key] for url_id, matches, _, length in counts[key]}
            for key in keys
        }

    if _has_many_pages(keys, reader):
        parts = contenders.parts_of_contenders(
            parts_among, contenders.tfidf_bound(idfs), match.allowed, (), limit, reader
        )
    else:
        parts = parts_among(queries.EVERYTHING)
    return _best_sums(parts, match, reader, limit, more_words_first=False)


def _has_many_pages(keys: Collection[str], reader: Reader) -> bool:
    """Never with a phrase, whose matches the index does not know."""
    if not keys or any(" " in key for key in keys):
        return False
    return (
        sum(reader.frequencies(Term("exact", term) for key in keys for term in terms_of(key)[:1]).values()) > FEW_PAGES
    )


def _best_sums(
    parts: contenders.Parts, match: Match, reader: Reader, limit: int, *, more_words_first: bool
) -> list[Hit]:
    """The best pages, and all that tie with the last. Those that match only by stem or by meaning score 0."""
    sums = contenders.standings_of(parts, more_words_first)
    floor = contenders.floor_of(sums, limit)
    hits = {
        pk: Hit(pk, own[1], {name: values[pk] for name, values in parts.items() if pk in values}, tier=own[0])
        for pk, own in sums.items()
        if own >= floor
    }
    if len(hits) < limit:
        [found] = reader.search(Search(match.pages, MOST_SORTED, numbers=("group",), collapse=True))
        hits |= {group: Hit(group) for group in found.numbers["group"] if group not in hits}
    return list(hits.values())


def by_date(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    """Pages with no date come last. Those of one date are in the order of how well they match."""
    pages = _one_of_each_group(match.pages, reader)
    [newest] = reader.search(Search(pages, max(1, limit), order_by="published", collapse=True))
    if not newest.ids:
        return []
    scored, last_date = queries.within(match.pages, candidate_query(match, weights)), int(newest.scores[-1])
    later = [url_id for url_id, date in newest.by_page.items() if date != last_date]
    found = reader.search(
        Search(queries.within(queries.among(later), scored), len(later), numbers=("group", "published")),
        Search(
            queries.within(queries.all_of([pages, Term("published", last_date)]), scored),
            limit,
            numbers=("group", "published"),
            collapse=True,
        ),
    )
    hits = {  # editions may have several dates, and the latest counts
        group: Hit(group, score, tier=date)
        for each in reversed(found)
        for group, score, date in zip(each.numbers["group"], each.scores, each.numbers["published"], strict=True)
    }
    return list(hits.values())


def _one_of_each_group(pages: Query, reader: Reader) -> Query:
    """A story is as old as its original, or as a copy if only that matches."""
    copies, originals = reader.search(
        Search(queries.all_of([queries.COPIES, pages]), reader.size, numbers=("group",), collapse=True),
        Search(queries.all_of([queries.GROUPED, queries.ORIGINALS, pages]), reader.size, numbers=("group",)),
    )
    matched = set(originals.numbers["group"])
    alone = (url_id for url_id, group in zip(copies.ids, copies.numbers["group"], strict=True) if group not in matched)
    return queries.filtered(pages, queries.any_of([queries.ORIGINALS, queries.among(alone)])) if copies.ids else pages


ORDERS: dict[str, Callable[[Match, Reader, int, SearchWeights], list[Hit]]] = {
    "hits": by_hits,
    "tfidf": by_tfidf,
    "newest": by_date,
}
