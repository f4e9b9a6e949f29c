"""Documents that a program sends. Each is stored before the reply, so its readers hold from then on."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from django.utils import timezone
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, model_validator

from searchsite.corpus.access.directory import scope_of
from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier.plans import language_of
from searchsite.corpus.models import Site, SiteStatus
from searchsite.corpus.sites.options import web_address
from searchsite.corpus.states import State
from searchsite.corpus.writing import retention
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter
from searchsite.errors import InputError
from searchsite.extract.files import MAX_CHARACTERS
from searchsite.search import fields as search_fields
from searchsite.sources import Content, Item, documents
from searchsite.sources.storing import store
from searchsite.text.documents import KINDS, MAX_TITLE_LENGTH
from searchsite.text.ids import stable_id

MAX_KEY_LENGTH, MAX_READERS, MAX_FIELDS, MAX_VALUES, MAX_VALUE_LENGTH = 500, 1000, 30, 100, 200
MAX_LINES = 10_000
DOCUMENTS_AT_ONCE = 200
BODIES = {"text": "text/plain", "markdown": "text/markdown", "html": "text/html"}


def _address(text: str) -> str:
    try:
        return web_address("it", text)
    except InputError as error:
        raise ValueError(str(error)) from None


def _field_name(name: str) -> str:
    if not search_fields.is_custom(name):
        raise ValueError("a field's name is up to 40 letters, digits and underscores, and no filter's own")
    if name.lower() in ("readers", "visible", "acl"):
        raise ValueError("a field restricts nobody: give `readers` for that, or choose another name")
    return name


def _distinct_names(fields: dict[str, Any]) -> dict[str, Any]:
    if len(set(map(str.lower, fields))) < len(fields):
        raise ValueError("two names differ only in case")
    return fields


def _reader(text: str) -> str:
    if not re.fullmatch(r"(?:user|group):(?!\s)(?:(?!,\s*(?:user|group):)[^\x00-\x1f])+(?<!\s)", text):
        raise ValueError("write each reader by itself, as user:NAME or group:NAME")
    return text


def _moment(given: object) -> datetime:
    """pydantic would take 2024 for seconds since 1970."""
    moment = datetime.fromisoformat(str(given))
    if not 1000 <= moment.year < 9000:
        raise ValueError("its year is out of range; leave it out if there is no date")
    return moment.replace(tzinfo=moment.tzinfo or UTC)


Value = Annotated[str, Field(max_length=MAX_VALUE_LENGTH, coerce_numbers_to_str=True)]
Values = Annotated[list[Value], Field(max_length=MAX_VALUES, fail_fast=True)]
Reader = Annotated[str, Field(max_length=260), AfterValidator(_reader)]
Fields = dict[Annotated[str, AfterValidator(_field_name)], Value | bool | Values | None]


class Description(BaseModel, extra="forbid"):
    title: str = Field("", max_length=10 * MAX_TITLE_LENGTH, description="By default, the body's own.")
    url: Annotated[str, AfterValidator(_address)] | None = Field(None, description="Where people open it.")
    author: Value | None = Field(None, description="A name.")
    published: Annotated[datetime, BeforeValidator(_moment)] | None = Field(
        None, description="A day or a time, in ISO 8601."
    )
    lang: Value | None = Field(None, description="Its language's code; by default it is detected.")
    kind: Literal[*KINDS] | None = Field(None, description="What it is shown as.")  # type: ignore[valid-type]
    version: Value | None = Field(None, description="Of the product that it describes.")
    tags: Values = Field([], description="For the filter and the facet `tag`.")
    fields: Annotated[Fields, AfterValidator(_distinct_names)] = Field(
        {}, max_length=MAX_FIELDS, description="Each becomes a filter and a facet."
    )
    readers: Annotated[list[Reader], Field(max_length=MAX_READERS, fail_fast=True)] | None = Field(
        None,
        description="Each user:NAME or group:NAME. With none, the site decides; [] leaves only superusers.",
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value is not None}

    def with_body(self, body: bytes | str) -> Content:
        named = {name: str(each).lower() if isinstance(each, bool) else each for name, each in self.fields.items()}
        return Content(
            body,
            **self.model_dump(include={"title", "author", "lang", "kind", "version", "tags"}, exclude_none=True),
            published=self.published,
            fields={name: values for name, values in named.items() if values},
        )


class PushedDocument(Description):
    text: str | None = Field(None, description="The body, as plain text. Give one of these three.")
    markdown: str | None = Field(None, description="The body, as Markdown.")
    html: str | None = Field(None, description="The body, as HTML.")

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if sum(getattr(self, name) is not None for name in BODIES) != 1:
            raise ValueError(f"give one of {', '.join(BODIES)}")
        return self


def checked(model: type[Description], given: Any) -> Any:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, each['loc'][:2]))[:80]}: {each['msg']}" for each in error.errors()[:5])
        raise InputError("; ".join(fault.removeprefix(": ") for fault in dict.fromkeys(faults))) from None


class Push:
    """One request's changes to a site, which are stored in the order that they are given in."""

    def __init__(self, site: Site) -> None:
        self._site, self._language, self._writer = site, language_of(site.id), PageWriter()

    def document(self, key: object, given: Any) -> Future[Outcome]:
        sent: PushedDocument = checked(PushedDocument, given)
        [(name, body)] = sent.model_dump(include=set(BODIES), exclude_none=True).items()
        if len(body) > MAX_CHARACTERS:
            raise InputError(f"a document's text may have {MAX_CHARACTERS:,} characters")
        return self.file(key, sent, body, BODIES[name])

    def file(self, key: object, about: Description, body: bytes | str, media_type: str) -> Future[Outcome]:
        item = Item(self._checked(key), "", about.url or "", media_type=media_type)
        outcome = documents.outcome_for(self._site, item)
        if outcome.state != State.QUEUED:
            raise UnsupportedError(f"files of the type {media_type[:100]!r} are not read")
        if not scope_of(self._site).takes(outcome.url):
            raise InputError("the site's patterns leave this key out")
        outcome.readers = about.readers
        return documents.start_reading(outcome, item, about.with_body(body), self._language)

    def deletion(self, key: object) -> Outcome:
        return Outcome.deletion(documents.address_of(self._site, self._checked(key)))

    def line(self, given: dict[str, Any]) -> Outcome | Future[Outcome]:
        key, is_a_deletion = given.pop("key", None), given.pop("delete", False)
        if is_a_deletion is False:
            return self.document(key, given)
        if given or is_a_deletion is not True:
            raise InputError('a deletion has only a key and "delete": true')
        return self.deletion(key)

    def _checked(self, key: object) -> str:
        key = str(key) if type(key) is int else key
        if not (isinstance(key, str) and 0 < len(key) <= MAX_KEY_LENGTH and key.isprintable()):
            raise InputError(f"it needs a key: text of up to {MAX_KEY_LENGTH} characters")
        if not {"", ".", ".."}.isdisjoint(key.split("/")):
            raise InputError("a key may have slashes, but no step that is empty, . or ..")
        return key

    def store(self, changes: Iterable[tuple[int, Outcome | Future[Outcome]]]) -> Iterator[tuple[int, Outcome]]:
        """Each has a number. Gives them back once they are stored; one that could not be read changes nothing."""
        for batch in bulk.batches(changes, DOCUMENTS_AT_ONCE):
            done = [(number, each.result() if isinstance(each, Future) else each) for number, each in batch]
            last = {each.url: each for _, each in done if each.state in (State.INDEXED, State.UNKNOWN)}
            with writing():
                if not Site.objects.filter(id=self._site.id, blocked=False).exists():
                    raise InputError(f"{self._site} is blocked")
                store(self._site, [each for each in last.values() if each.document], self._writer)
                if deleted := [stable_id(each.url) for each in last.values() if not each.document]:
                    retention.release(self._site, deleted)
                    self._writer = PageWriter()
                SiteStatus.objects.filter(site=self._site).update(last_success_at=timezone.now())
            yield from done


class UnsupportedError(InputError):
    pass
