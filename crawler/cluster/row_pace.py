from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from asgiref.sync import sync_to_async
from django.db import Error as DatabaseError

from crawler.extensions.heartbeat import Heartbeat
from crawler.runtime.faults import Stopped
from searchsite.corpus.db.locking import allows_many_writers
from searchsite.crawls import pace


class RowPace:
    """Keeps step with other crawls through the host's row."""

    def __init__(self, heartbeat: Heartbeat, fail: Callable[[BaseException], None]) -> None:
        self._heartbeat, self._fail = heartbeat, fail
        # A turn does not wait behind a batch of pages, where the database lets two threads write.
        self._thread = ThreadPoolExecutor(1) if allows_many_writers() else None

    @property
    def has_company(self) -> bool:
        return self._heartbeat.has_company

    async def claim(self, host: str, gap: float) -> float:
        return float(await self._write(pace.claim, host, gap))

    async def pause(self, host: str, until: float) -> None:
        await self._write(pace.pause, host, until)

    async def _write(self, write: Callable[[str, float], Any], host: str, value: float) -> Any:
        try:
            return await sync_to_async(write, thread_sensitive=not self._thread, executor=self._thread)(host, value)
        except DatabaseError as error:  # the run's fault, not the page's
            self._fail(error)
            raise Stopped from None
