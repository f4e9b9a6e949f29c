"""Small writes that nobody is told of, and that must not keep a visitor waiting: counts, times of last use.

An import holds SQLite's only write lock for minutes, and a restore locks every row on PostgreSQL too. A write that
meets such a lock waits in this process's memory, and a thread makes it later, in the order of the calls.
So it may be lost: what a user is told of goes through `write_turns.storing`, and what must last `durable_writes`.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NamedTuple

from django.db import InterfaceError, OperationalError, connection

from searchsite.errors import OrbweaveError
from searchsite.process.write_turns import storing

logger = logging.getLogger(__name__)

SECONDS_A_TRY = 0.1
SECONDS_BETWEEN_TRIES = 0.2
MAX_DEFERRED = 10_000


class Deferred(NamedTuple):
    write: Callable[[], object]
    done: Future[None]


_queue: deque[Deferred] = deque()  # its thread runs for as long as this is not empty
_queue_lock = threading.Lock()


def write_soon(write: Callable[[], object]) -> Future[None]:
    """Run `write` in a transaction: at once if the database is free, else as soon as it is."""
    done: Future[None] = Future()
    if write_if_free(write):
        done.set_result(None)
        return done
    with _queue_lock:
        if len(_queue) >= MAX_DEFERRED:
            done.set_exception(OrbweaveError("The database is busy. Try again later."))
            return done
        _queue.append(Deferred(write, done))
        if len(_queue) == 1:
            threading.Thread(target=_work_off_queue, name="deferred writes", daemon=True).start()
    return done


def write_if_free(write: Callable[[], object]) -> bool:
    """Run `write` in a transaction, or return False. For what the next request can do just as well."""
    return not _queue and _succeeds(write)


def flush(seconds: float) -> int:
    """Wait for the deferred writes. Returns how many are left."""
    with _queue_lock:
        waiting = [each.done for each in _queue]
    return len(wait(waiting, seconds).not_done)


def _work_off_queue() -> None:
    is_empty = False
    while not is_empty:
        write, done = _queue[0]
        failure = None
        try:
            while not _succeeds(write):
                connection.close()  # in case the database has restarted
                time.sleep(SECONDS_BETWEEN_TRIES)
        except Exception as error:
            logger.exception("A deferred write failed")
            failure = error
        with _queue_lock:
            _queue.popleft()
            is_empty = not _queue
        if failure:
            done.set_exception(failure)
        else:
            done.set_result(None)
    connection.close()


def _succeeds(write: Callable[[], object]) -> bool:
    try:
        with storing(SECONDS_A_TRY):
            write()
    except (OperationalError, InterfaceError):  # locked, full or away
        return False
    return True
