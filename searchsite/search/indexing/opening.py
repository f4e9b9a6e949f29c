"""How a search gets at the index. It waits for no writer and no rebuild while there is any index to answer from."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from django.db import connection

from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.corpus.writing import changes
from searchsite.errors import OrbweaveError
from searchsite.search.backends import backend
from searchsite.search.backends.interface import IndexFaultError
from searchsite.search.indexing import indexer
from searchsite.search.indexing.viewer_reader import ViewerReader

logger = logging.getLogger(__name__)

T = TypeVar("T")
SECONDS_FOR_A_SMALL_JOB = 1.5

_repairing = threading.Lock()
_catching_up = threading.Lock()


def with_index(job: Callable[[ViewerReader], T], viewer: Viewer = STRANGER) -> T:
    """Run the job on the index, as the viewer sees it. If the index is lost or damaged, one caller rebuilds it, and
    the others are turned away."""
    for _ in range(2):  # its files may only have been replaced just then
        with suppress(IndexFaultError):
            return job(ViewerReader(backend().reader(), viewer))
    if not _repairing.acquire(timeout=SECONDS_FOR_A_SMALL_JOB):
        raise OrbweaveError("The index is being rebuilt. Try again in a moment.")
    try:
        indexer.catch_up(verify=True)
    finally:
        _repairing.release()
    return job(ViewerReader(backend().reader(), viewer))


def consistently(job: Callable[[ViewerReader], T], viewer: Viewer = STRANGER) -> T:
    """Run a job that reads both the index and the database, so that it sees an import whole or not at all.

    Only the importing machine has the new index at once. Another answers from its old one until it has caught up.
    """
    while True:
        result, position = with_index(lambda reader: (job(reader), reader.position), viewer)
        if changes.BARRIER not in changes.urgent_after(position):
            return result
        if not indexer.publish_prepared() and backend().position() == position and not _caught_up_quickly(position):
            return result


def _caught_up_quickly(position: changes.Position) -> bool:
    if _catching_up.acquire(blocking=False):
        thread = threading.Thread(target=_catch_up, daemon=True)
        thread.start()
        thread.join(SECONDS_FOR_A_SMALL_JOB)
    return backend().position() != position


def _catch_up() -> None:
    try:
        indexer.catch_up()
    except Exception as error:
        logger.warning("The index could not catch up: %s", error)
    finally:
        _catching_up.release()
        connection.close()
