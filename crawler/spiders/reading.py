"""What a response means: its state, its document and its leads."""

import asyncio
from datetime import UTC, datetime
from http import HTTPStatus

from scrapy.http import Response

from crawler.download.media import Media, actual_media, media_type
from crawler.extract import UnreadableError, error_pages, listings
from crawler.extract.encoding import decode, encoding_of
from crawler.extract.head import robots_directives
from crawler.extract.html import HtmlPage, read_html
from crawler.extract.news import read_article
from crawler.extract.pdf import read_pdf
from crawler.extract.plain import read_plain
from crawler.extract.refresh import parse_refresh
from crawler.extract.xhtml import as_html
from crawler.items import Visit
from crawler.middlewares.redirects import REDIRECTS, location_of
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import extractor_for
from searchsite.corpus.frontier.leads import leads_from
from searchsite.corpus.frontier.passes import NO_LISTING
from searchsite.corpus.frontier.protocol import Lead, Plan, Ticket
from searchsite.corpus.outcomes import Outcome
from searchsite.corpus.states import LinkKind, Reading, Role, State, Via
from searchsite.text.dates import parse_date
from searchsite.text.documents import Document
from searchsite.text.ids import stable_id
from searchsite.text.tokens import clean
from searchsite.text.urls import canonical, front_of, parts_of, resolve

MAX_VALIDATOR_LENGTH = 500
PDFS_AT_ONCE = 2
NOINDEX = "it is marked noindex"


class ResponseReader:
    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._pdfs = asyncio.Semaphore(PDFS_AT_ONCE)
        self._surveyed: set[tuple[int, str]] = set()  # the origins in each site's domain

    async def read(self, response: Response, plan: Plan) -> Visit:
        ticket: Ticket = response.meta["ticket"]
        visit = Visit(ticket, Outcome(ticket.url, State.SKIPPED, status=response.status or None))
        fault: NoAnswer | None = response.meta.get("no_answer")
        if fault:
            visit.outcome = Outcome(ticket.url, fault.state, fault.reason, fault.status)
            visit.host_down = fault.host_down
        elif response.status == 304 and "noindex" in robots_directives(_headers(response, "X-Robots-Tag"), self._agent):
            visit.outcome.reason, visit.outcome.deliberate = NOINDEX, True  # a new header on an old file
        elif not 200 <= response.status < 300:
            _read_status(response, visit)
        elif ticket.role == Role.CHECK:
            visit.outcome.reason = "a link that leaves the site: checked, not indexed"
        else:
            try:
                await self._read_body(response, visit, plan)
            except UnreadableError as error:
                visit.outcome = Outcome(ticket.url, State.SKIPPED, str(error), response.status)
        if ticket.role in (Role.PAGE, Role.CHECK):
            visit.leads += leads_from(ticket, visit.outcome.edges())
            if plan.rules.scope == "domain" and visit.outcome.was_read():
                visit.leads += self._sitemap_of_a_new_host(ticket, plan)
        elif _is_a_usual_sitemap(ticket.url, plan):
            named = (resolve(ticket.url, href)[0] for href in response.meta.get("sitemaps", ()))
            visit.leads += (
                Lead(url, ticket.url, Via.LISTING, Role.LISTING) for url in named if url and url != ticket.url
            )
        return visit

    def _sitemap_of_a_new_host(self, ticket: Ticket, plan: Plan) -> list[Lead]:
        origin = parts_of(ticket.url).origin
        if origin == plan.rules.origin or (ticket.site_id, origin) in self._surveyed:
            return []
        self._surveyed.add((ticket.site_id, origin))
        return [Lead(f"{origin}/sitemap.xml", role=Role.LISTING)]

    async def _read_body(self, response: Response, visit: Visit, plan: Plan) -> None:
        ticket, outcome, body = visit.ticket, visit.outcome, response.body
        if "cut" not in response.flags:
            _note_version(response, visit)
        elif ticket.body_digest:
            outcome.state, outcome.reason = State.FAILED, "the answer was cut off"
            return
        if outcome.unchanged:
            return
        content_type, language = _header(response, "Content-Type"), _header(response, "Content-Language")
        expected = ticket.role == Role.LISTING
        media = actual_media(content_type, body[:2048])
        if kind := listings.kind_of(body, expected=expected or (ticket.via == Via.SEED and media is not Media.HTML)):
            _read_listing(visit, body, kind)
            return
        directives = robots_directives(_headers(response, "X-Robots-Tag"), self._agent)
        if expected:
            outcome.reason, outcome.body_digest = NO_LISTING, 0
        elif media is Media.HTML:
            page, html = _parse(response, content_type, language)
            own = [*page.head.meta.get("robots", ()), *page.head.meta.get(self._agent, ())]
            directives |= robots_directives(own, self._agent)
            page.refresh = page.refresh or _refresh_by_header(response)
            _read_page(visit, page, html, plan, response.url)
        elif media is Media.TEXT:
            _keep(outcome, read_plain([decode(body, content_type)], "text", language=language), ticket)
        elif media is Media.PDF:
            async with self._pdfs:
                pages, metadata = await read_pdf(body)
            document = read_plain(pages, "pdf", metadata.get("Title", ""), language)
            document.author = clean(metadata.get("Author", ""))
            document.published = parse_date(metadata.get("CreationDate", "").removeprefix("D:")[:8], datetime.now(UTC))
            _keep(outcome, document, ticket)
        else:
            outcome.reason = f"its type is not indexed: {media_type(content_type) or 'unknown'}"
        _obey(outcome, directives)


def _is_a_usual_sitemap(url: str, plan: Plan) -> bool:
    """Its visit also brings the sitemaps that its host's robots.txt names."""
    parts = parts_of(url)
    is_own = parts.origin == plan.rules.origin or (plan.rules.scope == "domain" and plan.rules.covers(parts))
    return is_own and url == f"{parts.origin}/sitemap.xml"


def _read_status(response: Response, visit: Visit) -> None:
    outcome, status = visit.outcome, response.status
    answer = f"it answered {status} {HTTPStatus(status).phrase if status in tuple(HTTPStatus) else ''}".strip()
    if status == 304 and response.meta["conditions"]:
        ticket = visit.ticket
        outcome.unchanged, outcome.extractor, outcome.body_digest = True, ticket.extractor, ticket.body_digest
        outcome.etag, outcome.last_modified = ticket.etag, ticket.last_modified
    elif status in REDIRECTS and (target := canonical(location_of(response))):
        _redirect(outcome, target)
    elif status in REDIRECTS:
        outcome.state, outcome.reason = State.FAILED, "it redirects, but to no http(s) URL"
    else:
        outcome.state, outcome.reason = State.GONE if status in (404, 410) else State.FAILED, answer


def _redirect(outcome: Outcome, target: str) -> None:
    outcome.state, outcome.reason, outcome.target = State.REDIRECT, "it redirects to another URL", target


def _parse(response: Response, content_type: str, language: str) -> tuple[HtmlPage, str]:
    encoding = encoding_of(response.body, content_type)
    html = decode(response.body, content_type, encoding)
    html = as_html(html) if "xml" in content_type else html
    url, links = canonical(response.url) or response.meta["ticket"].url, _headers(response, "Link")
    return read_html(html, url, datetime.now(UTC), language, encoding=encoding, link_headers=links), html


def _refresh_by_header(response: Response) -> str:
    url, href = response.meta["ticket"].url, parse_refresh(_header(response, "Refresh")).redirect
    target = resolve(url, href)[0] if href else None
    return target if target and target != url else ""


def _note_version(response: Response, visit: Visit) -> None:
    """Many servers send no ETag, or ignore it. The same bytes are not read twice either."""
    ticket, outcome = visit.ticket, visit.outcome
    outcome.etag, outcome.last_modified = (
        value if len(value) <= MAX_VALIDATOR_LENGTH and value.isascii() and value.isprintable() else ""
        for value in (_header(response, "ETag"), _header(response, "Last-Modified"))
    )
    outcome.extractor = extractor_for(ticket)
    context = repr([_headers(response, name) for name in ("X-Robots-Tag", "Content-Type", "Refresh", "Link")])
    outcome.body_digest = stable_id(response.body) ^ stable_id(context)
    same = (ticket.extractor, ticket.body_digest) == (outcome.extractor, outcome.body_digest)
    outcome.unchanged = same and ticket.role != Role.PROBE


def _read_listing(visit: Visit, body: bytes, kind: str) -> None:
    url = visit.ticket.url
    visit.was_listing = visit.outcome.deliberate = True
    visit.outcome.reason = f"a {kind}, not a page"
    for entry in listings.entries_of(body, kind, url, datetime.now(UTC)):
        role = Role.LISTING if entry.is_listing else Role.PAGE
        lead = Lead(entry.url, url, Via.LISTING, role, entry.title, modified=entry.modified, published=entry.published)
        visit.leads.append(lead)


def _read_page(visit: Visit, page: HtmlPage, html: str, plan: Plan, answered_at: str) -> None:
    ticket, outcome, document = visit.ticket, visit.outcome, page.document
    if ticket.role == Role.PROBE:
        visit.error_page = error_pages.signature_of(document, ticket.url) | {"url": canonical(answered_at)}
    elif state := _error_state(visit, document, plan):
        outcome.state, outcome.reason = state, "it answered 200, but with an error page"
        outcome.etag, outcome.last_modified, outcome.body_digest = "", "", 0
    elif page.refresh:
        _redirect(outcome, page.refresh)
    else:
        outcome.related = page.related
        if document.canonical and plan.rules.refusal(document.canonical):
            document.canonical = ""
        elif document.canonical:
            outcome.related[document.canonical] = LinkKind.RELATED
        if ticket.reading != Reading.PAGE:
            listed_at = datetime.fromisoformat(ticket.listed_at) if ticket.listed_at else None
            document = read_article(page, html, ticket.url, listed_at, datetime.now(UTC)) or document
        _keep(outcome, document, ticket)
        if page.needs_javascript:
            outcome.state, outcome.reason = State.SKIPPED, "it is empty without JavaScript"


def _error_state(visit: Visit, document: Document, plan: Plan) -> State | None:
    ticket = visit.ticket
    if state := error_pages.state_by_title(document, ticket.url):
        return state
    if not plan.error_page or not error_pages.matches(document, ticket.url, plan.error_page):
        return None
    # Some sites answer any path with their front page, or send it on to a page that they also link to.
    is_front = ticket.via == Via.SEED or front_of(ticket.url) in ("/", plan.rules.folder)
    visit.stands_in = is_front or (ticket.url == plan.error_page.get("url") and not ticket.redirects)
    return None if visit.stands_in else State.GONE


def _keep(outcome: Outcome, document: Document, ticket: Ticket) -> None:
    outcome.document = document
    if ticket.reading == Reading.ARTICLE and document.kind != "news":
        outcome.reason, outcome.deliberate = "not a news article", True
    elif not document.blocks and not document.title:
        outcome.reason = "it has no text"
    else:
        outcome.state = State.INDEXED


def _obey(outcome: Outcome, directives: set[str]) -> None:
    if document := outcome.document:
        if "noindex" in directives:
            outcome.state, outcome.reason, outcome.deliberate = State.SKIPPED, NOINDEX, True
        if "nofollow" in directives:
            document.nofollow, outcome.related = set(document.links), {}


def _header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def _headers(response: Response, name: str) -> list[str]:
    return [value.decode("latin-1") for value in response.headers.getlist(name)]
