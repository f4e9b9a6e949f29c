"""What people search for: whole queries, counted by day, with nothing about who asked. See docs/curation.md."""

import threading
from collections import Counter, defaultdict
from concurrent.futures import Future
from datetime import date, timedelta

from django.db import InterfaceError, OperationalError
from django.db.models import DateField
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus.db import bulk
from searchsite.corpus.db.compiled_queries import Parameter, compiled
from searchsite.process.deferred_writes import write_soon
from searchsite.search.models import QueryCount
from searchsite.text.analysis.tokens import clean
from searchsite.text.ids import stable_id

LONGEST_QUERY = 300  # anything longer is pasted text
MOST_WAITING = 10_000  # different queries
COUNTS = ("searches", "found_nothing", "shown", "clicked")

Counts = dict[tuple[date, str], Counter[str]]


class _Waiting:
    """Counts that are not stored yet. However long the database is busy, they make only one deferred write."""

    def __init__(self) -> None:
        self._counts: Counts = defaultdict(Counter)
        self._lock = threading.Lock()
        self._write: Future[None] | None = None

    def add(self, day: date, query: str, counts: Counter[str]) -> None:
        with self._lock:
            if len(self._counts) < MOST_WAITING or (day, query) in self._counts:
                self._counts[day, query].update(counts)

    def flush(self) -> None:
        if self._counts and (self._write is None or self._write.done()):
            self._write = write_soon(self._store)

    def _store(self) -> None:
        remove_expired()
        with self._lock:
            taken, self._counts = self._counts, defaultdict(Counter)
        try:
            _add_to_rows(taken)
        except (OperationalError, InterfaceError):  # the write is tried again
            for (day, query), counts in taken.items():
                self.add(day, query, counts)
            raise


_waiting = _Waiting()
flush = _waiting.flush


def as_counted(query: str) -> str:
    """Empty for a query that is not kept. Only OR and AND keep their case, which makes them operators."""
    words = (word if word in ("OR", "AND") else word.lower() for word in clean(query).split())
    return " ".join(words) if config().query_log and len(query) <= LONGEST_QUERY else ""


def add(query: str, day: date, **counts: int) -> None:
    """This only counts in memory; `flush` stores."""
    if query := as_counted(query):
        _waiting.add(day, query, Counter(counts))


def _add_to_rows(taken: Counts) -> None:
    added = ", ".join(f'"{name}" = "{QueryCount._meta.db_table}"."{name}" + excluded."{name}"' for name in COUNTS)
    new = (
        (stable_id(f"{day} {query}"), day, query, *(int(counts[name]) for name in COUNTS))
        for (day, query), counts in taken.items()
    )
    bulk.insert(  # sorted, so that two processes cannot deadlock
        QueryCount, ("id", "day", "query", *COUNTS), sorted(new), on_conflict=f"ON CONFLICT (id) DO UPDATE SET {added}"
    )


def first_kept_day() -> date:
    return timezone.localdate() - timedelta(config().query_log_days - 1)


_counted_before = compiled(lambda: QueryCount.objects.filter(day__lt=Parameter(0, DateField())).values_list("id")[:1])


def remove_expired() -> None:
    """With the switch off, everything goes."""
    if _counted_before(first_kept := first_kept_day() if config().query_log else date.max):
        QueryCount.objects.filter(day__lt=first_kept).delete()
