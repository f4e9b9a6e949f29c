"""What was learnt about one URL, by a fetch or from an owner's file."""

from dataclasses import dataclass, field

from searchsite.corpus.states import STORED, LinkKind, State
from searchsite.reasons import Reason
from searchsite.text.analysis.counting import Tally
from searchsite.text.documents import MAX_LINK_TEXT_LENGTH, Document, Mention

Edges = dict[str, tuple[str, list[Mention]]]  # by target: the kind of link, and its mentions


@dataclass
class Outcome:
    url: str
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
    etag: str = ""
    last_modified: str = ""
    extractor: str = ""
    body_digest: int = 0

    # From the pipelines. The writer works them out itself if they are missing or the dictionary has changed.
    tally: Tally | None = None
    ranks: dict[int, float] | None = None
    dictionary_stamp: int = 0

    code: str = Reason.NONE  # what `reason` says, for code to decide by

    def conclude(self, state: str, code: Reason, reason: str) -> None:
        self.state, self.code, self.reason = state, code, reason

    def conclude_soft_error(self, is_broken: bool, reason: str) -> None:
        self.conclude(State.FAILED if is_broken else State.GONE, Reason.ERROR_PAGE, reason)

    def was_read(self) -> bool:
        """Whether the URL gave what a seed should: a page or a listing, indexed or not."""
        if self.code == Reason.NEEDS_SIGN_IN:
            return False
        return self.unchanged or self.deliberate or self.document is not None or self.state in STORED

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
