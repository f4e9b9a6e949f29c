from scrapy.crawler import Crawler

from crawler.items import Visit
from crawler.middlewares.base import LeadMiddleware
from searchsite.corpus.frontier.admission import Way, way
from searchsite.corpus.frontier.protocol import Lead
from searchsite.corpus.states import Role, Via
from searchsite.text.ids import stable_id

REMEMBERED = 25_000


class DedupMiddleware(LeadMiddleware):
    """Drops a lead that the frontier already has by a way as short. Most of a page's links are such.

    The memory is bounded, and only spares the frontier work: the database takes each URL once whatever gets through.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._recent: dict[int, Way] = {}
        self._older: dict[int, Way] = {}

    def judge(self, visit: Visit) -> None:
        if len(self._recent) > REMEMBERED:
            self._recent, self._older = {}, self._recent
        parent_id, offered = stable_id(visit.ticket.url), len(visit.leads)
        visit.leads = [lead for lead in visit.leads if self._is_news(lead, visit, parent_id)]
        self.crawler.stats.inc_value("dedup/dropped", offered - len(visit.leads))

    def _is_news(self, lead: Lead, visit: Visit, parent_id: int) -> bool:
        if lead.via != Via.LINK or lead.role != Role.PAGE or lead.nofollow or lead.is_redirect:
            return True
        key = hash((visit.ticket.site_id, visit.ticket.pass_number, lead.url))
        known, offered = self._recent.get(key) or self._older.get(key), way(lead.depth, lead.via, parent_id)
        if known and known <= offered:
            self._recent[key] = known
            return False
        if lead.trap is None:  # a suspect may yet be offered by a page that clears it
            self._recent[key] = offered
        return True
