"""The change log, which every machine's index follows."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet

from searchsite.corpus import rows
from searchsite.corpus.models import Change
from searchsite.corpus.models.installation import new_stamp

KEPT_CHANGES = 500_000
BARRIER, FRESH_START = 0, -1  # in place of a URL's id


class Position(NamedTuple):
    id: int = 0
    stamp: int = 0


def log(url_ids: Iterable[int]) -> None:
    """Call this under the write lock."""
    stamp = new_stamp()
    rows.insert(Change, ("url_id", "stamp"), ((url_id, stamp) for url_id in url_ids))


def head() -> Position:
    return Position(*Change.objects.order_by("-id").values_list("id", "stamp").first() or ())


def continues_from(position: Position) -> bool:
    """False for a position in another database's log, in one that was rolled back, or one that was pruned."""
    return Change.objects.filter(id=position.id, stamp=position.stamp).exists()


def urls_between(start: Position, end: Position) -> QuerySet[Change, int]:
    return Change.objects.filter(id__gt=start.id, id__lte=end.id).values_list("url_id", flat=True).distinct()


def log_barrier() -> None:
    """The changes of this transaction must be seen all at once: a search waits until its index has them."""
    log([BARRIER])


def has_barrier_after(position: Position) -> bool:
    return Change.objects.filter(url_id=BARRIER, id__gt=position.id).exists()


def restart() -> None:
    """Make every index build itself anew. Call this under the write lock."""
    Change.objects.all().delete()
    log([FRESH_START])


def prune() -> None:
    Change.objects.filter(id__lte=head().id - KEPT_CHANGES).delete()
