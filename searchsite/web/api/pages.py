"""The API's ways to read: a page's text, and what sources there are."""

from datetime import datetime
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Query, Schema

from searchsite.corpus.access import visibility
from searchsite.corpus.models import Site
from searchsite.corpus.viewers import Viewer
from searchsite.search.results import stored_pages
from searchsite.web.api.base import api
from searchsite.web.viewers import viewer_of

URL = "A page in the index. With a #fragment, as in a result's link, only that section is read."
SECTION = "The anchor or the heading of one section to read, with its subsections."
PART = "Which part of a long text to read, from 1. Keep the other parameters the same."
MAX_TOKENS = f"About how long a part may be, from {stored_pages.FEWEST_TOKENS} to {stored_pages.MOST_TOKENS:,} tokens."


class Section(Schema):
    title: str = Field(description="Its heading.")
    anchor: str = Field(description="Its #fragment. Empty if it has none.")
    part: int = Field(description="The part in which it starts.")


class Reading(Schema):
    url: str = Field(description="The page's address, after any redirect.")
    title: str = Field(description="The page's title.")
    section: str = Field(description="The section that was read. Empty for the whole page.")
    markdown: str = Field(description="The main text, in GitHub's Markdown.")
    part: int = Field(description="Which part this is, from 1.")
    parts: int = Field(description="How many parts there are.")
    sections: list[Section] = Field(description=f"The first {stored_pages.MOST_SECTIONS} headings of all the parts.")
    fetched: datetime = Field(description="When the page was last fetched.")


class Source(Schema):
    name: str = Field(description="To search only this source, add source:NAME to a query.")
    seeds: list[str] = Field(description="The addresses that its sites start at.")
    pages: int = Field(description="Its pages in the index.")
    updated: datetime | None = Field(description="Every one of its sites was crawled or imported since this time.")


class Sources(Schema):
    sources: list[Source] = Field(description="By name.")


def sources_for(viewer: Viewer) -> dict[str, Any]:
    times = dict(Site.objects.values_list("seed", "status__last_success_at"))

    def updated(source: visibility.Source) -> datetime | None:
        known = [time for seed in source.seeds if (time := times.get(seed))]
        return min(known) if len(known) == len(source.seeds) else None

    return {"sources": [source._asdict() | {"updated": updated(source)} for source in visibility.sources(viewer)]}


@api.get("/read", response=Reading)
def read(
    request: HttpRequest,
    url: Annotated[str, Query(description=URL)],
    section: Annotated[str, Query(description=SECTION)] = "",
    part: Annotated[int, Query(description=PART)] = 1,
    max_tokens: Annotated[int, Query(description=MAX_TOKENS)] = stored_pages.PART_TOKENS,
) -> stored_pages.PagePart:
    """A stored page, or one section of it, as Markdown. This fetches nothing."""
    return stored_pages.read(url, section, part, max_tokens, viewer_of(request))


@api.get("/sources", response=Sources)
def sources(request: HttpRequest) -> dict[str, Any]:
    """The sources that the caller may see, and how fresh they are."""
    return sources_for(viewer_of(request))
