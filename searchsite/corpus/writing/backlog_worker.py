"""Works off the backlog: which copy wins, the change log, the hosts' counts and each word's best pages.

Every run does this beside its writes, and skips the lanes that another run is in.
"""

import random
import time
from collections.abc import Collection

from searchsite.corpus.db import locking
from searchsite.corpus.db.locking import retried_on_conflict, sharing
from searchsite.corpus.models import Installation
from searchsite.corpus.wordlists import ranks
from searchsite.corpus.wordlists.ranks import WordLists
from searchsite.corpus.writing import backlog, changes, copies, hosts
from searchsite.corpus.writing.backlog import ELECTIONS, HOSTS, WORD_LANES
from searchsite.corpus.writing.derived_data import DerivedData, Turnover

# A larger batch costs less a page. The index waits for the first, and only word lists and counts for the second.
SECONDS_BETWEEN_ELECTIONS, SECONDS_BETWEEN_MERGES = 2, 5
WRITES_AT_ONCE = 200


class BacklogWorker:
    def __init__(self) -> None:
        self._derived = DerivedData()
        self._lists: dict[int, WordLists] = {}
        self._elected_at = self._merged_at = time.monotonic()
        self._head: changes.Position | None = None  # of the change log, after this run's last turn

    def keep_up(self) -> None:
        """Do what is due, and wait for no other worker."""
        if not locking.allows_many_writers() or time.monotonic() < self._elected_at + SECONDS_BETWEEN_ELECTIONS:
            return
        lanes = backlog.lanes_with_work()
        # An election costs much the same whatever its size, so while another run holds them, this one holds none.
        if lanes & {ELECTIONS, *changes.LANES} and self._head in (None, changes.head()):
            self.elect_and_log(wait=False)
        self._elected_at, self._head = time.monotonic(), changes.head()
        if self._elected_at >= self._merged_at + SECONDS_BETWEEN_MERGES:
            self.merge_all(lanes, wait=False)
            self._merged_at = time.monotonic()

    def catch_up(self) -> None:
        """Return once all that was written before the call has been worked off."""
        if backlog.lanes_with_work():
            self.elect_and_log()
            self.merge_all(backlog.lanes_with_work(), wait=True)

    @retried_on_conflict
    def elect_and_log(self, *, wait: bool = True, final: bool = False) -> None:
        """With `final`, large groups of copies also get their real original in place of a stand-in."""
        # In one snapshot, the backlog names exactly the pages that have changed since the last election.
        with sharing(snapshot=True):
            if not locking.lock(ELECTIONS, wait=wait):
                return
            if regrouped := copies.regroup_backlog():
                self._derived.update(Turnover(), regrouped)
            if final and (regrouped := copies.finish_elections()):
                self._derived.update(Turnover(), regrouped)
            changes.log_backlog()

    @retried_on_conflict
    def merge(self, lane: int, *, wait: bool = True) -> bool:
        """Merge some of a lane's work into the hosts' counts or the word lists. Returns whether there may be more."""
        lists = self._lists.pop(lane, None) or WordLists(lane)  # kept only if the transaction commits
        with sharing():
            writes = backlog.take(lane, WRITES_AT_ONCE) if locking.lock(lane, wait=wait) else []
            if writes and lane == HOSTS:
                hosts.merge(writes)
            elif writes:
                installation = Installation.objects.get()  # after the lock, since a refill changes its stamp
                lists.update(installation, self._derived.dictionary(), *ranks.from_backlog(writes))
        self._lists[lane] = lists
        return len(writes) == WRITES_AT_ONCE

    def merge_all(self, lanes: Collection[int], *, wait: bool) -> None:
        due = [lane for lane in (HOSTS, *WORD_LANES) if lane in lanes]
        for lane in random.sample(due, len(due)):  # so that runs do not queue behind each other
            while self.merge(lane, wait=wait):
                pass
