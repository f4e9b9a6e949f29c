import asyncio
import time
from dataclasses import dataclass

from asgiref.sync import sync_to_async
from cachetools import LRUCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import BodyType, internal_request
from crawler.runtime.run import feeder_of, plan_of
from searchsite.config import config
from searchsite.corpus.states import State
from searchsite.crawls import robots_files
from searchsite.reasons import Reason
from searchsite.text.urls import parts_of
from searchsite.text.urls.robots import RobotsRules

SECONDS_KEPT = 3600
SECONDS_KEPT_A_FAILURE = 30
ORIGINS_REMEMBERED = 2000


@dataclass
class Robots:
    expires_at: float
    rules: RobotsRules | None = None
    fault: NoAnswer | None = None


class RobotsMiddleware(Component):
    """robots.txt as RFC 9309 has it. Scrapy's own lets requests through while the file is loading, goes on after
    a 503, ignores Crawl-delay and never reads the file again."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._agent = agent_of(crawler)
        self._known: LRUCache[object, asyncio.Task[Robots]] = LRUCache(ORIGINS_REMEMBERED)

    async def process_request(self, request: Request) -> None:
        if request.meta["body_type"] == BodyType.ROBOTS or not feeder_of(self.crawler).obeys_robots:
            return
        if request.meta.get("dont_obey_robotstxt"):  # the sign-in form that the operator named
            return
        robots = await self._robots_for(request)
        if fault := robots.fault:
            raise NoAnswer(fault.reason, fault.state, host_down=fault.host_down, code=fault.code)
        if robots.rules:
            request.meta["sitemaps"] = robots.rules.sitemaps if request.meta["body_type"] == BodyType.FEED else []
            if not robots.rules.allows(request.url):
                self.crawler.stats.inc_value("refused/robots")
                raise NoAnswer("robots.txt disallows it", State.BLOCKED, code=Reason.ROBOTS_BAN)

    async def _robots_for(self, request: Request) -> Robots:
        plan, origin = plan_of(self.crawler, request), parts_of(request.url).origin
        key = origin, parts_of(plan.rules.seed).hostname, plan.credentials  # these decide what a request may reach
        task = self._known.get(key)
        if task is None or (task.done() and (task.exception() or task.result().expires_at < time.monotonic())):
            task = self._known[key] = asyncio.create_task(self._load(request, origin))
        return await task

    async def _load(self, request: Request, origin: str) -> Robots:
        shortest = config().revisit_min_seconds
        soon = time.monotonic() + min(SECONDS_KEPT_A_FAILURE, shortest / 2)
        try:
            asking = internal_request(request.meta["ticket"], f"{origin}/robots.txt", BodyType.ROBOTS)
            response = await self.crawler.engine.download_async(asking)
        except NoAnswer as fault:
            is_down = fault.state == State.FAILED
            return Robots(soon, fault=NoAnswer(fault.reason, fault.state, host_down=is_down, code=fault.code))
        if problem := _why_unusable(response):
            reason = f"robots.txt {problem}, so the host is left for later"
            return Robots(soon, fault=NoAnswer(reason, host_down=True, code=Reason.ROBOTS_UNAVAILABLE))
        robots = Robots(time.monotonic() + min(SECONDS_KEPT, 4 * shortest))
        body = response.body
        if response.status == 204 and request.meta["ticket"].site_id:  # too odd an answer to lift the known bans
            body = await sync_to_async(robots_files.body_of)(origin)
        if body:
            robots.rules = RobotsRules(body, self._agent)
        delay = robots.rules.crawl_delay if robots.rules else None
        feeder_of(self.crawler).pace.host(parts_of(request.url).host).set_crawl_delay(delay or 0)
        return robots


def _why_unusable(response: Response) -> str:
    """Part of the file, or a bot challenge (202) in its place, does not say what the site allows."""
    if "cut" in response.flags:
        return "was cut off"
    is_unusable = response.status >= 500 or response.status in (202, 206, 429)
    return f"answered {response.status}" if is_unusable else ""


def agent_of(crawler: Crawler) -> str:
    """The name that robots.txt and robots tags address this crawler by."""
    agent: str = crawler.settings["ROBOTSTXT_USER_AGENT"] or crawler.settings["USER_AGENT"]
    return "orbweave" if "orbweave" in agent.lower() else agent.replace("/", " ").partition(" ")[0].lower()
