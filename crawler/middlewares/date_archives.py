"""Telling a date archive from an endless calendar. Both link from date to date; only a calendar has next year."""

import asyncio
from datetime import UTC, datetime
from functools import partial

from cachetools import LRUCache
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.headers import REDIRECTS, header, redirect_target
from crawler.runtime.faults import NoAnswer, Stopped
from crawler.runtime.requests import BodyType, internal_request
from crawler.runtime.run import feeder_of
from searchsite.corpus.frontier.protocol import Plan, Ticket
from searchsite.extract import UnreadableError
from searchsite.extract.sandbox.pool import within_budget
from searchsite.extract.web_page import read_web_page
from searchsite.text.documents import soft_errors
from searchsite.text.urls import calendars, canonical, parts_of
from searchsite.text.urls.scope import OUT_OF_SCOPE

QUESTIONS_A_HOST = 8
HOSTS_REMEMBERED = 2000


class DateArchives:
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
