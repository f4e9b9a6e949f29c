"""A run's life: asked for, started, kept alive, ended, or found dead."""

import socket
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from filelock import FileLock, Timeout

from searchsite.corpus.db.locking import lock, lock_sites, retried_on_conflict, sharing
from searchsite.corpus.frontier.leases import leasing
from searchsite.corpus.models import Site, SiteStatus, SiteUrl
from searchsite.corpus.states import SiteKind
from searchsite.crawls.models import HEARTBEAT_TIMEOUT, CrawlRun
from searchsite.errors import InputError
from searchsite.process import home
from searchsite.text.ids import stable_id

KEPT_RUNS = 2000
RUNS_LOCK = 1000  # apart from the lanes of corpus/writing/backlog
State = CrawlRun.State


def machine_name() -> str:
    return socket.gethostname()[:80]


def active() -> QuerySet[CrawlRun]:
    return CrawlRun.objects.filter(state__in=CrawlRun.ACTIVE)


def active_passes() -> QuerySet[CrawlRun]:
    return active().exclude(spider=CrawlRun.LOOKUP)


def sites_being_crawled() -> set[int]:
    """A site whose pass has ended does not count, even if its run is still busy with a slower site."""
    not_begun = Q(site__status__pass_started_at=None) | Q(crawlrun__created_at__gt=F("site__status__pass_started_at"))
    held = CrawlRun.sites.through.objects.filter(crawlrun__in=active_passes().filter(stop_requested=False))
    return set(
        held.filter(not_begun | Q(site__status__pass_open=True) | Q(crawlrun__worker="")).values_list("site", flat=True)
    )


@contextmanager
def _changing_runs() -> Iterator[None]:
    with sharing():
        lock(RUNS_LOCK)
        yield


def request_pass(sites: Iterable[Site], *, full: bool = True) -> CrawlRun | None:
    """Ask the worker for a pass over those of the sites that are not being crawled."""
    with _changing_runs():
        taken = sites_being_crawled()
        lock_sites(ids := [site.id for site in sites])
        Site.objects.filter(id__in=ids, paused=True).update(paused=False)
        # A continuous run starts the site's next pass when it is due.
        at_rest = Q(pass_open=False) | Q(site__kind=SiteKind.SOURCE)  # an open listing may be past what has changed
        SiteStatus.objects.filter(at_rest, site__in=ids).update(due_at=timezone.now())
        if not (free := [site_id for site_id in ids if site_id not in taken]):
            return None
        run = CrawlRun.objects.create(spider="dictionary", full=full)
        run.sites.set(free)
    return run


@retried_on_conflict
def request_stop(site: Site) -> None:
    """The site's pass stays open, to be resumed. The run's other sites go on in a new one."""
    with _changing_runs():
        Site.objects.filter(id=site.id).update(paused=True)
        stopping = list(active_passes().filter(sites=site).values_list("id", flat=True))
        others = list(Site.objects.filter(runs__in=stopping, paused=False))
        CrawlRun.objects.filter(id__in=stopping).update(stop_requested=True)
        CrawlRun.objects.filter(id__in=stopping, state=State.QUEUED).update(
            state=State.STOPPED, finished_at=timezone.now(), outcome="Stopped before it began."
        )
        if unfinished := {other for other in others if other.status.pass_open or not other.status.pass_number}:
            request_pass(unfinished, full=False)


def claimed_by(worker: str) -> dict[str, object]:
    return {"state": State.RUNNING, "worker": worker, "machine": machine_name(), "heartbeat_at": timezone.now()}


def claim(run: CrawlRun, worker: str = "") -> bool:
    """Of the processes that see a queued run, the one whose update finds it still queued has it."""
    return bool(CrawlRun.objects.filter(id=run.id, state=State.QUEUED).update(**claimed_by(worker)))


def _lock_file(run: CrawlRun) -> Path:
    return home.folder("runs") / f"{run.public_id}.lock"


def worker_lock_file(name: str) -> Path:
    return home.folder("runs") / f"worker-{stable_id(name):x}.lock"


class LiveRun:
    """A run in this process. The lock on its file ends with the process, however that ends, so that others on
    this machine know at once; those on other machines go by its heartbeat."""

    def __init__(self, spider: str, site_ids: Collection[int], *, word: str = "", run_id: int | None = None) -> None:
        reap()
        with _changing_runs():
            row = CrawlRun.objects.filter(id=run_id).first() if run_id else CrawlRun(spider=spider, word=word)
            if row is None or not row.is_active:
                raise InputError(f"run {run_id} is not waiting to be started")
            self.row = row
            self._lock = FileLock(_lock_file(row), thread_local=False)
            self._lock.acquire()
            row.state, row.machine, row.heartbeat_at = State.RUNNING, machine_name(), timezone.now()
            row.save()
            row.sites.set(site_ids)

    def beat(self, **counters: float) -> bool:
        """False once the run should stop. A run that was marked as dead after a stall is marked as running again."""
        mine = CrawlRun.objects.filter(id=self.row.id, public_id=self.row.public_id, stop_requested=False)
        return bool(mine.update(heartbeat_at=timezone.now(), state=State.RUNNING, finished_at=None, **counters))

    def has_company(self) -> bool:
        return CrawlRun.objects.filter(state=State.RUNNING).exclude(id=self.row.id).exists()

    @retried_on_conflict
    def release_leases(self) -> None:
        with sharing():
            leasing.release([self.row.id], refund=self.row.spider != CrawlRun.LOOKUP)

    def end(self, state: str, outcome: str, **counters: float) -> None:
        mine = CrawlRun.objects.filter(id=self.row.id, public_id=self.row.public_id)
        mine.update(state=state, outcome=outcome, finished_at=timezone.now(), **counters)
        self._lock.release()
        _lock_file(self.row).unlink(missing_ok=True)


def is_alive(run: CrawlRun) -> bool:
    """On this machine a file lock says so, however slow the run is. On another, its heartbeat does."""
    if run.state != State.RUNNING:
        return False
    if run.worker and is_local_worker_alive(run.worker):  # it fails the run as soon as the process ends
        return True
    if has_started(run):
        return _is_locked(_lock_file(run))
    return bool(run.heartbeat_at and timezone.now() - run.heartbeat_at < HEARTBEAT_TIMEOUT)


def has_started(run: CrawlRun) -> bool:
    """Whether a process on this machine has got as far as to take the run over."""
    return _lock_file(run).exists()


def is_local_worker_alive(name: str) -> bool:
    return _is_locked(worker_lock_file(name))


def _is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


def reap() -> None:
    """Mark the runs whose process died, and give their pages back to the frontier."""
    for run in CrawlRun.objects.filter(state=State.RUNNING):
        if not is_alive(run):
            fail(run, "Its process died.")
    release_abandoned()


@retried_on_conflict
def release_abandoned(*, died: bool = True) -> None:
    """Give back the pages, and the budget, of every run that is not running. If they `died`, that counts
    against their pages, since one of those may have been the cause."""
    leases = SiteUrl.objects.filter(lease__isnull=False).values_list("lease", flat=True).distinct()
    if abandoned := leases.exclude(lease__in=CrawlRun.objects.filter(state=State.RUNNING).values("id")):
        with _changing_runs():
            ids = set(filter(None, abandoned.all()))
            lookups = set(CrawlRun.objects.filter(id__in=ids, spider=CrawlRun.LOOKUP).values_list("id", flat=True))
            leasing.release(lookups, refund=False, died=died)
            leasing.release(ids - lookups, died=died)


def fail(run: CrawlRun, outcome: str) -> None:
    """Mark the run as failed, unless it has ended or sent a heartbeat since its row was read."""
    unchanged = Q(heartbeat_at=run.heartbeat_at) if run.heartbeat_at else Q()
    if active().filter(unchanged, id=run.id).update(state=State.FAILED, outcome=outcome, finished_at=timezone.now()):
        with suppress(OSError):
            _lock_file(run).unlink()


def prune() -> None:
    if oldest_kept := CrawlRun.objects.order_by("-id").values_list("id", flat=True)[KEPT_RUNS : KEPT_RUNS + 1]:
        CrawlRun.objects.filter(id__lte=oldest_kept[0]).exclude(state__in=CrawlRun.ACTIVE).delete()
