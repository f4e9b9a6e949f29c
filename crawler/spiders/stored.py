import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from django.db import Error as DatabaseError
from django.db import close_old_connections, connection

from crawler.runtime.pace import SharedPace
from crawler.spiders.base import FrontierSpider
from searchsite.corpus.db.locking import allows_many_writers
from searchsite.corpus.frontier.protocol import Frontier
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.crawls import reports, runs
from searchsite.crawls.models import CrawlRun
from searchsite.errors import InputError
from searchsite.search import refresh
from searchsite.startup import open_database

SECONDS_BETWEEN_BEATS = 1
SECONDS_BETWEEN_BACKLOG_LOOKS = 0.25


class Periodic(threading.Thread):
    """Repeats a job during a run, with a thread and a connection of its own: it neither holds up the crawl's writes
    nor waits behind them."""

    def __init__(self, job: Callable[[], object], seconds: float) -> None:
        super().__init__(daemon=True)
        self._job, self._seconds, self._ended = job, seconds, threading.Event()

    def run(self) -> None:
        while not self._ended.wait(self._seconds):
            try:
                self._job()
                close_old_connections()
            except (DatabaseError, OSError):  # if the fault lasts, the crawl's own writes report it
                with suppress(DatabaseError):
                    connection.close()
        connection.close()

    def stop(self) -> None:
        self._ended.set()
        if self.is_alive():
            self.join()


class StoringSpider(FrontierSpider):
    """A spider whose frontier is the database, and whose run has a row there."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.run: runs.LiveRun | None = None
        self._heartbeat = Periodic(self._beat, SECONDS_BETWEEN_BEATS)
        self._backlog_thread = Periodic(BacklogWorker().keep_up, SECONDS_BETWEEN_BACKLOG_LOOKS)

    def stored_frontier(self, asked: CrawlRun | None) -> Frontier:
        """`asked` is the run's row, if the worker started it. Call `begin_run` in here."""
        raise NotImplementedError

    def report(self) -> None:
        """Sets `summary`, and raises if the run did not do its job."""

    def say(self, line: str) -> None:
        """For what cannot wait for the summary."""
        print(line, flush=True)

    def counters(self) -> dict[str, float]:
        if not self.has_started:
            return {}
        score = self.feeder.score
        return {"fetched": score.fetched, "hosts": len(score.hosts), "rate": score.rate}

    def open_frontier(self) -> Frontier:
        open_database()
        asked = CrawlRun.objects.filter(id=self.arguments["run"]).first() if "run" in self.arguments else None
        if "run" in self.arguments and asked is None:
            raise InputError(f"there is no run {self.arguments['run']}")
        return self.stored_frontier(asked)

    def begin_run(self, site_ids: Collection[int], word: str = "") -> int:
        self.run = runs.LiveRun(self.name, site_ids, word=word, run_id=self.arguments.get("run"))
        self.shared_pace = SharedPace(self.fail, has_company=self.run.has_company())
        self._heartbeat.start()
        if allows_many_writers():
            self._backlog_thread.start()
        return self.run.row.id

    def _beat(self) -> None:
        """Sends the run's heartbeat, and frees the leases of dead runs. No long write can make a run seem dead."""
        assert self.run
        assert self.shared_pace
        if not self.run.beat(**self.counters()) and self.has_started:
            self.loop.call_soon_threadsafe(self.feeder.stop)
        runs.reap()
        self.shared_pace.has_company = self.run.has_company()
        reports.take_snapshot()

    def finish(self) -> None:
        if not self.run:
            return
        self._backlog_thread.stop()
        try:
            if not self.failure:
                self.run.release_leases()
                refresh.refresh_all()
                reports.take_snapshot(final=True)
                runs.prune()
                self.report()
        except Exception as error:
            self.fail(error)
        if self.failure and not self.has_crashed:  # a full disk, say: its pages are not to be suspected
            with suppress(DatabaseError):
                self.run.release_leases()
        self._heartbeat.stop()
        states = CrawlRun.State
        state = states.FAILED if self.failure else states.STOPPED if self.was_interrupted else states.DONE
        with suppress(DatabaseError):  # the run is then found dead, and its pages are stored all the same
            self.run.end(state, str(self.failure or "\n".join(self.summary)), **self.counters())
