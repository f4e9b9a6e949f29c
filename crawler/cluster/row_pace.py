from collections.abc import Callable
from typing import Any

from asgiref.sync import sync_to_async
from django.db import Error as DatabaseError

from crawler.extensions.heartbeat import Heartbeat
from crawler.runtime.faults import Stopped
from searchsite.crawls import pace


class RowPace:
    """Keeps step with other crawls through the host's row."""

    def __init__(self, heartbeat: Heartbeat, fail: Callable[[BaseException], None]) -> None:
        self._heartbeat, self._fail = heartbeat, fail

    @property
    def has_company(self) -> bool:
        return self._heartbeat.has_company

    async def claim(self, host: str, gap: float) -> float:
        return float(await self._write(pace.claim, host, gap))

    async def pause(self, host: str, until: float) -> None:
        await self._write(pace.pause, host, until)

    async def _write(self, write: Callable[[str, float], Any], host: str, value: float) -> Any:
        try:
            return await sync_to_async(write)(host, value)
        except DatabaseError as error:  # the run's fault, not the page's
            self._fail(error)
            raise Stopped from None
