from cachetools import FIFOCache
from scrapy.crawler import Crawler

from crawler.items import Visit
from crawler.middlewares.base import LeadMiddleware
from searchsite.corpus.frontier.admission import Way, way
from searchsite.corpus.frontier.protocol import Lead
from searchsite.corpus.states import Role, Via
from searchsite.text.ids import stable_id

REMEMBERED = 30_000


class DedupMiddleware(LeadMiddleware):
    """Drops a link that the frontier already has at the same depth or less, as it has most of a page's links.

    This only saves work. The database keeps one row for each URL, whatever gets through.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._ways: FIFOCache[int, Way] = FIFOCache(REMEMBERED)  # cheaper to read than an LRU cache

    def judge(self, visit: Visit) -> None:
        parent_id, offered = stable_id(visit.ticket.url), len(visit.leads)
        visit.leads = [lead for lead in visit.leads if self._is_new(lead, visit, parent_id)]
        self.crawler.stats.inc_value("dedup/dropped", offered - len(visit.leads))

    def _is_new(self, lead: Lead, visit: Visit, parent_id: int) -> bool:
        if lead.via != Via.LINK or lead.role != Role.PAGE or lead.nofollow or lead.is_redirect:
            return True
        key = hash((visit.ticket.site_id, visit.ticket.pass_number, lead.url))
        known, offered = self._ways.get(key), way(lead.depth, lead.via, parent_id)
        if known and known <= offered:
            return False
        if lead.trap is None:  # a suspect is not remembered: a later link to it may be above suspicion
            self._ways[key] = offered
        return True
