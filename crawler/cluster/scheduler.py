import secrets
from importlib import import_module
from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object
from scrapy_redis.scheduler import Scheduler

from crawler.cluster.connection import Connection, connection_to
from crawler.cluster.dupefilter import SECONDS_KEPT


class RedisScheduler(Scheduler):  # type: ignore[misc]
    """Each run has keys of its own, for the requests that it has leased from the shared frontier.

    scrapy-redis pops with no acknowledgement, so one queue for all would lose the pages of a worker that dies.
    Leases in the database share the work instead, and a request that Redis loses is taken from memory.
    """

    _connection: Connection
    _pending: dict[int, Request]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings, prefix = crawler.settings, f"orbweave:run:{secrets.token_hex(8)}"
        connection = connection_to(settings["REDIS_URL"])
        scheduler = cls(
            connection.server,
            queue_key=f"{prefix}:requests",
            queue_cls=settings["SCHEDULER_QUEUE_CLASS"],
            dupefilter=load_object(settings["DUPEFILTER_CLASS"])(connection.server, f"{prefix}:seen"),
            serializer=import_module(settings["SCHEDULER_SERIALIZER"]),
        )
        scheduler._connection, scheduler._pending = connection, {}
        return scheduler

    def open(self, spider: Spider) -> None:
        with self._connection.trying():
            super().open(spider)

    def close(self, reason: str) -> None:
        with self._connection.trying():
            super().close(reason)

    def has_pending_requests(self) -> bool:
        return bool(self._pending)

    def enqueue_request(self, request: Request) -> bool:
        self._pending[id_of(request)] = request
        if self._connection.is_worth_trying:
            with self._connection.trying():
                super().enqueue_request(request)
                self.server.expire(self.queue.key, SECONDS_KEPT)  # in case this process is killed
        return True

    def next_request(self) -> Request | None:
        while self._pending and self._connection.is_worth_trying:
            with self._connection.trying():
                if (request := super().next_request()) is None:
                    break
                self.df.forget(request)
                # Redis only says which request is next, so a forged entry cannot make this run fetch anything.
                if leased := self._pending.pop(id_of(request), None):
                    return leased
        return self._pending.pop(next(iter(self._pending))) if self._pending else None


def id_of(request: Request) -> int:
    return int(request.meta["ticket"].row_id)
