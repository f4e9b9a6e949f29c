import asyncio
import logging
from contextlib import suppress
from functools import cache
from pathlib import Path

from playwright.async_api import Error, Page, Route
from playwright.async_api import Request as BrowserRequest
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.browser.chromium import Chromium
from crawler.download.browser.network import Downloads, PageNetwork
from crawler.runtime.faults import NoAnswer, Stopped
from crawler.runtime.run import feeder_of
from searchsite.corpus.frontier.protocol import Ticket
from searchsite.corpus.states import State
from searchsite.reasons import Reason
from searchsite.text.urls import canonical, parts_of

logger = logging.getLogger(__name__)
FETCHED = ("script", "fetch", "xhr", "document")
METHODS = ("GET", "HEAD", "POST")
HEADERS_OF_THE_TRANSFER = ("content-encoding", "content-length", "transfer-encoding")
HEADERS_KEPT = ("X-Robots-Tag", "Link", "Content-Language")

TICK = 0.05
MOST_STEPS = 20  # each runs the page's timers a second ahead
QUIET_STEPS = 3
ENOUGH_TEXT = 200  # characters
SECONDS_FOR_A_LATE_ANSWER = 10  # once there is enough text; the request may be a long poll
SECONDS_FOR_A_SNAPSHOT = 10
PROGRESS = "[document.readyState == 'complete', document.body?.innerText.trim().length ?? 0]"


class Renderer:
    def __init__(self, crawler: Crawler, executable: str) -> None:
        self._crawler = crawler
        self._chromium = Chromium(executable, crawler.settings["USER_AGENT"])
        self._downloads = Downloads()

    async def render(self, shell: Response, ticket: Ticket) -> tuple[Response, dict[str, NoAnswer]]:
        """The page, and the faults of its requests by URL. Raises NoAnswer, or Stopped if the run ends first."""
        settings = self._crawler.settings
        _, mark, route = ticket.url.partition("#")
        url = shell.url.partition("#")[0] + mark + route
        network = PageNetwork(self._crawler, self._downloads, ticket, url)
        try:
            async with feeder_of(self._crawler).until_stopped(), self._chromium.tab() as page:
                tab = Tab(page, network, shell, url)
                response = await tab.render(settings.getfloat("DOWNLOAD_TIMEOUT"), settings.getint("DOWNLOAD_MAXSIZE"))
        except (NoAnswer, Stopped):
            raise
        except Exception as error:  # scripts can crash or close their tab, and make it answer anything
            logger.info("%s could not be rendered: %r", ticket.url, error)
            reason = "its scripts crashed the browser's tab; they may need too much memory"
            raise NoAnswer(reason, code=Reason.RENDER_FAILED) from None
        return response, network.faults

    async def close(self) -> None:
        await self._chromium.close()


class Tab:
    def __init__(self, page: Page, network: PageNetwork, shell: Response, url: str) -> None:
        self._page, self._network, self._shell, self._url = page, network, shell, url
        self._has_shell = False
        self._moved_to = ""
        self._handing_over = 0  # answers on their way to the browser

    async def render(self, seconds: float, max_length: int) -> Response:
        """The page's HTML, or a redirect if a script sent the browser elsewhere. It has no ETag and no date, so that
        the next visit is unconditional: the same shell may show other data."""
        loading = asyncio.create_task(self._load())
        try:
            left = seconds
            while left > 0 and not (await asyncio.wait([loading], timeout=5 * TICK))[0]:
                if not any(download.awaits_its_turn for download in self._network.pending):
                    left -= 5 * TICK
            if loading.done():
                loading.result()
            else:  # it is taken as it stands, since some pages never come to rest
                self._network.faults[self._url] = NoAnswer(f"it was not finished after {seconds:g} seconds")
        finally:
            loading.cancel()
        if self._moved_to:
            return Response(self._url, 302, {"Location": self._moved_to})
        return await self._snapshot(seconds, max_length)

    async def _snapshot(self, seconds: float, max_length: int) -> Response:
        try:
            html = await asyncio.wait_for(self._page.evaluate(_snapshot_script(), max_length), SECONDS_FOR_A_SNAPSHOT)
        except TimeoutError:
            reason = f"its scripts were still running after {seconds:g} seconds"
            raise NoAnswer(reason, code=Reason.RENDER_FAILED) from None
        if not isinstance(html, str):
            reason = f"too large: its scripts wrote over {max_length / 2**20:g} MB"
            raise NoAnswer(reason, State.SKIPPED, code=Reason.TOO_LARGE)
        headers = {name: self._shell.headers.getlist(name) for name in HEADERS_KEPT if name in self._shell.headers}
        headers["Content-Type"] = [b"text/html; charset=utf-8"]
        return Response(self._url, 200, headers, html.encode(errors="replace"), ["rendered"])

    async def _load(self) -> None:
        await self._page.context.route(lambda _: True, self._route)
        await self._page.clock.install()
        await self._page.goto(self._url, wait_until="commit", timeout=0)
        before, quiet, length = None, 0, 0
        for _ in range(MOST_STEPS):
            await self._until_answered(SECONDS_FOR_A_LATE_ANSWER if length >= ENOUGH_TEXT else float("inf"))
            await self._page.clock.run_for(1000)
            has_loaded, length = await self._page.evaluate(PROGRESS)
            now = length, self._network.count
            before, quiet = now, quiet + 1 if now == before else 0
            if self._moved_to or (has_loaded and length and quiet >= QUIET_STEPS):
                return

    async def _until_answered(self, patience: float) -> None:
        while True:
            await asyncio.sleep(TICK)
            if not self._handing_over and not any(download.age < patience for download in self._network.pending):
                return

    async def _route(self, route: Route) -> None:
        with suppress(Error):  # the tab may have been closed meanwhile
            if (answer := await self._answer(route.request)) is None:
                await route.abort()
                return
            self._handing_over += 1
            try:
                await route.fulfill(status=answer.status, headers=_headers_for_the_browser(answer), body=answer.body)
            finally:
                self._handing_over -= 1

    async def _answer(self, asked: BrowserRequest) -> Response | None:
        if asked.is_navigation_request():
            if asked.frame is self._page.main_frame:
                return self._navigate(asked)
            if not (url := canonical(asked.url)) or parts_of(url).origin != parts_of(self._url).origin:
                return None  # its content is not the page's, and the frontier gets its URL as a link
        if asked.resource_type == "stylesheet":  # only text is wanted, but some apps stop when a style sheet fails
            return Response(self._url, headers={"Content-Type": "text/css"})
        if asked.resource_type not in FETCHED or asked.method not in METHODS:
            return None
        return await self._network.answer(asked)

    def _navigate(self, asked: BrowserRequest) -> Response:
        if not self._has_shell:
            self._has_shell = True
            return self._shell
        is_reload = asked.url.partition("#")[0] == self._url.partition("#")[0]
        if asked.method == "GET" and not is_reload:
            self._moved_to = self._moved_to or asked.url
        return Response(self._url, 204)  # the browser stays where it is


def _headers_for_the_browser(answer: Response) -> dict[str, str]:
    headers = {name.decode("latin-1").lower(): values for name, values in answer.headers.items()}
    return {
        name: (b"\n" if name == "set-cookie" else b", ").join(values).decode("latin-1")
        for name, values in headers.items()
        if name not in HEADERS_OF_THE_TRANSFER
    }


@cache
def _snapshot_script() -> str:
    return Path(__file__).with_name("snapshot.js").read_text()
