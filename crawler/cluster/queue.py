"""The one queue that all workers share."""

import time
from collections.abc import Collection, Iterable
from typing import NamedTuple, cast

from django.db import connections
from scrapy import Spider
from scrapy_redis.queue import PriorityQueue

from crawler.cluster import serializer
from crawler.cluster.connection import Connection, connection_to
from crawler.runtime.requests import request_for
from searchsite.corpus.frontier.protocol import Ticket
from searchsite.text.urls import parts_of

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

    def __init__(self, connection: Connection, spider: Spider, key: str) -> None:
        self._connection, self._spider, self.key = connection, spider, key

    @property
    def is_reachable(self) -> bool:
        return not self._connection.has_failed

    def push(self, tickets: Iterable[tuple[Ticket, int]]) -> None:
        """Each ticket comes with its row's priority, where the lowest is first. In Scrapy the highest is."""
        with self._connection.trying():
            commands = self._connection.server.pipeline(transaction=False)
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
        if self._connection.is_worth_trying:
            with self._connection.trying():
                everything = self._connection.server.zrange(self.key, 0, -1, withscores=True)
                for stored, score in cast(list[tuple[bytes, float]], everything):
                    if not (entry := _read(stored, score)):
                        useless.append(stored)
                    elif entry.site_id in wanted:
                        entries.append(entry)
                if useless:
                    self._connection.server.zrem(self.key, *useless)
        return sorted(entries)

    def pop(self, entries: Collection[Entry]) -> list[Entry]:
        """Removes the entries, and returns those that no other worker has removed first."""
        if entries and self.is_reachable:
            with self._connection.trying():
                commands = self._connection.server.pipeline()
                for entry in entries:
                    commands.zrem(self.key, entry.stored)
                return [entry for entry, removed in zip(entries, commands.execute(), strict=True) if removed]
        return []

    def put_back(self, entries: Collection[Entry]) -> None:
        if entries and self.is_reachable:
            with self._connection.trying():
                commands = self._connection.server.pipeline()
                commands.zadd(self.key, {entry.stored: entry.priority for entry in entries})
                commands.expire(self.key, SECONDS_KEPT)
                commands.execute()


def shared_queue(url: str, spider: Spider) -> TicketQueue:
    """It is named after the database, so that installations may share a Redis."""
    return TicketQueue(connection_to(url), spider, f"orbweave:{connections['default'].settings_dict['NAME']}:requests")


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
