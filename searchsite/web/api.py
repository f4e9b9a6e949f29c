"""The JSON API."""

import json
import shutil
import tempfile
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import Field, NinjaAPI, Schema, Status
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.security import HttpBearer

from searchsite import VERSION, home
from searchsite.accounts import limits
from searchsite.crawls import lookups, reports
from searchsite.crawls.models import CrawlRun, PushToken
from searchsite.crawls.owners.site_file import SiteFile
from searchsite.crawls.owners.site_import import ForeignSiteError, import_site
from searchsite.errors import InputError, OrbweaveError
from searchsite.operations.page_states import status_of_url
from searchsite.search import engine
from searchsite.search.results import similar
from searchsite.search.vectors.progress import progress
from searchsite.search.wordlists.pages import pages_of
from searchsite.text.tokens import clean, lower
from searchsite.web.views.languages import languages_of

api = NinjaAPI(title="Orbweave", version=VERSION, docs_url=None, urls_namespace="api")  # /api/docs is a page of our own


class Result(Schema):
    url: str
    link: str = Field(description="The URL, with its best section's #fragment.")
    title: str
    section: str = Field(description="That section's heading.")
    snippet: str = Field(description="Plain text.")
    highlights: list[tuple[int, int]] = Field(description="Start and end, in characters of the snippet.")
    score: float
    matches: int
    children: int
    published: datetime | None
    author: str
    lang: str
    kind: str
    also: list[str] = Field(description="The URLs of its copies.")
    parts: dict[str, float] = Field(description="The score is their sum, times the factors.")
    factors: dict[str, float]
    passage: str = Field("", description="The text of its best section.")


class Answer(Schema):
    query: str
    total: int
    corrected: str | None = Field(description="The query with its spelling corrected; the results are for that.")
    missing: list[str] = Field(description="The query's words that no page has.")
    results: list[Result]
    facets: dict[str, dict[str, int]] = Field(description="Counts by site, lang and kind, if asked for.")
    related: list[Result] = Field([], description="Pages that are near in meaning, if there are no results.")
    suggestion: str | None = Field(None, description="The query in a spelling that was not applied.")
    excluded: list[str] = Field([], description="The words and phrases that a - left out.")


class Similar(Schema):
    results: list[Result]


class Suggestions(Schema):
    suggestions: list[str]


class WordPage(Schema):
    url: str
    title: str
    rank: float
    matches: int
    frequency: float
    children: int
    depth: int | None
    parent: str | None
    sentence: str


class Word(Schema):
    word: str
    pages: list[WordPage]


class Page(Schema):
    url: str
    state: str = Field(description="indexed, queued, duplicate, redirect, gone, failed, blocked, skipped or unknown.")
    reason: str
    status: int | None
    depth: int | None
    parent: str | None
    children: int
    title: str
    target: str | None = Field(description="Where it redirects to, or the page that it is a copy of.")


class Stats(Schema):
    pages: int
    words: int
    hosts: int
    sites: int
    queued: int
    runs: int = Field(description="Crawls that are running or waiting.")
    embedded: int = Field(0, description="Pages that have their vectors.")


class Lookup(Schema):
    id: UUID = Field(validation_alias="public_id")
    word: str
    state: str = Field(description="queued, running, done, stopped or failed.")
    pages: int = Field(validation_alias="fetched", description="Looked at so far.")
    sites: int = Field(validation_alias="hosts")
    found: int = Field(description="Pages with the word.")


class Pushed(Schema):
    site: str
    pages: int


@api.exception_handler(OrbweaveError)
def refuse(request: HttpRequest, error: Any) -> HttpResponse:
    statuses = {ForeignSiteError: 403, InputError: 400, lookups.BusyError: 429}
    status = next((status for kind, status in statuses.items() if isinstance(error, kind)), 503)
    response = api.create_response(request, {"detail": str(error)}, status=status)
    if status == 429:
        response["Retry-After"] = "60"
    return response


@api.exception_handler(ValidationError)
def refuse_parameters(request: HttpRequest, error: Any) -> HttpResponse:
    """In one sentence, like every other refusal."""
    return refuse(request, InputError("; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors)))


@api.exception_handler(AuthenticationError)
def refuse_token(request: HttpRequest, error: Any) -> HttpResponse:
    detail = "The token is missing, wrong or revoked. Whoever runs this installation makes one in the admin."
    response = api.create_response(request, {"detail": detail}, status=401)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(OperationalError)
def unavailable(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"detail": "The database is busy or away. Try again."}, status=503)


@api.get("/search", response=Answer)
def search(
    request: HttpRequest, q: str = "", sort: Literal["best", "hits", "tfidf", "newest"] = "best", limit: int = 10,
    offset: int = 0, mend: bool = True, facets: bool = False, mode: Literal["auto", "words"] = "auto",
) -> engine.Answer:  # fmt: skip
    """Search the index. This starts no crawl. A limit over 100 counts as 100. `mode=words` leaves meaning out."""
    return engine.search(
        q,
        sort=sort,
        limit=min(limit, engine.MAX_LIMIT),
        offset=offset,
        mend=mend,
        facets=facets,
        mode=mode,
        languages=languages_of(request),
    )


@api.get("/suggest", response=Suggestions)
def suggest(request: HttpRequest, q: str = "") -> dict[str, Any]:
    """Complete a query, from titles, headings and words."""
    return {"suggestions": engine.suggest(q)}


@api.get("/similar", response=Similar)
def similar_pages(request: HttpRequest, url: str, limit: int = 10) -> dict[str, Any]:
    """The pages most like one, by TF-IDF cosine."""
    return {"results": similar.similar_to(url, limit=max(0, min(limit, engine.MAX_LIMIT)))}


@api.get("/words/{path:word}", response=Word)
def word(request: HttpRequest, word: str) -> dict[str, Any]:
    """A word's or a phrase's best pages, as they are stored. There are none for one that is not counted."""
    word = lower(clean(word))
    return {"word": word, "pages": pages_of(word)}


@api.get("/page", response=Page)
def page(request: HttpRequest, url: str) -> object:
    """Where a URL stands, and why."""
    return status_of_url(url).page


@api.get("/stats", response=Stats)
def stats(request: HttpRequest) -> dict[str, int]:
    """The size of the index."""
    return reports.totals() | {"embedded": progress().embedded}


WORD_IN_THE_BODY = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}


@api.post(
    "/lookups",
    response={202: Lookup},
    openapi_extra={"requestBody": {"content": {"application/json": {"schema": WORD_IN_THE_BODY}}}},
)
def start_lookup(request: HttpRequest) -> Status[CrawlRun]:
    """Have the known sites searched for a word: {"word": "otter"}, as JSON or a form. One word has one run."""
    try:
        body = request.POST if "form" in (request.content_type or "") else json.loads(request.body or "{}")
        word = body.get("word") or request.GET.get("word")
    except (ValueError, AttributeError, RecursionError):
        word = None
    if not isinstance(word, str):
        raise InputError('Name the word to look for: {"word": "otter"}')
    return Status(202, lookups.request(word, lambda: limits.LOOKUPS.allows(limits.visitor_of(request))))


@api.get("/lookups/{id}", response=Lookup)
def lookup(request: HttpRequest, id: str) -> CrawlRun:
    """Follow an on-demand crawl."""
    if not (found := lookups.by_ids([id])):
        raise HttpError(404, "There is no such lookup.")
    return found[0]


class SiteToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> PushToken | None:
        return PushToken.objects.filter(digest=PushToken.digest_of(token), revoked=False).select_related("site").first()


@api.post("/sites/push", response=Pushed, auth=SiteToken())
def push(request: HttpRequest) -> dict[str, Any]:
    """Replace a site's pages. The body is an owner's file, plain or gzipped; the bearer token is that site's."""
    token: PushToken = request.auth  # type: ignore[attr-defined]
    with tempfile.TemporaryFile(dir=home.folder()) as file:
        shutil.copyfileobj(request, file)
        checked = SiteFile.check(file, "the file")
        site = import_site(checked, only=token.site)
    PushToken.objects.filter(id=token.id).update(used_at=timezone.now())
    return {"site": site.seed, "pages": len(checked.urls)}
