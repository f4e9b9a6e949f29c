"""What a document means for its URL: a page to index, an error page or a redirect, and its robots directives."""

from datetime import UTC, datetime

from scrapy.http import Response

from crawler.extract import error_pages
from crawler.extract.encoding import decode, encoding_of
from crawler.extract.head import robots_directives
from crawler.extract.html import HtmlPage, read_html
from crawler.extract.news import read_article
from crawler.extract.refresh import parse_refresh
from crawler.extract.xhtml import as_html
from crawler.items import Visit
from crawler.spiders.headers import header, headers
from searchsite.corpus.frontier.protocol import Plan, Ticket
from searchsite.corpus.outcomes import Outcome
from searchsite.corpus.reasons import Reason
from searchsite.corpus.states import LinkKind, Reading, Role, State, Via
from searchsite.text.documents import Document
from searchsite.text.urls import canonical, front_of, resolve

NOINDEX = "it is marked noindex"


def read_page(response: Response, visit: Visit, plan: Plan, agent: str) -> None:
    page, html = _parse(response, header(response, "Content-Type"), header(response, "Content-Language"))
    page.refresh = page.refresh or _refresh_by_header(response)
    _read_page(visit, page, html, plan, response.url)
    own = [*page.head.meta.get("robots", ()), *page.head.meta.get(agent, ())]
    obey(visit.outcome, robots_directives([*headers(response, "X-Robots-Tag"), *own], agent))


def redirect(outcome: Outcome, target: str) -> None:
    outcome.conclude(State.REDIRECT, Reason.REDIRECT, "it redirects to another URL")
    outcome.target = target


def _parse(response: Response, content_type: str, language: str) -> tuple[HtmlPage, str]:
    encoding = encoding_of(response.body, content_type)
    html = decode(response.body, content_type, encoding)
    html = as_html(html) if "xml" in content_type else html
    url, links = canonical(response.url) or response.meta["ticket"].url, headers(response, "Link")
    return read_html(html, url, datetime.now(UTC), language, encoding=encoding, link_headers=links), html


def _refresh_by_header(response: Response) -> str:
    url, href = response.meta["ticket"].url, parse_refresh(header(response, "Refresh")).redirect
    target = resolve(url, href)[0] if href else None
    return target if target and target != url else ""


def _read_page(visit: Visit, page: HtmlPage, html: str, plan: Plan, answered_at: str) -> None:
    ticket, outcome, document = visit.ticket, visit.outcome, page.document
    if ticket.role == Role.PROBE:
        visit.error_page = error_pages.signature_of(document, ticket.url) | {"url": canonical(answered_at)}
    elif state := _error_state(visit, document, plan):
        outcome.conclude(state, Reason.ERROR_PAGE, "it answered 200, but with an error page")
        outcome.etag, outcome.last_modified, outcome.body_digest = "", "", 0
    elif page.refresh:
        redirect(outcome, page.refresh)
    else:
        outcome.related = page.related
        if document.canonical and plan.rules.refusal(document.canonical):
            document.canonical = ""
        elif document.canonical:
            outcome.related[document.canonical] = LinkKind.RELATED
        if ticket.reading != Reading.PAGE:
            listed_at = datetime.fromisoformat(ticket.listed_at) if ticket.listed_at else None
            document = read_article(page, html, ticket.url, listed_at, datetime.now(UTC)) or document
        keep(outcome, document, ticket)
        if page.needs_javascript:
            outcome.conclude(State.SKIPPED, Reason.NEEDS_JAVASCRIPT, "it is empty without JavaScript")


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


def keep(outcome: Outcome, document: Document, ticket: Ticket) -> None:
    outcome.document = document
    if ticket.reading == Reading.ARTICLE and document.kind != "news":
        outcome.conclude(State.SKIPPED, Reason.NOT_AN_ARTICLE, "not a news article")
        outcome.deliberate = True
    elif not document.blocks and not document.title:
        outcome.conclude(State.SKIPPED, Reason.NO_TEXT, "it has no text")
    else:
        outcome.state = State.INDEXED


def obey(outcome: Outcome, directives: set[str]) -> None:
    if document := outcome.document:
        if "noindex" in directives:
            outcome.conclude(State.SKIPPED, Reason.NOINDEX, NOINDEX)
            outcome.deliberate = True
        if "nofollow" in directives:
            document.nofollow, outcome.related = set(document.links), {}
