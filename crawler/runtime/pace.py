"""Each host's pace: requests at once, and time between them."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from asgiref.sync import sync_to_async
from django.db import Error as DatabaseError

from crawler.runtime.faults import NoAnswer, Stopped
from searchsite.corpus.db.locking import allows_many_writers
from searchsite.corpus.frontier.protocol import Plan
from searchsite.crawls import pace
from searchsite.reasons import Reason

T = TypeVar("T")
SHORTEST_GAP, FIRST_GAP, LONGEST_GAP = 0.05, 0.2, 10.0  # when it adapts to the host
LONGEST_CRAWL_DELAY = 24 * 3600
LONGEST_WAIT_FOR_A_PAUSE = 120
SLOW = 0.25
HOSTS_REMEMBERED = 5000


class SharedPace:
    """Keeps step with crawls in other processes, through the host's row."""

    def __init__(self, fail: Callable[[BaseException], None], *, has_company: bool) -> None:
        self._fail, self.has_company = fail, has_company
        # A turn does not wait behind a batch of pages, where the database lets two threads write.
        self._thread = ThreadPoolExecutor(1) if allows_many_writers() else None

    async def write(self, change: Callable[[str, float], T], host: str, value: float) -> T:
        try:
            return await sync_to_async(change, thread_sensitive=not self._thread, executor=self._thread)(host, value)
        except DatabaseError as error:  # the run's fault, not the page's
            self._fail(error)
            raise Stopped from None


class HostPace:
    def __init__(self) -> None:
        self.active = 0
        self.waiting: deque[asyncio.Event] = deque()
        self.last_request_at = 0.0
        self.last_gap = 0.0
        self.adapted_gap = FIRST_GAP
        self.crawl_delay = 0.0
        self.paused_until = 0.0
        self._given_up: tuple[str, float, str] = ("", 0, Reason.HOST_DOWN)

    def set_crawl_delay(self, seconds: float) -> None:
        self.crawl_delay = min(seconds, LONGEST_CRAWL_DELAY) if math.isfinite(seconds) and seconds > 0 else 0

    def give_up(self, reason: str, until: float, code: str) -> None:
        self._given_up = reason, until, code
        self.wake()

    def check_alive(self) -> None:
        reason, until, code = self._given_up
        if (now := time.time()) < until:
            raise NoAnswer(reason, host_down=True, code=code)
        if self.paused_until - now > LONGEST_WAIT_FOR_A_PAUSE:
            reason = "the host asked for a long pause (Retry-After), so it is left for later"
            raise NoAnswer(reason, host_down=True, code=Reason.RATE_LIMITED)

    def wake(self) -> None:
        if self.waiting:
            self.waiting[0].set()


class Pace:
    def __init__(self, downloads: int, shared: SharedPace | None) -> None:
        self._hosts: dict[str, HostPace] = {}
        self.most_downloads = downloads
        self._downloads = asyncio.Semaphore(downloads)
        self._shared = shared

    def host(self, name: str) -> HostPace:
        if name not in self._hosts:
            if len(self._hosts) >= HOSTS_REMEMBERED:  # not an LRU cache, which would also drop hosts that are in use
                self._hosts = {n: h for n, h in self._hosts.items() if h.active or h.waiting or h.crawl_delay}
            self._hosts[name] = HostPace()
        return self._hosts[name]

    @property
    def is_saturated(self) -> bool:
        """Whether as many downloads are open as may be."""
        return self._downloads.locked()

    def is_slow(self, name: str) -> bool:
        host = self._hosts.get(name)
        return host is not None and (max(host.last_gap, host.crawl_delay) >= SLOW or host.paused_until > time.time())

    async def enter(self, name: str, plan: Plan, *, urgent: bool) -> None:
        """Wait for this request's turn. Each host has a queue, and only the request at its head sets a timer."""
        host, called = self.host(name), asyncio.Event()
        host.waiting.insert(1 if urgent else len(host.waiting), called)
        try:
            while True:
                wait = await self._try(name, host, plan) if host.waiting[0] is called else None
                if wait == 0:
                    return
                called.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await called.wait()
        finally:
            host.waiting.remove(called)
            host.wake()

    async def _try(self, name: str, host: HostPace, plan: Plan) -> float | None:
        """0 if the request may go now; else the seconds to wait, or None to wait until another has ended."""
        host.check_alive()
        if host.active >= plan.concurrency:
            return None
        firm_gap = max(host.crawl_delay, plan.delay or 0)
        gap = host.last_gap = max(firm_gap, host.adapted_gap if plan.delay is None else 0)
        if (wait := max(host.last_request_at + gap, host.paused_until) - time.time()) > 0:
            return wait
        await self._downloads.acquire()
        try:
            # An adapted gap changes with every answer, and is worth sharing only while another crawl runs.
            if self._shared and (firm_gap or (gap and self._shared.has_company)):
                wait = await self._shared.write(pace.claim, name, gap)
            wait = max(wait, host.paused_until - time.time(), 0)
        except BaseException:
            self._downloads.release()
            raise
        if wait:
            self._downloads.release()
        else:
            host.active, host.last_request_at = host.active + 1, time.time()
        return wait

    def leave(self, name: str, latency: float | None, *, strained: bool) -> None:
        """The gap follows the time that the host takes to answer, which keeps about one request open on it."""
        host = self.host(name)
        host.active -= 1
        self._downloads.release()
        if strained:
            host.adapted_gap = min(2 * host.adapted_gap, LONGEST_GAP)
        elif latency is not None:
            host.adapted_gap = min(max(0.7 * host.adapted_gap + 0.3 * latency, SHORTEST_GAP), LONGEST_GAP)
        host.wake()

    async def pause(self, name: str, seconds: float) -> None:
        self.note_pause(name, time.time() + seconds)
        if self._shared:
            await self._shared.write(pace.pause, name, self.host(name).paused_until)

    def note_pause(self, name: str, until: float) -> None:
        host = self.host(name)
        if until > host.paused_until:
            host.paused_until = until
            host.wake()
