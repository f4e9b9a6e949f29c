"""How the sites and the workers are doing just now, for the dashboard."""

import time
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import Count, QuerySet
from django.utils import timezone

from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.states import CRAWLED, STORED, Role, State
from searchsite.crawls import reports, runs
from searchsite.crawls.models import HEARTBEAT_TIMEOUT, CrawlRun, Worker

T = TypeVar("T")
PROBLEMS_SHOWN = 15
REASONS_IN_BRIEF = 6
DEEPEST_SHOWN = 20
REST_FOR_EACH_SECOND_OF_WORK = 20

_remembered: dict[Hashable, tuple[float, Any]] = {}


def _throttled(key: Hashable, count: Callable[[], T]) -> T:
    """The dashboard asks every two seconds. A count that is slow, on a large site, is made that much less often."""
    started = time.monotonic()
    if key not in _remembered or _remembered[key][0] < started:
        value, took = count(), time.monotonic() - started
        _remembered[key] = started + (took * REST_FOR_EACH_SECOND_OF_WORK if took > 0.05 else 0), value
    return _remembered[key][1]  # type: ignore[no-any-return]


@dataclass
class SiteStatus:
    site: Site
    activity: str
    tone: str  # good, busy, bad or calm
    is_active: bool
    rate: float
    queued: int
    fetched: int
    states: list[reports.StateCount]

    @property
    def indexed(self) -> int:
        return sum(each.urls for each in self.states if each.state == State.INDEXED)

    @property
    def commonest_reasons(self) -> list[reports.StateCount]:
        return sorted(self._not_indexed, key=lambda each: -each.urls)[:REASONS_IN_BRIEF]

    @property
    def urls_with_other_reasons(self) -> int:
        return sum(each.urls for each in self._not_indexed) - sum(each.urls for each in self.commonest_reasons)

    @property
    def _not_indexed(self) -> list[reports.StateCount]:
        return [each for each in self.states if each.state != State.INDEXED]

    @property
    def is_overdue(self) -> bool:
        return bool(self.site.due_at and self.site.due_at <= timezone.now())

    @property
    def planned(self) -> int:
        return min(self.site.fetched + self.queued, self.site.pages)

    @property
    def can_be_crawled(self) -> bool:
        return self.site.kind in CRAWLED and not self.site.blocked

    @property
    def problem(self) -> str:
        return self.site.problem if self.site.outages or not self.site.seed_read else ""


def status_of(site: Site) -> SiteStatus:
    active = list(runs.active_passes().filter(sites=site))
    alive = [run for run in active if runs.is_alive(run)]
    waiting = [run for run in active if run.state == CrawlRun.State.QUEUED]
    if alive:
        activity = _doing(site, alive), "busy"
    elif waiting:
        activity = ("Waiting to start", "busy") if _live_workers() else ("Waiting: no worker is running", "bad")
    elif site.blocked or site.kind not in CRAWLED or site.paused:
        activity = ("Blocked" if site.blocked else "Stopped" if site.paused else "Supplied by its owner"), "calm"
    elif active or site.pass_open:
        died = active or site.runs.order_by("-id").values_list("state", flat=True).first() == CrawlRun.State.FAILED
        activity = ("Its crawler died", "bad") if died else ("Interrupted", "calm")
    elif site.outages or not site.pass_number:
        activity = ("Down", "bad") if site.outages else ("New", "calm")
    else:
        is_searchable = site.urls.filter(refusal="", url__state__in=STORED).exists()
        activity = ("Up to date", "good") if is_searchable else ("Nothing is indexed", "bad")
    queued = site.urls.filter(queued=True, lease=None).count() if site.pass_open else 0
    # The site counts a page when it is handed to a run, and takes that back if the run ends first.
    under_way = site.urls.filter(lease__in=[run.id for run in active], role=Role.PAGE).count()
    fetched = max(0, site.fetched - under_way)
    states = _throttled(("states", site.id), lambda: reports.states_by_reason([site.id]))
    rate = sum(run.rate for run in alive)
    return SiteStatus(site, *activity, bool(alive or waiting), rate, queued, fetched, states)


def _doing(site: Site, alive: list[CrawlRun]) -> str:
    if site.paused:
        return "Stopping"
    if site.pass_open:
        return "Crawling"
    # A worker's run counts as alive from its claim, a moment before its process opens the pass.
    begun = site.pass_started_at
    is_starting = any(run.worker and (begun is None or run.created_at > begun) for run in alive)
    return "Starting" if is_starting else "Crawler alive, nothing due"


def problems_of(site: Site) -> QuerySet[SiteUrl]:
    troubled = site.urls.filter(refusal="", role=Role.PAGE, url__state__in=(State.FAILED, State.GONE, State.BLOCKED))
    return troubled.select_related("url").order_by("depth", "id")[:PROBLEMS_SHOWN]


def pages_by_depth(site: Site | None) -> list[tuple[str, int]]:
    def count() -> list[tuple[str, int]]:
        held = (site.urls if site else SiteUrl.objects).filter(refusal="", url__state=State.INDEXED)
        pages: Counter[int] = Counter()
        for depth, number in held.values_list("depth").annotate(Count("url", distinct=True)):
            pages[min(depth, DEEPEST_SHOWN)] += number
        depths = range(max(pages, default=-1) + 1)
        return [(f"{depth}{'+' * (depth == DEEPEST_SHOWN)}", pages[depth]) for depth in depths]

    return _throttled(("depths", site and site.id), count)


@dataclass
class WorkerStatus:
    name: str
    runs: list[CrawlRun]

    @property
    def rate(self) -> float:
        return sum(run.rate for run in self.runs)


def workers() -> list[WorkerStatus]:
    """The workers that are alive, and the crawls that someone typed, by machine."""
    found = {worker.name: WorkerStatus(worker.name, []) for worker in _live_workers()}
    for run in filter(runs.is_alive, runs.active()):
        name = run.worker or f"{run.machine}, run {run.id} (typed)"
        found.setdefault(name, WorkerStatus(name, [])).runs.append(run)
    return sorted(found.values(), key=lambda worker: worker.name)


def _live_workers() -> list[Worker]:
    """On SQLite a long import holds up every heartbeat, so a worker on this machine is known by its lock."""
    since = timezone.now() - HEARTBEAT_TIMEOUT
    return [each for each in Worker.objects.all() if each.heartbeat_at > since or runs.is_local_worker_alive(each.name)]
