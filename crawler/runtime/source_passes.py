"""The passes over a run's sources, in a thread beside its crawl."""

import threading
from collections.abc import Collection
from concurrent.futures import Future, wait

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from crawler.runtime.feeder import RunStats
from searchsite.corpus.sites import registry
from searchsite.search import refresh
from searchsite.sources.passes import Pass, claim

SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_TO_STOP = 3


class SourcePasses:
    def __init__(self, run_id: int, site_ids: Collection[int], stats: RunStats) -> None:
        self._run_id, self._stats, self._sites = run_id, stats, registry.scheduled().filter(id__among=site_ids)
        self._stopped = threading.Event()
        self.done: Future[None] = Future()

    def start(self, *, continuous: bool) -> None:
        """As a daemon, so that a source that hangs cannot keep the process alive."""
        threading.Thread(target=self._run, args=(continuous,), daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        wait([self.done], SECONDS_TO_STOP)

    def _run(self, continuous: bool) -> None:
        waiting = self._sites
        try:
            while not self._stopped.is_set():
                busy = [pk for pk in waiting.values_list("id", flat=True) if not self._pass_over(pk, continuous)]
                is_due = Q(status__pass_open=True) | Q(status__changes_pending=True)  # its options have just changed
                is_due |= Q(status__due_at__lte=timezone.now()) if continuous else Q()
                waiting = self._sites.filter(Q(id__among=busy) | Q(is_due, paused=False))
                if not continuous and not waiting.exists():
                    break
                self._stopped.wait(SECONDS_BETWEEN_LOOKS)
            connection.close()
            self.done.set_result(None)
        except Exception as error:
            self.done.set_exception(error)

    def _pass_over(self, site_id: int, continuous: bool) -> bool:
        if self._stopped.is_set() or not (site := claim(site_id, self._run_id)):
            return False
        Pass(site, self._stopped.is_set, self._count).run()
        if continuous:
            refresh.refresh_all()
        return True

    def _count(self, state: str) -> None:
        self._stats.fetched += 1
        self._stats.states[state] += 1
