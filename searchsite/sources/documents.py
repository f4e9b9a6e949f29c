"""From a source's content to an outcome, by the same extractors and budgets as a crawl's."""

import asyncio
import threading
from concurrent.futures import Future
from functools import cache

from searchsite.corpus.models import Site
from searchsite.corpus.states import State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.extract import UnreadableError, formats, reading
from searchsite.extract.files import File
from searchsite.extract.formats import Format
from searchsite.extract.html.directives import forbids_copy, max_snippet, robots_directives
from searchsite.extract.sandbox.pool import within_budget
from searchsite.extract.web_page import read_web_page
from searchsite.reasons import Reason
from searchsite.sources import Content, Item
from searchsite.text.analysis.languages import declared_language
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import KINDS, MAX_TITLE_LENGTH, Document
from searchsite.text.ids import stable_id
from searchsite.text.urls import canonical, keys

MAX_BYTES = 50 * 2**20
TOO_LARGE = f"too large: over {MAX_BYTES // 2**20} MB"


def address_of(site: Site, key: str) -> str:
    return keys.root_of(site.seed) + keys.quoted(key)


def link_of(site: Site, item: Item) -> str:
    if item.url or not site.link:
        return item.url if canonical(item.url) else ""
    return site.link + "/" * (not site.link.endswith(("/", "=", "#"))) + keys.quoted(item.key)


def format_of(item: Item) -> Format:
    if (declared := formats.by_type(item.media_type.lower())) != formats.OTHER:
        return declared
    return formats.HTML if item.key.lower().endswith((".html", ".htm", ".xhtml")) else formats.by_name(item.key)


def outcome_for(site: Site, item: Item) -> Outcome:
    """As it is before the item is read: queued if that is worth doing, else skipped."""
    read_as, link = format_of(item), link_of(site, item)
    outcome = Outcome(address_of(site, item.key), State.QUEUED, site_id=site.id, link=link)
    outcome.etag, outcome.extractor = f"{stable_id(f'{item.version} {link}'):x}", f"{read_as.name}{read_as.version}"
    if read_as == formats.OTHER:
        outcome.conclude(State.SKIPPED, Reason.UNSUPPORTED_TYPE, "files of this type are not read")
    elif item.size > MAX_BYTES:
        outcome.conclude(State.SKIPPED, Reason.TOO_LARGE, TOO_LARGE)
    return outcome


def start_reading(outcome: Outcome, item: Item, content: Content, language: str) -> Future[Outcome]:
    """Any thread may call this, and go on to the next item meanwhile."""
    return asyncio.run_coroutine_threadsafe(_read(outcome, item, content, language), _loop())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _read(outcome: Outcome, item: Item, content: Content, language: str) -> Outcome:
    body, media_type = content.body, item.media_type
    if isinstance(body, str):
        body, media_type = body.encode(errors="replace"), f"{media_type}; charset=utf-8"
    name = item.key.rpartition("/")[2].encode(errors="replace").decode()
    modified = content.modified.isoformat() if content.modified else ""
    file = File(body, canonical(outcome.link) or outcome.url, name, media_type, content.lang, modified)
    outcome.body_digest = stable_id(body)
    try:
        if len(body) > MAX_BYTES:
            raise UnreadableError(TOO_LARGE, Reason.TOO_LARGE)
        _, document, code, reason = await _extract(file, format_of(item), language)
        if document is None:
            raise UnreadableError("files of this type are not read", Reason.UNSUPPORTED_TYPE)
        if not document.blocks and not content.title:
            raise UnreadableError("it has no text", Reason.NO_TEXT)
        outcome.document = _described(document, content, name)
        outcome.conclude(State.INDEXED, code, reason)
    except UnreadableError as error:
        outcome.conclude(State.SKIPPED, error.code, str(error))
    except (RuntimeError, ChildProcessError) as error:
        outcome.conclude(State.FAILED, Reason.INTERNAL_ERROR, f"it could not be read ({type(error).__name__})")
    if outcome.code in (Reason.NO_OCR, Reason.NO_OCR_LANGUAGE, Reason.OCR_PENDING):  # the next pass may do better
        outcome.etag = ""
    return outcome


async def _extract(file: File, read_as: Format, language: str) -> reading.Result:
    if read_as != formats.HTML:
        return await reading.read(file, read_as, language)
    page, _ = await within_budget(
        len(file.body), read_web_page, file.body, file.content_type, file.url, as_news=False, language=file.language
    )
    document, directives = page.document, robots_directives(page.head.meta.get("robots", []), "")
    document.canonical = ""  # or it could pass for the original of another site's page
    document.max_snippet, document.noarchive = max_snippet(directives), forbids_copy(directives)
    return reading.Result(read_as, document)


def _described(document: Document, content: Content, name: str) -> Document:
    def line(text: str) -> str:
        return clean(text.replace("\0", " "))[:MAX_TITLE_LENGTH]

    document.title = line(content.title) or document.title or line(name)
    document.author = line(content.author) or document.author
    document.version = line(content.version) or document.version
    document.published = content.published or document.published or content.modified
    document.lang = declared_language(content.lang) or document.lang
    document.kind = content.kind if content.kind in KINDS else document.kind
    document.tags = list(dict.fromkeys(filter(None, map(line, (*content.tags, *document.tags)))))
    for field, values in content.fields.items():
        document.fields[field.lower()] = list(filter(None, map(line, [values] if isinstance(values, str) else values)))
    return document
