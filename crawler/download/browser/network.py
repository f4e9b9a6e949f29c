"""A page's requests, sent through the downloader, so that the address guard, robots.txt, pace and credentials hold."""

import asyncio
import time
from dataclasses import dataclass

from cachetools import TTLCache
from playwright.async_api import Request as BrowserRequest
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.credentials import has_credentials, is_same_site
from crawler.download.hops import follow, single_hop
from crawler.runtime.faults import NoAnswer, Stopped
from crawler.runtime.run import feeder_of
from searchsite.config import config
from searchsite.corpus.frontier.protocol import Ticket
from searchsite.corpus.states import State
from searchsite.reasons import Reason
from searchsite.text.urls import canonical, parts_of

MAX_REQUESTS = 500  # of one page
MAX_SHOWN_URL = 200
SCRIPT_CACHE_BYTES = 64 * 1024 * 1024
SECONDS_A_SCRIPT_IS_CACHED = 600
HEADERS_OF_THE_CLIENT = ("user-agent", "accept-encoding", "cookie", "content-length", "upgrade-insecure-requests")

Answer = Response | NoAnswer
ScriptKey = tuple[int, int, str, str]  # the site, its pass, the page's origin and the script's URL


class Downloads:
    """What all pages of a crawl share: downloads under way, and scripts that were fetched already."""

    def __init__(self) -> None:
        seconds = min(SECONDS_A_SCRIPT_IS_CACHED, config().revisit_min_seconds / 2)  # a continuous pass never ends
        self.scripts: TTLCache[ScriptKey, Response] = TTLCache(SCRIPT_CACHE_BYTES, seconds, getsizeof=_size)
        self.running: dict[object, Download] = {}


def _size(response: Response) -> int:
    return min(len(response.body) + 1024, SCRIPT_CACHE_BYTES)


@dataclass(eq=False)
class Download:
    request: Request
    task: asyncio.Task[Answer]
    asked_at: float
    is_own: bool  # it goes to the page's own host

    @property
    def awaits_its_turn(self) -> bool:
        return self.is_own and "sent_at" not in self.request.meta

    @property
    def age(self) -> float:
        """Seconds for which the server has kept the page waiting."""
        since: float = self.request.meta.get("sent_at", self.asked_at)
        return 0 if self.awaits_its_turn else time.monotonic() - since


class PageNetwork:
    def __init__(self, crawler: Crawler, downloads: Downloads, ticket: Ticket, url: str) -> None:
        self._crawler, self._downloads, self._ticket, self._page = crawler, downloads, ticket, parts_of(url)
        self._plan = feeder_of(crawler).plan(ticket)
        self.count = 0
        self.pending: list[Download] = []
        self.faults: dict[str, NoAnswer] = {}  # by URL

    async def answer(self, asked: BrowserRequest) -> Response | None:
        """None if the page is to see a network error."""
        self.count += 1
        is_script = asked.resource_type == "script"
        key = self._ticket.site_id, self._ticket.pass_number, self._page.origin, asked.url
        answer: Answer | None = self._downloads.scripts.get(key) if is_script else None
        if answer is None:
            answer = await self._download(asked, key if is_script else asked)
        if isinstance(answer, NoAnswer):
            self._note(asked.url, answer)
            return None
        if answer.status >= 500 or answer.status == 429:
            self._note(asked.url, NoAnswer(f"it answered {answer.status}", code=Reason.HTTP_STATUS))
        elif is_script and answer.status == 200:
            self._downloads.scripts[key] = answer
        return answer if self._may_read(asked, answer) else None

    def _note(self, url: str, fault: NoAnswer) -> None:
        """Without the query, which may hold a token. Another host's fault, such as a tracker's, spoils no page."""
        address = url.partition("?")[0][:MAX_SHOWN_URL]
        self.faults[address] = fault if parts_of(url).host == self._page.host else NoAnswer(fault.reason, State.SKIPPED)

    async def _download(self, asked: BrowserRequest, key: object) -> Answer:
        if self.count > MAX_REQUESTS:
            return NoAnswer(f"the page makes more than {MAX_REQUESTS} requests", State.SKIPPED, code=Reason.OVER_BUDGET)
        if (url := canonical(asked.url)) is None:
            return NoAnswer("it is no http(s) URL", State.SKIPPED, code=Reason.UNSUPPORTED_TYPE)
        running = self._downloads.running
        if key not in running:
            headers = {name: value for name, value in asked.headers.items() if _is_passed_on(name)}
            request = single_hop(self._ticket, asked.url, asked.method, headers, asked.post_data_buffer or b"")
            task = asyncio.create_task(self._follow(request))
            task.add_done_callback(lambda _: running.pop(key))
            running[key] = Download(request, task, time.monotonic(), parts_of(url).host == self._page.host)
        self.pending.append(download := running[key])
        try:
            return await asyncio.shield(download.task)  # a download that is cancelled would keep its place at the host
        finally:
            self.pending.remove(download)

    async def _follow(self, request: Request) -> Answer:
        """Playwright would let the browser follow a redirect without asking."""
        try:
            return await follow(self._crawler, request, self._check)
        except NoAnswer as fault:
            return fault
        except Stopped:
            return NoAnswer("the crawl was stopped")

    def _check(self, request: Request) -> None:
        seed = parts_of(self._plan.rules.seed)
        borrows = is_same_site(parts_of(request.url), seed) and not is_same_site(self._page, seed)
        if borrows and has_credentials(self._plan.credentials):
            reason = "another site's page may not use this site's credentials"
            raise NoAnswer(reason, State.SKIPPED, code=Reason.NEEDS_SIGN_IN)

    def _may_read(self, asked: BrowserRequest, answer: Response) -> bool:
        """The same-origin policy. Playwright waives it for answers that it is given, and redirects are hidden here."""
        if parts_of(answer.url).origin == self._page.origin:
            return True
        if asked.resource_type == "script" and b"script" in (answer.headers.get("Content-Type") or b""):
            return True
        allowed = answer.headers.get("Access-Control-Allow-Origin")
        return asked.resource_type != "document" and allowed in (b"*", self._page.origin.encode())


def _is_passed_on(header: str) -> bool:
    return header not in HEADERS_OF_THE_CLIENT and not header.startswith("sec-")
