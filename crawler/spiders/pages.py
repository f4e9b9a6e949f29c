"""What a document means for its URL: a page to index, an error page or a redirect, and its robots directives."""

from datetime import UTC, datetime

from scrapy.http import Response

from crawler.download.headers import header, headers
from crawler.items import Visit
from crawler.runtime.requests import forget_version
from searchsite.corpus.frontier.protocol import Plan, Ticket
from searchsite.corpus.states import LinkKind, Reading, Role, State, Via
from searchsite.corpus.writing import expiry
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.extract import error_pages
from searchsite.extract.html.directives import forbids_copy, max_snippet, robots_directives, unavailable_after
from searchsite.extract.html.page import HtmlPage
from searchsite.extract.html.refresh import parse_refresh
from searchsite.extract.sandbox.pool import within_budget
from searchsite.extract.web_page import WebPage
from searchsite.reasons import Reason
from searchsite.text.documents import Document
from searchsite.text.documents.soft_errors import signature_of
from searchsite.text.urls import canonical, front_of, resolve

NOINDEX = "it is marked noindex"


async def read_page(response: Response, visit: Visit, plan: Plan, agent: str) -> None:
    page, article = await _parse(response, visit.ticket, plan)
    page.refresh = page.refresh or _refresh_by_header(response)
    _conclude(visit, page, article or page.document, plan, response.url)
    own = [*page.head.meta.get("robots", ()), *page.head.meta.get(agent, ())]
    obey(visit.outcome, robots_directives([*headers(response, "X-Robots-Tag"), *own], agent))


def redirect(outcome: Outcome, target: str) -> None:
    outcome.conclude(State.REDIRECT, Reason.REDIRECT, "it redirects to another URL")
    outcome.target = target


async def _parse(response: Response, ticket: Ticket, plan: Plan) -> tuple[HtmlPage, Document | None]:
    page = WebPage(
        url=canonical(response.url) or ticket.url,
        body=response.body,
        content_type=header(response, "Content-Type"),
        language=header(response, "Content-Language"),
        link_headers=headers(response, "Link"),
        is_rendered="rendered" in response.flags,
        content=plan.content,
        ignore=plan.ignore,
    )
    as_news = ticket.reading != Reading.PAGE and ticket.role != Role.PROBE
    listed_at = datetime.fromisoformat(ticket.listed_at) if ticket.listed_at else None
    return await within_budget(len(response.body), page.read, as_news, listed_at)


def _refresh_by_header(response: Response) -> str:
    url, href = response.meta["ticket"].url, parse_refresh(header(response, "Refresh")).redirect
    target = resolve(url, href)[0] if href else None
    return target if target and target != url else ""


def _conclude(visit: Visit, page: HtmlPage, document: Document, plan: Plan, answered_at: str) -> None:
    """`document` is the page's own, or the article in it."""
    ticket, outcome = visit.ticket, visit.outcome
    error = error_pages.by_title(page.document, ticket.url)
    # An app answers every path with the same shell, so a shell is never compared with the site's error page.
    if page.needs_javascript and not error and not page.refresh:
        _take_links(outcome, page, page.document, plan)
        outcome.conclude(State.SKIPPED, Reason.NEEDS_JAVASCRIPT, "it is empty without JavaScript")
    elif ticket.role == Role.PROBE:
        visit.error_page = signature_of(page.document, ticket.url) | {"url": canonical(answered_at)}
    elif error or _is_the_error_page(visit, page.document, plan):
        outcome.conclude_soft_error(error is error_pages.SoftError.BROKEN, "it answered 200, but with an error page")
        forget_version(outcome)
    elif page.refresh:
        redirect(outcome, page.refresh)
    else:
        _take_links(outcome, page, document, plan)
        keep(outcome, document, ticket)


def _take_links(outcome: Outcome, page: HtmlPage, document: Document, plan: Plan) -> None:
    outcome.document, outcome.related = document, page.related
    if document.canonical and plan.rules.refusal(document.canonical):
        document.canonical = ""
    elif document.canonical:
        outcome.related[document.canonical] = LinkKind.RELATED


def _is_the_error_page(visit: Visit, document: Document, plan: Plan) -> bool:
    ticket = visit.ticket
    if not plan.error_page or not error_pages.matches(document, ticket.url, plan.error_page):
        return False
    # Some sites answer any path with their front page, or send it on to a page that they also link to.
    is_front = ticket.via == Via.SEED or front_of(ticket.url) in ("/", plan.rules.folder)
    visit.stands_in = is_front or (ticket.url == plan.error_page.get("url") and not ticket.redirects)
    return not visit.stands_in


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
    if not (document := outcome.document):
        return
    document.max_snippet = max_snippet(directives)
    document.noarchive = forbids_copy(directives)
    document.unavailable_after = unavailable_after(directives)
    if "noindex" in directives:
        outcome.conclude(State.SKIPPED, Reason.NOINDEX, NOINDEX)
        outcome.deliberate = True
    elif document.unavailable_after and document.unavailable_after <= datetime.now(UTC):
        expiry.conclude(outcome, document.unavailable_after)
        forget_version(outcome)
    if "nofollow" in directives:
        document.nofollow, outcome.related = set(document.links), {}
