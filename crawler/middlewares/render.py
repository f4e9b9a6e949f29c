import logging
import shutil
from collections.abc import AsyncIterator, Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from scrapy import signals
from scrapy.http import Response

from crawler.download.headers import header
from crawler.download.media import Media, actual_media
from crawler.items import Visit
from crawler.middlewares.sign_in import is_login_wall, needs_sign_in
from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer, Stopped
from crawler.runtime.requests import forget_version
from crawler.runtime.run import feeder_of
from searchsite.corpus.frontier.protocol import Plan
from searchsite.corpus.states import Render, Role, State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.extract.html.page import PLACEHOLDER
from searchsite.reasons import Reason
from searchsite.text.documents import Document
from searchsite.text.documents.soft_errors import by_title

if TYPE_CHECKING:
    from crawler.download.browser.renderer import Renderer

logger = logging.getLogger(__name__)

EXECUTABLES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
HOW_TO_GET_IT = "install Chromium (on Debian: apt install chromium) and crawl again"
MOST_WORDS_OF_AN_ERROR = 50
LONGEST_SOFT_ERROR = 40  # characters, as in "404 - Not found"


class RenderMiddleware(Component):
    """Where a page is built by scripts, replaces the spider's visit with its visit of the rendered page.

    It is a spider middleware because the spider's parse tells which pages are empty, so others cost nothing extra.
    """

    _has_warned = False

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for item in result:
            try:
                yield await self._visit_of(response, item) if isinstance(item, Visit) else item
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

    async def _visit_of(self, response: Response, visit: Visit) -> Visit:
        ticket, plan = visit.ticket, feeder_of(self.crawler).plan(visit.ticket)
        if not _is_to_be_rendered(response, visit, plan):
            return visit
        forget_version(visit.outcome)  # or the next visit would find the shell unchanged, and not render it
        if self._renderer is None:
            return self._without_a_browser(visit)
        try:
            rendered, faults = await self._renderer.render(response, ticket)
            if await is_login_wall(rendered):
                raise needs_sign_in(plan.credentials)
        except NoAnswer as fault:
            return Visit(ticket, Outcome(ticket.url, fault.state, fault.reason, response.status, code=fault.code))
        self.crawler.stats.inc_value("render/pages")
        parse: Callable[[Response], AsyncIterator[Visit]] = cast(Any, self.crawler.spider).parse
        (visit,) = [item async for item in parse(rendered.replace(request=response.request))]
        _judge(visit, faults)
        if visit.outcome.document:
            _drop_anchors_among_routes(visit.outcome.document)
        return visit

    def _without_a_browser(self, visit: Visit) -> Visit:
        if visit.outcome.code == Reason.NEEDS_JAVASCRIPT:
            visit.outcome.conclude(State.SKIPPED, Reason.NO_BROWSER, f"it is empty without JavaScript: {HOW_TO_GET_IT}")
        elif not self._has_warned:
            logger.warning("Pages are read without their scripts: %s.", HOW_TO_GET_IT)
            self._has_warned = True
        return visit


def _is_to_be_rendered(response: Response, visit: Visit, plan: Plan) -> bool:
    if plan.render == Render.NEVER or response.status != 200 or "cut" in response.flags:
        return False
    if visit.outcome.code == Reason.NEEDS_JAVASCRIPT:
        return True
    if plan.render != Render.ALWAYS and "#" not in visit.ticket.url:
        return False
    media = actual_media(header(response, "Content-Type"), response.body[:2048])
    is_a_page = visit.ticket.role in (Role.PAGE, Role.PROBE) and not visit.was_listing
    return is_a_page and media is Media.HTML and visit.outcome.state != State.REDIRECT


def _judge(visit: Visit, faults: dict[str, NoAnswer]) -> None:
    """An app whose data did not load shows nothing, or a few words about it. Neither may replace a stored page."""
    outcome = visit.outcome
    text = outcome.document.main_text() if outcome.document else ""
    failed = [f"{url}: {fault.reason}" for url, fault in faults.items() if fault.state == State.FAILED]
    says_little = outcome.state == State.INDEXED and len(text.split()) < MOST_WORDS_OF_AN_ERROR
    if failed and (says_little or outcome.code in (Reason.ERROR_PAGE, Reason.ROBOT_CHECK)):
        outcome.conclude(State.FAILED, Reason.RENDER_FAILED, f"its scripts could not load {failed[0]}")
        forget_version(outcome)
    elif says_little and PLACEHOLDER.fullmatch(text):
        cause = next((f"; they could not load {url}: {fault.reason}" for url, fault in faults.items()), "")
        outcome.conclude(State.SKIPPED, Reason.NO_TEXT, f"it is still empty after its scripts have run{cause}")
        forget_version(outcome)
    elif says_little and len(text) < LONGEST_SOFT_ERROR and (error := by_title(Document(title=text), outcome.url)):
        outcome.conclude_soft_error(error, "its scripts show an error in place of a page")
        outcome.document = None
        forget_version(outcome)
    if visit.error_page and not visit.error_page["sketch"]:
        visit.error_page = None  # or a page that stays empty would be taken for a missing one


def _drop_anchors_among_routes(document: Document) -> None:
    """Where the fragment names the page, a link to #heading would open another page."""
    if any("#" in url for url in document.links):
        document.blocks = [block._replace(anchor="") for block in document.blocks]
