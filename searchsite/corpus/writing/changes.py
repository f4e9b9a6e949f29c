"""The change log, which every machine's index follows."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet

from searchsite.corpus.db import bulk, locking
from searchsite.corpus.db.compiled_queries import compiled, integer
from searchsite.corpus.models import Change
from searchsite.corpus.models.installation import new_stamp
from searchsite.corpus.writing import backlog

KEPT_CHANGES = 500_000
BARRIER, FRESH_START = 0, -1  # in place of a URL's id


class Position(NamedTuple):
    id: int = 0
    stamp: int = 0


def log(url_ids: Iterable[int]) -> None:
    """Call this under the write lock. Beside other writers, the ids reach the log through the backlog."""
    if not locking.is_shared():
        _append(url_ids)
    elif url_ids := list(url_ids):
        backlog.add({backlog.CHANGES: url_ids})


def log_backlog() -> None:
    _append({url_id for url_ids in backlog.take(backlog.CHANGES) for url_id in url_ids})


def _append(url_ids: Iterable[int]) -> None:
    stamp = new_stamp()
    bulk.insert(Change, ("url_id", "stamp"), ((url_id, stamp) for url_id in url_ids))


def head() -> Position:
    return Position(*Change.objects.order_by("-id").values_list("id", "stamp").first() or ())


def continues_from(position: Position) -> bool:
    """False for a position in another database's log, in one that was rolled back, or one that was pruned."""
    return Change.objects.filter(id=position.id, stamp=position.stamp).exists()


def urls_between(start: Position, end: Position) -> QuerySet[Change, int]:
    return Change.objects.filter(id__gt=start.id, id__lte=end.id).values_list("url_id", flat=True).distinct()


def urls_since(start: Position, limit: int) -> set[int]:
    """With those that are still in the backlog, which is read first so that none slips through between the two."""
    waiting = {url_id for url_ids in backlog.read(backlog.CHANGES).values() for url_id in url_ids}
    return waiting | set(urls_between(start, head())[:limit])


def log_barrier() -> None:
    """The changes of this transaction must be seen all at once: a search waits until its index has them."""
    log([BARRIER])


_barrier_after = compiled(lambda: Change.objects.filter(url_id=BARRIER, id__gt=integer(0)).values_list("id")[:1])


def has_barrier_after(position: Position) -> bool:
    return bool(_barrier_after(position.id))


def restart() -> None:
    """Make every index build itself anew. Call this under the write lock."""
    Change.objects.all().delete()
    log([FRESH_START])


def prune() -> None:
    Change.objects.filter(id__lte=head().id - KEPT_CHANGES).delete()
