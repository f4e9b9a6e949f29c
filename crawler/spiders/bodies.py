"""A response's body, read by its format."""

import asyncio
from datetime import UTC, datetime

from scrapy.http import Response

from crawler.download.media import Media, actual_media, media_type
from crawler.extract import listings
from crawler.extract.directives import robots_directives
from crawler.extract.encoding import decode_text
from crawler.extract.pdf import read_pdf
from crawler.extract.plain import read_plain
from crawler.items import Visit
from crawler.spiders import pages
from crawler.spiders.headers import header, headers
from searchsite.corpus.frontier.passes import NO_LISTING
from searchsite.corpus.frontier.protocol import Lead, Plan
from searchsite.corpus.reasons import Reason
from searchsite.corpus.states import Role, State, Via
from searchsite.text.dates import parse_date
from searchsite.text.documents import Document
from searchsite.text.tokens import clean

PDFS_AT_ONCE = 2


class BodyReader:
    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._pdfs = asyncio.Semaphore(PDFS_AT_ONCE)

    async def read(self, response: Response, visit: Visit, plan: Plan) -> None:
        ticket, outcome, body = visit.ticket, visit.outcome, response.body
        content_type, language = header(response, "Content-Type"), header(response, "Content-Language")
        expected = ticket.role == Role.LISTING
        media = actual_media(content_type, body[:2048])
        if kind := listings.kind_of(body, expected=expected or (ticket.via == Via.SEED and media is not Media.HTML)):
            _read_listing(visit, body, kind)
        elif expected:
            outcome.conclude(State.SKIPPED, Reason.NO_LISTING, NO_LISTING)
            outcome.body_digest = 0
        elif media is Media.HTML:
            await pages.read_page(response, visit, plan, self._agent)
        elif media is Media.TEXT:
            self._keep(read_plain([decode_text(body, content_type)], "text", language=language), response, visit)
        elif media is Media.PDF:
            async with self._pdfs:
                texts, metadata = await read_pdf(body)
            document = read_plain(texts, "pdf", metadata.get("Title", ""), language)
            document.author = clean(metadata.get("Author", ""))
            document.published = parse_date(metadata.get("CreationDate", "").removeprefix("D:")[:8], datetime.now(UTC))
            self._keep(document, response, visit)
        else:
            name = media_type(content_type) or "unknown"
            outcome.conclude(State.SKIPPED, Reason.UNSUPPORTED_TYPE, f"its type is not indexed: {name}")

    def _keep(self, document: Document, response: Response, visit: Visit) -> None:
        pages.keep(visit.outcome, document, visit.ticket)
        pages.obey(visit.outcome, robots_directives(headers(response, "X-Robots-Tag"), self._agent))


def _read_listing(visit: Visit, body: bytes, kind: str) -> None:
    url = visit.ticket.url
    visit.was_listing = visit.outcome.deliberate = True
    visit.outcome.conclude(State.SKIPPED, Reason.LISTING, f"a {kind}, not a page")
    for entry in listings.entries_of(body, kind, url, datetime.now(UTC)):
        role = Role.LISTING if entry.is_listing else Role.PAGE
        lead = Lead(entry.url, url, Via.LISTING, role, entry.title, modified=entry.modified, published=entry.published)
        visit.leads.append(lead)
