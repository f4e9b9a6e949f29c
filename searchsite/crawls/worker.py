"""Starts the runs that the site asks for, schedules passes, and keeps this machine's index current."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import takewhile

from django.core.management import call_command
from django.db import close_old_connections, connection
from django.db.models import Q, QuerySet
from django.utils import timezone
from filelock import FileLock

from searchsite.config import ROOT, config
from searchsite.corpus.db.locking import allows_many_writers
from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.states import CRAWLED
from searchsite.corpus.writing import changes, expiry
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.crawls import runs
from searchsite.crawls.models import HEARTBEAT_TIMEOUT, CrawlRun, Worker
from searchsite.search import query_counts
from searchsite.search.indexing import indexer
from searchsite.search.signals import index_caught_up
from searchsite.search.wordlists import refill
from searchsite.startup import as_fault

logger = logging.getLogger(__name__)

TICK = 0.2
CHORE_SECONDS = 2
INDEX_SECONDS = 0.4
MINUTE, HOUR = 60, 3600
SECONDS_TO_STOP = 6
REST_AFTER_A_FAILURE = timedelta(seconds=60)
MOST_DOUBLINGS = 7  # about an hour


def child_environment() -> dict[str, str]:
    """For a process that must find this package and this home from any folder."""
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path, "ORBWEAVE_HOME": str(config().home), "PYTHONUNBUFFERED": "1"}


def start_crawler(run: CrawlRun) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "crawler", "crawl", run.spider, "-a", f"run={run.id}"]
    return subprocess.Popen(command, env=child_environment(), stdin=subprocess.DEVNULL)


def repeat(job: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    """Run the job every so many seconds. An error, such as a database restart, is logged once and retried."""
    complaint = ""
    while not stop.is_set():
        try:
            job()
            close_old_connections()
            complaint = ""
        except Exception as error:
            fault = as_fault(error)
            if complaint != (complaint := str(fault or repr(error))):
                logger.error("%s", complaint, exc_info=fault is None)
            with suppress(Exception):
                connection.close()
            stop.wait(2)
        stop.wait(seconds)


class Dispatcher:
    def __init__(self, *, recrawl: bool, crawls: bool) -> None:
        self._name = f"{runs.machine_name()}:{os.getpid()}"
        self._recrawl, self._crawls = recrawl, crawls
        self._children: dict[CrawlRun, subprocess.Popen[bytes]] = {}
        self._chores_at = 0.0

    def work(self, stop: threading.Event) -> None:
        jobs = [
            (IndexFollower(), INDEX_SECONDS),
            (expiry.remove_expired, CHORE_SECONDS),
            (partial(call_command, "clearsessions"), HOUR),
            (query_counts.remove_expired, HOUR),
        ]
        if self._crawls:  # in a thread of its own, as `_tick` may wait long for the corpus's write lock
            jobs.append((self._send_heartbeats, CHORE_SECONDS))
        lock_file = runs.worker_lock_file(self._name)
        with FileLock(lock_file):
            for job, seconds in jobs:
                threading.Thread(target=repeat, args=(job, seconds, stop), daemon=True).start()
            try:
                repeat(self._tick if self._crawls else lambda: None, TICK, stop)
            finally:
                self._stop_children()
                lock_file.unlink(missing_ok=True)

    def _tick(self) -> None:
        for run, process in list(self._children.items()):
            if process.poll() is not None:
                run.heartbeat_at = None
                if process.returncode < 0:  # any other failure has named its own cause
                    logger.warning("The crawler of run %d was killed by signal %d.", run.id, -process.returncode)
                runs.fail(run, f"Its process died, with status {process.returncode}.")
                del self._children[run]
        if time.monotonic() - self._chores_at > CHORE_SECONDS:
            self._chores_at = time.monotonic()
            self._chores()
        for run in CrawlRun.objects.filter(state=CrawlRun.State.QUEUED).order_by("id"):
            if self._has_room(run.spider) and runs.claim(run, self._name):
                self._children[run] = start_crawler(run)

    def _send_heartbeats(self) -> None:
        """Its own, and those of the children that are still starting and cannot send theirs yet."""
        now = timezone.now()
        if starting := [run.id for run in list(self._children) if not runs.has_started(run)]:
            self._running().filter(id__in=starting).update(heartbeat_at=now)
        if not Worker.objects.filter(name=self._name).update(heartbeat_at=now):
            Worker.objects.create(name=self._name, heartbeat_at=now)
            for worker in Worker.objects.filter(heartbeat_at__lt=now - 4 * HEARTBEAT_TIMEOUT):
                if not runs.is_local_worker_alive(worker.name):
                    runs.worker_lock_file(worker.name).unlink(missing_ok=True)
                    worker.delete()

    def _running(self) -> QuerySet[CrawlRun]:
        return CrawlRun.objects.filter(worker=self._name, state=CrawlRun.State.RUNNING)

    def _chores(self) -> None:
        # Nobody else fails a live worker's runs, so it must notice one that it claimed and could not start.
        for run in self._running().exclude(id__in=[run.id for run in self._children]):
            runs.fail(run, "Its process did not start.")
        runs.reap()
        if self._recrawl:
            self._schedule()
        if allows_many_writers():
            self._join_others()

    def _schedule(self) -> None:
        now = timezone.now()
        is_due = Q(status__due_at__lte=now) | Q(status__due_at__isnull=True) | Q(status__pass_open=True)
        due = registry.scheduled().filter(is_due, paused=False)
        due = due.exclude(id__in=runs.sites_being_crawled())
        failed = CrawlRun.objects.filter(worker=self._name, state=CrawlRun.State.FAILED)
        of_failed_runs = set(failed.values_list("sites", flat=True).distinct())
        if waiting := [site for site in due if not (site.id in of_failed_runs and self._is_backing_off(site))]:
            runs.request_pass(waiting, full=False)

    def _is_backing_off(self, site: Site) -> bool:
        """After a crawler died, wait before the next: twice as long after each death in a row. Only this worker's
        runs count, so that a pass that died with an earlier worker is resumed at once."""
        latest = site.runs.filter(worker=self._name).exclude(spider=CrawlRun.LOOKUP).order_by("-id")[:MOST_DOUBLINGS]
        failed = list(takewhile(lambda run: run.state == CrawlRun.State.FAILED, latest))
        if not failed or not failed[0].finished_at:
            return False
        begun = site.status.pass_started_at
        ended_its_pass = not site.status.pass_open and begun and begun > failed[0].created_at
        wait = REST_AFTER_A_FAILURE * (1 << len(failed) - 1)
        return not ended_its_pass and timezone.now() < failed[0].finished_at + wait

    def _join_others(self) -> None:
        """In a cluster, every worker joins the passes that the others are in, even if the run that began them died."""
        running = runs.active_passes().filter(state=CrawlRun.State.RUNNING, stop_requested=False)
        for other in running.exclude(worker__in=("", self._name)).select_related("joins"):
            lead = other.joins or other
            if lead.worker == self._name or lead.joiners.filter(worker=self._name).exists():
                continue
            unfinished = other.sites.filter(status__pass_open=True, kind__in=CRAWLED)
            if self._has_room(lead.spider) and unfinished:
                run = CrawlRun.objects.create(spider=lead.spider, joins=lead, **runs.claimed_by(self._name))
                run.sites.set(unfinished)
                self._children[run] = start_crawler(run)

    def _has_room(self, spider: str) -> bool:
        is_lookup = spider == CrawlRun.LOOKUP
        mine = sum((run.spider == CrawlRun.LOOKUP) == is_lookup for run in self._children)
        return mine < (config().lookups_at_once if is_lookup else config().crawls_at_once)

    def _stop_children(self) -> None:
        for process in self._children.values():
            process.terminate()
        deadline = time.monotonic() + SECONDS_TO_STOP
        for process in self._children.values():
            try:
                process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        with suppress(Exception):
            Worker.objects.filter(name=self._name).delete()


class IndexFollower:
    """Keeps this machine's index current, and announces each change once, whichever process indexed it.

    It also announces the index now and then without a change, since who may see what is not in the change log.
    """

    def __init__(self) -> None:
        self._backlog_worker = BacklogWorker()
        self._announced: changes.Position | None = None
        self._verified_at = self._announced_at = time.monotonic()

    def __call__(self) -> None:
        self._backlog_worker.keep_up()  # for a run that was killed with work in the backlog
        head = changes.head()
        if verify := time.monotonic() > self._verified_at + HOUR:  # finds files that were damaged on disk
            self._verified_at = time.monotonic()
        indexer.catch_up(verify=verify)
        if not runs.active().exists():  # a run refills when it ends; this is for one that was killed before that
            refill.refill()
        if head != self._announced or time.monotonic() > self._announced_at + MINUTE:
            self._announced, self._announced_at = head, time.monotonic()
            index_caught_up.send(sender=Dispatcher)
