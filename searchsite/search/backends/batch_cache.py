"""Answers about terms, which are asked for many at a time."""

from collections.abc import Callable, Iterable, Mapping
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

from searchsite.search.backends.queries import Term

T = TypeVar("T")


class BatchCache(Generic[T]):
    def __init__(self, size: int) -> None:
        self._known: LRUCache[Term, T] = LRUCache(size)
        self._lock = Lock()

    def get(self, terms: Iterable[Term], ask: Callable[[list[Term]], Mapping[Term, T]]) -> dict[Term, T]:
        wanted = dict.fromkeys(terms)
        with self._lock:
            known = {term: self._known[term] for term in wanted if term in self._known}
        if unknown := [term for term in wanted if term not in known]:
            known |= (answers := ask(unknown))
            with self._lock:
                self._known.update(answers)
        return known
