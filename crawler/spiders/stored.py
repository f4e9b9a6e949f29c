import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection

from crawler.cluster.row_pace import RowPace
from crawler.extensions.heartbeat import Heartbeat
from crawler.extensions.periodic import Periodic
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

SQLITE_CACHE_KB = 24_000
SECONDS_BETWEEN_BACKLOG_LOOKS = 0.25


class StoringSpider(FrontierSpider):
    """A spider whose frontier is the database, and whose run has a row there."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.run: runs.LiveRun | None = None
        self._heartbeat: Heartbeat | None = None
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
        if connection.vendor == "sqlite":
            connection.cursor().execute(f"PRAGMA cache_size=-{SQLITE_CACHE_KB}")
        asked = CrawlRun.objects.filter(id=self.arguments["run"]).first() if "run" in self.arguments else None
        if "run" in self.arguments and asked is None:
            raise InputError(f"there is no run {self.arguments['run']}")
        return self.stored_frontier(asked)

    def begin_run(self, site_ids: Collection[int], word: str = "") -> int:
        self.run = runs.LiveRun(self.name, site_ids, word=word, run_id=self.arguments.get("run"))
        self._heartbeat = Heartbeat(self.run, self.counters)
        self._heartbeat.start()
        if allows_many_writers():
            self._backlog_thread.start()
        return self.run.row.id

    def shared_pace(self) -> SharedPace:
        assert self._heartbeat
        return RowPace(self._heartbeat, self.fail)

    def on_open(self) -> None:
        assert self._heartbeat
        loop = asyncio.get_running_loop()
        self._heartbeat.on_stop_request = lambda: loop.call_soon_threadsafe(self.feeder.stop)

    def finish(self) -> None:
        if not self.run or not self._heartbeat:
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
