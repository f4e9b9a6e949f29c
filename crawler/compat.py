"""The crawler's released names that have no twin any more. searchsite/compat serves them."""

import asyncio
from functools import cached_property

from asgiref.sync import sync_to_async

from crawler.extract.budget import within_budget
from crawler.extract.files import EXPANSION, pdf_text
from crawler.items import Visit
from crawler.runtime import feeder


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
