"""A view of the index at one moment."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

import tantivy
from tantivy import DocAddress, Query

from searchsite.corpus.changes import Position
from searchsite.search.backends.embedded import storage
from searchsite.search.backends.embedded.schema import MEASURED, is_index_fault, open_index, schema
from searchsite.search.indexing import indexer
from searchsite.text.languages import DEFAULT

T = TypeVar("T")
MAX_LANGUAGES = 24


class Reader:
    def __init__(self, pointer: storage.Pointer | None) -> None:
        self.pointer = pointer
        self.searcher: tantivy.Searcher = open_index(pointer and pointer.folder).searcher()
        self.size = self.searcher.num_docs

    @property
    def position(self) -> Position:
        return self.pointer.position if self.pointer else Position()

    @cached_property
    def languages(self) -> list[str]:
        """The pages' languages, the commonest first."""
        return [code for code, _ in self.searcher.terms_with_prefix("lang", "", limit=MAX_LANGUAGES)] or [DEFAULT]

    @cached_property
    def size_with_replaced(self) -> int:
        """The number of pages as tantivy's scores have it."""
        return sum(count for _, count in self.searcher.terms_with_prefix("kind", ""))

    @cached_property
    def mean_lengths(self) -> dict[str, float]:
        means = {name: {"avg": {"field": f"{name}_length"}} for name in MEASURED}
        found = self.searcher.aggregate(Query.all_query(), means)
        return {name: found[name]["value"] or 1.0 for name in MEASURED}

    def frequency(self, field: str, term: str) -> int:
        """The pages that have the term, those included that were replaced and are not yet merged away."""
        return self.searcher.doc_freq(field, term)

    def count(self, query: Query) -> int:
        found = self.searcher.aggregate(query, {"pages": {"value_count": {"field": "id"}}})
        return int(found["pages"]["value"] or 0)

    def has(self, query: Query) -> bool:
        return bool(self.best(query, 1))

    def best(self, query: Query, limit: int) -> list[tuple[float, DocAddress]]:
        return self.searcher.search(query, max(1, min(limit, self.size)), count=False).hits

    def numbers(self, field: str, addresses: Sequence[DocAddress]) -> list[int]:
        return self.searcher.fast_field_values(field, list(addresses))  # type: ignore[return-value]

    def scores(self, query: Query, limit: int | None = None) -> dict[int, float]:
        """By URL id."""
        hits = self.best(query, limit or self.size)
        return dict(zip(self.numbers("id", [hit[1] for hit in hits]), (hit[0] for hit in hits), strict=True))


def term(field: str, text: str | int) -> Query:
    return Query.term_query(schema(), field, text, "freq")


_opened: Reader | None = None
_opening = threading.Lock()


def current() -> Reader:
    """The latest commit; an empty index while there is none."""
    global _opened
    pointer = storage.read_pointer()
    with _opening:
        if _opened is None or _opened.pointer != pointer:
            _opened = Reader(pointer)
        return _opened


def reading(job: Callable[[Reader], T]) -> T:
    """Run the job on the index. If the index is lost or proves damaged, rebuild it and run the job again."""
    global _opened
    if (pointer := storage.read_pointer()) is not None:
        try:
            return job(current())
        except BaseException as error:
            if not is_index_fault(error):
                raise
            with storage.lock():
                if not _is_sound(pointer):
                    storage.discard(pointer.folder)
            _opened = None
    indexer.catch_up()
    return job(current())


def _is_sound(pointer: storage.Pointer) -> bool:
    try:
        Reader(pointer)
    except BaseException as error:
        if not is_index_fault(error):
            raise
        return False
    return storage.checksums_hold(pointer.folder)
