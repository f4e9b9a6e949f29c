import asyncio
import time
from dataclasses import dataclass, field

from cachetools import LRUCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import BodyType, internal_request
from crawler.runtime.run import feeder_of
from searchsite.config import config
from searchsite.corpus.states import Role, State
from searchsite.reasons import Reason
from searchsite.text.urls import parts_of

STRIKES_ALLOWED = 10
STRIKES_FOR_A_TIMEOUT = 3
SECONDS_GIVEN_UP = 30
HOSTS_REMEMBERED = 5000


@dataclass
class Health:
    strikes: int = 0
    last_good_url: str = ""
    checking: asyncio.Lock = field(default_factory=asyncio.Lock)


class HealthMiddleware(Component):
    """Gives up on a host that has stopped answering, so that it is not tried URL by URL.

    Failures in a row may just be broken pages, so it first asks again for a page that answered before.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._hosts: LRUCache[str, Health] = LRUCache(HOSTS_REMEMBERED)

    async def process_response(self, request: Request, response: Response) -> Response:
        if not request.meta.get("internal") and "no_answer" not in request.meta:
            if "robot_check" in response.flags:
                await self._strike(request, 1, "it answers with a check for robots", Reason.ROBOT_CHECK)
            elif response.status >= 500 or response.status == 429:
                code = Reason.RATE_LIMITED if response.status == 429 else Reason.HOST_DOWN
                await self._strike(request, 1, f"it answers {response.status}", code)
            else:
                health = self._health(request)
                health.strikes = 0
                if request.meta["ticket"].role == Role.PAGE:
                    health.last_good_url = request.url
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        failed = isinstance(exception, NoAnswer) and exception.state == State.FAILED and not exception.host_down
        if failed and isinstance(exception, NoAnswer) and not request.meta.get("internal"):
            strikes = STRIKES_FOR_A_TIMEOUT if exception.timed_out else 1
            await self._strike(request, strikes, exception.reason, exception.code)

    def _health(self, request: Request) -> Health:
        return self._hosts.setdefault(parts_of(request.url).host, Health())

    async def _strike(self, request: Request, strikes: int, reason: str, code: str) -> None:
        health = self._health(request)
        health.strikes += strikes
        if health.strikes < STRIKES_ALLOWED or health.checking.locked():
            return
        async with health.checking:
            if not await self._still_answers(request, health.last_good_url):
                seconds = min(SECONDS_GIVEN_UP, config().revisit_min_seconds / 2)
                pace = feeder_of(self.crawler).pace.host(parts_of(request.url).host)
                verdict = "refuses the crawler" if code == Reason.ROBOT_CHECK else "is down"
                pace.give_up(f"the host {verdict}: {reason}", time.time() + seconds, code)
                self.crawler.stats.inc_value("hosts/given_up")
            health.strikes = 0

    async def _still_answers(self, request: Request, url: str) -> bool:
        if not url:
            return False
        asking = internal_request(request.meta["ticket"], url, BodyType.STATUS)
        asking.meta["urgent"] = True
        try:
            response = await self.crawler.engine.download_async(asking)
        except Exception:
            return False
        return response.status < 500 and response.status != 429
