"""From a ticket to a Scrapy request."""

import re
from enum import StrEnum

from scrapy import Request

from searchsite.corpus.frontier.protocol import Plan, Ticket
from searchsite.corpus.states import Noindex, Render, Role
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.extract.formats import FORMATS, HTML, OTHER, Format
from searchsite.text.ids import stable_id


class BodyType(StrEnum):
    """What is expected in the body of the answer, which decides how much of it is downloaded."""

    PAGE = "page"
    FEED = "feed"  # or a sitemap
    ROBOTS = "robots"
    STATUS = "status"
    ANY = "any"  # whatever its type and status: a script's request, or a sign-in form


BODY_TYPES: dict[str, BodyType] = {
    Role.PAGE: BodyType.PAGE,
    Role.PROBE: BodyType.PAGE,
    Role.LISTING: BodyType.FEED,
    Role.CHECK: BodyType.STATUS,
}


def extractor_for(ticket: Ticket, plan: Plan | None, read_as: Format | None = None) -> str:
    """A stamp of everything besides its bytes that decides what is read from a page, such as "html3 article".

    The format is by default the one that the URL had last time. The stamp must fit in `Url.extractor`.
    """
    read_as = read_as or FORMATS.get(re.split("[^a-z]", ticket.extractor)[0], OTHER)
    stamp = f"{read_as.name}{read_as.version}"
    if read_as == HTML and plan and (options := (plan.content, plan.ignore, str(plan.render))) != ("", "", Render.AUTO):
        stamp += f"+{stable_id(repr(options)) % 16**5:05x}"
    if plan and plan.noindex == Noindex.IGNORE:  # for every format, and with no room for one more sign
        stamp = stamp.replace("+", "!") if "+" in stamp else f"{stamp}!"
    return f"{stamp} {ticket.reading}"


def request_for(ticket: Ticket, plan: Plan | None = None) -> Request:
    conditions = {}
    if ticket.extractor == extractor_for(ticket, plan) and ticket.role != Role.CHECK:
        given = {"If-None-Match": ticket.etag, "If-Modified-Since": ticket.last_modified}
        conditions = {name: value for name, value in given.items() if value}
    meta = {"ticket": ticket, "body_type": BODY_TYPES[ticket.role], "conditions": conditions, "verbatim_url": True}
    return Request(ticket.url, method="HEAD" if ticket.role == Role.CHECK else "GET", meta=meta)


def forget_version(outcome: Outcome) -> None:
    """The next visit reads the page again, even if it has not changed."""
    outcome.etag, outcome.last_modified, outcome.body_digest = "", "", 0


def internal_request(ticket: Ticket, url: str, body_type: BodyType) -> Request:
    """A request that a middleware makes on a ticket's behalf, and whose answer the spider never sees."""
    return Request(
        url, meta={"ticket": ticket, "body_type": body_type, "internal": True, "verbatim_url": True}, dont_filter=True
    )
