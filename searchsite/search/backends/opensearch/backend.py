import threading
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from searchsite.corpus.writing.changes import Position
from searchsite.opensearch_address import Address
from searchsite.search.backends.interface import Backend, IndexFaultError, PendingBetween
from searchsite.search.backends.opensearch.client import ClusterError, client_for
from searchsite.search.backends.opensearch.indexes import Indexes, State
from searchsite.search.backends.opensearch.lock import indexer_lock
from searchsite.search.backends.opensearch.reader import OpenSearchReader
from searchsite.search.backends.opensearch.shares import Writer, job_for
from searchsite.search.fields import Entry

_opened: tuple[object, OpenSearchReader] | None = None
_opening = threading.Lock()


class OpenSearchBackend(Backend):
    """A staged rebuild is a new index. Staged changes go into the current one, which is not refreshed until they are
    published; if they never are, their pages are `unsettled`."""

    is_shared = True

    def __init__(self, address: Address) -> None:
        self._client = client_for(address)
        self._indexes = Indexes(self._client)
        self._writer = Writer(self._client)

    def position(self, *, staged: bool = False) -> Position | None:
        if staged and (rebuilt := self._indexes.state(staged=True)):
            return rebuilt.position
        if (state := self._indexes.state()) is None:
            return None
        return state.staged if staged else state.position

    def reader(self) -> OpenSearchReader:
        global _opened
        state = self._current()
        key = self._client, state.index, state.refreshes
        with _opening:
            if _opened is None or _opened[0] != key:
                _opened = key, OpenSearchReader(self._client, state.position)
            return _opened[1]

    def lock(self) -> AbstractContextManager[object]:
        return indexer_lock()

    def lock_after_helping(self, pending_between: PendingBetween) -> AbstractContextManager[object]:
        return indexer_lock(meanwhile=lambda: self._writer.help(pending_between))

    def unsettled(self) -> Collection[int]:
        state = self._indexes.state(with_pages=True)
        return {*state.unsettled, *state.refused} if state else ()

    def apply(
        self, removed: Collection[int], entries: Iterable[Entry], position: Position, *, staged: bool = False
    ) -> None:
        self._indexes.remove_unused()
        job, unseen = job_for(entries, position), removed if staged else ()
        # This write gives the change a version, and makes the last write of any earlier indexer fail.
        state = self._writer.update(
            self._current(with_pages=True),
            lambda now: replace(now, job=job, staged=None, unsettled=tuple({*now.unsettled, *unseen})),
        )
        state = self._writer.write(state, removed, entries)
        if staged:
            self._indexes.save(replace(state, staged=position))
        else:
            self._show(replace(state, position=position, unsettled=tuple(set(state.unsettled).difference(removed))))

    def rebuild(self, entries: Iterable[Entry], position: Position, *, staged: bool = False) -> None:
        self._indexes.remove_unused()
        index = self._indexes.create()
        try:
            state = self._indexes.save(State(index, position, job=job_for(entries, position)))
            self._show(self._writer.write(state, (), entries))
        except BaseException:
            with suppress(ClusterError):  # or the next write removes it
                self._indexes.remove(index)
            raise
        if staged:
            self._indexes.stage(index)
        else:
            self._indexes.switch_to(index)

    def publish(self) -> None:
        try:
            if rebuilt := self._indexes.state(staged=True):
                self._indexes.switch_to(rebuilt.index, staged=True)
            elif (state := self._indexes.state(with_pages=True)) and state.staged:
                self._show(replace(state, position=state.staged, staged=None, unsettled=()))
        except ClusterError as error:
            if error.status not in (404, 409):  # another process was faster
                raise

    def is_sound(self) -> bool:
        """OpenSearch checks its own files, and replaces a damaged shard by a replica."""
        return self._indexes.state() is not None

    def _show(self, state: State) -> None:
        """The state comes last, so that it never promises more than a search finds."""
        self._indexes.refresh(state.index)
        self._indexes.save(replace(state, refreshes=state.refreshes + 1))

    def _current(self, *, with_pages: bool = False) -> State:
        if (state := self._indexes.state(with_pages=with_pages)) is None:
            raise IndexFaultError("there is no index yet")
        return state
