"""A stored page as Markdown, for programs."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from django.utils import timezone

from searchsite.corpus.access.visibility import address_at, visible_ids
from searchsite.corpus.models import Page
from searchsite.corpus.states import SHOWN
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.corpus.writing import content, redirect_chains
from searchsite.errors import InputError
from searchsite.search.results.listing import Result, title_of
from searchsite.text.documents.excerpts import MainText
from searchsite.text.documents.markdown import escaped
from searchsite.text.ids import stable_id

PART_TOKENS, FEWEST_TOKENS, MOST_TOKENS = 5000, 200, 100_000
MOST_SECTIONS, SECTIONS_IN_AN_ERROR, LONGEST_HEADING = 100, 30, 120


class NotStoredError(InputError):
    """Also for a page that the viewer may not see, who must not learn that it exists."""


class WithheldError(InputError):
    """The page's robots directives forbid it."""


class Section(NamedTuple):
    title: str
    anchor: str
    part: int


@dataclass
class PagePart:
    url: str
    title: str
    section: str
    markdown: str
    part: int
    parts: int
    sections: list[Section]
    fetched: datetime


def read(
    url: str, section: str = "", part: int = 1, max_tokens: int = PART_TOKENS, viewer: Viewer = STRANGER
) -> PagePart:
    """With no `section`, the URL's fragment names one. If the page has no such anchor, all of it is read."""
    if not FEWEST_TOKENS <= max_tokens <= MOST_TOKENS:
        raise InputError(f"max_tokens must be from {FEWEST_TOKENS} to {MOST_TOKENS:,}.")
    page = _stored(url, viewer)
    document = content.decode(page.url.title, page.content)
    text = MainText(document)
    if document.noarchive or (document.max_snippet is not None and document.max_snippet < len(text.text)):
        raise WithheldError(f"This page forbids showing a copy of it. Open it at {page.url.opens_at} instead.")
    name = section.removeprefix("#") or unquote(url.partition("#")[2].partition(":~:")[0])
    stretch = text.section(name) if name else None
    if section and stretch is None:
        known = (anchor or title[:LONGEST_HEADING] for _, title, anchor in text.headings(text.whole))
        choices = "; ".join(islice(known, SECTIONS_IN_AN_ERROR))
        raise InputError(f"The page has no such section. Leave section out{choices and ', or give one of: '}{choices}")
    parts = text.parts(stretch or text.whole, max_tokens)
    if not 1 <= part <= len(parts):
        raise InputError(f"part must be from 1 to {len(parts)}, with this max_tokens.")
    starts = [each.start for each in parts]
    headings = islice(text.headings(stretch or text.whole), MOST_SECTIONS)
    return PagePart(
        url=page.url.opens_at,
        title=title_of(document, page.url.address),
        section=name if stretch else "",
        markdown=text.markdown(parts[part - 1]),
        part=part,
        parts=len(parts),
        sections=[Section(title[:LONGEST_HEADING], anchor, bisect_right(starts, at)) for at, title, anchor in headings],
        fetched=page.url.fetched_at or page.stored_at,
    )


def _stored(url: str, viewer: Viewer) -> Page:
    """The page at the URL, or at the end of its stored redirects."""
    [way] = redirect_chains.chains_from([stable_id(address_at(url, viewer))]).values()
    pages = Page.objects.filter(url=way[-1], url__state__in=SHOWN).exclude(unavailable_after__lte=timezone.now())
    if visible_ids(way, viewer) != set(way) or not (page := pages.select_related("url").first()):
        raise NotStoredError("That page is not in the index. Search for it, and use the link of a result.")
    return page


def passage_as_markdown(result: Result) -> str:
    """A result's passage, in its lists, tables and code blocks. A page that forbids a copy gives its snippet."""
    if result.noarchive:
        return escaped(result.snippet)
    for stored in Page.objects.filter(url=stable_id(result.address)).values_list("content", flat=True):
        document = content.decode(result.title, content.around(stored, result.block or 0))
        text = MainText(document)
        if document.max_snippet is None and (stretch := text.find(result.passage)):
            return text.markdown(stretch)
    return escaped(result.passage)
