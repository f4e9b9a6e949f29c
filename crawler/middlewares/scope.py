from crawler.items import Visit
from crawler.middlewares.base import LeadMiddleware
from crawler.runtime.run import feeder_of
from searchsite.corpus.frontier import leads


class ScopeMiddleware(LeadMiddleware):
    """Marks the leads that the site does not take. They are stored with their reason, and never fetched as pages."""

    def judge(self, visit: Visit) -> None:
        visit.leads = leads.apply_scope(visit.leads, feeder_of(self.crawler).plan(visit.ticket).rules)
        for lead in visit.leads:
            if lead.refusal:
                self.crawler.stats.inc_value(f"refused/{lead.refusal}")
