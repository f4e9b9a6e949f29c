import threading
from collections.abc import Callable
from contextlib import suppress

from django.db import Error as DatabaseError
from django.db import connection

from searchsite.crawls import reports, runs

SECONDS_BETWEEN_BEATS = 1


class Heartbeat(threading.Thread):
    """Sends the run's heartbeat, and frees the leases of dead runs. It has a thread and a connection of its own,
    so that no long write or slow page can make a run seem dead."""

    def __init__(self, run: runs.LiveRun, counters: Callable[[], dict[str, float]]) -> None:
        super().__init__(daemon=True)
        self.has_company = run.has_company()
        self.on_stop_request: Callable[[], object] = lambda: None
        self._live_run, self._counters = run, counters
        self._ended = threading.Event()

    def run(self) -> None:
        while not self._ended.wait(SECONDS_BETWEEN_BEATS):
            try:
                if not self._live_run.beat(**self._counters()):
                    self.on_stop_request()
                runs.reap()
                self.has_company = self._live_run.has_company()
                reports.take_snapshot()
            except (DatabaseError, OSError):  # if the fault lasts, the crawl's own writes report it
                with suppress(DatabaseError):
                    connection.close()
        connection.close()

    def stop(self) -> None:
        self._ended.set()
        self.join()
