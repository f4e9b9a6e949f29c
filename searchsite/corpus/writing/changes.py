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
LANES = (backlog.CHANGES, backlog.URGENT_CHANGES)


class Position(NamedTuple):
    id: int = 0
    stamp: int = 0


def log(url_ids: Iterable[int], *, urgent: bool = False) -> None:
    """Call this under the write lock. `urgent` is for documents that someone may no longer see. Beside other
    writers, the ids reach the log through the backlog."""
    if not locking.is_shared():
        _append(url_ids, urgent)
    elif url_ids := list(url_ids):
        backlog.add({LANES[urgent]: url_ids})


def log_backlog() -> None:
    for urgent in (False, True):
        _append({url_id for url_ids in backlog.take(LANES[urgent]) for url_id in url_ids}, urgent)


def _append(url_ids: Iterable[int], urgent: bool) -> None:
    stamp = new_stamp()
    bulk.insert(Change, ("url_id", "stamp", "urgent"), ((url_id, stamp, urgent) for url_id in url_ids))


def head() -> Position:
    return Position(*Change.objects.order_by("-id").values_list("id", "stamp").first() or ())


def continues_from(position: Position) -> bool:
    """False for a position in another database's log, in one that was rolled back, or one that was pruned."""
    return Change.objects.filter(id=position.id, stamp=position.stamp).exists()


def urls_between(start: Position, end: Position) -> QuerySet[Change, int]:
    return Change.objects.filter(id__gt=start.id, id__lte=end.id).values_list("url_id", flat=True).distinct()


def urls_since(start: Position, limit: int) -> set[int]:
    """With those that are still in the backlog, which is read first so that none slips through between the two."""
    waiting = {url_id for lane in LANES for url_ids in backlog.read(lane).values() for url_id in url_ids}
    return waiting | set(urls_between(start, head())[:limit])


def log_barrier() -> None:
    """The changes of this transaction must be seen all at once: a search waits until its index has them."""
    log([BARRIER], urgent=True)


_urgent_after = compiled(lambda: Change.objects.filter(urgent=True, id__gt=integer(0)).values_list("url_id"))


def urgent_after(position: Position) -> frozenset[int]:
    """The URLs that an index at this position may show to too many, and BARRIER if it lacks one."""
    return frozenset(url_id for (url_id,) in _urgent_after(position.id))


def restart() -> None:
    """Make every index build itself anew. Call this under the write lock."""
    Change.objects.all().delete()
    log([FRESH_START])


def prune() -> None:
    Change.objects.filter(id__lte=head().id - KEPT_CHANGES).delete()
