from crawler.items import Visit
from crawler.middlewares.base import LeadMiddleware
from searchsite.corpus.frontier import leads


class DepthMiddleware(LeadMiddleware):
    """Gives each lead its depth: one more for a link, the same for a redirect, 1 for a sitemap's or a feed's entry.

    Scrapy's own keeps the depth of whichever way was fastest, and counts a limit of 0 as none.
    """

    def judge(self, visit: Visit) -> None:
        leads.set_depths(visit.leads, visit.ticket)
