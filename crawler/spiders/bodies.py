"""A response's body, read by its format and within the page budget."""

from datetime import UTC, datetime

from scrapy.http import Response

from crawler.download.headers import header, headers
from crawler.download.media import Media, actual_media, file_name, format_of, not_indexed
from crawler.items import Visit
from crawler.runtime.requests import extractor_for
from crawler.spiders import pages
from searchsite.corpus.frontier.passes import NO_LISTING
from searchsite.corpus.frontier.protocol import Lead, Plan
from searchsite.corpus.states import Role, State, Via
from searchsite.extract import feeds, formats
from searchsite.extract.files import EXPANSION, File, read_file
from searchsite.extract.formats import Format
from searchsite.extract.html.directives import robots_directives
from searchsite.extract.sandbox.pool import start_reader, within_budget
from searchsite.reasons import Reason


class BodyReader:
    def __init__(self, agent: str) -> None:
        self._agent = agent
        start_reader()

    async def read(self, response: Response, visit: Visit, plan: Plan) -> None:
        read_as = await self._read(response, visit, plan)
        if visit.outcome.extractor:  # an answer that was cut off has none, so that it is read again
            visit.outcome.extractor = extractor_for(visit.ticket, plan, read_as)

    async def _read(self, response: Response, visit: Visit, plan: Plan) -> Format:
        ticket, body, content_type = visit.ticket, response.body, header(response, "Content-Type")
        name = file_name(response.url, _disposition(response))
        media, expected = actual_media(content_type, body[:2048], name), ticket.role == Role.LISTING
        if kind := feeds.kind_of(body, expected=expected or (ticket.via == Via.SEED and media is not Media.HTML)):
            await _read_feed(visit, body, kind)
            return formats.FEED
        if expected:
            visit.outcome.conclude(State.SKIPPED, Reason.NO_LISTING, NO_LISTING)
            visit.outcome.body_digest = 0
            return formats.FEED
        if media is Media.HTML:
            await pages.read_page(response, visit, plan, self._agent)
            return formats.HTML
        read_as, document = format_of(media, content_type, name), None
        if read_as != formats.OTHER or media is Media.OFFICE:
            language, modified = header(response, "Content-Language"), header(response, "Last-Modified")
            file = File(body, ticket.url, name, content_type, language, modified)
            read_as, document = await within_budget(EXPANSION * len(body), read_file, file, read_as, datetime.now(UTC))
        if document:
            pages.keep(visit.outcome, document, ticket)
            pages.obey(visit.outcome, robots_directives(headers(response, "X-Robots-Tag"), self._agent))
        else:
            visit.outcome.conclude(State.SKIPPED, Reason.UNSUPPORTED_TYPE, not_indexed(content_type, name))
        return read_as


def _disposition(response: Response) -> str:
    """Servers put a file's name there in UTF-8, whatever the standard says."""
    return (response.headers.get("Content-Disposition") or b"").decode(errors="replace")


async def _read_feed(visit: Visit, body: bytes, kind: str) -> None:
    url = visit.ticket.url
    visit.was_listing = visit.outcome.deliberate = True
    visit.outcome.conclude(State.SKIPPED, Reason.LISTING, f"a {kind}, not a page")
    for entry in await within_budget(EXPANSION * len(body), feeds.entries_of, body, kind, url, datetime.now(UTC)):
        role = Role.LISTING if entry.is_feed else Role.PAGE
        lead = Lead(entry.url, url, Via.LISTING, role, entry.title, modified=entry.modified, published=entry.published)
        visit.leads.append(lead)
