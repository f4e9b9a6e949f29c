"""What a back end must do. Each abstract method takes a batch, so that it can be one request over a network.

tests/search/backends/test_contract.py holds every back end to this.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from math import log
from typing import Any, NamedTuple

from searchsite.corpus.writing.changes import Position
from searchsite.errors import OrbweaveError
from searchsite.search.backends.queries import Query, Term
from searchsite.search.fields import MEASURED, Entry
from searchsite.text.analysis.languages import DEFAULT

ByPage = dict[int, float]  # by URL id
MAX_LANGUAGES = 24
FACET_VALUES_READ = 100  # at least, from each part of an index, so that the commonest are counted in full
PASSAGE = "passages.text"  # the field of a passage's stems: its terms are counted in passages, not in pages
TERMS_COUNTED_AT_ONCE = 500
# Aggregations, which both engines read alike.
MEANS = {name: {"avg": {"field": f"{name}_length"}} for name in MEASURED}
LANGUAGES = {"lang": {"terms": {"field": "lang", "size": FACET_VALUES_READ}}}


class IndexFaultError(OrbweaveError):
    """The index is lost or damaged, or cannot be written."""


class IndexUnavailableError(OrbweaveError):
    """The server that holds the index is away, or refuses. Nothing is lost, so nothing is rebuilt."""


class Search(NamedTuple):
    query: Query
    limit: int = 0
    order_by: str = ""  # one of the numbers, the highest first; else by score
    numbers: tuple[str, ...] = ()  # to return for each hit
    total: bool = False
    facets: tuple[str, ...] = ()
    facet_values: int = 8  # the commonest
    collapse: bool = False  # only the first hit of each group; totals and facets then count groups


@dataclass
class Found:
    ids: list[int] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)  # with `order_by`, that number
    numbers: dict[str, list[int]] = field(default_factory=dict)
    total: int = 0
    facets: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def by_page(self) -> ByPage:
        return dict(zip(self.ids, self.scores, strict=True))


def commonest(counts: Mapping[str, int], limit: int) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda each: (-each[1], each[0]))[:limit])


class Counting(NamedTuple):
    """A phrase to count; or single terms of which a page has one at most, such as a word's stems by language."""

    field: str
    terms: tuple[str, ...]
    is_phrase: bool = False
    slop: int = 0


class Features(NamedTuple):
    numbers: dict[str, dict[int, int]]  # each of `fields.feature_names`, by page, all in one order
    counts: dict[Counting, ByPage]  # within a fifth or so; a page that has none is left out


class PassageHit(NamedTuple):
    url_id: int
    start: int  # the blocks that it spans
    end: int
    score: float


class Completion(NamedTuple):
    field: str
    prefix: str
    limit: int
    within: Query | None = None  # only on these pages


class Misspelling(NamedTuple):
    field: str
    term: str
    edits: int  # 1 or 2; swapping two letters is one
    within: Query | None = None  # only on these pages


class Statistics(NamedTuple):
    pages: int
    passages: int
    languages: list[str]
    mean_lengths: dict[str, float]


def means_in(aggregated: Mapping[str, Any]) -> dict[str, float]:
    return {name: aggregated[name]["value"] or 1.0 for name in MEANS}


def languages_in(aggregated: Mapping[str, Any]) -> list[str]:
    pages = {each["key"]: each["doc_count"] for each in aggregated["lang"]["buckets"]}
    return list(commonest(pages, MAX_LANGUAGES)) or [DEFAULT]


def idf(with_it: int, out_of: int) -> float:
    """Inverse document frequency, as BM25 has it."""
    return log(1 + (max(out_of, with_it) - with_it + 0.5) / (with_it + 0.5))


class Reader(ABC):
    """The index at one moment."""

    position = Position()
    size: int
    has_groups: bool

    @property
    def size_with_replaced(self) -> int:
        """The number of pages that `frequencies` are out of."""
        return self.size

    @property
    @abstractmethod
    def languages(self) -> list[str]:
        """The pages' languages, the commonest first."""

    @property
    @abstractmethod
    def mean_lengths(self) -> dict[str, float]: ...

    @abstractmethod
    def search(self, *searches: Search) -> list[Found]: ...

    @abstractmethod
    def passages(self, url_ids: Collection[int], stems: Mapping[str, float]) -> list[PassageHit]:
        """The best passage of each of these pages, by BM25 for the stems with their weights."""

    @abstractmethod
    def frequencies(self, terms: Iterable[Term]) -> dict[Term, int]:
        """How many pages have each term. Pages that were replaced may count for a while."""

    @abstractmethod
    def features(self, url_ids: Collection[int], countings: Iterable[Counting]) -> Features: ...

    @abstractmethod
    def completions(self, *completions: Completion) -> list[dict[str, int]]:
        """For each, the commonest terms that start so, with their numbers of pages."""

    @abstractmethod
    def near_spellings(self, *misspellings: Misspelling) -> list[dict[str, int]]:
        """For each, the terms that the fewest edits lead to, with their numbers of pages."""

    def idf(self, pages_with_it: int) -> float:
        return idf(pages_with_it, self.size_with_replaced)

    # One question at a time, for code that has no more.

    def has(self, query: Query) -> bool:
        return bool(self.scores(query, 1))

    def scores(self, query: Query, limit: int) -> ByPage:
        return self.search(Search(query, limit))[0].by_page


class WholeReader(Reader):
    """A back end's own, with what it takes to score some pages as if there were no others."""

    @abstractmethod
    def statistics_of(self, pages: Query) -> Statistics: ...

    @abstractmethod
    def frequencies_on(self, pages: Query, terms: Sequence[Term]) -> dict[Term, int]:
        """Here and below, either all the terms are of the field PASSAGE, or none is."""

    @abstractmethod
    def engine_idfs(self, terms: Sequence[Term]) -> dict[Term, float]:
        """What the engine multiplies each term's scores by. Some page must have the term."""


@dataclass(frozen=True)
class Pending:
    """The entries that an index lacks. Any process can make them from the database, so several can share the work."""

    since: Position | None  # None for every page
    url_ids: Sequence[int]
    entries_of: Callable[[Iterable[int]], Iterator[Entry]]

    def __iter__(self) -> Iterator[Entry]:
        return self.entries_of(self.url_ids)


PendingBetween = Callable[[Position | None, Position], Pending | None]


class Backend(ABC):
    """Any method may raise IndexFaultError or IndexUnavailableError. Write only while holding `lock`.

    What is written `staged` stays unseen until `publish`, so it may come from a transaction that is still open.
    """

    is_shared = False  # whether all machines use the one index

    @abstractmethod
    def position(self, *, staged: bool = False) -> Position | None:
        """How far it has followed the change log. None if there is no such index."""

    @abstractmethod
    def reader(self) -> WholeReader: ...

    @abstractmethod
    def lock(self) -> AbstractContextManager[object]: ...

    def lock_after_helping(self, pending_between: PendingBetween) -> AbstractContextManager[object]:
        """Like `lock`. A back end that takes several writers does some of the holder's work while it waits."""
        return self.lock()

    def unsettled(self) -> Collection[int]:
        """Pages that may differ from the database though the change log does not say so. Apply them again."""
        return ()

    @abstractmethod
    def apply(
        self, removed: Collection[int], entries: Iterable[Entry], position: Position, *, staged: bool = False
    ) -> None:
        """Remove some pages and then add these, as one change."""

    @abstractmethod
    def rebuild(self, entries: Iterable[Entry], position: Position, *, staged: bool = False) -> None:
        """Replace everything. Searches go on in the old index meanwhile."""

    @abstractmethod
    def publish(self) -> None:
        """Make the staged index the current one. This is quick, and needs no lock."""

    @abstractmethod
    def is_sound(self) -> bool:
        """Check every byte, if that can be done."""
