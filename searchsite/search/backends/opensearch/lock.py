"""One indexer at a time, among all machines."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress

from django.db import DEFAULT_DB_ALIAS, Error, connection, connections
from filelock import FileLock

from searchsite.corpus.db.locking import ADVISORY_CLASS, INDEXER_KEY
from searchsite.process import home

SECONDS_BETWEEN_TRIES = 0.1


def indexer_lock() -> AbstractContextManager[object]:
    """An installation on SQLite has only one machine."""
    return _advisory_lock() if connection.vendor == "postgresql" else FileLock(home.folder() / "index.lock")


@contextmanager
def _advisory_lock() -> Iterator[None]:
    """Held by a transaction on a connection of its own, so it ends with its process and works behind PgBouncer.

    It is tried again and again, since waiting inside PostgreSQL could take every connection of a pool.
    """
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as own:
        cursor = own.cursor()
        while True:
            cursor.execute(
                "BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_try_advisory_xact_lock(%s, %s)",
                [ADVISORY_CLASS, INDEXER_KEY],
            )
            if cursor.fetchone()[0]:
                break
            cursor.execute("ROLLBACK")
            time.sleep(SECONDS_BETWEEN_TRIES)
        try:
            yield
        finally:
            with suppress(Error):  # a lost connection holds nothing
                cursor.execute("ROLLBACK")
