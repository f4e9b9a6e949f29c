"""The worker's jobs, for a process that may be the only one running. Each is left to a worker if there is one."""

import subprocess
import threading

from django.db import connection
from django.utils import timezone

from searchsite.config import config
from searchsite.crawls import runs
from searchsite.crawls.models import HEARTBEAT_TIMEOUT, CrawlRun, Worker
from searchsite.crawls.worker import CHORE_SECONDS, start_crawler
from searchsite.search.indexing import indexer

_claiming = threading.Lock()


def _has_a_worker() -> bool:
    return Worker.objects.filter(heartbeat_at__gt=timezone.now() - HEARTBEAT_TIMEOUT).exists()


def update_index() -> None:
    if not indexer.is_current() and not _has_a_worker():
        indexer.catch_up()


def start(run: CrawlRun) -> None:
    """Start a queued on-demand crawl, if there is room for it."""
    if run.state != CrawlRun.State.QUEUED or _has_a_worker():
        return
    with _claiming:
        running = CrawlRun.objects.filter(spider=CrawlRun.LOOKUP, state=CrawlRun.State.RUNNING)
        if sum(map(runs.is_alive, running)) < config().lookups_at_once and runs.claim(run):
            threading.Thread(target=_supervise, args=(run,), daemon=True).start()


def _supervise(run: CrawlRun) -> None:
    with start_crawler(run) as process:
        while process.returncode is None:
            try:
                process.wait(CHORE_SECONDS)
            except subprocess.TimeoutExpired:
                if not runs.has_started(run):  # it cannot send its own heartbeat yet
                    runs.active().filter(id=run.id).update(heartbeat_at=timezone.now())
    runs.fail(run, f"Its process died, with status {process.returncode}.")
    connection.close()
