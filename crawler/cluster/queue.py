"""The one queue that all workers share."""

import logging
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, cast

from django.db import connections
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry
from scrapy import Spider
from scrapy_redis.queue import PriorityQueue

from crawler.cluster import serializer
from crawler.runtime.requests import request_for
from searchsite.corpus.frontier.protocol import Ticket
from searchsite.errors import InputError
from searchsite.text.urls import parts_of

logger = logging.getLogger(__name__)

SECONDS_BEFORE_ANOTHER_TRY = 5
SECONDS_KEPT = 60  # longer than an offer lasts, even by clocks that differ
LARGEST_ID = 2**63 - 1


class Entry(NamedTuple):
    priority: float  # the lowest is first
    row_id: int
    site_id: int
    host: str
    stored: bytes


class TicketQueue:
    """scrapy-redis's priority queue, of requests as JSON. While Redis is away it is empty, and keeps nothing.

    scrapy-redis's `pop` gives whatever is first. A worker may take only its own sites' requests, and only for hosts
    that it has room on, so it reads the queue and removes the entries that it chooses.
    """

    def __init__(self, url: str, spider: Spider) -> None:
        try:
            self._server = Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1, retry=Retry(NoBackoff(), 0))
        except ValueError:
            raise InputError("REDIS_URL must look like redis://host:6379/0") from None
        # Named after the database, so that installations may share a Redis.
        self.key = f"orbweave:{connections['default'].settings_dict['NAME']}:requests"
        self._spider = spider
        self._failed_at: float | None = None

    @property
    def is_reachable(self) -> bool:
        return self._failed_at is None

    @contextmanager
    def _trying(self) -> Iterator[None]:
        """A crawl goes on without Redis when that is away, and returns to it when it is back."""
        try:
            yield
            self._failed_at = None
        except RedisError as error:
            if self.is_reachable:
                logger.warning("Redis does not answer (%s); going on with the database alone.", type(error).__name__)
            self._failed_at = time.monotonic()

    def push(self, tickets: Iterable[tuple[Ticket, int]]) -> None:
        """Each ticket comes with its row's priority, where the lowest is first. In Scrapy the highest is."""
        with self._trying():
            commands = self._server.pipeline(transaction=False)
            queue = PriorityQueue(commands, self._spider, self.key.replace("%", "%%"), serializer)
            for ticket, priority in tickets:
                request = request_for(ticket)
                request.priority, request.meta["queued_at"] = -priority, time.time()
                queue.push(request)
            commands.expire(self.key, SECONDS_KEPT)
            commands.execute()

    def entries(self, site_ids: Collection[int]) -> list[Entry]:
        """These sites' entries, the most urgent first. What is too old, or is no ticket, is removed."""
        entries, useless, wanted = [], [], set(site_ids)
        if self._failed_at is None or time.monotonic() - self._failed_at > SECONDS_BEFORE_ANOTHER_TRY:
            with self._trying():
                everything = self._server.zrange(self.key, 0, -1, withscores=True)
                for stored, score in cast(list[tuple[bytes, float]], everything):
                    if not (entry := _read(stored, score)):
                        useless.append(stored)
                    elif entry.site_id in wanted:
                        entries.append(entry)
                if useless:
                    self._server.zrem(self.key, *useless)
        return sorted(entries)

    def pop(self, entries: Collection[Entry]) -> list[Entry]:
        """Removes the entries, and returns those that no other worker has removed first."""
        if entries and self.is_reachable:
            with self._trying():
                commands = self._server.pipeline()
                for entry in entries:
                    commands.zrem(self.key, entry.stored)
                return [entry for entry, removed in zip(entries, commands.execute(), strict=True) if removed]
        return []

    def put_back(self, entries: Collection[Entry]) -> None:
        if entries and self.is_reachable:
            with self._trying():
                commands = self._server.pipeline()
                commands.zadd(self.key, {entry.stored: entry.priority for entry in entries})
                commands.expire(self.key, SECONDS_KEPT)
                commands.execute()


def _read(stored: bytes, score: float) -> Entry | None:
    """Whoever can write to Redis may have put anything there."""
    try:
        meta = serializer.loads(stored)["meta"]
        ticket, is_recent = meta["ticket"], abs(time.time() - meta["queued_at"]) < SECONDS_KEPT
        has_ids = all(type(each) is int and 0 < each <= LARGEST_ID for each in (ticket.row_id, ticket.site_id))
        if is_recent and has_ids and isinstance(ticket.url, str):
            return Entry(score, ticket.row_id, ticket.site_id, parts_of(ticket.url).host, stored)
    except (ValueError, TypeError, KeyError, OverflowError):
        pass
    return None
