"""Pushed documents: put, delete and bulk."""

import codecs
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Annotated, Any

import orjson
from django.http import HttpRequest
from ninja import Field, Path, Schema, Status
from ninja.errors import HttpError

from searchsite.corpus.states import State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.errors import InputError
from searchsite.sources import pushed
from searchsite.sources.pushed import Description, Push, PushedDocument
from searchsite.text.inputs.files import decode_file, evident_encoding
from searchsite.web.api.base import api
from searchsite.web.api.crawling import FILE_IN_THE_BODY, SiteToken, site_of_the_token

Name = Annotated[str, Path(description="The site's seed is push:NAME.")]
Key = Annotated[str, Path(description="The sender's own name for the document.")]
ONE = {"application/json": {"schema": PushedDocument.model_json_schema()}} | FILE_IN_THE_BODY
MANY = {"application/x-ndjson": {"schema": {"type": "string"}}}
DOCUMENT = "/sources/{name}/documents/{path:key}"
# What curl sends unless it is told otherwise, and what holds fields whatever it is called.
JSON_TYPES = ("application/json", "application/x-www-form-urlencoded", "")


class Stored(Schema):
    key: str = Field(description="As it was given.")
    title: str = Field(description="The title that results show.")
    note: str = Field(description="Empty unless only a part of it could be read.")


class RefusedLine(Schema):
    line: int = Field(description="Its number, from 1.")
    detail: str = Field(description="The cause.")


class Bulk(Schema):
    stored: int = Field(description="Lines whose document was stored.")
    deleted: int = Field(description="Lines whose key is now gone.")
    refused: list[RefusedLine] = Field(description="The others, which changed nothing.")


def _push_to(request: HttpRequest, name: str) -> Push:
    if (site := site_of_the_token(request)).seed != f"push:{name}":
        raise HttpError(403, f"This token is for {site}.")
    return Push(site)


@api.put(DOCUMENT, response=Stored, auth=SiteToken(), openapi_extra={"requestBody": {"content": ONE}})
def put_document(request: HttpRequest, name: Name, key: Key) -> dict[str, str]:
    """Add or replace a document: JSON, or a file's bytes under its own Content-Type with the fields in the query."""
    push, body = _push_to(request, name), request.read()
    if request.content_type not in JSON_TYPES:
        about = pushed.checked(Description, _fields_in_the_query(request))
        reading = push.file(key, about, body, request.headers["Content-Type"])
    elif request.GET:
        raise InputError("with a JSON body, every field goes in the body; a file needs its own Content-Type")
    else:
        reading = push.document(key, _parsed(_in_utf_8(body)))
    [(_, outcome)] = push.store([(1, reading)])
    if not outcome.document:
        raise HttpError(422, f"It was not stored: {outcome.reason}.")
    return {"key": key, "title": outcome.document.title, "note": outcome.reason}


def _fields_in_the_query(request: HttpRequest) -> dict[str, Any]:
    """A list repeats its name, and `readers=` is the empty one. `fields` is JSON, or each is fields.NAME=value."""
    given: dict[str, Any] = {}
    for name, values in request.GET.lists():
        if name.startswith("fields."):
            given["fields"] = {**given.get("fields", {}), name.removeprefix("fields."): values}
        elif name == "fields":
            given[name] = _parsed(values[0].encode())
        else:
            given[name] = list(filter(None, values)) if name in ("tags", "readers") else values[-1]
    return given


def _in_utf_8(body: bytes) -> bytes:
    """PowerShell saves JSON in UTF-16."""
    return decode_file(body, "the body").encode() if evident_encoding(body) not in (None, "utf-8-sig") else body


def _parsed(text: bytes) -> dict[str, Any]:
    try:
        parsed = orjson.loads(text.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise InputError(f"it is not JSON: {error.msg}") from None
    if not isinstance(parsed, dict):
        raise InputError("it is not a JSON object")
    return parsed


@api.delete(DOCUMENT, response={204: None}, auth=SiteToken())
def delete_document(request: HttpRequest, name: Name, key: Key) -> Status[None]:
    """Remove a document. A key that is not there is no error."""
    push = _push_to(request, name)
    list(push.store([(1, push.deletion(key))]))
    return Status(204, None)


@api.post(
    "/sources/{name}/documents", response=Bulk, auth=SiteToken(), openapi_extra={"requestBody": {"content": MANY}}
)
def push_documents(request: HttpRequest, name: Name) -> Bulk:
    """JSON Lines: each has a `key`, and either a document or "delete": true. A refused line stops no other."""
    push, body, reply = _push_to(request, name), _in_utf_8(request.read()), Bulk(stored=0, deleted=0, refused=[])
    if max(map(body.rstrip().count, (b"\n", b"\r"))) >= pushed.MAX_LINES:
        raise HttpError(413, f"A request may have {pushed.MAX_LINES:,} lines.")

    def changes() -> Iterator[tuple[int, Outcome | Future[Outcome]]]:
        for number, line in enumerate(body.splitlines(), 1):
            try:
                if line.strip():
                    yield number, push.line(_parsed(line))
            except InputError as error:
                reply.refused.append(RefusedLine(line=number, detail=str(error)))

    for number, outcome in push.store(changes()):
        reply.stored += outcome.state == State.INDEXED
        reply.deleted += outcome.state == State.UNKNOWN
        if outcome.state not in (State.INDEXED, State.UNKNOWN):
            reply.refused.append(RefusedLine(line=number, detail=outcome.reason))
    reply.refused.sort(key=lambda each: each.line)
    return reply
