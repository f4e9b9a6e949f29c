import logging
import shutil
from collections.abc import AsyncIterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.media import Media, actual_media
from crawler.download.sign_in import is_login_wall, needs_sign_in
from crawler.extract.html import PLACEHOLDER
from crawler.items import Visit
from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer, Stopped
from crawler.runtime.run import feeder_of
from searchsite.corpus.outcomes import Outcome
from searchsite.corpus.reasons import Reason
from searchsite.corpus.states import Render, Role, State
from searchsite.text.documents import Document
from searchsite.text.urls import route_in

if TYPE_CHECKING:
    from crawler.download.browser.renderer import Renderer

logger = logging.getLogger(__name__)

EXECUTABLES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
HOW_TO_GET_IT = "install Chromium (on Debian: apt install chromium) and crawl again"
MOST_WORDS_OF_AN_ERROR = 50


class RenderMiddleware(Component):
    """Where a page is built by scripts, replaces the spider's visit with its visit of the rendered page.

    It is a spider middleware because the spider's parse tells which pages are empty, so others cost nothing extra.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._has_warned = False

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for item in result:
            try:
                yield await self._rendered(response, item) if isinstance(item, Visit) else item
            except Stopped:
                return  # the URL stays queued

    @cached_property
    def _renderer(self) -> "Renderer | None":
        if not (executable := next(filter(None, map(shutil.which, EXECUTABLES)), None)):
            return None
        from crawler.download.browser.renderer import Renderer  # ordinary crawls never load Playwright

        renderer = Renderer(self.crawler, executable)
        self.crawler.signals.connect(renderer.close, signals.spider_closed)
        return renderer

    async def _rendered(self, response: Response, visit: Visit) -> Visit:
        outcome, plan = visit.outcome, feeder_of(self.crawler).plan(visit.ticket)
        is_empty = outcome.code == Reason.NEEDS_JAVASCRIPT
        has_route = bool(route_in(visit.ticket.url.partition("#")[2]))
        if is_empty:
            _forget_version(outcome)
        is_wanted = is_empty or ((plan.render == Render.ALWAYS or has_route) and _is_a_page(response, visit))
        if not is_wanted or plan.render == Render.NEVER:
            return visit
        if self._renderer is None:
            return self._without_a_browser(visit)
        try:
            if response.status == 304:  # the page was stored before its site was set to be rendered
                assert response.request
                response = await self._fetched_anew(response.request)
                return await self._rendered(response, await self._read(response))
            rendering = await self._renderer.render(response, visit.ticket)
            if await is_login_wall(rendering.response):
                raise needs_sign_in(plan.access)
        except NoAnswer as fault:
            return Visit(visit.ticket, Outcome(outcome.url, fault.state, fault.reason, outcome.status, code=fault.code))
        self.crawler.stats.inc_value("render/pages")
        visit = await self._read(rendering.response.replace(request=response.request))
        _judge(visit, rendering.faults)
        if visit.outcome.document:
            _drop_anchors_among_routes(visit.outcome.document)
        return visit

    async def _fetched_anew(self, request: Request) -> Response:
        return await self.crawler.engine.download_async(request.replace(meta=request.meta | {"conditions": {}}))

    async def _read(self, response: Response) -> Visit:
        assert self.crawler.spider
        (visit,) = [item async for item in cast(AsyncIterator[Visit], self.crawler.spider.parse(response))]
        return visit

    def _without_a_browser(self, visit: Visit) -> Visit:
        if visit.outcome.code == Reason.NEEDS_JAVASCRIPT:
            visit.outcome.conclude(State.SKIPPED, Reason.NO_BROWSER, f"it is empty without JavaScript: {HOW_TO_GET_IT}")
        elif not self._has_warned:
            logger.warning("Pages are read without their scripts: %s.", HOW_TO_GET_IT)
            self._has_warned = True
        return visit


def _is_a_page(response: Response, visit: Visit) -> bool:
    if visit.ticket.role not in (Role.PAGE, Role.PROBE) or "no_answer" in response.meta:
        return False
    if response.status == 304:
        return bool(response.meta["conditions"])
    media = actual_media((response.headers.get("Content-Type") or b"").decode("latin-1"), response.body[:2048])
    return response.status == 200 and media is Media.HTML and visit.outcome.state != State.REDIRECT


def _forget_version(outcome: Outcome) -> None:
    """Or the next visit would find the shell unchanged, and not render it."""
    outcome.etag, outcome.last_modified, outcome.body_digest = "", "", 0


def _judge(visit: Visit, faults: dict[str, NoAnswer]) -> None:
    """An app whose data did not load shows nothing, or a few words about it. Neither may replace a stored page."""
    outcome = visit.outcome
    text = outcome.document.main_text() if outcome.document else ""
    failed = [f"{url}: {fault.reason}" for url, fault in faults.items() if fault.state == State.FAILED]
    says_little = outcome.state == State.INDEXED and len(text.split()) < MOST_WORDS_OF_AN_ERROR
    if failed and (says_little or outcome.code == Reason.ERROR_PAGE):
        outcome.conclude(State.FAILED, Reason.RENDER_FAILED, f"its scripts could not load {failed[0]}")
        _forget_version(outcome)
    elif says_little and PLACEHOLDER.fullmatch(text):
        cause = next((f"; they could not load {url}: {fault.reason}" for url, fault in faults.items()), "")
        outcome.conclude(State.SKIPPED, Reason.NO_TEXT, f"it is still empty after its scripts have run{cause}")
        _forget_version(outcome)
    if visit.error_page and not visit.error_page["sketch"]:
        visit.error_page = None  # or a page that stays empty would be taken for a missing one


def _drop_anchors_among_routes(document: Document) -> None:
    """Where the fragment names the page, a link to #heading would open another page."""
    if any("#" in url for url in document.links):
        document.blocks = [block._replace(anchor="") for block in document.blocks]
