import time

from crawler.runtime.feeder import RunStats
from searchsite.crawls.reports import StateCount
from searchsite.text.wording import counted

MAX_REASONS = 25


def summary_of(score: RunStats, states: list[StateCount]) -> list[str]:
    seconds = time.monotonic() - score.started_at
    unchanged = f", {score.states['unchanged']:,} of them unchanged" if score.states["unchanged"] else ""
    lines = [f"Fetched {counted(score.fetched, 'page')} in {seconds:.1f} s{unchanged}."]
    most_common = set(sorted(states, key=lambda each: -each.urls)[:MAX_REASONS])
    shown = [each for each in states if each in most_common]
    return lines + [f"{urls:>9,}  {state}{': ' if reason else ''}{reason}" for state, reason, urls in shown]
