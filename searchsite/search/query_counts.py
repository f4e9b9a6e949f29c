"""What people search for and what they choose: whole queries, by day, with no names. See docs/reference/access.md."""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from django.db import InterfaceError, OperationalError
from django.db.models import DateField, Model, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from searchsite.config import config
from searchsite.corpus.access.takedowns import Takedowns, any_spelling, of_queries
from searchsite.corpus.db import bulk
from searchsite.corpus.db.compiled_queries import Parameter, compiled
from searchsite.process.deferred_writes import write_soon
from searchsite.search.models import Audience, Choice, QueryCount, QueryVisitor
from searchsite.text.analysis.tokens import clean
from searchsite.text.ids import stable_id

LONGEST_QUERY = 300  # anything longer is pasted text
MOST_WAITING = 10_000  # rows of each table
COUNTS = ("searches", "found_nothing", "withheld", "shown", "clicked")
FEWEST_VISITORS = 3  # before a query is reported, or a chosen page rises
TABLES = (QueryCount, QueryVisitor, Choice)


@dataclass
class _Rows:
    counts: dict[tuple[date, str, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    visitors: dict[int, tuple[date, str]] = field(default_factory=dict)
    choices: dict[int, tuple[date, str, int, int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return max(len(self.counts), len(self.visitors), len(self.choices))

    def add(self, later: "_Rows") -> None:
        for key, counts in later.counts.items():
            self.counts[key].update(counts)
        self.visitors |= later.visitors
        self.choices |= later.choices

    def store(self) -> None:
        counted = {
            stable_id(f"{day} {audience} {query}"): (day, query, audience, *(int(counts[name]) for name in COUNTS))
            for (day, query, audience), counts in self.counts.items()
        }
        takedowns = of_queries()  # not when a search is counted: one may be made while the rows wait
        _upsert(QueryCount, ("day", "query", "audience", *COUNTS), counted, takedowns)
        _upsert(QueryVisitor, ("day", "query"), self.visitors, takedowns)
        _upsert(Choice, ("day", "query", "url_id", "position"), self.choices, takedowns)


def _upsert(
    model: type[Model], names: tuple[str, ...], rows: Mapping[int, tuple[object, ...]], takedowns: Takedowns
) -> None:
    """Counts are added, and the rest is replaced. The rows are sorted, so that two processes cannot deadlock."""
    before = {name: f'"{model._meta.db_table}"."{name}" + ' for name in COUNTS}
    changes = ", ".join(f'"{name}" = {before.get(name, "")}excluded."{name}"' for name in names)
    ordered = [(pk, *rows[pk]) for pk in sorted(rows) if not takedowns.forbid(str(rows[pk][names.index("query")]))]
    bulk.insert(model, ("id", *names), ordered, on_conflict=f"ON CONFLICT (id) DO UPDATE SET {changes}")


class _Waiting:
    """Rows that are not stored yet. However long the database is busy, they make only one deferred write."""

    def __init__(self) -> None:
        self._rows = _Rows()
        self._lock = threading.Lock()
        self._write: Future[None] | None = None

    def add(self, rows: _Rows) -> None:
        with self._lock:
            if len(self._rows) < MOST_WAITING:
                self._rows.add(rows)

    def flush(self) -> None:
        if self._rows and (self._write is None or self._write.done()):
            self._write = write_soon(self._store)

    def _store(self) -> None:
        remove_expired()
        with self._lock:
            taken, self._rows = self._rows, _Rows()
        try:
            taken.store()
        except (OperationalError, InterfaceError):  # the write is tried again
            with self._lock:
                taken.add(self._rows)
                self._rows = taken
            raise


_waiting = _Waiting()
flush = _waiting.flush


def as_counted(query: str) -> str:
    """Empty for a query that is not kept. Only OR and AND keep their case, which makes them operators."""
    words = (word if word in ("OR", "AND") else word.lower() for word in clean(query).split())
    return " ".join(words) if config().query_log and len(query) <= LONGEST_QUERY else ""


def visitor_id(query: str, visitor: str) -> int:
    """The same each time for one visitor and query, and unrelated for their other queries. Only a byte of it depends
    on the visitor: too little to work out an address from, and a query has at most 256 rows to read."""
    share = salted_hmac("query visitor", f"{visitor}\n{query}", algorithm="sha256").digest()[0]
    return stable_id(f"{share} {query}")


def add(query: str, audience: Audience = Audience.PEOPLE, visitor: str = "", **counts: int) -> None:
    """Like `add_choice`, this only counts in memory; `flush` stores."""
    if query := as_counted(query):
        today = timezone.localdate()
        visitors = {visitor_id(query, visitor): (today, query)} if visitor else {}
        _waiting.add(_Rows({(today, query, audience.value): Counter(counts)}, visitors))


def add_choice(query: str, visitor: str, url_id: int, position: int) -> None:
    """It replaces the visitor's earlier choice for the query."""
    if query := as_counted(query):
        _waiting.add(_Rows(choices={visitor_id(query, visitor): (timezone.localdate(), query, url_id, position)}))


def first_kept_day() -> date:
    return timezone.localdate() - timedelta(config().query_log_days - 1)


def _ids_before() -> QuerySet[Any, Any]:
    first, *others = (each.objects.filter(day__lt=Parameter(0, DateField())).values_list("id") for each in TABLES)
    return first.union(*others, all=True)[:1]


_has_rows_before = compiled(_ids_before)


def remove_expired() -> None:
    """With the switch off, everything goes."""
    if _has_rows_before(first_kept := first_kept_day() if config().query_log else date.max):
        for table in TABLES:
            table.objects.filter(day__lt=first_kept).delete()


def forget(takedowns: Takedowns, addresses: Collection[str]) -> None:
    """Delete the queries that have a phrase of the takedowns or one of these addresses, and those pages' choices."""
    named = {any_spelling(address).lower() for address in addresses}

    def is_unwanted(query: str) -> bool:
        words = (word.strip('"') for word in query.split() if "." in word)
        return takedowns.forbid(query) or any(any_spelling(w if "://" in w else f"://{w}") in named for w in words)

    for table in TABLES:
        rows = table.objects.values_list("id", "query").iterator()
        table.objects.filter(id__among=[pk for pk, query in rows if is_unwanted(query)]).delete()
    Choice.objects.filter(url_id__among=list(map(stable_id, addresses))).delete()
