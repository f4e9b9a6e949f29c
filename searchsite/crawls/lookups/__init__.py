"""On-demand crawls that visitors start."""

import re
from collections.abc import Callable, Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus import sites
from searchsite.corpus.locking import writing
from searchsite.crawls import runs
from searchsite.crawls.models import CrawlRun, MissedWord
from searchsite.errors import InputError, OrbweaveError
from searchsite.text.lists import check_entry

NOT_AGAIN_WITHIN = timedelta(minutes=10)
NOT_AGAIN_AFTER_A_FAILURE = timedelta(minutes=1)
LONGEST_WAIT_IN_THE_QUEUE = timedelta(minutes=10)
KEPT_MISSED_WORDS = 10_000


class BusyError(OrbweaveError):
    """A limit was reached; it will pass."""


def recent(word: str) -> CrawlRun | None:
    run = CrawlRun.objects.filter(spider=CrawlRun.LOOKUP, word=word).order_by("-id").first()
    if run is None or (run := refreshed(run)).finished_at is None:
        return run
    rest = NOT_AGAIN_WITHIN if run.state == CrawlRun.State.DONE else NOT_AGAIN_AFTER_A_FAILURE
    return run if timezone.now() - run.finished_at < rest else None


def request(word: str, may_start: Callable[[], bool]) -> CrawlRun:
    """The run that looks for the word: one that is under way or has just ended, else a new one.

    `may_start` counts a new run against the visitor's rate.
    """
    word = check_entry(word)
    if "://" in word:
        raise InputError("Only a word or a phrase can be looked for, not a URL.")
    if run := recent(word):
        return run
    if not sites.crawlable().exists():
        raise InputError("There is no site to look on yet.")
    with writing():
        if run := recent(word):
            return run
        if runs.active().filter(spider=CrawlRun.LOOKUP, state=CrawlRun.State.QUEUED).count() >= config().lookup_queue:
            raise BusyError("Too many words are being looked for just now. Try again in a minute.")
        if not may_start():
            raise BusyError("You have had many words looked for. Try again in a few minutes.")
        return CrawlRun.objects.create(spider=CrawlRun.LOOKUP, word=word)


def by_ids(ids: Iterable[str]) -> list[CrawlRun]:
    well_formed = [text for text in ids if re.fullmatch(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", text)]
    found = CrawlRun.objects.filter(spider=CrawlRun.LOOKUP, public_id__in=well_formed).order_by("id")
    return [refreshed(run) for run in found]


def refreshed(run: CrawlRun) -> CrawlRun:
    """The run as it really stands, even if no worker is there to notice that it died."""
    if run.state == CrawlRun.State.RUNNING and not runs.is_alive(run):
        runs.fail(run, "Its process died.")
    elif run.state == CrawlRun.State.QUEUED and timezone.now() - run.created_at > LONGEST_WAIT_IN_THE_QUEUE:
        runs.fail(run, "No worker took it up.")
    else:
        return run
    return CrawlRun.objects.get(id=run.id)


def note_missed(words: Iterable[str]) -> None:
    today = timezone.now().date()
    for word in words:
        with transaction.atomic():
            missed, is_new = MissedWord.objects.get_or_create(word=word[:200], defaults={"last_missed": today})
            if not is_new:
                MissedWord.objects.filter(id=missed.id).update(times=F("times") + 1, last_missed=today)
            elif missed.id % 100 == 0:
                surplus = MissedWord.objects.order_by("-last_missed", "-times")[KEPT_MISSED_WORDS:]
                MissedWord.objects.filter(id__among=list(surplus.values_list("id", flat=True))).delete()
