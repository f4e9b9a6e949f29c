"""Each word's best pages."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from searchsite.config import config
from searchsite.corpus import rows
from searchsite.corpus.dictionary import Dictionary
from searchsite.corpus.models import Installation, Url, Word, WordUrl
from searchsite.text.counting import Tally
from searchsite.text.ids import stable_id

REMEMBERED_FLOORS = 100_000
RANK_FIELDS = ("word_id", "url_id", "matches", "frequency", "rank")


class RankedPage(NamedTuple):
    tally: Tally
    ranks: Mapping[int, float]  # by matches


class Entry(NamedTuple):
    rank: float
    url_id: int
    matches: int = 0
    frequency: float = 0
    row_id: int | None = None  # None until it is stored


def keep_best(lists: Mapping[int, list[Entry]]) -> dict[int, list[Entry]]:
    """Cut each list, in place, to its best entries, ties by URL. Returns what was cut off."""
    size = config().pages_per_word
    long = {word_id: entries for word_id, entries in lists.items() if len(entries) > size}
    tied: dict[int, list[Entry]] = {}
    for word_id, entries in long.items():
        entries.sort(reverse=True)
        if (floor := entries[size - 1].rank) == entries[size].rank:
            tied[word_id] = [entry for entry in entries if entry.rank == floor]
    if tied:
        ids = {entry.url_id for entries in tied.values() for entry in entries}
        addresses = dict(Url.objects.filter(id__among=ids).values_list("id", "address"))
        for word_id, entries in tied.items():
            start = long[word_id].index(entries[0])
            long[word_id][start : start + len(entries)] = sorted(entries, key=lambda entry: addresses[entry.url_id])
    cut = {word_id: entries[size:] for word_id, entries in long.items()}
    for entries in long.values():
        del entries[size:]
    return cut


def drop_unused(word_ids: Iterable[int]) -> None:
    """A word that no page has any more leaves the dictionary, unless it was listed."""
    rows.delete(Word.objects.filter(id__among=word_ids, listed=False, stale=False, ranks__isnull=True))


class WordLists:
    """Puts pages into the lists and takes them out. Use it under the write lock, and not again after a rollback."""

    def __init__(self) -> None:
        # The lowest rank in each full list, as last seen. Other writers only raise it, or else change the stamp,
        # so a page below it needs no look at the database.
        self._floors: dict[str, float] = {}
        self._stamp = 0

    def update(
        self, installation: Installation, dictionary: Dictionary, left: Collection[int], came: Mapping[int, RankedPage]
    ) -> None:
        """`left` are the pages whose ranks are void; `came` those to be ranked. A changed page is in both."""
        if self._stamp != installation.ranks_stamp or len(self._floors) > REMEMBERED_FLOORS:
            self._floors, self._stamp = {}, installation.ranks_stamp
        size = config().pages_per_word
        offers = self._offers(dictionary, came)
        keys = {stable_id(key): key for key in offers}
        losing = set(WordUrl.objects.filter(url__among=left).values_list("word_id", flat=True)) if left else set()
        lists = _stored_lists(keys.keys() | losing)
        rows.insert_missing(Word, ("id", "text"), ((pk, key) for pk, key in keys.items() if pk not in lists))

        old_floors = {pk: min(lists[pk]) for pk in losing if len(lists[pk]) >= size}
        void = [entry.row_id for pk in losing for entry in lists[pk] if entry.url_id in left]
        for pk in losing:
            lists[pk] = [entry for entry in lists[pk] if entry.url_id not in left]
        before = {pk: {entry[:2] for entry in lists[pk]} | {floor[:2]} for pk, floor in old_floors.items()}
        for pk, key in keys.items():
            lists[pk] += offers[key]
        void += (entry.row_id for entries in keep_best(lists).values() for entry in entries if entry.row_id)

        WordUrl.objects.filter(id__among=void).delete()
        new = (
            (pk, entry.url_id, entry.matches, entry.frequency, entry.rank)
            for pk in keys
            for entry in lists[pk]
            if entry.row_id is None
        )
        rows.insert(WordUrl, RANK_FIELDS, new)
        for pk, key in keys.items():
            if len(lists[pk]) == size:
                self._floors[key] = min(lists[pk]).rank
        if losing:
            # A full list that lost a page may owe its place to one that was turned away before.
            stale = [
                pk
                for pk, floor in old_floors.items()
                if len(lists[pk]) < size or any(e.rank <= floor.rank and e[:2] not in before[pk] for e in lists[pk])
            ]
            Word.objects.filter(id__among=stale).update(stale=True)
            drop_unused(pk for pk in losing if not lists[pk])

    def _offers(self, dictionary: Dictionary, pages: Mapping[int, RankedPage]) -> dict[str, list[Entry]]:
        offers: dict[str, list[Entry]] = defaultdict(list)
        floor_of = self._floors.get
        for url_id, (tally, ranks) in pages.items():
            entries = {n: Entry(rank, url_id, n, n / tally.length) for n, rank in ranks.items()}
            for key, matches in tally.matches.items():
                if ranks[matches] >= floor_of(key, 0.0):
                    offers[key].append(entries[matches])
        return {key: entries for key, entries in offers.items() if dictionary.counts(key)}


def _stored_lists(word_ids: Collection[int]) -> dict[int, list[Entry]]:
    lists: dict[int, list[Entry]] = defaultdict(list)
    stored = WordUrl.objects.filter(word__among=word_ids).values_list("word_id", "rank", "url_id", "id")
    for word_id, rank, url_id, row_id in stored:
        lists[word_id].append(Entry(rank, url_id, 0, 0, row_id))
    return lists
