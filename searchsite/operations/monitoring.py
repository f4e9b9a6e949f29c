"""How the sites and the workers are doing just now, for the dashboard."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from cachetools import TLRUCache, cached
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from searchsite.corpus.access.visibility import Access
from searchsite.corpus.frontier import outages
from searchsite.corpus.models import Link, Page, Site, SiteUrl
from searchsite.corpus.models.frontier import SiteUrls
from searchsite.corpus.models.sites import HEALTHY
from searchsite.corpus.sites import reporting
from searchsite.corpus.states import SCHEDULED, Role, SiteKind, State, Via
from searchsite.corpus.writing import changes
from searchsite.crawls import reports, runs
from searchsite.crawls.models import HEARTBEAT_TIMEOUT, CrawlRun, Worker
from searchsite.reasons import Reason
from searchsite.search.backends import backend
from searchsite.search.backends.interface import IndexFaultError, IndexUnavailableError
from searchsite.search.backends.queries import EVERYTHING
from searchsite.search.vectors.progress import Progress, progress
from searchsite.text.ids import stable_id

T = TypeVar("T")
TROUBLED = (State.FAILED, State.GONE, State.BLOCKED, State.HIDDEN)
PROBLEMS_SHOWN = 15
REASONS_IN_BRIEF = 6
DEEPEST_SHOWN = 20
REST_FOR_EACH_SECOND_OF_WORK = 20
QUICK_SECONDS = 0.05
COUNTS_KEPT = 1000
HAS_A_PROBLEM = ~Q(status__problem="") & ~Q(**{f"status__{name}": value for name, value in HEALTHY.items()})


class _Count(NamedTuple):
    value: Any
    seconds: float


def _expiry(key: Hashable, count: _Count, now: float) -> float:
    return now + REST_FOR_EACH_SECOND_OF_WORK * count.seconds * (count.seconds > QUICK_SECONDS)


_remembered: TLRUCache[Hashable, _Count] = TLRUCache(COUNTS_KEPT, _expiry)


@cached(_remembered, key=lambda key, count: key, lock=threading.Lock())
def _timed(key: Hashable, count: Callable[[], object]) -> _Count:
    started = time.monotonic()
    return _Count(count(), time.monotonic() - started)


def _throttled(key: Hashable, count: Callable[[], T]) -> T:
    """The dashboard asks every two seconds. A count that is slow, on a large site, is made that much less often."""
    return cast(T, _timed(key, count).value)


@dataclass
class SiteReport:
    site: Site
    activity: str
    tone: str  # good, busy, bad or calm
    can_be_stopped: bool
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
        return bool(self.site.status.due_at and self.site.status.due_at <= timezone.now())

    @property
    def planned(self) -> int:
        if self.site.is_a_source:  # a listing does not say how long it is
            return max(self.fetched, sum(each.urls for each in self.states))
        return min(self.site.status.fetched + self.queued, self.site.pages)

    @property
    def can_be_crawled(self) -> bool:
        return self.site.kind in SCHEDULED and not self.site.blocked

    @property
    def problem(self) -> str:
        """It is shown under the seed, so it need not begin with that."""
        problem = self.site.status.current_problem
        rest = problem.removeprefix(f"{self.site.seed}: ")
        return problem if rest == problem else f"Problem: {rest}"

    @property
    def notices(self) -> list[str]:
        return reporting.notices(self.site)

    @cached_property
    def left_out(self) -> int:
        return self.site.holdings.filter(left_out=True).count()

    @property
    def set_aside(self) -> int:
        return _throttled(("set aside", self.site.id), set_aside().filter(site=self.site).count)


def set_aside() -> QuerySet[SiteUrl]:
    return SiteUrl.objects.admitted().filter(url__reason_code=Reason.CRASHES_THE_CRAWLER)


def report_on(site: Site) -> SiteReport:
    active = list(runs.active_passes().filter(sites=site))
    alive = [run for run in active if runs.is_alive(run)]
    waiting = [run for run in active if run.state == CrawlRun.State.QUEUED]
    if alive:
        activity = _doing(site, alive), "busy"
    elif waiting:
        activity = ("Waiting to start", "busy") if _live_workers() else ("Waiting: no worker is running", "bad")
    else:
        activity = _at_rest(site, has_dead_run=bool(active))
    queued = site.urls.filter(queued=True, lease=None).count() if site.status.pass_open else 0
    # `site.status.fetched` includes the pages that are leased and not yet fetched.
    under_way = site.urls.filter(lease__in=[run.id for run in active], role=Role.PAGE).count()
    fetched = max(0, site.status.fetched - under_way)
    states = _throttled(("states", site.id), lambda: reports.states_by_reason([site.id]))
    rate = sum(run.rate for run in alive)
    can_be_stopped = any(not run.stop_requested for run in alive + waiting)
    return SiteReport(site, *activity, can_be_stopped, rate, queued, fetched, states)


def _at_rest(site: Site, has_dead_run: bool) -> tuple[str, str]:
    if site.blocked:
        return "Blocked", "calm"
    if site.kind == SiteKind.PUSH:
        return "Takes pushed documents", "calm"
    if site.kind == SiteKind.OWNER:
        return ("Waiting for its owner's next file" if site.status.changes_pending else "Supplied by its owner"), "calm"
    if site.paused:
        return "Stopped", "calm"
    if has_dead_run or site.status.pass_open:
        died = has_dead_run or site.runs.order_by("-id").values_list("state").first() == (CrawlRun.State.FAILED,)
        return ("Its crawler died", "bad") if died else ("Interrupted", "calm")
    if site.status.changes_pending:
        return "Changes pending", "busy"
    if unable_to_sign_in([site]):
        return sign_in_trouble(site), "bad"
    if site.status.outages:
        return outages.cause_of(site).label, "bad"
    if site.status.held_back:
        return "Removal held back", "bad"
    if not site.status.pass_number:
        return "New", "calm"
    if not site.has_results:
        return "Nothing is indexed", "bad"
    if site.is_a_source and site.status.current_problem:
        return "Partly read", "bad"
    return ("Page limit reached", "calm") if is_cut_short(site) else ("Up to date", "good")


def is_cut_short(site: Site) -> bool:
    """Whether its last pass ended at the page limit, with pages that were never fetched."""
    unvisited = site.urls.admitted().filter(role=Role.PAGE, pass_number=None)
    return not site.status.pass_open and site.status.fetched >= site.pages and unvisited.exists()


def urls_by_site_and_state(site_ids: tuple[int, ...]) -> Counter[tuple[int, str]]:
    def count() -> Counter[tuple[int, str]]:
        urls: Counter[tuple[int, str]] = Counter()
        for site_id, each in reports.states_of_each(site_ids):
            urls[site_id, each.state] += each.urls
        return urls

    return _throttled(("states of each", site_ids), count)


def unable_to_sign_in(sites: Collection[Site]) -> set[int]:
    seeds = {(site.id, stable_id(site.seed)) for site in sites}
    failed = SiteUrl.objects.filter(
        url__among={url_id for _, url_id in seeds}, url__reason_code__in=(Reason.WRONG_PASSWORD, Reason.SIGN_IN_FAILED)
    )
    at_the_seed = {site_id for site_id, _ in seeds.intersection(failed.values_list("site", "url"))}
    return at_the_seed | {site.id for site in sites if site.status.needs_sign_in}


def sign_in_trouble(site: Site) -> str:
    """For a site that is `unable_to_sign_in`."""
    return outages.REFUSED.label if site.is_a_source else "Sign-in failed" if site.login_as else "Needs sign-in"


def _doing(site: Site, alive: list[CrawlRun]) -> str:
    if site.paused and all(run.stop_requested for run in alive):
        return "Stopping"
    if site.status.pass_open:
        return "Crawling"
    # A worker's run counts as alive from its claim, a moment before its process opens the pass.
    begun = site.status.pass_started_at
    is_starting = any(run.worker and (begun is None or run.created_at > begun) for run in alive)
    return "Starting" if is_starting else "Crawler alive, nothing due"


def _known(site_urls: SiteUrls, access: Access) -> SiteUrls:
    return site_urls.filter(Exists(access.urls().filter(id=OuterRef("url")))) if access.is_limited else site_urls


def problems_of(site: Site, access: Access) -> QuerySet[SiteUrl]:
    troubled = _known(site.urls.all(), access).admitted().filter(role=Role.PAGE, url__state__in=TROUBLED)
    troubled = troubled.exclude(url__reason_code=Reason.TAKEN_DOWN).filter(_is_still_named(site))
    return troubled.select_related("url").order_by("depth", "id")[:PROBLEMS_SHOWN]


def _is_still_named(site: Site) -> Q:
    """Once the links to a dead URL are corrected, nothing is left to mend. A redirect that nothing names is no link."""
    leads_here = ~Q(source__state=State.REDIRECT) | Exists(Link.objects.filter(target=OuterRef("source")))
    links = Link.objects.filter(leads_here, target=OuterRef("url"), source__site_urls__site=site)
    is_not_by_a_link = ~Q(via=Via.LINK) | Q(parent_id=None) | Q(listed_by__isnull=False)
    return is_not_by_a_link | Q(url__state=State.HIDDEN) | Q(Exists(links))


def held_back_of(site: Site, access: Access) -> QuerySet[SiteUrl]:
    """Some of the pages that would be removed, so that the operator can look before confirming."""
    waiting = Q(url__in=site.holdings.filter(left_out=True).values("url"))
    if site.status.held_back:
        waiting |= Q(url__in=site.pending_removals.values("url"))
    return _known(site.urls.filter(waiting), access).select_related("url").order_by("depth", "id")[:PROBLEMS_SHOWN]


def pages_by_depth(site: Site | None, access: Access) -> list[tuple[str, int]]:
    def count() -> list[tuple[str, int]]:
        held = _known((site.urls if site else SiteUrl.objects).admitted(), access).filter(url__state=State.INDEXED)
        pages: Counter[int] = Counter()
        for depth, number in held.values_list("depth").annotate(Count("url", distinct=True)):
            pages[min(depth, DEEPEST_SHOWN)] += number
        depths = range(max(pages, default=-1) + 1)
        return [(f"{depth}{'+' * (depth == DEEPEST_SHOWN)}", pages[depth]) for depth in depths]

    return _throttled(("depths", site and site.id, access.is_limited and access), count)


@dataclass
class IndexStatus:
    lag: int = 0  # the changed pages that it lacks
    problem: str = ""  # why it cannot be searched


def index_status() -> IndexStatus:
    """An index that cannot follow the change log has to be rebuilt, and then lacks every page."""
    try:
        position = backend().position()
        if position is not None and backend().is_shared:  # its state may be there, and another shard not
            backend().reader().has(EVERYTHING)
    except (IndexUnavailableError, IndexFaultError) as error:
        return IndexStatus(problem=str(error))
    if position == (head := changes.head()):
        return IndexStatus()
    if position is None or not changes.continues_from(position):
        return IndexStatus(Page.objects.count())
    return IndexStatus(changes.urls_between(position, head).count())


def embedding_progress(access: Access) -> Progress:
    among = access.urls() if access.is_limited else None
    return _throttled(("embedding", access.is_limited and access), lambda: progress(among))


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
        name = run.worker or f"{run.machine}, run {run.id} (from a terminal)"
        found.setdefault(name, WorkerStatus(name, [])).runs.append(run)
    return sorted(found.values(), key=lambda worker: worker.name)


def _live_workers() -> list[Worker]:
    """On SQLite a long import holds up every heartbeat, so a worker on this machine is known by its lock."""
    since = timezone.now() - HEARTBEAT_TIMEOUT
    return [each for each in Worker.objects.all() if each.heartbeat_at > since or runs.is_local_worker_alive(each.name)]
