"""A page's requests, sent through the downloader, so that the address guard, robots.txt, pace and credentials hold."""

import asyncio
import time
from dataclasses import dataclass

from cachetools import TTLCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.browser.interception import BrowserRequest
from crawler.download.credentials import has_credentials, is_same_site
from crawler.download.hops import as_sent, follow, single_hop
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
    """What all pages of a crawl share: downloads under way, and scripts and style sheets that were fetched already."""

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
        self._given_cookies: set[str] = set()  # each as name=value

    def note_cookies(self, answer: Response) -> None:
        """The client keeps those of servers itself, and renews them when it signs in again."""
        given = (header.decode("latin-1").partition(";")[0] for header in answer.headers.getlist("Set-Cookie"))
        self._given_cookies.update(map(str.strip, given))

    async def answer(self, asked: BrowserRequest) -> Response | None:
        """None if the page is to see a network error."""
        self.count += 1
        is_shared = asked.kind in ("Script", "Stylesheet") and not self._cookies_of_scripts(asked)
        key = self._ticket.site_id, self._ticket.pass_number, self._page.origin, asked.url
        answer: Answer | None = self._downloads.scripts.get(key) if is_shared else None
        if answer is None:
            answer = await self._download(asked, key if is_shared else asked)
        if isinstance(answer, NoAnswer):
            self._note(asked, answer)
            return None
        if answer.status >= 500 or answer.status == 429:
            self._note(asked, NoAnswer(f"it answered {answer.status}", code=Reason.HTTP_STATUS))
        elif is_shared and (answer.status == 200 or asked.kind == "Stylesheet"):
            self._downloads.scripts[key] = answer
        if not self._may_read(asked, answer):
            return None
        self.note_cookies(answer)
        return answer if answer.url == as_sent(asked.url) else answer.replace(flags=["moved"])

    def _cookies_of_scripts(self, asked: BrowserRequest) -> str:
        sent = asked.headers.get("cookie", "").split("; ")
        return "; ".join(cookie for cookie in sent if cookie not in self._given_cookies)

    def _note(self, asked: BrowserRequest, fault: NoAnswer) -> None:
        """Without the query, which may hold a token. Another host's fault, such as a tracker's, spoils no page."""
        if asked.kind != "Stylesheet":
            is_own, address = parts_of(asked.url).host == self._page.host, asked.url.partition("?")[0][:MAX_SHOWN_URL]
            self.faults[address] = fault if is_own else NoAnswer(fault.reason, State.SKIPPED)

    async def _download(self, asked: BrowserRequest, key: object) -> Answer:
        if self.count > MAX_REQUESTS:
            return NoAnswer(f"the page makes more than {MAX_REQUESTS} requests", State.SKIPPED, code=Reason.OVER_BUDGET)
        if (url := canonical(asked.url)) is None:
            return NoAnswer("it is no http(s) URL", State.SKIPPED, code=Reason.UNSUPPORTED_TYPE)
        running = self._downloads.running
        if key not in running:
            headers = {name: value for name, value in asked.headers.items() if _is_passed_on(name)}
            headers |= {"Cookie": cookies} if (cookies := self._cookies_of_scripts(asked)) else {}
            request = single_hop(self._ticket, asked.url, asked.method, headers, asked.body)
            task = asyncio.create_task(self._follow(request))
            task.add_done_callback(lambda _: running.pop(key))
            running[key] = Download(request, task, time.monotonic(), parts_of(url).host == self._page.host)
        self.pending.append(download := running[key])
        try:
            return await asyncio.shield(download.task)  # a download that is cancelled would keep its place at the host
        finally:
            self.pending.remove(download)

    async def _follow(self, request: Request) -> Answer:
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
        """The same-origin policy, for where the redirects have ended."""
        if parts_of(answer.url).origin == self._page.origin:
            return True
        if asked.kind == "Script" and b"script" in (answer.headers.get("Content-Type") or b""):
            return True
        allowed = answer.headers.get("Access-Control-Allow-Origin")
        return asked.kind != "Document" and allowed in (b"*", self._page.origin.encode())


def _is_passed_on(header: str) -> bool:
    return header not in HEADERS_OF_THE_CLIENT and not header.startswith("sec-")
