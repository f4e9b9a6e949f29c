"""The API's ways to find pages."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import HttpRequest, HttpResponse
from ninja import Field, Path, Query, Schema
from pydantic import BaseModel, ConfigDict

from searchsite.search import engine, fields
from searchsite.search.results import similar
from searchsite.search.wordlists.pages import pages_of
from searchsite.text.analysis.tokens import clean, lower
from searchsite.text.documents import KINDS
from searchsite.web import search_counts
from searchsite.web.api.base import api
from searchsite.web.viewers import viewer_of
from searchsite.web.views.languages import languages_of

FILTERS = ", ".join(f"{name}:{each.example}" for name, each in fields.filters().items())
FACETS = ", ".join(each.name for each in fields.facets()) + " and each custom field"
QUERY = (
    'Words or a question. It may have "phrases", +required and -excluded words, and filters: '
    f"{FILTERS}, and NAME:value for a custom field."
)
SORT = "By relevance, by the number of matches, by TF-IDF alone, or by the date of publication."
MODE = "`words` leaves meaning out."
RECORD = "Whether it counts as a search in the dashboard. Send false while a person is still typing."
ANSWER = "For a question, the text that is likely to answer it. It comes with the first results, in the order `best`."
VERSION = "Of the manual that it is part of. Empty if it has none."
VERSIONS = "The page in the manual's other versions, the most current first."
TRANSLATIONS = "The page in other languages."
CHILDREN = "How many different URLs it links to."
Limit = Annotated[int, Query(description=f"How many results. Over {engine.MAX_LIMIT} counts as {engine.MAX_LIMIT}.")]


class OtherEdition(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    name: str = Field(description="Its version, or its language's code.")
    url: str = Field(description="Its address.")


class Result(BaseModel):
    model_config = ConfigDict(from_attributes=True)  # a Schema reads each field through Python, several times slower

    url: str = Field(description="The page's address.")
    link: str = Field(description="The URL, with its best section's #fragment.")
    title: str = Field(description="The page's title.")
    section: str = Field(description="That section's heading.")
    snippet: str = Field(description="A few sentences that show the match, in plain text.")
    highlights: list[tuple[int, int]] = Field(description="Each match's start and end, in characters of the snippet.")
    score: float = Field(description="Higher is better. It compares only the results of one query.")
    matches: int = Field(description="How often the query's words stand in the page.")
    children: int = Field(description=CHILDREN)
    published: datetime | None = Field(description="When it was published, if it says.")
    author: str = Field(description="Empty if it names none.")
    lang: str = Field(description="Its language's code, such as en.")
    kind: str = Field(description=f"One of {', '.join(KINDS)}.")
    also: list[str] = Field(description="The URLs of its copies.")
    parts: dict[str, float] = Field(description="The score is their sum, times the factors.")
    factors: dict[str, float] = Field(description="What the sum of the parts is multiplied by.")
    passage: str = Field("", description="The text of its best section.")
    source: str = Field("", description="The name of the source that it belongs to.")
    pinned: bool = Field(False, description="Whether an operator has put it first for this query.")
    tags: list[str] = Field([], description="Its tags or labels.")
    fields: dict[str, list[str]] = Field({}, description="The values of its custom fields, such as a ticket's state.")
    deep_link: str = Field("", description="`link`, with a text fragment if the snippet is far below its anchor.")
    version: str = Field("", description=VERSION)
    versions: list[OtherEdition] = Field([], description=VERSIONS)
    translations: list[OtherEdition] = Field([], description=TRANSLATIONS)


class QuotedAnswer(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    text: str = Field(description="A page's own sentences, table row, list or command: up to 400 characters.")
    highlights: list[tuple[int, int]] = Field(description="Each match's start and end, in characters of the text.")
    url: str = Field(description="The page's address.")
    link: str = Field(description="The URL, with a #fragment that opens it at the text.")
    title: str = Field(description="The page's title.")
    section: str = Field(description="The heading that the text stands under. Empty at the top of the page.")
    lang: str = Field(description="The page's language's code, such as en.")


class Answer(BaseModel):
    query: str = Field(description="As it was given.")
    total: int = Field(description="How many pages match. Copies, versions and translations count once.")
    corrected: str | None = Field(description="The query with its spelling corrected; the results are for that.")
    missing: list[str] = Field(description="The query's words that no page has.")
    answer: QuotedAnswer | None = Field(None, description=ANSWER)
    results: list[Result] = Field(description="In the order that was asked for.")
    facets: dict[str, dict[str, int]] = Field(description=f"Counts by {FACETS}, if asked for.")
    related: list[Result] = Field([], description="Pages that are near in meaning, if there are no results.")
    suggestion: str | None = Field(None, description="The query in a spelling that was not applied.")
    excluded: list[str] = Field([], description="The words and phrases that a - left out.")


class Similar(Schema):
    results: list[Result] = Field(description="The most alike first.")


class Suggestions(Schema):
    suggestions: list[str] = Field(description="Whole queries, the best first.")


class WordPage(Schema):
    url: str = Field(description="The page's address.")
    title: str = Field(description="The page's title.")
    rank: float = Field(description="Its stored rank for the word. Higher is better.")
    matches: int = Field(description="How often the word stands in its title and visible text.")
    frequency: float = Field(description="The matches, relative to the page's length.")
    children: int = Field(description=CHILDREN)
    depth: int | None = Field(description="How many links it is from the seed.")
    parent: str | None = Field(description="The page that links to it on the shortest way from the seed.")
    sentence: str = Field(description="Where the word stands.")


class Word(Schema):
    word: str = Field(description="In lower case.")
    pages: list[WordPage] = Field(description="The best first.")


@api.get("/search", response=Answer)
def search(
    request: HttpRequest,
    q: Annotated[str, Query(description=QUERY)] = "",
    sort: Annotated[Literal["best", "hits", "tfidf", "newest"], Query(description=SORT)] = "best",
    limit: Limit = 10,
    offset: Annotated[int, Query(description=f"How many results to skip, up to {engine.MAX_OFFSET:,}.")] = 0,
    mend: Annotated[bool, Query(description="Whether to correct the spelling.")] = True,
    facets: Annotated[bool, Query(description=f"Whether to count the matches by {FACETS}.")] = False,
    mode: Annotated[Literal["auto", "words"], Query(description=MODE)] = "auto",
    record: Annotated[bool, Query(description=RECORD)] = True,
) -> HttpResponse:
    """Search the index. This starts no crawl."""
    answer = engine.search(
        q,
        sort=sort,
        limit=min(limit, engine.MAX_LIMIT),
        offset=offset,
        mend=mend,
        facets=facets,
        mode=mode,
        languages=languages_of(request),
        viewer=viewer_of(request),
    )
    if record and not offset:
        search_counts.count(request, answer)
    results = {name: [_fields(Result, each) for each in getattr(answer, name)] for name in ("results", "related")}
    quoted = answer.quoted and _fields(QuotedAnswer, answer.quoted)
    return api.create_response(request, _fields(Answer, answer, answer=quoted, **results), status=200)


def _fields(schema: type[BaseModel], source: object, **given: object) -> dict[str, object]:
    """Those that the schema names. What the engine has just made needs no validation, which is slow."""
    values = vars(source) | given
    return {name: values[name] for name in schema.model_fields}


@api.get("/suggest", response=Suggestions)
def suggest(
    request: HttpRequest, q: Annotated[str, Query(description="What has been typed so far.")] = ""
) -> dict[str, Any]:
    """Complete a query, from titles, headings and words."""
    return {"suggestions": engine.suggest(q, viewer_of(request))}


@api.get("/similar", response=Similar, operation_id="similar")
def similar_pages(
    request: HttpRequest, url: Annotated[str, Query(description="A page in the index.")], limit: Limit = 10
) -> dict[str, Any]:
    """The pages most like one, by TF-IDF cosine."""
    return {"results": similar.similar_to(url, limit=max(0, min(limit, engine.MAX_LIMIT)), viewer=viewer_of(request))}


@api.get("/words/{path:word}", response=Word)
def word(request: HttpRequest, word: Annotated[str, Path(description="A word or a phrase.")]) -> dict[str, Any]:
    """A word's or a phrase's best pages, as they are stored. There are none for one that is not counted."""
    word = lower(clean(word))
    return {"word": word, "pages": pages_of(word, viewer_of(request))}
