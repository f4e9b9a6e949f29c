"""On-demand crawls that visitors start."""

import re
import threading
from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import partial
from itertools import filterfalse

from django.db import connection
from django.db.models import F, QuerySet
from django.utils import timezone
from filelock import FileLock

from searchsite.config import config
from searchsite.corpus.access import takedowns
from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.sites import registry
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.crawls import runs
from searchsite.crawls.models import CrawlRun, MissedWord
from searchsite.errors import InputError, OrbweaveError
from searchsite.process import home
from searchsite.process.deferred_writes import write_if_free, write_soon
from searchsite.process.shared_state import SharedDict
from searchsite.process.write_turns import storing
from searchsite.text.ids import stable_id
from searchsite.text.inputs.lists import check_entry

NOT_AGAIN_WITHIN = timedelta(minutes=10)
NOT_AGAIN_AFTER_A_FAILURE = timedelta(minutes=1)
LONGEST_WAIT_IN_THE_QUEUE = timedelta(minutes=10)
RUNS_COMPARED = 50
KEPT_MISSED_WORDS = 10_000
PUBLIC_ID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")

SiteIds = frozenset[int] | None  # None for all, where no site is restricted

# By word and sites: runs whose row is not written yet.
# Read this before the table, since a run leaves it once written.
_unwritten: SharedDict[tuple[str, SiteIds], CrawlRun] = SharedDict("lookups")
_admitting = threading.Lock()


class BusyError(OrbweaveError):
    """A limit was reached; it will pass."""


def request(word: str, may_start: Callable[[], bool], *, retry: bool = False, viewer: Viewer = STRANGER) -> CrawlRun:
    """The stored run that looks for the word: one that is under way or has just ended, else a new one. It visits only
    the sites that the viewer sees, so only viewers of the same sites share it.

    `may_start` counts a new run against the visitor's rate. With `retry`, a run that has just failed, or that
    looked at no page, does not count.
    """
    site_ids = _sites_for(viewer)
    run, is_new = _admit(word, site_ids, may_start, retry)
    if run.id:
        return run
    try:
        with storing():
            return _enqueue(run, site_ids)
    finally:
        if is_new:
            _unwritten.discard((run.word, site_ids))


def after_a_miss(word: str, may_start: Callable[[], bool], viewer: Viewer) -> CrawlRun:
    """Like `request`, but this never waits, and the run may not be stored yet. If it is lost, the page that follows
    it misses the word again, and starts another."""
    site_ids = _sites_for(viewer)
    run, is_new = _admit(word, site_ids, may_start, retry=False)
    if is_new:
        key = run.word, site_ids
        write_soon(partial(_enqueue, run, site_ids)).add_done_callback(lambda _: _unwritten.discard(key))
    return _recent(run.word, site_ids) or run


def _admit(word: str, site_ids: SiteIds, may_start: Callable[[], bool], retry: bool) -> tuple[CrawlRun, bool]:
    """The run, and whether it is new. A new one waits in `_unwritten`."""
    word = check_entry(word)
    takedowns.check_query(word)
    if "://" in word:
        raise InputError("Only a word or a phrase can be looked for, not a URL.")
    if run := _recent(word, site_ids, retry):
        return run, False
    if site_ids == frozenset() or not registry.open_to_lookups().exists():
        raise InputError("There is no site to look on.")
    with _admitting, FileLock(home.folder() / "lookups.lock"):  # the file is for the other web processes
        if run := _recent(word, site_ids, retry):
            return run, False
        queued = CrawlRun.objects.filter(spider=CrawlRun.LOOKUP, state=CrawlRun.State.QUEUED)
        if len(_unwritten.items()) + queued.count() >= config().lookup_queue:
            raise BusyError("Too many on-demand crawls are waiting. Try again in a minute.")
        if not may_start():
            raise BusyError("You have started many on-demand crawls. Try again in a few minutes.")
        run = CrawlRun(spider=CrawlRun.LOOKUP, word=word)
        _unwritten.put((word, site_ids), run)
    return run, True


def _sites_for(viewer: Viewer) -> SiteIds:
    access = access_of(viewer)
    if not access.directory.restricted:
        return None
    return frozenset(registry.open_to_lookups().values_list("id", flat=True)) - access.hidden_sites


def _latest(lookups: QuerySet[CrawlRun], site_ids: SiteIds) -> CrawlRun | None:
    latest = lookups.order_by("-id")
    if site_ids is None:
        return latest.first()
    same = (run for run in latest[:RUNS_COMPARED] if set(run.sites.values_list("id", flat=True)) == site_ids)
    return next(same, None)


def _enqueue(run: CrawlRun, site_ids: SiteIds) -> CrawlRun:
    if connection.vendor == "postgresql":  # another web process may be adding the same word
        connection.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [stable_id(f"lookup {run.word}")])
    same = CrawlRun.objects.filter(public_id=run.public_id).first()
    if not (row := same or _latest(runs.active().filter(spider=run.spider, word=run.word), site_ids)):
        row = CrawlRun.objects.create(spider=run.spider, word=run.word, public_id=run.public_id)
        row.sites.set(registry.open_to_lookups().filter(id__among=site_ids) if site_ids else ())
    return row


def _recent(word: str, site_ids: SiteIds, retry: bool = False) -> CrawlRun | None:
    if waiting := _unwritten.get((word, site_ids)):
        return waiting
    run = _latest(CrawlRun.objects.filter(spider=CrawlRun.LOOKUP, word=word), site_ids)
    if run is None or (run := refreshed(run)).finished_at is None:
        return run
    if site_ids is None and registry.open_to_lookups().filter(created_at__gt=run.created_at).exists():
        return None
    after_a_failure = timedelta(0) if retry else NOT_AGAIN_AFTER_A_FAILURE
    pause = NOT_AGAIN_WITHIN if run.state == CrawlRun.State.DONE and run.fetched else after_a_failure
    return run if timezone.now() - run.finished_at < pause else None


def by_ids(ids: Iterable[str], viewer: Viewer) -> list[CrawlRun]:
    """Not those that visit a site that the viewer may not see."""
    wanted = {text.replace("-", "") for text in ids if PUBLIC_ID.fullmatch(text)}
    if not wanted:
        return []
    hidden = access_of(viewer).hidden_sites
    unwritten = (run for (_, site_ids), run in _unwritten.items() if hidden.isdisjoint(site_ids or ()))
    waiting = [run for run in unwritten if run.public_id.hex in wanted]
    wanted -= {run.public_id.hex for run in waiting}
    stored = CrawlRun.objects.filter(spider=CrawlRun.LOOKUP, public_id__in=wanted).order_by("id")
    return [*map(refreshed, stored.exclude(sites__in=hidden)), *waiting]


def refreshed(run: CrawlRun) -> CrawlRun:
    """The run as it really stands, even if no worker is there to notice that it died.

    While the database is busy it is left as it is: no worker could take it up, or write its heartbeat.
    """
    if run.state == CrawlRun.State.RUNNING and not runs.is_alive(run):
        cause = "Its process died."
    elif run.state == CrawlRun.State.QUEUED and timezone.now() - run.created_at > LONGEST_WAIT_IN_THE_QUEUE:
        cause = "No worker took it up."
    else:
        return run
    write_if_free(partial(runs.fail, run, cause))
    return CrawlRun.objects.filter(id=run.id).first() or run


def note_missed(words: Iterable[str]) -> None:
    if missed := list(words):
        write_soon(partial(_count_misses, missed))


def _count_misses(words: list[str]) -> None:
    today = timezone.now().date()
    for word in filterfalse(takedowns.of_queries().forbid, words):
        missed, is_new = MissedWord.objects.get_or_create(word=word[:200], defaults={"last_missed": today})
        if not is_new:
            MissedWord.objects.filter(id=missed.id).update(times=F("times") + 1, last_missed=today)
        elif missed.id % 100 == 0:
            surplus = MissedWord.objects.order_by("-last_missed", "-times")[KEPT_MISSED_WORDS:]
            MissedWord.objects.filter(id__among=list(surplus.values_list("id", flat=True))).delete()
