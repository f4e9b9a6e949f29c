"""On-demand crawls that visitors start. Nothing here waits for the corpus's writer."""

import re
import threading
from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import partial

from django.db import connection
from django.db.models import F
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus import sites
from searchsite.crawls import runs
from searchsite.crawls.models import CrawlRun, MissedWord
from searchsite.deferred_writes import write_if_free, write_soon
from searchsite.errors import InputError, OrbweaveError
from searchsite.text.ids import stable_id
from searchsite.text.lists import check_entry

NOT_AGAIN_WITHIN = timedelta(minutes=10)
NOT_AGAIN_AFTER_A_FAILURE = timedelta(minutes=1)
LONGEST_WAIT_IN_THE_QUEUE = timedelta(minutes=10)
KEPT_MISSED_WORDS = 10_000
PUBLIC_ID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")

# By word: runs whose row waits for a busy database. Read this before the table, since a run leaves it once written.
_unwritten: dict[str, CrawlRun] = {}
_admitting = threading.Lock()


class BusyError(OrbweaveError):
    """A limit was reached; it will pass."""


def request(word: str, may_start: Callable[[], bool], *, retry: bool = False) -> CrawlRun:
    """The run that looks for the word: one that is under way or has just ended, else a new one.

    `may_start` counts a new run against the visitor's rate. With `retry`, a run that has just failed does not count.
    """
    word = check_entry(word)
    if "://" in word:
        raise InputError("Only a word or a phrase can be looked for, not a URL.")
    if run := recent(word, retry=retry):
        return run
    if not sites.crawlable().exists():
        raise InputError("There is no site to look on yet.")
    with _admitting:
        if run := recent(word, retry=retry):
            return run
        queued = CrawlRun.objects.filter(spider=CrawlRun.LOOKUP, state=CrawlRun.State.QUEUED)
        if len(_unwritten) + queued.count() >= config().lookup_queue:
            raise BusyError("Too many on-demand crawls are waiting. Try again in a minute.")
        if not may_start():
            raise BusyError("You have started many on-demand crawls. Try again in a few minutes.")
        run = _unwritten[word] = CrawlRun(spider=CrawlRun.LOOKUP, word=word)
    write_soon(partial(_enqueue, run)).add_done_callback(lambda _: _unwritten.pop(word))
    if not (started := recent(word)):
        raise BusyError("The database is busy. Try again in a few minutes.")
    return started


def _enqueue(run: CrawlRun) -> None:
    if connection.vendor == "postgresql":  # another web process may be adding the same word
        connection.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [stable_id(f"lookup {run.word}")])
    if not runs.active().filter(spider=run.spider, word=run.word).exists():
        CrawlRun.objects.create(spider=run.spider, word=run.word, public_id=run.public_id)


def recent(word: str, *, retry: bool = False) -> CrawlRun | None:
    if waiting := _unwritten.get(word):
        return waiting
    run = CrawlRun.objects.filter(spider=CrawlRun.LOOKUP, word=word).order_by("-id").first()
    if run is None or (run := refreshed(run)).finished_at is None:
        return run
    after_a_failure = timedelta(0) if retry else NOT_AGAIN_AFTER_A_FAILURE
    pause = NOT_AGAIN_WITHIN if run.state == CrawlRun.State.DONE else after_a_failure
    return run if timezone.now() - run.finished_at < pause else None


def by_ids(ids: Iterable[str]) -> list[CrawlRun]:
    wanted = {text.replace("-", "") for text in ids if PUBLIC_ID.fullmatch(text)}
    waiting = [run for run in _unwritten.copy().values() if run.public_id.hex in wanted]
    wanted -= {run.public_id.hex for run in waiting}
    stored = CrawlRun.objects.filter(spider=CrawlRun.LOOKUP, public_id__in=wanted).order_by("id")
    return [*map(refreshed, stored), *waiting]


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
    for word in words:
        missed, is_new = MissedWord.objects.get_or_create(word=word[:200], defaults={"last_missed": today})
        if not is_new:
            MissedWord.objects.filter(id=missed.id).update(times=F("times") + 1, last_missed=today)
        elif missed.id % 100 == 0:
            surplus = MissedWord.objects.order_by("-last_missed", "-times")[KEPT_MISSED_WORDS:]
            MissedWord.objects.filter(id__among=list(surplus.values_list("id", flat=True))).delete()
