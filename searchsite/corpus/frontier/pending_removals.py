"""An answer that would remove a stored page or replace all its text is not written when it comes. It waits
until `removals` can judge it beside the rest of the pass."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Any, Self
from zlib import compress, decompress

from searchsite.corpus.frontier.protocol import Visit
from searchsite.corpus.models import Site, SiteUrl, Url
from searchsite.corpus.states import State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.reasons import Reason
from searchsite.text.analysis import similarity
from searchsite.text.documents import Document, soft_errors
from searchsite.text.ids import stable_id

if TYPE_CHECKING:
    from pydantic import TypeAdapter

WHOLE_PAGE = (200, 203)
PERMANENT = (301, 308)
TEXT_KEPT_BY_AN_EDIT = 0.3  # a page with less in common with its stored text was rewritten
OUTCOME_FIELDS = (
    "url", "state", "reason", "status", "target", "code", "related", "barren", "deliberate", "etag", "last_modified",
    "extractor", "body_digest",
)  # fmt: skip


class Kind(StrEnum):
    """The values are stored."""

    PLAIN = "plain"  # 404, 410, noindex, a ban or a permanent redirect
    ODD = "odd"  # any other answer that is not the page
    REWRITE = "rewrite"  # a page with other text: fine, unless several pages turn into the same one
    CLOSED = "closed"  # 401, 403 or a sign-in form, in a pass whose seed was turned away too


@dataclass(eq=False)
class Removal:
    outcome: Outcome
    kind: Kind
    text_key: int = 0  # of a rewrite: the same for the same notice
    title_key: int = 0  # of a rewrite that has a new title too
    repeated: bool = False  # an earlier pass got the same answer

    @classmethod
    def of(
        cls, site_url: SiteUrl, visit: Visit, stored_sketch: similarity.Sketch, earlier: dict[str, Any] | None
    ) -> Self | None:
        """None for an answer that can be written at once. `site_url` is a stored page's row as it was before."""
        if (kind := _kind_of(visit, site_url.url, stored_sketch)) is None:
            return None
        removal = cls(visit.outcome, kind)
        if document := visit.outcome.document:
            removal.text_key = soft_errors.key_of(document, visit.ticket.url)
            if document.title != site_url.url.title:
                removal.title_key = stable_id(soft_errors.without_echoes(document.title, visit.ticket.url))
        if earlier and _gist_of(before := cls.from_json(earlier)) == _gist_of(removal):
            removal.repeated = before.repeated or site_url.pass_number != visit.ticket.pass_number
        return removal

    def to_json(self) -> dict[str, Any]:
        stored = {name: getattr(self.outcome, name) for name in OUTCOME_FIELDS}
        if document := self.outcome.document:  # as one string, since PostgreSQL would reorder its links
            stored["document"] = b64encode(compress(_documents().dump_json(document))).decode()
        return stored | {
            "kind": self.kind,
            "text_key": self.text_key,
            "title_key": self.title_key,
            "repeated": self.repeated,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any], *, with_document: bool = False) -> Self:
        outcome = Outcome(**{name: stored[name] for name in OUTCOME_FIELDS if name in stored})
        if with_document and "document" in stored:
            outcome.document = _documents().validate_json(decompress(b64decode(stored["document"])))
        keys = stored.get("text_key", 0), stored.get("title_key", 0)
        return cls(outcome, Kind(stored.get("kind", Kind.ODD)), *keys, bool(stored.get("repeated")))

    @property
    def is_the_owners_order(self) -> bool:
        return self.kind == Kind.PLAIN and (self.outcome.deliberate or self.outcome.state == State.BLOCKED)

    @property
    def reason(self) -> str:
        if self.outcome.state != State.INDEXED:
            return self.outcome.reason
        if self.outcome.status not in WHOLE_PAGE:
            return f"it answered {self.outcome.status}, not 200"
        return "its text was replaced by what looks like a notice"

    def as_odd(self) -> Self:
        return replace(self, kind=Kind.ODD)


def removals_of(site: Site) -> dict[int, Removal]:
    """By URL id, without their documents."""
    waiting = site.pending_removals.values_list("url_id", "answer")
    return {url_id: Removal.from_json(answer) for url_id, answer in waiting.iterator(200)}


def _kind_of(visit: Visit, stored: Url, stored_sketch: similarity.Sketch) -> Kind | None:
    answer = visit.outcome
    if answer.unchanged:
        return None
    if answer.code == Reason.NOT_AN_ARTICLE:  # a notice in an article's place, unless the site's kind was changed
        return Kind.ODD if stored.extractor.endswith(visit.ticket.reading) else None
    if answer.state != State.INDEXED or answer.document is None:
        is_plain = answer.deliberate or answer.code == Reason.ROBOTS_BAN or answer.status in (404, 410, *PERMANENT)
        return Kind.PLAIN if is_plain else Kind.ODD
    if answer.status not in (*WHOLE_PAGE, stored.status):
        return Kind.ODD
    text = answer.document.main_text()
    if similarity.similarity(similarity.sketch_of(text), stored_sketch) >= TEXT_KEPT_BY_AN_EDIT:
        return None
    return Kind.ODD if visit.stands_in or not text else Kind.REWRITE


def _gist_of(removal: Removal) -> tuple[object, ...]:
    """A notice's wording and a redirect's query often hold the time or a request id, so they are left out."""
    answer = removal.outcome
    return answer.state, answer.code, answer.status, answer.target.partition("?")[0]


@cache
def _documents() -> "TypeAdapter[Document]":
    from pydantic import TypeAdapter  # slow to import, and most crawls never need it

    return TypeAdapter(Document)
