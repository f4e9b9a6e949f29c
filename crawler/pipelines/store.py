import asyncio
from contextlib import suppress
from typing import cast

from asgiref.sync import sync_to_async
from scrapy.crawler import Crawler

from crawler.items import Visit
from crawler.runtime.component import Component
from crawler.runtime.feeder import TICK, Feeder
from crawler.runtime.run import RunningSpider, feeder_of

LARGE_BATCH, FULL_BATCH = 50, 500
WAIT, LONGEST_WAIT = 1.5, 3  # seconds; the second for a batch that is large by then, and so gains by growing


class StorePipeline(Component):
    """Writes visits to the frontier in batches: pages, ranks, links and new URLs, in one transaction each.

    A large batch costs less a page, so it waits until it is full or old, or the run needs its links to go on. A
    ticket counts against the run's limit until it is stored, so downloads cannot outrun the database.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._batch: list[Visit] = []
        self._writer: asyncio.Task[None] | None = None
        self._is_closing = False

    def process_item(self, item: Visit) -> Visit:
        feeder = feeder_of(self.crawler)
        self._writer = self._writer or asyncio.create_task(self._write_batches(feeder))
        self._batch.append(item)
        feeder.note_visit(item)
        if len(self._batch) >= FULL_BATCH:
            feeder.write_wanted.set()
        return item

    async def close_spider(self) -> None:
        self._is_closing = True
        if self._writer:
            feeder_of(self.crawler).write_wanted.set()
            await self._writer

    async def _write_batches(self, feeder: Feeder) -> None:
        try:
            while self._batch or not self._is_closing:
                await self._until_due(feeder)
                feeder.write_wanted.clear()
                batch, self._batch = self._batch, []
                if batch:
                    await sync_to_async(feeder.frontier.store)(batch)
                    feeder.note_stored(batch)
        except Exception as error:
            cast(RunningSpider, self.crawler.spider).fail(error)

    async def _until_due(self, feeder: Feeder) -> None:
        waited = 0.0
        while waited < self._patience() and len(self._batch) < FULL_BATCH and not self._is_closing:
            with suppress(TimeoutError):
                await asyncio.wait_for(feeder.write_wanted.wait(), TICK)
            if feeder.write_wanted.is_set() or not self._batch:
                return
            if not feeder.is_leasing:  # else the run is getting more to do, and the batch can grow
                waited += LONGEST_WAIT if feeder.has_a_host_running_low() else TICK

    def _patience(self) -> float:
        return LONGEST_WAIT if len(self._batch) >= LARGE_BATCH else WAIT
