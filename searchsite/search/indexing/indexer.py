"""Keeps the index in step with the database."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

from django.db import connection
from django.db.models.functions import Collate

from searchsite.corpus.db import bulk
from searchsite.corpus.models import Url
from searchsite.corpus.states import SHOWN
from searchsite.corpus.writing import changes
from searchsite.errors import OrbweaveError
from searchsite.search.backends import backend
from searchsite.search.backends.interface import IndexFaultError, IndexUnavailableError, Pending
from searchsite.search.fields import Entry
from searchsite.search.indexing.entries import entries_of

logger = logging.getLogger(__name__)

PAGES_AT_ONCE = 100
# Replaced pages still count in the index's word statistics, so past this share a rebuild is better, and no dearer.
SHARE_WORTH_A_REBUILD = 0.5


def is_current() -> bool:
    return backend().position() == changes.head()


def catch_up(*, verify: bool = False) -> None:
    """Return once the index has every change that was committed before the call."""
    if not verify and is_current():
        return
    with backend().lock_after_helping(_pending_between):
        publish_prepared()
        is_damaged = verify and backend().position() is not None and not backend().is_sound()
        if is_damaged:
            logger.warning("The index is damaged, and is being rebuilt.")
        try:
            _follow(changes.head(), rebuild=is_damaged)
        except IndexFaultError as error:
            raise OrbweaveError(f"cannot write the index: {error.__cause__ or error}") from error


def rebuild() -> None:
    """Asks nothing of the old index, so it also replaces one that has lost a shard for good."""
    with backend().lock():
        _follow(changes.head(), rebuild=True)


@contextmanager
def postponed_if_unavailable() -> Iterator[None]:
    """For a job that writes pages. The change log keeps them for whoever catches up next."""
    try:
        yield
    except IndexUnavailableError as error:
        logger.warning("%s Nothing is lost: the index catches up when it is back.", error)


def needs_catching_up_to_serve() -> bool:
    """A shared index is there for a new machine at once, and workers keep it current."""
    return not backend().is_shared or backend().position() is None


def prepare() -> None:
    """Index what the open transaction wrote, to be seen from the moment that it commits. Call this last in one that
    logs a barrier. If it fails, the index catches up after the commit instead."""
    with backend().lock(), suppress(IndexFaultError, IndexUnavailableError):
        _follow(changes.head(), staged=True)


def publish_prepared() -> bool:
    """Whether there was a prepared index whose transaction has committed."""
    position = backend().position(staged=True)
    if is_committed := position is not None and changes.continues_from(position):
        backend().publish()
    return is_committed


def _follow(head: changes.Position, *, rebuild: bool = False, staged: bool = False) -> None:
    if rebuild or not _applied_changes(head, staged):
        backend().rebuild(_every_page(), head, staged=staged)


def _applied_changes(head: changes.Position, staged: bool) -> bool:
    """False if the index must be rebuilt instead."""
    position, unsettled = backend().position(), backend().unsettled()
    if position == head and not unsettled:
        return True
    if position is None or not (pending := _changed_pages(position, head, unsettled)):
        return False
    try:
        if len(pending.url_ids) > SHARE_WORTH_A_REBUILD * backend().reader().size:
            return False
        backend().apply(pending.url_ids, pending, head, staged=staged)
    except IndexFaultError as error:
        logger.warning("The index is being rebuilt: %s", error)
        return False
    return True


def _pending_between(since: changes.Position | None, until: changes.Position) -> Pending | None:
    return _every_page() if since is None else _changed_pages(since, until, backend().unsettled())


def _every_page() -> Pending:
    # The index breaks ties by the order of adding, which must not depend on a hash or on a database's locale.
    by_address = Collate("address", "C" if connection.vendor == "postgresql" else "BINARY")
    url_ids = bulk.ids(Url.objects.filter(state__in=SHOWN).order_by(by_address).values_list("id", flat=True))
    return Pending(None, url_ids, _entries)


def _changed_pages(since: changes.Position, until: changes.Position, unsettled: Collection[int]) -> Pending | None:
    """None if the log does not reach back so far. That is asked last, since it may be pruned at any moment."""
    url_ids = bulk.ids(changes.urls_between(since, until))
    url_ids.extend(sorted(set(unsettled).difference(url_ids)))
    return Pending(since, url_ids, _entries) if changes.continues_from(since) else None


def _entries(url_ids: Iterable[int]) -> Iterator[Entry]:
    for batch in bulk.batches(url_ids, PAGES_AT_ONCE):
        yield from entries_of(batch)
