"""The passes over a run's sources, in a thread beside its crawl."""

import threading
from collections.abc import Callable, Collection
from contextlib import suppress

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from crawler.runtime.feeder import Feeder
from searchsite.corpus.sites import registry
from searchsite.search import refresh
from searchsite.sources.passes import Pass, claim

SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_TO_STOP = 3


class SourcePasses(threading.Thread):
    def __init__(
        self, run_id: int, site_ids: Collection[int], feeder: Feeder, fail: Callable[[Exception], object], *,
        continuous: bool,
    ) -> None:  # fmt: skip
        super().__init__(daemon=True)  # a source that hangs must not keep the process alive
        self._run_id, self._feeder, self._fail, self._continuous = run_id, feeder, fail, continuous
        self._sites, self._ended = registry.scheduled().filter(id__among=site_ids), threading.Event()

    def run(self) -> None:
        try:
            waiting = self._sites
            while True:
                owed = [site_id for site_id in waiting.values_list("id", flat=True) if not self._pass_over(site_id)]
                is_due = Q(status__pass_open=True) | Q(status__changes_pending=True)  # its options have just changed
                is_due |= Q(status__due_at__lte=timezone.now()) if self._continuous else Q()
                waiting = self._sites.filter(Q(id__among=owed) | Q(is_due, paused=False))
                if not (self._continuous or waiting.exists()) or self._ended.wait(SECONDS_BETWEEN_LOOKS):
                    return
        except Exception as error:
            self._fail(error)
        finally:
            with suppress(Exception):
                connection.close()

    def _pass_over(self, site_id: int) -> bool:
        if self._ended.is_set() or not (site := claim(site_id, self._run_id)):
            return False
        Pass(site, self._ended.is_set, self._count).run()
        if self._continuous:
            refresh.refresh_all()
        return True

    def _count(self, state: str) -> None:
        self._feeder.score.fetched += 1
        self._feeder.score.states[state] += 1

    def stop(self) -> None:
        self._ended.set()
        self.join(SECONDS_TO_STOP)
