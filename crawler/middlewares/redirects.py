from scrapy import Request
from scrapy.http import Response

from crawler.download.headers import redirect_target
from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import BodyType
from crawler.runtime.run import plan_of
from searchsite.corpus.states import Role
from searchsite.reasons import Reason
from searchsite.text.urls import canonical, parts_of

MAX_HOPS = 5


class RedirectMiddleware(Component):
    """Follows only the redirects that lead to no other page: to another spelling of the same URL (a cookie wall, a
    session id), and on the way to robots.txt, a sitemap, a feed or a site's error page.

    Any other goes to the spider and becomes a lead, so that scope, robots.txt and dedup apply to every hop.
    """

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if request.meta.get("dont_redirect") or not (location := redirect_target(response)):
            return response
        target = canonical(location)
        if target is None or not self._is_followed_here(request, target):
            return response
        hops = request.meta.get("hops", 0) + 1
        if hops > MAX_HOPS:
            request.meta["no_answer"] = NoAnswer("a redirect loop", status=response.status, code=Reason.REDIRECT_LOOP)
            return response
        # The host as it was judged, and the path and the query as the server spelt them.
        url = parts_of(target).origin + "/" + location.partition("://")[2].partition("/")[2].partition("#")[0]
        return request.replace(url=url, meta=request.meta | {"hops": hops}, dont_filter=True)

    def _is_followed_here(self, request: Request, target: str) -> bool:
        ticket, rules = request.meta["ticket"], plan_of(self.crawler, request).rules
        if request.meta["body_type"] == BodyType.ROBOTS or target == ticket.url:
            return True
        if request.meta.get("internal") or target in (rules.seed, rules.landing):
            return False
        same_host = parts_of(target).hostname == parts_of(ticket.url).hostname
        if ticket.role == Role.LISTING:
            return not rules.listing_refusal(target) or (same_host and not rules.covers(parts_of(ticket.url)))
        return ticket.role == Role.PROBE and not rules.listing_refusal(target)
