from collections import deque

from scrapy.crawler import Crawler

from crawler.items import Visit
from crawler.middlewares.base import LeadMiddleware
from searchsite.corpus.frontier import leads
from searchsite.text.documents import Document
from searchsite.text.likeness import timeless_shingles_of
from searchsite.text.traps import family_of

PAGES_COMPARED = 4
FAMILIES_REMEMBERED = 500
LONGEST_BARREN_TEXT = 4000
NEW_RUNS_NEEDED = 4


class TrapMiddleware(LeadMiddleware):
    """Finds the pages that say nothing new, and marks the leads that may go on for ever. See text/traps."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._recent: dict[int, deque[set[int]]] = {}

    def judge(self, visit: Visit) -> None:
        if document := visit.outcome.document:
            visit.outcome.barren = self._is_barren(visit, document)
        leads.suspect(visit.leads, visit.ticket, visit.outcome.barren)

    def _is_barren(self, visit: Visit, document: Document) -> bool:
        """Whether the last few pages of its family said all that it says, numbers and dates aside."""
        text = f"{document.title}\n{document.main_text()}"
        half = LONGEST_BARREN_TEXT // 2
        runs = timeless_shingles_of(text if len(text) <= 2 * half else text[:half] + text[-half:])
        family = visit.ticket.trap or family_of(visit.ticket.url)
        earlier = self._recent.pop(family, None) or deque(maxlen=PAGES_COMPARED)
        barren = (
            len(runs.difference(*earlier)) < min(NEW_RUNS_NEEDED, len(runs)) if earlier else bool(visit.ticket.trap)
        )
        earlier.append(runs)
        self._recent[family] = earlier
        if len(self._recent) > FAMILIES_REMEMBERED:
            del self._recent[next(iter(self._recent))]
        return barren
