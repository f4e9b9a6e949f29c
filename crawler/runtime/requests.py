"""From a ticket to a Scrapy request."""

from enum import StrEnum

from scrapy import Request

from crawler import extract
from searchsite.corpus.frontier.protocol import Ticket
from searchsite.corpus.states import Role


class BodyType(StrEnum):
    """What of the answer is read."""

    PAGE = "page"
    LISTING = "listing"
    ROBOTS = "robots"
    STATUS = "status"
    ANY = "any"  # whatever its type and status: a script's request, or a sign-in form


BODY_TYPES: dict[str, BodyType] = {
    Role.PAGE: BodyType.PAGE,
    Role.PROBE: BodyType.PAGE,
    Role.LISTING: BodyType.LISTING,
    Role.CHECK: BodyType.STATUS,
}


def extractor_for(ticket: Ticket) -> str:
    return f"{extract.VERSION} {ticket.reading}"


def request_for(ticket: Ticket) -> Request:
    conditions = {}
    if ticket.extractor == extractor_for(ticket) and ticket.role != Role.CHECK:
        given = {"If-None-Match": ticket.etag, "If-Modified-Since": ticket.last_modified}
        conditions = {name: value for name, value in given.items() if value}
    meta = {"ticket": ticket, "body_type": BODY_TYPES[ticket.role], "conditions": conditions, "verbatim_url": True}
    return Request(ticket.url, method="HEAD" if ticket.role == Role.CHECK else "GET", meta=meta)


def internal_request(ticket: Ticket, url: str, body_type: BodyType) -> Request:
    """A request that a middleware makes on a ticket's behalf, and whose answer the spider never sees."""
    return Request(
        url, meta={"ticket": ticket, "body_type": body_type, "internal": True, "verbatim_url": True}, dont_filter=True
    )
