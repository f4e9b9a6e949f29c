import asyncio
import logging
from base64 import b64decode
from functools import cache
from pathlib import Path

from playwright.async_api import Error, Page
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.browser.chromium import Chromium
from crawler.download.browser.interception import BrowserRequest, Interception
from crawler.download.browser.network import Downloads, PageNetwork
from crawler.runtime.faults import NoAnswer, Stopped
from crawler.runtime.run import feeder_of
from searchsite.corpus.frontier.protocol import Ticket
from searchsite.corpus.states import State
from searchsite.reasons import Reason
from searchsite.text.urls import canonical, parts_of

logger = logging.getLogger(__name__)
FETCHED = ("Script", "Fetch", "XHR", "Document", "Other")  # a worker's script is of the last kind
METHODS = ("GET", "HEAD", "POST")
PIXEL = b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
MOST_RELOADS = 2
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
        self._interception = Interception(self._answer)
        self._loads = 0
        self._moved_to = ""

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
        await self._interception.start(self._page)
        await self._page.clock.install()
        await self._page.goto(self._url, wait_until="commit", timeout=0)
        before, quiet, length = None, 0, 0
        for _ in range(MOST_STEPS):
            await self._until_answered(SECONDS_FOR_A_LATE_ANSWER if length >= ENOUGH_TEXT else float("inf"))
            has_loaded, length = await self._step()
            now = length, self._network.count
            before, quiet = now, quiet + 1 if now == before else 0
            if self._moved_to or (has_loaded and length and quiet >= QUIET_STEPS):
                return

    async def _step(self) -> tuple[bool, int]:
        try:
            await self._page.clock.run_for(1000)
            has_loaded, length = await self._page.evaluate(PROGRESS)
        except Error:
            if self._loads > 1:  # it was being reloaded; if it has crashed instead, the snapshot fails
                return False, 0
            raise
        return has_loaded, length

    async def _until_answered(self, patience: float) -> None:
        while True:
            await asyncio.sleep(TICK)
            if not self._interception.handing_over and all(each.age >= patience for each in self._network.pending):
                return

    async def _answer(self, asked: BrowserRequest) -> Response | None:
        accepted, is_own = asked.headers.get("accept", ""), _origin_of(asked.url) == _origin_of(self._url)
        if asked.is_for_the_tab:
            return await self._navigate(asked)
        if asked.kind == "Document" and not is_own:
            return None  # its content is not the page's, and the frontier gets its URL as a link
        if asked.kind == "Image" or accepted.startswith("image/"):  # some apps wait for one
            return Response(asked.url, headers={"Content-Type": "image/gif"}, body=PIXEL)
        if asked.kind == "Stylesheet":
            # Scripts can read another origin's, or check its integrity, only if it is asked for with Origin.
            sheet = await self._network.answer(asked) if is_own or "origin" in asked.headers else None
            return sheet if sheet and sheet.status == 200 else Response(asked.url, headers={"Content-Type": "text/css"})
        if "access-control-request-method" in asked.headers:  # the network judges the request that follows
            allowed = asked.headers.get("access-control-request-headers", "")
            return Response(asked.url, 204, {"Access-Control-Allow-Headers": allowed})
        if asked.kind not in FETCHED or asked.method not in METHODS or accepted == "text/event-stream":
            return None
        return await self._network.answer(asked)

    async def _navigate(self, asked: BrowserRequest) -> Response:
        stay = Response(self._url, 204)
        if not self._loads:
            self._loads, shell = 1, self._shell.replace(headers=self._shell.headers.copy(), flags=[])
            # A server sets a cookie only once, and then the client has it.
            kept = self._shell.meta["cookies_for_scripts"](self._url)
            shell.headers.setlist("Set-Cookie", [*kept, *shell.headers.getlist("Set-Cookie")])
            self._network.note_cookies(shell)
            return shell
        if asked.method != "GET":
            return stay
        if asked.url.partition("#")[0] != self._url.partition("#")[0]:
            self._moved_to = self._moved_to or asked.url
            return stay
        if self._loads > MOST_RELOADS:
            return stay
        self._loads += 1  # a script may have stored what the page needs, such as a cookie
        again = await self._network.answer(asked)
        if not again or again.status != 200:
            return stay
        self._shell = again
        return again


def _origin_of(url: str) -> str | None:
    return parts_of(checked).origin if (checked := canonical(url)) else None


@cache
def _snapshot_script() -> str:
    return Path(__file__).with_name("snapshot.js").read_text()
