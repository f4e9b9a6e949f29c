import asyncio
from contextlib import suppress
from typing import cast

from asgiref.sync import sync_to_async
from scrapy.crawler import Crawler

from crawler.items import Visit
from crawler.runtime.component import Component
from crawler.runtime.feeder import TICK
from crawler.runtime.run import RunningSpider, feeder_of

FULL_BATCH = 200
LONGEST_WAIT = 1.5  # seconds


class StorePipeline(Component):
    """Writes visits to the frontier in batches: pages, ranks, links and new URLs, in one transaction each.

    A large batch costs less a page, so it waits until it is full or old, or the run needs its links to go on. A
    ticket counts against the run's limit until it is stored, so downloads cannot outrun the database.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._batch: list[Visit] = []
        self._due = asyncio.Event()
        self._is_closing = False

    def open_spider(self) -> None:
        self._writer = asyncio.create_task(self._write_batches())

    def process_item(self, item: Visit) -> Visit:
        feeder = feeder_of(self.crawler)
        feeder.note_visit(item)
        self._batch.append(item)
        if len(self._batch) >= FULL_BATCH or feeder.is_running_low():
            self._due.set()
        return item

    async def close_spider(self) -> None:
        self._is_closing = True
        self._due.set()
        await self._writer

    async def _write_batches(self) -> None:
        try:
            while self._batch or not self._is_closing:
                await self._until_due()
                batch, self._batch = self._batch, []
                if batch:
                    feeder = feeder_of(self.crawler)
                    await sync_to_async(feeder.frontier.store)(batch)
                    feeder.note_stored(batch)
        except Exception as error:
            cast(RunningSpider, self.crawler.spider).fail(error)

    async def _until_due(self) -> None:
        for _ in range(round(LONGEST_WAIT / TICK)):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._due.wait(), TICK)
            if self._due.is_set() or not self._batch or feeder_of(self.crawler).has_a_host_running_low():
                break
        if not self._is_closing:
            self._due.clear()
