"""Who may write the corpus, and when. Readers never wait.

SQLite has one writer at a time, so there every lock here is just a transaction. On PostgreSQL, take them in this
order: the corpus, the queue of runs or a lane of the backlog, pages' rows, sites' rows.
"""

import logging
import random
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import DatabaseError, connection, transaction
from django.db.models import Model, QuerySet

from searchsite.corpus.models import Installation, Site, SiteStatus
from searchsite.process.write_turns import give_way

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
M = TypeVar("M", bound=Model)

EXCLUSIVE, SHARED = "EXCLUSIVE", "ROW SHARE"
ADVISORY_CLASS = 0x4F524257  # "ORBW": keeps our advisory locks apart from another program's
INDEXER_KEY, PGVECTOR_KEY, FIRST_SHARE_KEY = 2000, 2001, 2100  # the class's other keys are the backlog's lanes
# A serialization failure, a deadlock, and a link to a row that another writer has just deleted.
CONFLICT_CODES = ("40001", "40P01", "23503")
ATTEMPTS = 20
WRITING_CACHE_KB, USUAL_CACHE_KB = 32_000, 2000  # SQLite's, which each thread has

_mode: ContextVar[str | None] = ContextVar("corpus lock", default=None)
_installation: ContextVar[Installation] = ContextVar("installation")


class ConflictError(Exception):
    """Another writer has changed what this transaction relied on, so it must start again."""


def allows_many_writers() -> bool:
    return connection.vendor == "postgresql"


def writing() -> AbstractContextManager[Installation]:
    """A transaction that is the corpus's only writer: for imports, restores, and changes to sites or the dictionary."""
    return _holding(EXCLUSIVE)


def sharing(*, snapshot: bool = False) -> AbstractContextManager[Installation]:
    """A transaction that writes beside others. With `snapshot` it sees one moment, and fails with a conflict if it
    changes a row that has changed since."""
    is_alone = _mode.get() == EXCLUSIVE or not allows_many_writers()
    return _holding(EXCLUSIVE if is_alone else SHARED, snapshot=snapshot)


def installation() -> Installation:
    """As the open transaction read it, once it had the lock."""
    return _installation.get()


def is_shared() -> bool:
    """Whether others may be writing beside the open transaction."""
    return _mode.get() == SHARED


@contextmanager
def _holding(mode: str, *, snapshot: bool = False) -> Iterator[Installation]:
    begins = not connection.in_atomic_block
    with _turn_on_sqlite() if begins and not allows_many_writers() else nullcontext(), transaction.atomic():
        if allows_many_writers():
            # Unlike an advisory lock, LOCK TABLE takes no snapshot, so the transaction sees what it waited for.
            isolation = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; " if snapshot and begins else ""
            with connection.cursor() as cursor:
                cursor.execute(f'{isolation}LOCK TABLE "{Installation._meta.db_table}" IN {mode} MODE')
        held, read = _mode.set(mode), _installation.set(Installation.objects.get_or_create(pk=1)[0])
        try:
            yield installation()
        finally:
            _mode.reset(held)
            _installation.reset(read)


@contextmanager
def _turn_on_sqlite() -> Iterator[None]:
    """Keys are hashes, so a batch changes pages all over the file. A small cache would write each many times."""
    give_way()
    connection.ensure_connection()
    connection.connection.execute(f"PRAGMA cache_size=-{WRITING_CACHE_KB}")
    try:
        yield
    finally:
        if connection.connection:  # a failed rollback closes it
            connection.connection.execute(f"PRAGMA cache_size=-{USUAL_CACHE_KB}")


def lock(key: int, *, wait: bool = True) -> bool:
    """Hold an advisory lock until the transaction ends. False if it is taken and this does not `wait`."""
    if not is_shared():
        return True
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_{'' if wait else 'try_'}advisory_xact_lock(%s, %s)", [ADVISORY_CLASS, key])
        return wait or bool(cursor.fetchone()[0])


def locked(rows: QuerySet[M]) -> QuerySet[M]:
    """Reading them locks them, in one order for all writers. Links to them can still be added."""
    return rows.order_by("pk").select_for_update(no_key=True) if is_shared() else rows


def lock_sites(site_ids: Collection[int]) -> None:
    """A site's lock guards its status and its frontier."""
    if is_shared() and site_ids:
        list(locked(SiteStatus.objects.filter(site__among=site_ids)).values_list("pk"))


def locked_sites(sites: QuerySet[Site]) -> list[Site]:
    """Each with its status, as they are once the lock is had."""
    return [status.site for status in locked(SiteStatus.objects.filter(site__in=sites).select_related("site"))]


def retried_on_conflict(write: Callable[P, T]) -> Callable[P, T]:
    """For a function that opens its own transaction. Inside another one, the conflict is left to its owner."""

    @wraps(write)
    def attempts(*args: P.args, **kwargs: P.kwargs) -> T:
        for attempt in range(1, ATTEMPTS):
            try:
                return write(*args, **kwargs)
            except (DatabaseError, ConflictError) as error:
                if connection.in_atomic_block or not _is_conflict(error):
                    raise
                logger.debug("Trying again after a conflict with another writer: %s", error)
                time.sleep(random.uniform(0, 0.01 * attempt))
        return write(*args, **kwargs)

    return attempts


def _is_conflict(error: Exception) -> bool:
    return isinstance(error, ConflictError) or getattr(error.__cause__, "pgcode", None) in CONFLICT_CODES
