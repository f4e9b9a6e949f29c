from collections.abc import Callable

from crawler.extensions.periodic import Periodic
from searchsite.crawls import reports, runs

SECONDS_BETWEEN_BEATS = 1


class Heartbeat(Periodic):
    """Sends the run's heartbeat, and frees the leases of dead runs. No long write can make a run seem dead."""

    def __init__(self, run: runs.LiveRun, counters: Callable[[], dict[str, float]]) -> None:
        super().__init__(self._beat, SECONDS_BETWEEN_BEATS)
        self.has_company = run.has_company()
        self.on_stop_request: Callable[[], object] = lambda: None
        self._live_run, self._counters = run, counters

    def _beat(self) -> None:
        if not self._live_run.beat(**self._counters()):
            self.on_stop_request()
        runs.reap()
        self.has_company = self._live_run.has_company()
        reports.take_snapshot()
