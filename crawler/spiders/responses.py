"""What a response means: its state, its document and its leads."""

from collections import Counter, defaultdict
from hashlib import sha256
from http import HTTPStatus

from scrapy.http import Response

from crawler.download.headers import REDIRECTS, header, headers, redirect_target
from crawler.items import Visit
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import extractor_for
from crawler.spiders import bodies
from searchsite.corpus.frontier.leads import leads_from
from searchsite.corpus.frontier.pending_removals import WHOLE_PAGE
from searchsite.corpus.frontier.protocol import Lead, Plan, Ticket
from searchsite.corpus.states import Role, State, Via
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.extract import UnreadableError, formats
from searchsite.extract.html.directives import limits_use
from searchsite.extract.sandbox.pool import start_reader
from searchsite.reasons import Reason
from searchsite.text.ids import stable_id
from searchsite.text.urls import canonical, parts_of, resolve

MAX_VALIDATOR_LENGTH = 500


class ResponseReader:
    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._surveyed: set[tuple[int, str]] = set()  # the origins in each site's domain
        self._languages: dict[int, Counter[str]] = defaultdict(Counter)  # of the pages that each site has sent
        start_reader()

    async def read(self, response: Response, plan: Plan) -> Visit:
        ticket: Ticket = response.meta["ticket"]
        visit = Visit(ticket, Outcome(ticket.url, State.SKIPPED, status=response.status or None))
        fault: NoAnswer | None = response.meta.get("no_answer")
        if fault:
            visit.outcome = Outcome(ticket.url, fault.state, fault.reason, fault.status, code=fault.code)
            visit.host_down = fault.host_down
        elif response.status == 304:
            self._read_not_modified(response, visit, plan)
        elif not 200 <= response.status < 300:
            _read_status(response, visit)
        elif ticket.role == Role.CHECK:
            visit.outcome.conclude(State.SKIPPED, Reason.ONLY_CHECKED, "only checked for the link report, not indexed")
        else:
            try:
                await self._read_body(response, visit, plan)
            except UnreadableError as error:
                visit.outcome = Outcome(ticket.url, State.SKIPPED, str(error), response.status, code=error.code)
        if ticket.role in (Role.PAGE, Role.CHECK):
            visit.leads += leads_from(ticket, visit.outcome.edges())
            if plan.rules.scope == "domain" and visit.outcome.was_read():
                visit.leads += self._sitemap_of_a_new_host(ticket, plan)
        elif _is_a_usual_sitemap(ticket.url, plan):
            named = filter(None, (resolve(ticket.url, href)[0] for href in response.meta.get("sitemaps", ())))
            visit.leads += (Lead(url, ticket.url, Via.LISTING, Role.LISTING) for url in named if url != ticket.url)
        return visit

    def _read_not_modified(self, response: Response, visit: Visit, plan: Plan) -> None:
        """An old file may come with a new X-Robots-Tag."""
        ticket, outcome = visit.ticket, visit.outcome
        directives = bodies.directives_of(response, plan, self._agent)
        if "noindex" in directives:
            outcome.conclude(State.SKIPPED, Reason.NOINDEX, bodies.NOINDEX)
            outcome.deliberate = True
        elif not response.meta["conditions"]:
            _read_status(response, visit)
        else:
            outcome.unchanged, outcome.extractor, outcome.body_digest = True, ticket.extractor, ticket.body_digest
            if not limits_use(directives):  # else the next visit is unconditional, and stores the limits
                outcome.etag, outcome.last_modified = ticket.etag, ticket.last_modified

    def _sitemap_of_a_new_host(self, ticket: Ticket, plan: Plan) -> list[Lead]:
        origin = parts_of(ticket.url).origin
        if origin == plan.rules.origin or (ticket.site_id, origin) in self._surveyed:
            return []
        self._surveyed.add((ticket.site_id, origin))
        return [Lead(f"{origin}/sitemap.xml", role=Role.LISTING)]

    async def _read_body(self, response: Response, visit: Visit, plan: Plan) -> None:
        ticket, outcome = visit.ticket, visit.outcome
        if "cut" not in response.flags:
            _note_version(response, visit, plan)
        elif ticket.body_digest:
            outcome.conclude(State.FAILED, Reason.CUT_OFF, "the answer was cut off")
            return
        if not outcome.unchanged:
            seen = self._languages[ticket.site_id]
            language = plan.language or max(seen, key=seen.__getitem__, default="")
            read_as = await bodies.read_body(response, visit, plan, self._agent, language)
            if read_as == formats.HTML and outcome.state == State.INDEXED and outcome.document:
                seen[outcome.document.lang] += 1
            if outcome.extractor:  # an answer that was cut off has none, so that it is read again
                outcome.extractor = extractor_for(ticket, plan, read_as)


def _is_a_usual_sitemap(url: str, plan: Plan) -> bool:
    """Its visit also brings the sitemaps that its host's robots.txt names."""
    parts = parts_of(url)
    is_own = parts.origin == plan.rules.origin or (plan.rules.scope == "domain" and plan.rules.covers(parts))
    return is_own and url == f"{parts.origin}/sitemap.xml"


def _read_status(response: Response, visit: Visit) -> None:
    outcome, status = visit.outcome, response.status
    answer = f"it answered {status} {HTTPStatus(status).phrase if status in tuple(HTTPStatus) else ''}".strip()
    if target := canonical(redirect_target(response)):
        bodies.redirect(outcome, target)
    elif status in REDIRECTS:
        outcome.conclude(State.FAILED, Reason.BAD_REDIRECT, "it redirects, but to no http(s) URL")
    elif "robot_check" in response.flags:
        outcome.conclude(State.FAILED, Reason.ROBOT_CHECK, f"it answered {status}, with a check for robots")
    else:
        outcome.conclude(State.GONE if status in (404, 410) else State.FAILED, Reason.HTTP_STATUS, answer)


def _note_version(response: Response, visit: Visit, plan: Plan) -> None:
    """Many servers send no ETag, or ignore it, so a digest of the body also tells that a page is unchanged."""
    ticket, outcome = visit.ticket, visit.outcome
    outcome.etag, outcome.last_modified = (
        value if len(value) <= MAX_VALIDATOR_LENGTH and value.isascii() and value.isprintable() else ""
        for value in (header(response, "ETag"), header(response, "Last-Modified"))
    )
    if response.status not in WHOLE_PAGE:  # or a later 304 would keep a part of the page for good
        outcome.etag = outcome.last_modified = ""
    outcome.extractor = extractor_for(ticket, plan)
    context = repr([headers(response, name) for name in ("X-Robots-Tag", "Content-Type", "Refresh", "Link")])
    outcome.body_digest = stable_id(sha256(response.body).digest() + context.encode())  # processors have SHA built in
    same = (ticket.extractor, ticket.body_digest) == (outcome.extractor, outcome.body_digest)
    outcome.unchanged = same and ticket.role != Role.PROBE
