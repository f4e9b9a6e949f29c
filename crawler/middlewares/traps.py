import asyncio
from collections import deque
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

from cachetools import LRUCache
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.headers import REDIRECTS, header, redirect_target
from crawler.items import Visit
from crawler.middlewares.base import LeadMiddleware
from crawler.runtime.faults import NoAnswer, Stopped
from crawler.runtime.requests import BodyType, internal_request
from crawler.runtime.run import feeder_of
from searchsite.corpus.frontier import leads
from searchsite.corpus.frontier.protocol import Plan, Ticket
from searchsite.extract import UnreadableError
from searchsite.extract.sandbox.pool import within_budget
from searchsite.extract.web_page import read_web_page
from searchsite.text.analysis.similarity import runs_of, timeless_words_of
from searchsite.text.documents import Document, soft_errors
from searchsite.text.urls import calendars, canonical, parts_of, traps
from searchsite.text.urls.scope import OUT_OF_SCOPE

PAGES_COMPARED = 4
FAMILIES_REMEMBERED = 500
TEXTS_REMEMBERED = 5000
LONGEST_TEXT_COMPARED = 4000
NEW_RUNS_NEEDED = 4
QUESTIONS_A_HOST = 8
HOSTS_REMEMBERED = 2000


class TrapMiddleware(LeadMiddleware):
    """Finds the pages that say nothing new, and marks the links that may lead into a trap. See text/urls/traps."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._recent: LRUCache[int, deque[bytes]] = LRUCache(FAMILIES_REMEMBERED)
        self._first_with_text: LRUCache[int, str] = LRUCache(TEXTS_REMEMBERED)
        self._archives = DateArchives(crawler)

    async def process_spider_output_async(  # type: ignore[override]
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        async for item in result:
            if isinstance(item, Visit):
                self.judge(item)
                if any(lead.trap for lead in item.leads):
                    await self._spare_date_archives(item)
            yield item

    def judge(self, visit: Visit) -> None:
        source = visit.ticket
        if document := visit.outcome.document:
            is_variant = "?" in source.url and self._is_variant(visit, document)
            visit.outcome.barren = is_variant or self._has_nothing_new(visit, document)
            if is_variant and not source.trap:  # every page of the site has such variants, so they are one family
                source = source._replace(trap=traps.family_on_host(source.url, traps.VARIANTS))
        leads.mark_suspects(visit.leads, source, visit.outcome.barren)

    async def _spare_date_archives(self, visit: Visit) -> None:
        """Pages that are named only by a date, in a series that ends, are judged like numbered ones."""
        for lead in visit.leads:
            is_dated = lead.trap and lead.trap == traps.family_on_host(lead.url, traps.CALENDAR)
            if is_dated and not lead.nofollow and await self._archives.holds(lead.url, visit.ticket):
                lead.trap = traps.family_on_host(lead.url, traps.DATE_ARCHIVE) if visit.outcome.barren else None

    def _is_variant(self, visit: Visit, document: Document) -> bool:
        """Whether its path gave the very same text under another query, as with a visit id of an unknown name."""
        url = visit.ticket.url
        key = hash((url.partition("?")[0], document.title, document.main_text()))
        return self._first_with_text.setdefault(key, url) != url

    def _has_nothing_new(self, visit: Visit, document: Document) -> bool:
        """Whether the last few pages of its family said all that it says, numbers and dates aside."""
        text = f"{document.title}\n{document.main_text()}"
        half = LONGEST_TEXT_COMPARED // 2
        words = timeless_words_of(text if len(text) <= 2 * half else text[:half] + text[-half:])
        family = visit.ticket.trap or traps.family_of(visit.ticket.url)
        earlier = self._recent.setdefault(family, deque(maxlen=PAGES_COMPARED))
        nothing_new = not _has_new_text(words, b"\n".join(earlier)) if earlier else bool(visit.ticket.trap)
        earlier.append(b" %b " % b" ".join(words))
        return nothing_new


def _has_new_text(words: list[bytes], earlier: bytes) -> bool:
    """Stops early: a real page has new text within its first few runs of words."""
    new, has_old_text = set[bytes](), False
    for run in runs_of(words):
        if b" %b " % run in earlier:
            has_old_text = True
        else:
            new.add(run)
        if len(new) == NEW_RUNS_NEEDED:
            return True
    return not has_old_text


class DateArchives:
    """Tells a date archive from an endless calendar. Both link from date to date; only a calendar has next year."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._verdicts: LRUCache[tuple[int, str], dict[str, asyncio.Task[bool]]] = LRUCache(HOSTS_REMEMBERED)

    async def holds(self, url: str, source: Ticket) -> bool:
        """Whether the dated URL is one of a series that ends. The site is asked once for each form of URL."""
        plan = feeder_of(self._crawler).plan(source)
        if plan.rules.refusal(url):
            return False
        verdicts = self._verdicts.setdefault((source.site_id, parts_of(url).host), {})
        if (form := calendars.form_of(url)) not in verdicts:
            future = calendars.in_year(url, datetime.now(UTC).year + 1)
            if not future or len(verdicts) >= QUESTIONS_A_HOST:
                return False
            verdicts[form] = asyncio.create_task(self._lacks(future, source, plan))
        return await verdicts[form]

    async def _lacks(self, url: str, source: Ticket, plan: Plan) -> bool:
        if refusal := plan.rules.refusal(url):
            return refusal == OUT_OF_SCOPE  # the site is one year's folder
        try:
            response = await self._crawler.engine.download_async(internal_request(source, url, BodyType.PAGE))
            return await _says_missing(response, plan)
        except (NoAnswer, Stopped, UnreadableError, ChildProcessError, RuntimeError):
            return False


async def _says_missing(response: Response, plan: Plan) -> bool:
    if response.status in REDIRECTS:
        target = canonical(redirect_target(response))
        return target is not None and not calendars.names_a_date(target)
    if response.status != 200:
        return response.status in (404, 410)
    read = partial(read_web_page, response.body, header(response, "Content-Type"), response.url, as_news=False)
    page, _ = await within_budget(len(response.body), read, content=plan.content, ignore=plan.ignore)
    if plan.error_page and soft_errors.matches(page.document, response.url, plan.error_page):
        return True
    return soft_errors.by_title(page.document, response.url) is soft_errors.SoftError.MISSING
