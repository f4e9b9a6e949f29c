"""Locks among all machines, each of which ends with its process. An installation on SQLite has only one machine."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from typing import Any

from django.db import DEFAULT_DB_ALIAS, Error, connection, connections
from filelock import FileLock, Timeout

from searchsite.corpus.db.locking import ADVISORY_CLASS, FIRST_SHARE_KEY, INDEXER_KEY
from searchsite.process import home

SECONDS_BETWEEN_TRIES = 0.1


@contextmanager
def indexer_lock(meanwhile: Callable[[], object] = lambda: None) -> Iterator[None]:
    """It is tried again and again, since waiting inside PostgreSQL could take every connection of a pool.
    `meanwhile` comes between two tries, and says whether it found something to do."""
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as own:
        while True:
            with _tried(own, INDEXER_KEY, "index.lock") as is_held:
                if is_held:
                    yield
                    return
            if not meanwhile():
                time.sleep(SECONDS_BETWEEN_TRIES)


def tried_share_lock(share: int) -> AbstractContextManager[bool]:
    """On the connection that reads the share's pages, so that its holder never waits for a second one from a pool."""
    return _tried(connection, FIRST_SHARE_KEY + share, f"index-share-{share}.lock")


@contextmanager
def _tried(database: Any, key: int, file_name: str) -> Iterator[bool]:
    """Whether the lock was free. In PostgreSQL a transaction holds it, which works behind PgBouncer."""
    if database.vendor != "postgresql":
        lock = FileLock(home.folder() / file_name, blocking=False)
        with ExitStack() as held:
            with suppress(Timeout):
                held.enter_context(lock)
            yield lock.is_locked
        return
    cursor = database.cursor()
    try:
        cursor.execute(
            "BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_try_advisory_xact_lock(%s, %s)",
            [ADVISORY_CLASS, key],
        )
        yield cursor.fetchone()[0]
    finally:
        with suppress(Error):  # a lost connection holds nothing
            cursor.execute("ROLLBACK")
