"""What the search box asks while one types."""

from dataclasses import asdict
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Query, Schema

from searchsite.search import instant as instant_search
from searchsite.web.api.base import api
from searchsite.web.api.searching import TRANSLATIONS, VERSION, VERSIONS, OtherEdition, QuotedAnswer
from searchsite.web.viewers import viewer_of
from searchsite.web.views.languages import languages_of

MOST_PAGES = 20
SPANS = "Each match's start and end, in code points of the {}."


class InstantSection(Schema):
    link: str = Field(description="The page's address, with a #fragment that opens it at the snippet.")
    heading: str = Field(description="Empty at the top of the page.")
    heading_highlights: list[tuple[int, int]] = Field(description=SPANS.format("heading"))
    snippet: str = Field(description="A few sentences that show the match, in plain text.")
    highlights: list[tuple[int, int]] = Field(description=SPANS.format("snippet"))


class InstantPage(Schema):
    url: str = Field(description="The page's address.")
    title: str = Field(description="The page's title.")
    title_highlights: list[tuple[int, int]] = Field(description=SPANS.format("title"))
    lang: str = Field(description="Its language's code, such as en.")
    kind: str = Field(description="As in a search's results.")
    source: str = Field(description="The name of the source that it belongs to.")
    pinned: bool = Field(description="Whether the operator put it first for this query.")
    sections: list[InstantSection] = Field(description="At least one, the best first.")
    version: str = Field(description=VERSION)
    versions: list[OtherEdition] = Field(description=VERSIONS)
    translations: list[OtherEdition] = Field(description=TRANSLATIONS)


class InstantAnswer(Schema):
    query: str = Field(description="As it was searched: with the sources' filters, and its last word completed.")
    corrected: str | None = Field(description="The query with its spelling corrected; the pages are for that.")
    suggestion: str | None = Field(description="The query in a spelling that was not applied.")
    look_for: str | None = Field(description="After a miss, what an on-demand crawl could look for.")
    are_related: bool = Field(description="Whether nothing matched, and the pages are only near in meaning.")
    answer: QuotedAnswer | None = Field(description="For a question, the text that is likely to answer it.")
    filters: dict[str, int] = Field(description="A few that would narrow the results, with their counts.")
    pages: list[InstantPage] = Field(description="The best first.")


@api.get("/instant", response=InstantAnswer)
def instant(
    request: HttpRequest,
    q: Annotated[str, Query(description="What has been typed so far. A space at the end finishes the last word.")] = "",
    source: Annotated[str, Query(description="Sources' names, separated by commas. Empty for all.")] = "",
    limit: Annotated[int, Query(description="How many pages.", ge=1, le=MOST_PAGES)] = 8,
) -> dict[str, Any]:
    """Search as one types: the last word may be unfinished. This starts no crawl, and is not counted as a search."""
    sources = [name.strip() for name in source.split(",") if name.strip()]
    answer = instant_search.search(q, sources, limit, languages_of(request), viewer_of(request))
    pages = [vars(result) | {"sections": list(map(asdict, sections))} for result, sections in answer.results]
    return vars(answer) | {"answer": answer.quoted, "pages": pages}
