"""From a ticket to a Scrapy request, and from a request back to its site."""

from enum import StrEnum
from typing import TYPE_CHECKING, cast

from scrapy import Request
from scrapy.crawler import Crawler

from crawler import extract
from searchsite.corpus.frontier.terms import Plan, Ticket
from searchsite.corpus.states import Role

if TYPE_CHECKING:
    from crawler.feeder import Feeder
    from crawler.spiders.base import FrontierSpider


class Want(StrEnum):
    """What of the answer is read."""

    PAGE = "page"
    LISTING = "listing"
    ROBOTS = "robots"
    STATUS = "status"


WANTS: dict[str, Want] = {
    Role.PAGE: Want.PAGE,
    Role.PROBE: Want.PAGE,
    Role.LISTING: Want.LISTING,
    Role.CHECK: Want.STATUS,
}


def extractor_for(ticket: Ticket) -> str:
    return f"{extract.VERSION} {ticket.reading}"


def request_for(ticket: Ticket) -> Request:
    conditions = {}
    if ticket.extractor == extractor_for(ticket) and ticket.role != Role.CHECK:
        given = {"If-None-Match": ticket.etag, "If-Modified-Since": ticket.last_modified}
        conditions = {name: value for name, value in given.items() if value}
    meta = {"ticket": ticket, "want": WANTS[ticket.role], "conditions": conditions, "verbatim_url": True}
    return Request(ticket.url, method="HEAD" if ticket.role == Role.CHECK else "GET", meta=meta)


def errand(ticket: Ticket, url: str, want: Want) -> Request:
    """A request that a middleware makes on a ticket's behalf, and whose answer the spider never sees."""
    return Request(url, meta={"ticket": ticket, "want": want, "errand": True, "verbatim_url": True}, dont_filter=True)


def run_of(crawler: Crawler) -> "Feeder":
    return cast("FrontierSpider", crawler.spider).feeder


def plan_of(crawler: Crawler, request: Request) -> Plan:
    return run_of(crawler).plan(request.meta["ticket"])
