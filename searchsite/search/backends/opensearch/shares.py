"""A large job is cut into shares. The holder of the indexer's lock writes them, and so do those who wait for it.

The job is in the index's state. Only the holder moves the index's position, once every share is written, so a process
that dies loses nothing: its share is free again, or the next holder starts a new job from the old position.
"""

import secrets
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from django.db import connection

from searchsite.corpus.writing.changes import Position
from searchsite.search.backends.interface import Pending, PendingBetween
from searchsite.search.backends.opensearch import bulk
from searchsite.search.backends.opensearch.client import Client, ClusterError
from searchsite.search.backends.opensearch.indexes import Indexes, Job, State
from searchsite.search.backends.opensearch.lock import SECONDS_BETWEEN_TRIES, tried_share_lock
from searchsite.search.fields import Entry

PAGES_A_SHARE, MOST_SHARES = 250, 32  # each share costs two more small requests


def job_for(entries: Iterable[Entry], until: Position) -> Job:
    """No other process sees what an open transaction has written, so that is not shared."""
    job = Job(secrets.token_hex(8))
    if not isinstance(entries, Pending) or connection.in_atomic_block:
        return job
    shares = min(len(entries.url_ids) // PAGES_A_SHARE, MOST_SHARES)
    return Job(job.id, entries.since, until, shares, tuple(range(shares))) if shares > 1 else job


class Writer:
    def __init__(self, client: Client) -> None:
        self._client, self._indexes = client, Indexes(client)
        self._pending: dict[str, Pending | None] = {}  # by the id of the job that it helps with; None if it gave up

    def write(self, state: State, removed: Collection[int], entries: Iterable[Entry]) -> State:
        """All of the state's job. Returns the state to save then."""
        if not (state.job.shares and isinstance(entries, Pending)):
            return _with_refused(state, removed, self._send(state, removed, entries))
        while state.job.unwritten:
            if newer := self._write_a_share(state, entries):
                state = newer
            else:
                time.sleep(SECONDS_BETWEEN_TRIES)
        return state

    def help(self, pending_between: PendingBetween) -> bool:
        """Whether it wrote a share of another process's job. One that fails is left to that process, with the rest."""
        with suppress(ClusterError):  # as when the new index is still starting, or a later job has begun
            if not connection.in_atomic_block and (state := self._indexes.state_with_unwritten_shares()):
                job = state.job
                pending = self._pending[job.id] if job.id in self._pending else pending_between(job.since, job.until)
                self._pending = {job.id: None}
                has_written = bool(pending and self._write_a_share(state, pending))
                self._pending[job.id] = pending
                return has_written
        return False

    def update(self, state: State, change: Callable[[State], State | None], *, patient: bool = False) -> State:
        """Save the change, if there is one. It is made again from the stored state if another process was faster.
        A `patient` one outlasts a node's restart, which must not end a long job."""
        pauses = iter(bulk.PAUSES if patient else ())
        while changed := change(state):
            try:
                return self._indexes.save(changed)
            except ClusterError as error:
                if error.status == 409 and (stored := self._indexes.state_of(state.index, with_pages=True)):
                    state = stored
                elif error.may_pass and (pause := next(pauses, None)) is not None:
                    time.sleep(pause)
                else:
                    raise
        return state

    def _write_a_share(self, state: State, pending: Pending) -> State | None:
        """None if other processes are writing all that are left."""
        for share in state.job.unwritten:
            with tried_share_lock(share) as is_held:
                if is_held:
                    return self._write_share(state, share, pending)
        return None

    def _write_share(self, state: State, share: int, pending: Pending) -> State:
        def if_unwritten(now: State) -> State | None:
            return now if share in _same_job(state, now).unwritten else None

        def as_written(now: State) -> State:
            job = now.job._replace(unwritten=tuple(each for each in now.job.unwritten if each != share))
            return _with_refused(replace(now, job=job), url_ids, refused)

        # Saving the state gives these pages a version above that of anyone who had the share's lock before.
        if not if_unwritten(state := self.update(state, if_unwritten, patient=True)):
            return state
        url_ids = [url_id for url_id in pending.url_ids if url_id % state.job.shares == share]
        refused = self._send(state, () if pending.since is None else url_ids, pending.entries_of(url_ids))
        return self.update(state, lambda now: if_unwritten(now) and as_written(now), patient=True)

    def _send(self, state: State, removed: Collection[int], entries: Iterable[Entry]) -> set[int]:
        def check() -> None:
            _same_job(state, self._indexes.state_of(state.index))

        return bulk.write(self._client, state.index, state.version, removed, entries, check)


def _same_job(before: State, now: State | None) -> Job:
    if not now or now.job.id != before.job.id:
        raise ClusterError("has been written to by another indexer", 409)
    return now.job


def _with_refused(state: State, sent: Collection[int], refused: set[int]) -> State:
    return replace(state, refused=tuple(refused | set(state.refused).difference(sent)))
