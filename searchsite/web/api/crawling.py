"""The API's view of crawls: where a URL stands, on-demand crawls, and owners' files."""

import json
import shutil
import tempfile
from typing import Annotated, Any, cast
from uuid import UUID

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Path, Query, Schema, Status
from ninja.errors import HttpError
from ninja.security import HttpBearer
from pydantic import ConfigDict

from searchsite.accounts import limits
from searchsite.corpus.models import Site
from searchsite.crawls import lookups, recrawls, visible_counts
from searchsite.crawls.models import CrawlRun, PushToken
from searchsite.errors import InputError
from searchsite.operations.diagnosis.page_states import status_of_url
from searchsite.process import home
from searchsite.process.deferred_writes import write_soon
from searchsite.sources.owners.site_file import SiteFile
from searchsite.sources.owners.site_import import import_site
from searchsite.web.api.base import api
from searchsite.web.viewers import viewer_of


class Page(Schema):
    url: str = Field(description="The address, in its canonical form.")
    state: str = Field(description="indexed, queued, duplicate, redirect, gone, failed, blocked, skipped or unknown.")
    reason: str = Field(description="Why it is in that state, in words.")
    status: int | None = Field(description="The HTTP status that it last answered with.")
    depth: int | None = Field(description="How many links it is from the seed.")
    parent: str | None = Field(description="The page that links to it on the shortest way from the seed.")
    children: int = Field(description="How many different URLs it links to.")
    title: str = Field(description="Empty unless the page was read.")
    target: str | None = Field(description="Where it redirects to, or the page that it is a copy of.")


class Stats(Schema):
    pages: int = Field(description="Pages in the index.")
    words: int = Field(description="Words and phrases in the dictionary.")
    hosts: int = Field(description="Hosts that have pages in the index.")
    sites: int = Field(description="Known sites.")
    queued: int = Field(description="URLs that wait to be fetched.")
    runs: int = Field(description="Crawls that are running or waiting.")
    embedded: int = Field(0, description="Pages that have their vectors.")


class Lookup(Schema):
    id: UUID = Field(validation_alias="public_id", description="To follow it by.")
    word: str = Field(description="What it looks for.")
    state: str = Field(description="queued, running, done, stopped or failed.")
    pages: int = Field(validation_alias="fetched", description="Pages fetched so far.")
    sites: int = Field(validation_alias="hosts", description="Hosts visited so far.")
    found: int = Field(description="Pages with the word.")


class Pushed(Schema):
    site: str = Field(description="The site's seed.")
    pages: int = Field(description="Pages in the file.")


@api.get("/page", response=Page)
def page(request: HttpRequest, url: Annotated[str, Query(description="Any http or https URL.")]) -> object:
    """Where a URL stands, and why."""
    return status_of_url(url, viewer_of(request)).as_published


@api.get("/stats", response=Stats)
def stats(request: HttpRequest) -> dict[str, int]:
    """The size of the index."""
    return visible_counts.totals(viewer_of(request))


WORD = {"type": "string", "description": "A word or a phrase."}
WORD_IN_THE_BODY = {"type": "object", "properties": {"word": WORD}, "required": ["word"]}
FILE_IN_THE_BODY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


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
    visitor = limits.visitor_of(request)
    return Status(202, lookups.request(word, lambda: limits.LOOKUPS.allows(visitor), viewer=viewer_of(request)))


@api.get("/lookups/{id}", response=Lookup)
def lookup(request: HttpRequest, id: Annotated[str, Path(description="The id that starting it gave.")]) -> CrawlRun:
    """Follow an on-demand crawl."""
    if not (found := lookups.by_ids([id], viewer_of(request))):
        raise HttpError(404, "There is no such lookup.")
    return found[0]


class SiteToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> PushToken | None:
        valid = PushToken.objects.filter(digest=PushToken.digest_of(token), revoked=False)
        if (found := valid.select_related("site").first()) and request.method != "GET":
            write_soon(lambda: valid.update(used_at=timezone.now()))
        return found


def site_of_the_token(request: HttpRequest) -> Site:
    return cast(Site, request.auth.site)  # type: ignore[attr-defined]


class Recrawl(Schema):
    model_config = ConfigDict(extra="forbid")

    urls: list[str] = Field(
        [], max_length=recrawls.MAX_URLS, description="Pages of the token's site. A source needs none."
    )


NO_URLS = Recrawl(urls=[])  # for a request with no body


@api.post("/recrawl", response={202: Recrawl}, auth=SiteToken())
def recrawl(request: HttpRequest, asked: Recrawl = NO_URLS) -> Status[Recrawl]:
    """Have new, changed or deleted pages visited next. The bearer token is their site's."""
    recrawls.request(site_of_the_token(request), asked.urls)
    return Status(202, asked)


@api.post(
    "/sites/push", response=Pushed, auth=SiteToken(), openapi_extra={"requestBody": {"content": FILE_IN_THE_BODY}}
)
def push(request: HttpRequest) -> dict[str, Any]:
    """Replace a site's pages. The body is an owner's file, plain or gzipped; the bearer token is that site's."""
    with tempfile.TemporaryFile(dir=home.folder()) as file:
        shutil.copyfileobj(request, file)
        checked = SiteFile.check(file, "the file")
        site = import_site(checked, only=site_of_the_token(request))
    return {"site": site.seed, "pages": len(checked.urls)}
