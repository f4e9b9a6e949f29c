"""What passes between a crawl and its frontier. Nothing here touches the database."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from searchsite.corpus.states import Noindex, Reading, Render, Role, SiteKind, State, Via
from searchsite.corpus.wordlists.dictionary import Dictionary
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.text.urls.scope import CHECK_ONLY, IMAGE, OUT_OF_SCOPE, Rules

DEFAULT_CONCURRENCY = 8
MAX_REDIRECTS = 10
MOST_AHEAD = 750


@dataclass(frozen=True, repr=False)  # no repr: it holds secrets
class Credentials:
    auth: str = ""
    header: str = ""
    cookie: str = ""
    ca: str = ""
    proxy: str = ""
    login: str = ""
    login_as: str = ""
    ssh_key: str = ""


@dataclass(frozen=True)
class Plan:
    """How one site is crawled."""

    rules: Rules
    kind: str = SiteKind.GENERAL
    delay: float | None = None
    concurrency: int = DEFAULT_CONCURRENCY
    topic: str = ""
    check_external: bool = False
    credentials: Credentials = field(default_factory=Credentials)
    error_page: dict[str, Any] | None = None
    render: str = Render.AUTO
    content: str = ""
    ignore: str = ""
    language: str = ""  # of most of its stored pages
    noindex: str = Noindex.OBEY

    @property
    def focused(self) -> bool:
        """Whether what a page links to may be more urgent than what is already waiting."""
        return self.kind == SiteKind.NEWS or self.rules.scope == "web"

    @property
    def checked_refusals(self) -> tuple[str, ...]:
        """A URL with one of these is asked for its status alone, for the link check."""
        return (OUT_OF_SCOPE, *CHECK_ONLY) if self.check_external else (IMAGE,)


class Ticket(NamedTuple):
    """A URL that a run has leased. It holds only what JSON can carry."""

    url: str
    site_id: int = 0
    row_id: int = 0
    pass_number: int = 0
    role: str = Role.PAGE
    via: str = Via.LINK
    depth: int = 0
    redirects: int = 0
    trap: int | None = None
    reading: str = Reading.PAGE
    listed_at: str = ""
    # What the URL last answered, if that is stored.
    extractor: str = ""
    etag: str = ""
    last_modified: str = ""
    body_digest: int = 0


@dataclass(slots=True)
class Lead:
    """A URL that a site may want."""

    url: str
    parent: str = ""
    via: str = Via.LINK
    role: str = Role.PAGE
    text: str = ""
    is_redirect: bool = False
    nofollow: bool = False
    modified: datetime | None = None
    published: datetime | None = None
    # Filled in by the policies in `leads`.
    depth: int = 0
    redirects: int = 0
    refusal: str = ""
    trap: int | None = None
    embedded: bool = False  # an image, or where a checked URL redirects to: it is checked, not crawled


@dataclass
class Visit:
    """What came of a ticket. This is the item that spiders yield."""

    ticket: Ticket
    outcome: Outcome
    leads: list[Lead] = field(default_factory=list)
    was_listing: bool = False
    host_down: bool = False
    error_page: dict[str, Any] | None = None  # the signature of what a probe saw
    stands_in: bool = False  # a front page that the site also answers for a wrong path

    @property
    def counts_as_a_page(self) -> bool:
        """Sitemaps, feeds and link checks are not pages, and one that robots.txt bans was not fetched."""
        return self.ticket.role == Role.PAGE and not self.was_listing and self.outcome.state != State.BLOCKED

    def __repr__(self) -> str:
        return f"<Visit {self.outcome.state} {self.ticket.url}>"


@dataclass
class Capacity:
    """How many more tickets a crawl wants, in all and for each host."""

    total: int
    waiting: Counter[str]  # tickets that are leased and not yet stored, by host
    slow: frozenset[str] = frozenset()  # hosts whose requests are spaced out
    expected: Counter[str] = field(default_factory=Counter)  # visits that each host should soon answer, at its pace

    def on_host(self, host: str, plan: Plan) -> int:
        return min(self.ahead(host, plan) - self.waiting[host], self.total)

    def ahead(self, host: str, plan: Plan) -> int:
        """Enough to keep the host busy until the next lease. A host that answers slowly gets few, so that it
        takes no room from the others."""
        if host in self.slow or plan.focused:
            return 2 if host in self.slow else plan.concurrency
        return max(2 * plan.concurrency, min(self.expected[host], MOST_AHEAD))

    def take(self, host: str) -> None:
        self.waiting[host] += 1
        self.total -= 1

    def give_back(self, host: str) -> None:
        self.waiting[host] -= 1
        self.total += 1


@dataclass
class Batch:
    tickets: list[Ticket] = field(default_factory=list)
    finished: bool = False
    paused: dict[str, float] = field(default_factory=dict)  # hosts that asked any crawl to wait, until when
    pass_ended: bool = False  # `end_passes` has work to do


class Frontier(Protocol):
    plans: dict[int, Plan]
    dictionary: Dictionary | None

    def lease(self, room: Capacity) -> Batch:
        """Hand out what to fetch next."""

    def store(self, visits: list[Visit]) -> None:
        """Write what was found, and queue its leads."""

    def end_passes(self) -> None:
        """Close the passes that have nothing left to fetch, and write what waited for that."""

    def queue_length(self) -> int: ...
