"""The traffic between a spider and its frontier: visits go in, in groups, and tickets come out."""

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
from searchsite.text.urls import parts_of

MAX_TICKETS = 1024
FULL_BATCH = 200
TICK = 0.25
LONGEST_WAIT = 1.5  # before visits are written, while every host has work in hand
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
    def __init__(self, frontier: Frontier, pace: Pace, *, obeys_robots: bool = True) -> None:
        self.frontier, self.pace, self.obeys_robots = frontier, pace, obeys_robots
        self.score = RunStats()
        self.is_stopped = False
        self._out: Counter[str] = Counter()  # tickets that have not come back, by host
        self._leased: Counter[str] = Counter()  # the most that each host has had since the last exchange
        self._visits: list[Visit] = []
        self._wanted = asyncio.Event()  # an exchange
        self._waits: set[asyncio.Timeout] = set()

    def plan(self, ticket: Ticket) -> Plan:
        return self.frontier.plans[ticket.site_id]

    async def tickets(self) -> AsyncIterator[Ticket]:
        counted_at = 0.0
        while not self.is_stopped:
            self._wanted.clear()
            visits, self._visits = self._visits, []
            slow = frozenset(filter(self.pace.is_slow, self._out))
            returned = Counter(parts_of(visit.ticket.url).host for visit in visits)
            room = Capacity(MAX_TICKETS - self._out.total(), self._out.copy(), slow, returned)
            answer = await sync_to_async(self.frontier.exchange)(visits, room)
            if answer.finished and not self._out and not self._visits:
                return
            for host, until in answer.paused.items():
                self.pace.note_pause(host, until)
            self._out.update(parts_of(ticket.url).host for ticket in answer.tickets)
            self._leased = self._out.copy()
            if answer.tickets and len(self._visits) < FULL_BATCH:
                self._wanted.clear()
            for ticket in answer.tickets:
                yield ticket
            if time.monotonic() - counted_at > SECONDS_BETWEEN_COUNTS:
                self.score.queued = await sync_to_async(self.frontier.queue_length)()
                counted_at = time.monotonic()
            await self._until_an_exchange_is_due()

    async def _until_an_exchange_is_due(self) -> None:
        """Late, since a transaction has a price and larger ones write fewer ranks; but before a host runs dry."""
        for _ in range(round(LONGEST_WAIT / TICK)):
            with suppress(TimeoutError):
                async with asyncio.timeout(TICK):
                    await self._wanted.wait()
                    return
            if not self._visits or any(3 * self._out[host] <= leased for host, leased in self._leased.items()):
                return

    def hand_in(self, visit: Visit) -> None:
        host = parts_of(visit.ticket.url).host
        self._visits.append(visit)
        self._out[host] -= 1
        if self._out[host] <= 0:
            del self._out[host]
        if visit.counts_as_a_page:
            self.score.fetched += 1
            self.score.states["unchanged" if visit.outcome.unchanged else str(visit.outcome.state)] += 1
            self.score.hosts.add(host)
        if len(self._visits) >= FULL_BATCH or 3 * self._out.total() <= self._leased.total():
            self._wanted.set()

    async def flush(self) -> None:
        visits, self._visits = self._visits, []
        if visits:
            await sync_to_async(self.frontier.exchange)(visits, Capacity(0, self._out.copy()))

    def stop(self) -> None:
        self.is_stopped = True
        self._wanted.set()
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
