import asyncio
import sys
import time
from typing import cast

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.runtime.component import Component
from crawler.runtime.feeder import RunStats
from crawler.runtime.run import RunningSpider, feeder_of
from searchsite.corpus.states import State

SECONDS_BETWEEN_FRAMES, SECONDS_BETWEEN_LINES = 0.2, 5


class Progress(Component):
    """One line that rewrites itself on a terminal; for a pipe, a plain line now and then."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._task: asyncio.Task[None] | None = None
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._stopped, signals.engine_stopped)

    @property
    def _spider(self) -> RunningSpider:
        return cast(RunningSpider, self.crawler.spider)

    def _opened(self) -> None:
        if isinstance(self.crawler.spider, RunningSpider):
            # Under the worker, the terminal is shared with other runs.
            is_live = sys.stderr.isatty() and "run" not in self._spider.arguments
            self._task = asyncio.create_task(self._animate() if is_live else self._print_lines())

    async def _stopped(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _animate(self) -> None:
        from rich.console import Console

        with Console(stderr=True).status("Starting", refresh_per_second=1 / SECONDS_BETWEEN_FRAMES) as status:
            while True:
                await asyncio.sleep(SECONDS_BETWEEN_FRAMES)
                if self._spider.has_started:
                    status.update(self._line())

    async def _print_lines(self) -> None:
        shown = 0
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_LINES)
            if self._spider.has_started and feeder_of(self.crawler).score.fetched != shown:
                shown = feeder_of(self.crawler).score.fetched
                print(self._line(), file=sys.stderr, flush=True)

    def _line(self) -> str:
        feeder = feeder_of(self.crawler)
        return line_of(feeder.score) + (", finishing the index" if feeder.is_stopped else "")


def line_of(score: RunStats) -> str:
    errors = score.states[State.FAILED] + score.states[State.GONE]
    minutes, seconds = divmod(int(time.monotonic() - score.started_at), 60)
    pages = f"{score.fetched:,} pages, {score.rate:.1f} a second"
    return f"{minutes}:{seconds:02}  {pages}, {score.queued:,} queued, {errors:,} errors"
