"""Each word's best pages."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import F, QuerySet

from searchsite.config import config
from searchsite.corpus.db import bulk
from searchsite.corpus.db.compiled_queries import Ids, compiled
from searchsite.corpus.models import Installation, Url, Word, WordUrl
from searchsite.corpus.states import State
from searchsite.corpus.wordlists.dictionary import Dictionary
from searchsite.corpus.writing import backlog
from searchsite.text.analysis.counting import Tally
from searchsite.text.ids import stable_id

REMEMBERED_FLOORS = 100_000


class RankedPage(NamedTuple):
    tally: Tally
    ranks: Mapping[int, float]  # by matches


# Rank and URL id; then the row's id and the word's if it is stored, or else None, the matches and the frequency.
# A plain tuple, since a batch of pages makes tens of thousands.
Entry = tuple[Any, ...]
RANK, URL_ID, ROW_ID, WORD_ID = range(4)
MATCHES, FREQUENCY = 3, 4

_stored_entries = compiled(
    lambda: WordUrl.objects.filter(word__in=Ids(0)).order_by("word_id").values_list("rank", "url_id", "id", "word_id")
)


def new_entry(rank: float, url_id: int, matches: int, length: int) -> Entry:
    return rank, url_id, None, matches, matches / length


def insert_new(lists: Mapping[int, list[Entry]]) -> None:
    new = [
        (word_id, entry[RANK], entry[URL_ID], entry[MATCHES], entry[FREQUENCY])
        for word_id in sorted(lists)
        for entry in lists[word_id]
        if entry[ROW_ID] is None
    ]
    bulk.insert(WordUrl, ("word_id", "rank", "url_id", "matches", "frequency"), new)


def keep_best(lists: Mapping[int, list[Entry]]) -> list[Entry]:
    """Cut each list, in place, to its best entries, ties by URL. Returns what was cut off."""
    size = config().pages_per_word
    long = [entries for entries in lists.values() if len(entries) > size]
    for entries in long:
        entries.sort(reverse=True)
    if tied := [entries for entries in long if entries[size - 1][RANK] == entries[size][RANK]]:
        ids = {entry[URL_ID] for entries in tied for entry in entries if entry[RANK] == entries[size][RANK]}
        addresses = dict(Url.objects.filter(id__among=ids).values_list("id", "address"))
        for entries in tied:
            entries.sort(key=lambda entry: (-entry[RANK], addresses.get(entry[URL_ID], "")))
    cut = []
    for entries in long:
        cut += entries[size:]
        del entries[size:]
    return cut


def drop_unused(word_ids: Iterable[int]) -> None:
    """A word that no page has any more leaves the dictionary, unless it was listed."""
    bulk.delete(Word.objects.filter(id__among=word_ids, listed=False, stale=False, ranks__isnull=True))


def lane_of(word_id: int) -> int:
    return word_id % len(backlog.WORD_LANES)


def add_to_backlog(dictionary: Dictionary, left: Collection[int], came: Mapping[int, RankedPage]) -> None:
    """Each lane gets the pages that left, and its own words of those that came."""
    if not left and not came:
        return
    keys = set().union(*(page.tally.matches for page in came.values()))
    lanes = {key: lane_of(stable_id(key)) for key in keys if dictionary.counts(key)}
    writes: dict[int, Any] = {lane: {"left": list(left), "came": []} for lane in backlog.WORD_LANES}
    for url_id, (tally, ranks) in came.items():
        parts: list[dict[str, int]] = [{} for _ in writes]
        for key in tally.matches.keys() & lanes.keys():
            parts[lanes[key]][key] = tally.matches[key]
        for write, matches in zip(writes.values(), parts, strict=True):
            write["came"].append((url_id, tally.length, matches, [(n, ranks[n]) for n in set(matches.values())]))
    backlog.add(writes)


def from_backlog(writes: Iterable[Any]) -> tuple[set[int], dict[int, RankedPage]]:
    """The pages that left and those that came, over all these writes. A refill may have ranked a page ahead of its
    write, so each that came has also left."""
    latest: dict[int, RankedPage | None] = {}
    for write in writes:
        latest |= dict.fromkeys(write["left"])
        for url_id, length, matches, ranks in write["came"]:
            latest[url_id] = RankedPage(Tally(Counter(matches), length), dict(ranks))
    # One that has turned out to be a copy would only push others out of the lists, and then leave.
    shown = set(Url.objects.filter(id__among=latest, state=State.INDEXED).values_list("id", flat=True))
    return set(latest), {url_id: page for url_id, page in latest.items() if page and url_id in shown}


class WordLists:
    """Puts pages into the lists and takes them out. Do not use it again after a rollback."""

    def __init__(self, lane: int | None = None) -> None:
        """With a `lane` it keeps to that lane's words, and needs its lock. Else it must be the only writer."""
        self._lane = lane
        # The lowest rank in each full list, as last seen. Other writers only raise it, or else change the stamp,
        # so a page below it needs no query.
        self._floors: dict[str, float] = {}
        self._most_floors = REMEMBERED_FLOORS // (1 if lane is None else len(backlog.WORD_LANES))
        self._stamp = 0

    def update(
        self, installation: Installation, dictionary: Dictionary, left: Collection[int], came: Mapping[int, RankedPage]
    ) -> None:
        """`left` are the pages whose ranks no longer hold; `came` those to be ranked. A changed page is in both."""
        if self._stamp != installation.ranks_stamp or len(self._floors) > self._most_floors:
            self._floors, self._stamp = {}, installation.ranks_stamp
        size = config().pages_per_word
        offers = self._offers(dictionary, came)
        keys = {stable_id(key): key for key in offers}
        losing = set(self._own_rows().filter(url__among=left).values_list("word_id", flat=True)) if left else set()
        lists = _stored_lists(keys.keys() | losing)
        bulk.insert_missing(Word, ("id", "text"), ((pk, key) for pk, key in keys.items() if pk not in lists))

        old_floors = {pk: min(lists[pk])[RANK] for pk in losing if len(lists[pk]) >= size}
        old_entries = {pk: {entry[:2] for entry in lists[pk]} for pk in old_floors}
        void = [entry for pk in losing for entry in lists[pk] if entry[URL_ID] in left]
        for pk in losing:
            lists[pk] = [entry for entry in lists[pk] if entry[URL_ID] not in left]
        for pk, key in keys.items():
            lists[pk] += offers[key]
        void += keep_best(lists)

        bulk.delete(WordUrl.objects.filter(id__among=[entry[ROW_ID] for entry in void if entry[ROW_ID]]))
        insert_new(lists)
        self._floors |= {key: min(lists[pk])[RANK] for pk, key in keys.items() if len(lists[pk]) == size}
        if losing:
            # If a full list lost a page, one that was left out before may now belong in it.
            stale = [
                pk
                for pk, floor in old_floors.items()
                if len(lists[pk]) < size or any(e[RANK] <= floor and e[:2] not in old_entries[pk] for e in lists[pk])
            ]
            Word.objects.filter(id__among=stale).update(stale=True)
            drop_unused(pk for pk in losing if not lists[pk])

    def _own_rows(self) -> QuerySet[WordUrl]:
        if self._lane is None:
            return WordUrl.objects.all()
        return WordUrl.objects.alias(lane=F("word_id") % len(backlog.WORD_LANES)).filter(lane=self._lane)

    def _offers(self, dictionary: Dictionary, pages: Mapping[int, RankedPage]) -> dict[str, list[Entry]]:
        offers: dict[str, list[Entry]] = defaultdict(list)
        floor_of = self._floors.get
        for url_id, (tally, ranks) in pages.items():
            entries = {matches: new_entry(rank, url_id, matches, tally.length) for matches, rank in ranks.items()}
            for key, matches in tally.matches.items():
                if ranks[matches] >= floor_of(key, 0.0):
                    offers[key].append(entries[matches])
        return {key: entries for key, entries in offers.items() if dictionary.counts(key)}


def _stored_lists(word_ids: Collection[int]) -> dict[int, list[Entry]]:
    by_word = groupby(_stored_entries(sorted(word_ids)), itemgetter(WORD_ID))
    return defaultdict(list, {word_id: list(entries) for word_id, entries in by_word})
