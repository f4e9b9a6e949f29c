"""Feeds a spider with tickets from its frontier, and keeps count of those that are not yet stored."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from asgiref.sync import sync_to_async

from crawler.items import Visit
from crawler.runtime.faults import Stopped
from crawler.runtime.pace import Pace
from searchsite.corpus.frontier.protocol import Capacity, Frontier, Plan, Ticket
from searchsite.corpus.states import State
from searchsite.text.urls import parts_of

MAX_TICKETS = 1024
ROUNDS_AHEAD = 4  # of downloads
TICK = 0.25  # seconds
LOW = 1 / 3  # of the tickets that there were after the last lease
# A host's tickets for each visit stored since the last lease. Each lease needs a write, and small writes cost more.
GROWTH, QUICK_GROWTH = 3, 12
QUICK_LEASE = 1  # seconds in which its visits were stored, with no failure
SECONDS_BETWEEN_COUNTS = 2


@dataclass
class RunStats:
    """What a run has done so far."""

    started_at: float = field(default_factory=time.monotonic)
    fetched: int = 0
    states: Counter[str] = field(default_factory=Counter)
    hosts: set[str] = field(default_factory=set)
    queued: int = 0

    @property
    def rate(self) -> float:
        return self.fetched / max(time.monotonic() - self.started_at, 0.001)


class Feeder:
    def __init__(self, frontier: Frontier, pace: Pace, *, obeys_robots: bool) -> None:
        self.frontier, self.pace, self.obeys_robots = frontier, pace, obeys_robots
        self.score = RunStats()
        self.is_stopped = False
        self.write_wanted = asyncio.Event()  # the run is low on tickets, and needs the links that it has found
        self.is_leasing = False  # from a write until the tickets of the next lease are handed out
        # Tickets by host.
        self._unstored: Counter[str] = Counter()
        self._downloading: Counter[str] = Counter()
        self._after_last_lease: Counter[str] = Counter()
        self._stored_since: Counter[str] = Counter()
        self._quick_until = 0.0
        self._wake = asyncio.Event()
        self._waits: set[asyncio.Timeout] = set()

    def plan(self, ticket: Ticket) -> Plan:
        return self.frontier.plans[ticket.site_id]

    async def tickets(self) -> AsyncIterator[Ticket]:
        counted_at = 0.0
        while not self.is_stopped:
            self._wake.clear()
            was_idle = not self._unstored  # else what is still to be stored may bring more
            batch = await sync_to_async(self.frontier.lease)(self._capacity())
            if batch.finished and was_idle:
                return
            for host, until in batch.paused.items():
                self.pace.note_pause(host, until)
            leased = Counter(parts_of(ticket.url).host for ticket in batch.tickets)
            self._unstored += leased
            self._downloading += leased
            self._after_last_lease = self._downloading.copy()
            for ticket in batch.tickets:
                yield ticket
            self.is_leasing = False
            self._ask_for_a_write_if_low()
            if time.monotonic() - counted_at > SECONDS_BETWEEN_COUNTS:
                self.score.queued = await sync_to_async(self.frontier.queue_length)()
                counted_at = time.monotonic()
            if batch.pass_ended:
                await sync_to_async(self.frontier.end_passes)()
            else:
                await self._until_there_may_be_more()

    def _capacity(self) -> Capacity:
        slow = frozenset(filter(self.pace.is_slow, self._unstored))
        growth = QUICK_GROWTH if time.monotonic() < self._quick_until else GROWTH
        returned, self._stored_since, self._quick_until = self._stored_since, Counter(), time.monotonic() + QUICK_LEASE
        expected = Counter({host: growth * visits for host, visits in returned.items()})
        # No more than it can soon begin: at the end of a pass, other runs would wait for the rest.
        downloads = self.pace.most_downloads
        soon = max(ROUNDS_AHEAD * downloads, downloads + GROWTH * returned.total())
        most = min(soon + sum(self._unstored[host] for host in slow), MAX_TICKETS)
        return Capacity(max(most - self._unstored.total(), 0), self._unstored.copy(), slow, expected)

    async def _until_there_may_be_more(self) -> None:
        """After the next write. With none to come, after a tick: another run may have queued something."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), TICK)
            if self._wake.is_set() or self._unstored == self._downloading:
                return

    def note_visit(self, visit: Visit) -> None:
        host = parts_of(visit.ticket.url).host
        self._downloading[host] -= 1
        if visit.counts_as_a_page:
            self.score.fetched += 1
            self.score.states["unchanged" if visit.outcome.unchanged else str(visit.outcome.state)] += 1
            self.score.hosts.add(host)
        self._ask_for_a_write_if_low()

    def note_stored(self, visits: list[Visit]) -> None:
        stored = Counter(parts_of(visit.ticket.url).host for visit in visits)
        self._unstored -= stored
        self._stored_since += stored
        if any(visit.outcome.state == State.FAILED for visit in visits):
            self._quick_until = 0
        self.is_leasing = True
        self.write_wanted.clear()
        self._wake.set()

    def _ask_for_a_write_if_low(self) -> None:
        if not self.is_leasing and self._downloading.total() <= LOW * self._after_last_lease.total():
            self.write_wanted.set()

    def has_a_host_running_low(self) -> bool:
        """While all downloads are busy, more tickets would gain nothing."""
        if self.pace.is_saturated:
            return False
        return any(self._downloading[host] <= LOW * tickets for host, tickets in self._after_last_lease.items())

    def stop(self) -> None:
        self.is_stopped = True
        self._wake.set()
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(0)

    @asynccontextmanager
    async def until_stopped(self) -> AsyncIterator[None]:
        """Whatever waits in here ends at once when the run does."""
        if self.is_stopped:
            raise Stopped
        try:
            async with asyncio.timeout(None) as wait:
                self._waits.add(wait)
                try:
                    yield
                finally:
                    self._waits.remove(wait)
        except TimeoutError:
            raise Stopped from None
