"""What a run says of itself, while it lasts and when it ends."""

import asyncio
import sys
import time
from itertools import count

from scrapy import Spider, signals
from scrapy.crawler import Crawler

from crawler.runtime.component import Component
from crawler.runtime.feeder import Feeder, RunStats
from crawler.runtime.run import RunningSpider, feeder_of
from searchsite.corpus.states import State
from searchsite.crawls.reports import StateCount
from searchsite.text.wording import counted

SECONDS_BETWEEN_FRAMES, SECONDS_BETWEEN_LINES = 0.2, 5
LONG_QUEUE = 100  # a run with this much to do does not wait with its first line
MAX_REASONS = 25


class Progress(Component):
    """One line that rewrites itself on a terminal; for a pipe, a plain line now and then."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._task: asyncio.Task[None] | None = None
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._stopped, signals.engine_stopped)

    def _opened(self, spider: Spider) -> None:
        if isinstance(spider, RunningSpider):
            # Under the worker, the terminal is shared with other runs.
            is_live = sys.stderr.isatty() and "run" not in spider.arguments
            self._task = asyncio.create_task(self._animate(spider) if is_live else self._print_lines(spider))

    async def _stopped(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _animate(self, spider: RunningSpider) -> None:
        from rich.console import Console

        with Console(stderr=True).status("Starting", refresh_per_second=1 / SECONDS_BETWEEN_FRAMES) as status:
            while True:
                await asyncio.sleep(SECONDS_BETWEEN_FRAMES)
                if spider.has_started:
                    status.update(_line_of(feeder_of(self.crawler)))

    async def _print_lines(self, spider: RunningSpider) -> None:
        shown = None
        for second in count(1):
            await asyncio.sleep(1)
            if not spider.has_started:
                continue
            score = feeder_of(self.crawler).score
            is_due = second % SECONDS_BETWEEN_LINES == 0 and score.fetched != (shown or 0)
            if is_due or (shown is None and score.queued >= LONG_QUEUE):
                shown = score.fetched
                print(_line_of(feeder_of(self.crawler)), file=sys.stderr, flush=True)


def _line_of(feeder: Feeder) -> str:
    score, ending = feeder.score, ", finishing the index" if feeder.is_stopped else ""
    errors = score.states[State.FAILED] + score.states[State.GONE]
    minutes, seconds = divmod(int(time.monotonic() - score.started_at), 60)
    pages = f"{score.fetched:,} pages, {score.rate:.1f} a second"
    return f"{minutes}:{seconds:02}  {pages}, {score.queued:,} queued, {errors:,} errors{ending}"


def summary_of(score: RunStats, states: list[StateCount]) -> list[str]:
    seconds = time.monotonic() - score.started_at
    unchanged = f", {score.states['unchanged']:,} of them unchanged" if score.states["unchanged"] else ""
    lines = [f"Fetched {counted(score.fetched, 'page')} in {seconds:.1f} s{unchanged}."]
    most_common = set(sorted(states, key=lambda each: -each.urls)[:MAX_REASONS])
    shown = [each for each in states if each in most_common]
    return lines + [f"{urls:>9,}  {state}{': ' if reason else ''}{reason}" for state, reason, urls in shown]
