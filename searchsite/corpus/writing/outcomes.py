"""What a source has learnt about one document: a new version, its deletion, or why it cannot be had."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from searchsite.corpus.states import SHOWN, LinkKind, State
from searchsite.reasons import Reason
from searchsite.text.analysis.counting import Tally
from searchsite.text.documents import MAX_LINK_TEXT_LENGTH, Document, Mention
from searchsite.text.documents.soft_errors import SoftError

Edges = dict[str, tuple[str, list[Mention]]]  # by target: the kind of link, and its mentions


@dataclass
class Outcome:
    url: str  # the document's key
    state: str
    reason: str = ""
    status: int | None = None
    document: Document | None = None  # also of a page that is not indexed, but whose links are followed
    target: str = ""  # of a redirect
    related: dict[str, str] = field(default_factory=dict)  # frames and feeds, with their LinkKind
    barren: bool = False
    deliberate: bool = False  # skipped because the page says so, or is no article
    passing: bool = True  # of a failure: it may be gone tomorrow, so a stored page is kept

    unchanged: bool = False  # the same answer as last time, so nothing was extracted
    etag: str = ""  # the source's own mark of this version
    last_modified: str = ""
    extractor: str = ""
    body_digest: int = 0

    # From the pipelines. The writer works them out itself if they are missing or the dictionary has changed.
    tally: Tally | None = None
    ranks: dict[int, float] | None = None
    dictionary_stamp: int = 0

    code: str = Reason.NONE  # what `reason` says, for code to decide by
    site_id: int | None = None  # the site that says so; without one, who holds the URL stays as it is
    link: str = ""  # where people open the document, if not at its key
    readers: Collection[str] | None = None  # user:NAME and group:NAME; None leaves it to the site
    hides: bool = False  # a stored page keeps its text, and is shown to nobody
    is_notice: bool = False  # its document is no version of the page, but stands in its place

    @classmethod
    def deletion(cls, key: str, site_id: int | None = None) -> Self:
        """Without a site, the document goes whoever holds it."""
        return cls(key, State.UNKNOWN, site_id=site_id)

    @property
    def is_an_answer(self) -> bool:
        """Whether it replaces what is stored."""
        return not self.hides and not (self.state == State.FAILED and self.passing)

    @property
    def takes_the_page_away(self) -> bool:
        is_the_page = self.unchanged or (self.state == State.INDEXED and not self.is_notice)
        return self.hides or (self.is_an_answer and not is_the_page)

    def conclude(self, state: str, code: Reason, reason: str) -> None:
        self.state, self.code, self.reason = state, code, reason

    def conclude_soft_error(self, error: SoftError, reason: str) -> None:
        if error is SoftError.ROBOT_CHECK:
            self.conclude(State.FAILED, Reason.ROBOT_CHECK, f"{reason}: a check for robots")
        else:
            self.conclude(State.FAILED if error is SoftError.BROKEN else State.GONE, Reason.ERROR_PAGE, reason)

    def was_read(self) -> bool:
        """Whether the URL gave what a seed should: a page or a listing, indexed or not."""
        if self.code == Reason.NEEDS_SIGN_IN:
            return False
        return self.unchanged or self.deliberate or self.document is not None or self.state in SHOWN

    def edges(self) -> Edges:
        if self.state == State.REDIRECT:
            return {self.target: (LinkKind.REDIRECT, [])}
        edges: Edges = {url: (kind, []) for url, kind in self.related.items()}
        if document := self.document:
            for url, alt in document.images.items():
                edges.setdefault(url, (LinkKind.IMAGE, [Mention(text=alt[:MAX_LINK_TEXT_LENGTH])]))
            for url, mentions in document.links.items():
                edges[url] = (LinkKind.NOFOLLOW if url in document.nofollow else LinkKind.LINK, mentions)
        return edges
