"""The crawler's released names that have no twin any more. searchsite/compat serves them."""

import asyncio
from functools import cached_property
from typing import Any, Self

from asgiref.sync import sync_to_async
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy_redis.dupefilter import RFPDupeFilter
from scrapy_redis.scheduler import Scheduler

from crawler.cluster.connection import connection_to
from crawler.extract.budget import within_budget
from crawler.extract.files import EXPANSION, pdf_text
from crawler.items import Visit
from crawler.runtime import feeder
from crawler.runtime.pace import SharedPace
from crawler.runtime.scheduling import FirstInFirstOut


async def read_pdf(body: bytes) -> tuple[list[str], dict[str, str]]:
    pages, metadata = await within_budget(EXPANSION * len(body), pdf_text.load, body)
    return ["\r\n".join(line.text for line in page.lines) for page in pages], metadata


class Feeder(feeder.Feeder):
    """One that also stores visits, as StorePipeline now does."""

    @cached_property
    def _writes(self) -> list[asyncio.Task[None]]:
        return []

    def hand_in(self, visit: Visit) -> None:
        async def write() -> None:
            await sync_to_async(self.frontier.store)([visit])
            self.note_stored([visit])

        self.note_visit(visit)
        self._writes.append(asyncio.create_task(write()))

    async def flush(self) -> None:
        while self._writes:
            await self._writes.pop(0)


def id_of(request: Request) -> int:
    return int(request.meta["ticket"].row_id)


class LeaseDupeFilter(RFPDupeFilter):  # type: ignore[misc]
    def request_fingerprint(self, request: Request) -> str:
        return str(id_of(request))

    def forget(self, request: Request) -> None:
        self.server.srem(self.key, self.request_fingerprint(request))


class RedisScheduler(FirstInFirstOut, Scheduler):  # type: ignore[misc]
    """Passes on what a run has taken. SharedFrontier now does the sharing, before there is a request."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        FirstInFirstOut.__init__(self)
        Scheduler.__init__(self, *args, **kwargs)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(connection_to(crawler.settings["REDIS_URL"]).server)

    def __len__(self) -> int:
        return len(self._requests)


class RedisPace:
    """The pace is now kept by the fallback alone."""

    has_company = True

    def __init__(self, url: str, fallback: SharedPace) -> None:
        self._fallback = fallback

    async def claim(self, host: str, gap: float) -> float:
        return await self._fallback.claim(host, gap)

    async def pause(self, host: str, until: float) -> None:
        await self._fallback.pause(host, until)
