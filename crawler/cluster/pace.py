from math import ceil

from crawler.cluster.connection import connection_to
from crawler.runtime.pace import SharedPace


class RedisPace:
    """A host's turn is a key that expires after the gap, so only Redis's clock matters."""

    def __init__(self, url: str, fallback: SharedPace) -> None:
        self._connection, self._fallback = connection_to(url), fallback

    @property
    def has_company(self) -> bool:
        return True

    async def claim(self, host: str, gap: float) -> float:
        if self._connection.is_worth_trying:
            with self._connection.trying():
                key = f"orbweave:pace:{host}"
                claiming = self._connection.server.pipeline()
                claiming.set(key, "taken", nx=True, px=ceil(gap * 1000))
                claiming.pttl(key)
                claimed, milliseconds_left = claiming.execute()
                return 0 if claimed else max(milliseconds_left, 1) / 1000
        return await self._fallback.claim(host, gap)

    async def pause(self, host: str, until: float) -> None:
        await self._fallback.pause(host, until)  # a pause may last a day, and must outlive Redis
