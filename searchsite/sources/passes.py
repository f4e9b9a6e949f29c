"""A pass over a source: list all of it, read what has changed, and judge what is missing.

Each batch is stored with its versions, so the pass after a kill reads only the rest.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db.models import F, Q
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus.access import acls, grants
from searchsite.corpus.access.directory import scope_of
from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier import revisits
from searchsite.corpus.frontier.plans import language_of
from searchsite.corpus.models import Site, SiteStatus
from searchsite.corpus.sites import registry, source_rules, source_types
from searchsite.corpus.states import State
from searchsite.corpus.writing.ingest import reassign_access
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter
from searchsite.crawls.models import CrawlRun
from searchsite.reasons import Reason
from searchsite.sources import Acl, Item, Source, SourceError, Unlisted, documents, missing
from searchsite.sources.opening import opened
from searchsite.sources.storing import store
from searchsite.startup import as_fault
from searchsite.text.ids import stable_id

logger = logging.getLogger(__name__)

WRITES_AT_ONCE, BYTES_AT_ONCE, SECONDS_A_BATCH = 200, 32 * 2**20, 2
FAILURES_THAT_MAKE_AN_OUTAGE = 20  # in a row
DECIDE_A_PASS = ("include", "exclude", "blocked", *source_types.OPTIONS)


class StoppedError(Exception):
    """The pass stays open, for the next run."""


def claim(site_id: int, run_id: int) -> Site | None:
    """None while another run has the source's pass: its older listing could undo what this one stores."""
    running = CrawlRun.objects.filter(state=CrawlRun.State.RUNNING).exclude(id=run_id).values("id")
    now, status = timezone.now(), SiteStatus.objects.filter(site=site_id)
    begun = {"pass_open": True, "pass_started_at": now, "pass_number": F("pass_number") + 1, "fetched": 0}
    with writing():
        if not status.filter(Q(listed_by=None) | ~Q(listed_by__in=running)).update(listed_by=run_id, **begun):
            return None
        status.update(changes_pending=False, due_at=None)
        return Site.objects.select_related("status").get(id=site_id)


class Pass:
    def __init__(self, site: Site, is_stopped: Callable[[], bool], on_outcome: Callable[[str], object]) -> None:
        """`on_outcome` is given each document's state, or "unchanged"."""
        self._site, self._is_stopped, self._on_outcome = site, is_stopped, on_outcome
        self._scope, self._inner = scope_of(site), source_rules.inner_roots(site)
        self._writer, self._language = PageWriter(), language_of(site.id)
        held = site.holdings.exclude(url__state=State.FAILED).values_list("url", "url__etag", "url__extractor")
        self._versions = {url_id: hash((etag, extractor)) for url_id, etag, extractor in held.iterator()}
        self._listed: set[int] = set()
        self._acls: dict[str, int] = {}
        self._unlisted: list[Unlisted] = []
        self._failures = 0
        # The batch that is not stored yet.
        self._outcomes: list[Outcome | Future[Outcome]] = []
        self._readers: dict[int, list[str] | None] = {}  # of the unchanged documents
        self._bytes, self._stored_at = 0, time.monotonic()

    def run(self) -> None:
        try:
            self._finish(self._follow_the_listing())
        except StoppedError:
            SiteStatus.objects.filter(site=self._site).update(listed_by=None)

    def _follow_the_listing(self) -> Exception | None:
        """Returns what cut it short. What was read until then is stored all the same."""
        try:
            with opened(self._site) as source:
                for each in source.items():
                    if isinstance(each, Item):
                        self._take(each, source)
                    elif isinstance(each, Acl):
                        self._principal_of(each)
                    else:
                        self._unlisted.append(each)
                    if self._is_a_batch_due():
                        self._store()
        except (StoppedError, DatabaseError):
            raise
        except Exception as error:
            return error
        return None

    def _take(self, item: Item, source: Source) -> None:
        outcome = documents.outcome_for(self._site, item)
        url_id, readers = stable_id(outcome.url), item.readers
        if url_id in self._listed or outcome.url.startswith(self._inner) or not self._scope.takes(outcome.url):
            return
        self._listed.add(url_id)
        outcome.readers = [self._principal_of(readers)] if isinstance(readers, Acl) else readers
        if self._versions.get(url_id) == hash((outcome.etag, outcome.extractor)):
            self._readers[url_id] = None if outcome.readers is None else list(outcome.readers)
            self._on_outcome("unchanged")
        else:
            self._outcomes.append(self._read(item, outcome, source) if outcome.state == State.QUEUED else outcome)

    def _read(self, item: Item, outcome: Outcome, source: Source) -> Outcome | Future[Outcome]:
        try:
            content = source.read(item)
        except Exception as error:
            is_denied = isinstance(error, PermissionError)
            self._failures += not is_denied
            if self._failures >= FAILURES_THAT_MAKE_AN_OUTAGE or (isinstance(error, SourceError) and error.retry_at):
                raise
            outcome.conclude(State.FAILED, Reason.DENIED if is_denied else Reason.CONNECTION, cause_of(error))
            outcome.hides = is_denied
            self._readers[stable_id(outcome.url)] = None if outcome.readers is None else list(outcome.readers)
            return outcome
        self._failures, self._bytes = 0, self._bytes + len(content.body)
        return documents.start_reading(outcome, item, content, self._language)

    def _principal_of(self, acl: Acl) -> str:
        if acl.name not in self._acls:
            with writing():
                self._check_that_it_goes_on()
                acls.store(self._site, acl)
            self._acls[acl.name] = acl.id_in(self._site)
        return acls.principal_of(self._acls[acl.name])

    def _is_a_batch_due(self) -> bool:
        is_full = len(self._outcomes) >= WRITES_AT_ONCE or self._bytes >= BYTES_AT_ONCE
        return is_full or time.monotonic() > self._stored_at + SECONDS_A_BATCH or self._is_stopped()

    def _store(self) -> None:
        outcomes = [each.result() if isinstance(each, Future) else each for each in self._outcomes]
        with writing():
            self._check_that_it_goes_on()
            store(self._site, outcomes, self._writer)
            reassign_access(grants.with_other_readers(self._readers), self._readers)
            SiteStatus.objects.filter(site=self._site).update(fetched=len(self._listed))
        for outcome in outcomes:
            self._on_outcome(str(outcome.state))
        self._outcomes, self._readers, self._bytes, self._stored_at = [], {}, 0, time.monotonic()
        self._language = self._language or language_of(self._site.id)
        if self._is_stopped():
            raise StoppedError

    def _check_that_it_goes_on(self) -> None:
        """What was listed under other options must not be stored under these."""
        same = {name: getattr(self._site, name) for name in DECIDE_A_PASS}
        current = registry.scheduled().filter(id=self._site.id, status__listed_by=self._site.status.listed_by, **same)
        if not current.exists() or source_rules.inner_roots(self._site) != self._inner:
            raise StoppedError

    def _finish(self, failure: Exception | None) -> None:
        self._store()
        site, now = self._site, timezone.now()
        if not failure:
            missing.judge(site, self._listed, self._unlisted)
        with writing():
            self._check_that_it_goes_on()
            status = SiteStatus.objects.get(site=site)
            is_down = bool(failure) or (not self._listed and bool(status.held_back or self._unlisted))
            status.outages, status.seed_read = (status.outages + 1) * is_down, not (failure or self._unlisted)
            errors = [failure] if failure else [each.error for each in self._unlisted]
            status.needs_sign_in = is_down and any(isinstance(error, PermissionError) for error in errors)
            status.problem = f"{site.seed}: {problem}" if (problem := self._problem(failure, status)) else ""
            if not status.problem:
                status.last_success_at = now if site.has_results else status.last_success_at
                site.access_lists.exclude(id__among=self._acls.values()).delete()
            later = now + timedelta(seconds=config().revisit_min_seconds)
            if is_down:
                later = getattr(failure, "retry_at", None) or min(later, revisits.retry_at(now, status.outages))
            status.due_at = status.due_at or later  # it has one if another pass was asked for meanwhile
            status.pass_open, status.listed_by = False, None
            status.save()

    def _problem(self, failure: Exception | None, status: SiteStatus) -> str:
        if failure:
            return cause_of(failure)
        if status.held_back:
            cause = "more than half of it is missing" if self._listed else "it is empty, and may not be mounted"
            return (
                f"{cause}. Orbweave keeps {status.held_back:,} documents until they return or you confirm the removal."
            )
        if not self._unlisted:
            return ""
        causes = "; ".join(dict.fromkeys(cause_of(each.error) for each in self._unlisted[:3]))
        if not self._listed:
            return causes
        return f"parts of it could not be listed, so nothing there is deleted ({causes})"


def cause_of(error: Exception) -> str:
    """Without a file's name, which not all staff may know."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if not (fault := as_fault(error)):
        logger.error("A source failed", exc_info=error)
    return str(fault or f"{type(error).__name__}: {error}")[:500]
