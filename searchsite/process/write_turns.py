"""Waiting for the database's write lock: for a limited time, and ahead of crawls.

SQLite keeps no queue. A waiter polls, so a job that writes batch after batch would never let it in. A web request
therefore holds a shared lock on a file while it waits, and such a job looks at that file before each batch.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic, sleep
from typing import IO

from django.db import connection, transaction

from searchsite.process import home

SECONDS_TO_WAIT = 5
SECONDS_TO_GIVE_WAY = 0.25  # SQLite's waiters poll every 0.1 s


@contextmanager
def storing(seconds: float | None = None) -> Iterator[None]:
    """A transaction that raises OperationalError, with nothing written, if it cannot get its locks in time."""
    milliseconds = round(1000 * (seconds or SECONDS_TO_WAIT))
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute(f"SET LOCAL lock_timeout = {milliseconds}")
                yield
            return
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        connection.connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
        try:
            with transaction.atomic():
                yield
        finally:  # not through Django, which refuses any statement after an error in an outer transaction
            connection.connection.execute(f"PRAGMA busy_timeout = {usual}")


@contextmanager
def ahead_of_crawls() -> Iterator[None]:
    """For a statement that takes SQLite's write lock."""
    with _waiters() as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def give_way() -> None:
    """Let the web requests that wait for SQLite's write lock have it first."""
    deadline = monotonic() + SECONDS_TO_GIVE_WAY
    with _waiters() as file:
        while monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            sleep(0.005)


def _waiters() -> IO[bytes]:
    return (home.folder() / "waiting-to-write.lock").open("ab")
