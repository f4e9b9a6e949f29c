from contextlib import suppress

from asgiref.sync import sync_to_async
from django.db import Error as DatabaseError
from scrapy import Request
from scrapy.http import Response

from crawler.middlewares.robots import agent_of
from crawler.runtime.component import Component
from crawler.runtime.requests import BodyType
from crawler.runtime.run import plan_of
from searchsite.crawls import robots_files
from searchsite.text.urls import parts_of


class RobotsStoreMiddleware(Component):
    """Stores the robots.txt of a site's own hosts, so that "Why" can name a ban on a URL that no crawl has seen."""

    async def process_response(self, request: Request, response: Response) -> Response:
        if request.meta["body_type"] != BodyType.ROBOTS or not _is_conclusive(response):
            return response
        ticket, rules = request.meta["ticket"], plan_of(self.crawler, request).rules
        parts = parts_of(ticket.url)
        is_own = parts.origin == rules.origin or (rules.scope != "web" and rules.covers(parts))
        if ticket.site_id and is_own:  # the site spider has no database, and no site id
            body = response.body if response.status == 200 else b""
            with suppress(DatabaseError):  # if the fault lasts, the crawl's own writes report it
                await sync_to_async(robots_files.store)(ticket.site_id, parts.origin, agent_of(self.crawler), body)
        return response


def _is_conclusive(response: Response) -> bool:
    is_missing = 400 <= response.status < 500 and response.status != 429
    return is_missing or (response.status == 200 and "cut" not in response.flags)
