"""Ranks from the stored pages: for a word that lost a page or was just added."""

import heapq
from collections import defaultdict
from collections.abc import Collection
from functools import partial

from searchsite.config import config
from searchsite.corpus.db import bulk, locking
from searchsite.corpus.models import Installation, Url, Word, WordUrl
from searchsite.corpus.models.installation import new_stamp
from searchsite.corpus.states import State
from searchsite.corpus.viewers import OPERATOR
from searchsite.corpus.wordlists.ranks import URL_ID, Entry, drop_unused, insert_new, keep_best, lane_of, new_entry
from searchsite.corpus.writing import changes, content
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.search.backends.interface import Reader
from searchsite.search.indexing import indexer
from searchsite.search.indexing.opening import with_index
from searchsite.search.ranking.word_counts import Counted, counts_of_each
from searchsite.text.analysis.counting import Phrases, rank, tally
from searchsite.text.inputs.lists import key_of

WORDS_AT_ONCE = 500
WORDS_A_SEARCH = 10  # a common word's counts take much memory
MAX_PAGES_BEHIND = 500


def refill() -> None:
    while stale := dict(Word.objects.filter(stale=True).values_list("id", "text")[:WORDS_AT_ONCE]):
        BacklogWorker().elect_and_log()
        indexer.catch_up()
        with_index(partial(_refill, {pk: key_of(text) for pk, text in stale.items()}), OPERATOR)


def _refill(keys: dict[int, str], reader: Reader) -> None:
    # The slow part needs no lock. Pages written since the index's position are then counted from their text.
    size = config().pages_per_word
    lists: dict[int, list[Entry]] = {}
    for batch in bulk.batches(keys, WORDS_A_SEARCH):
        counts = counts_of_each([keys[pk] for pk in batch], reader, each_edition=True)
        lists |= {pk: best_entries(counts[keys[pk]], size + MAX_PAGES_BEHIND) for pk in batch}
    by_lane: dict[int, dict[int, str]] = defaultdict(dict)
    for pk, key in keys.items():
        by_lane[lane_of(pk) if locking.allows_many_writers() else 0][pk] = key
    for lane, own in by_lane.items():
        _replace_lists(lane, own, lists, reader.position)


@locking.retried_on_conflict
def _replace_lists(lane: int, keys: dict[int, str], lists: dict[int, list[Entry]], since: changes.Position) -> None:
    with locking.sharing():
        locking.lock(lane)
        if locking.allows_many_writers():  # the lane may hold counts from before a phrase was listed
            BacklogWorker().merge_all([lane], wait=True)
        changed = changes.urls_since(since, MAX_PAGES_BEHIND + 1)
        if len(changed) > MAX_PAGES_BEHIND:
            return
        waiting = set(Word.objects.filter(id__among=keys, stale=True).values_list("id", flat=True))
        fresh = _count_stored(changed, {pk: keys[pk] for pk in waiting})
        lists = {pk: [entry for entry in lists[pk] if entry[URL_ID] not in changed] + fresh[pk] for pk in waiting}
        keep_best(lists)
        WordUrl.objects.filter(word__among=waiting).delete()
        insert_new(lists)
        Word.objects.filter(id__among=waiting).update(stale=False)
        drop_unused(waiting)
        Installation.objects.update(ranks_stamp=new_stamp())


def best_entries(pages: list[Counted], size: int) -> list[Entry]:
    """The best entries, and all that tie with the last of them."""
    weights = config().rank_weights
    ranks = [rank(matches, children, length, weights) for _, matches, children, length in pages]
    floor = heapq.nlargest(size, ranks)[-1] if ranks else 0
    return [
        new_entry(value, url_id, matches, length)
        for value, (url_id, matches, _, length) in zip(ranks, pages, strict=True)
        if value >= floor
    ]


def _count_stored(url_ids: Collection[int], keys: dict[int, str]) -> dict[int, list[Entry]]:
    children = dict(Url.objects.filter(id__among=url_ids, state=State.INDEXED).values_list("id", "children"))
    phrases = Phrases(keys.values())
    found: dict[int, list[Counted]] = {pk: [] for pk in keys}
    for url_id, document in content.documents_of(children):
        counted = tally(document, phrases)
        for pk, key in keys.items():
            if matches := counted.matches[key]:
                found[pk].append((url_id, matches, children[url_id], counted.length))
    return {pk: best_entries(pages, len(url_ids)) for pk, pages in found.items()}
