"""What a body means for its URL: a page or a file to index, a listing, an error page or a redirect."""

from collections.abc import Sequence
from datetime import UTC, datetime

from scrapy.http import Response

from crawler.download.headers import header, headers
from crawler.download.media import Media, actual_media, file_name, format_of, not_indexed
from crawler.items import Visit
from crawler.runtime.requests import forget_version
from searchsite.corpus.frontier.passes import NO_LISTING
from searchsite.corpus.frontier.protocol import Lead, Plan, Ticket
from searchsite.corpus.states import LinkKind, Noindex, Reading, Role, State, Via
from searchsite.corpus.writing import expiry
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.extract import feeds, formats, reading
from searchsite.extract.files import EXPANSION, File
from searchsite.extract.formats import Format
from searchsite.extract.html.directives import forbids_copy, max_snippet, robots_directives, unavailable_after
from searchsite.extract.html.head import parse_refresh
from searchsite.extract.html.page import HtmlPage
from searchsite.extract.sandbox.pool import within_budget
from searchsite.extract.web_page import read_web_page
from searchsite.reasons import Reason
from searchsite.text.documents import Document, soft_errors
from searchsite.text.urls import canonical, front_of
from searchsite.text.urls.page_tools import is_page_index

NOINDEX = "it is marked noindex"


async def read_body(response: Response, visit: Visit, plan: Plan, agent: str, site_language: str) -> Format:
    """Concludes the visit, and returns the format that the body was read as."""
    ticket, body, content_type = visit.ticket, response.body, header(response, "Content-Type")
    # Servers put a file's name there in UTF-8, whatever the standard says.
    name = file_name(response.url, (response.headers.get("Content-Disposition") or b"").decode(errors="replace"))
    media, expected = actual_media(content_type, body[:2048], name), ticket.role == Role.LISTING
    if kind := feeds.kind_of(body, expected=expected or (ticket.via == Via.SEED and media is not Media.HTML)):
        await _read_feed(visit, body, kind)
        return formats.FEED
    if expected:
        visit.outcome.conclude(State.SKIPPED, Reason.NO_LISTING, NO_LISTING)
        visit.outcome.body_digest = 0
        return formats.FEED
    if media is Media.HTML:
        await _read_page(response, visit, plan, agent)
        return formats.HTML
    result = reading.Result(format_of(media, content_type, name), None)
    if result.format != formats.OTHER or media is Media.OFFICE:
        language, modified = header(response, "Content-Language"), header(response, "Last-Modified")
        file = File(body, ticket.url, name, content_type, language, modified)
        result = await reading.read(file, result.format, site_language)
    if result.document:
        if result.code:
            visit.outcome.conclude(State.INDEXED, result.code, result.reason)
            forget_version(visit.outcome)
        _keep(visit.outcome, result.document, ticket)
        _obey(visit.outcome, directives_of(response, plan, agent))
    else:
        visit.outcome.conclude(State.SKIPPED, Reason.UNSUPPORTED_TYPE, not_indexed(content_type, name))
    return result.format


async def _read_feed(visit: Visit, body: bytes, kind: str) -> None:
    url = visit.ticket.url
    visit.was_listing = visit.outcome.deliberate = True
    visit.outcome.conclude(State.SKIPPED, Reason.LISTING, f"a {kind}, not a page")
    for entry in await within_budget(EXPANSION * len(body), feeds.entries_of, body, kind, url, datetime.now(UTC)):
        role = Role.LISTING if entry.is_feed else Role.PAGE
        lead = Lead(entry.url, url, Via.LISTING, role, entry.title, modified=entry.modified, published=entry.published)
        visit.leads.append(lead)


async def _read_page(response: Response, visit: Visit, plan: Plan, agent: str) -> None:
    ticket = visit.ticket
    page, article = await within_budget(
        len(response.body),
        read_web_page,
        response.body,
        header(response, "Content-Type"),
        canonical(response.url) or ticket.url,
        as_news=ticket.reading != Reading.PAGE and ticket.role != Role.PROBE,
        listed_at=datetime.fromisoformat(ticket.listed_at) if ticket.listed_at else None,
        language=header(response, "Content-Language"),
        link_headers=headers(response, "Link"),
        routes="rendered" in response.flags,
        content=plan.content,
        ignore=plan.ignore,
    )
    page.refresh = page.refresh or parse_refresh(header(response, "Refresh")).target(ticket.url, ticket.url)
    _conclude(visit, page, article or page.document, plan, response.url)
    own = [*page.head.meta.get("robots", ()), *page.head.meta.get(agent, ())]
    _obey(visit.outcome, directives_of(response, plan, agent, own))


def directives_of(response: Response, plan: Plan, agent: str, in_page: Sequence[str] = ()) -> set[str]:
    """Those that the site obeys. A nofollow beside an ignored noindex is ignored too, or no crawl would get past it."""
    directives = robots_directives([*headers(response, "X-Robots-Tag"), *in_page], agent)
    if plan.noindex == Noindex.IGNORE and "noindex" in directives:
        return directives - ({"nofollow"} if is_page_index(response.url) else {"noindex", "nofollow"})
    return directives


def redirect(outcome: Outcome, target: str) -> None:
    outcome.conclude(State.REDIRECT, Reason.REDIRECT, "it redirects to another URL")
    outcome.target = target


def _conclude(visit: Visit, page: HtmlPage, document: Document, plan: Plan, answered_at: str) -> None:
    """`document` is the page's own, or the article in it."""
    ticket, outcome = visit.ticket, visit.outcome
    error = soft_errors.by_title(page.document, ticket.url)
    # An app answers every path with the same shell, so a shell is never compared with the site's error page.
    if page.needs_javascript and not error and not page.refresh:
        _take_links(outcome, page, page.document, plan)
        outcome.conclude(State.SKIPPED, Reason.NEEDS_JAVASCRIPT, "it is empty without JavaScript")
    elif ticket.role == Role.PROBE:
        visit.error_page = soft_errors.signature_of(page.document, ticket.url) | {"url": canonical(answered_at)}
    elif error or _is_the_error_page(visit, page.document, plan):
        outcome.conclude_soft_error(error or soft_errors.SoftError.MISSING, "it answered 200, but with an error page")
        forget_version(outcome)
    elif page.refresh:
        redirect(outcome, page.refresh)
    else:
        _take_links(outcome, page, document, plan)
        _keep(outcome, document, ticket)


def _take_links(outcome: Outcome, page: HtmlPage, document: Document, plan: Plan) -> None:
    outcome.document, outcome.related = document, page.related
    if document.canonical and plan.rules.refusal(document.canonical):
        document.canonical = ""
    elif document.canonical:
        outcome.related[document.canonical] = LinkKind.RELATED


def _is_the_error_page(visit: Visit, document: Document, plan: Plan) -> bool:
    ticket = visit.ticket
    if not plan.error_page or not soft_errors.matches(document, ticket.url, plan.error_page):
        return False
    # Some sites answer any path with their front page, or send it on to a page that they also link to.
    is_front = ticket.via == Via.SEED or front_of(ticket.url) in ("/", plan.rules.folder)
    visit.stands_in = is_front or (ticket.url == plan.error_page.get("url") and not ticket.redirects)
    return not visit.stands_in


def _keep(outcome: Outcome, document: Document, ticket: Ticket) -> None:
    outcome.document = document
    if ticket.reading == Reading.ARTICLE and document.kind != "news":
        outcome.conclude(State.SKIPPED, Reason.NOT_AN_ARTICLE, "not a news article")
        outcome.deliberate = True
    elif not document.blocks and not document.title:
        outcome.conclude(State.SKIPPED, Reason.NO_TEXT, "it has no text")
    else:
        outcome.state = State.INDEXED


def _obey(outcome: Outcome, directives: set[str]) -> None:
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
