from collections import deque
from collections.abc import AsyncIterator
from itertools import filterfalse, islice
from typing import Any

from cachetools import LRUCache
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.items import Visit
from crawler.middlewares.base import LeadMiddleware
from crawler.middlewares.date_archives import DateArchives
from searchsite.corpus.frontier import leads
from searchsite.text.analysis.similarity import timeless_shingles_of
from searchsite.text.documents import Document
from searchsite.text.urls import traps

PAGES_COMPARED = 4
FAMILIES_REMEMBERED = 500
TEXTS_REMEMBERED = 5000
LONGEST_TEXT_COMPARED = 4000
NEW_RUNS_NEEDED = 4


class TrapMiddleware(LeadMiddleware):
    """Finds the pages that say nothing new, and marks the links that may lead into a trap. See text/urls/traps."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._recent: LRUCache[int, deque[set[int]]] = LRUCache(FAMILIES_REMEMBERED)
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
        runs = timeless_shingles_of(text if len(text) <= 2 * half else text[:half] + text[-half:])
        family = visit.ticket.trap or traps.family_of(visit.ticket.url)
        earlier = self._recent.setdefault(family, deque(maxlen=PAGES_COMPARED))
        nothing_new = not _has_new_text(runs, earlier) if earlier else bool(visit.ticket.trap)
        earlier.append(runs)
        return nothing_new


def _has_new_text(runs: set[int], earlier: deque[set[int]]) -> bool:
    """Stops early: a real page has new text within its first few runs of words."""
    new, needed = iter(runs), min(NEW_RUNS_NEEDED, len(runs))
    for other in earlier:
        new = filterfalse(other.__contains__, new)
    return len(list(islice(new, needed))) == needed
