"""The frontier in the database."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
from django.utils import timezone

from searchsite.corpus import claims
from searchsite.corpus.dictionary import Dictionary
from searchsite.corpus.frontier import crashes, leasing, passes, removals
from searchsite.corpus.frontier.plans import owned_roots, plan_of, replanned
from searchsite.corpus.frontier.protocol import Batch, Capacity, Frontier, Plan, Ticket, Visit
from searchsite.corpus.frontier.recording import Recorder
from searchsite.corpus.locking import writing
from searchsite.corpus.models import Host, Installation, Site, SiteUrl
from searchsite.corpus.outcomes import Outcome
from searchsite.corpus.reasons import Reason
from searchsite.corpus.states import CRAWLED, State
from searchsite.corpus.writer import PageWriter
from searchsite.text.urls import parts_of

logger = logging.getLogger(__name__)

REST_AFTER_A_REFRESH = 20  # times as long as it took, so that many small sites do not spend the run on it
LONGEST_WITHOUT_A_REFRESH = 60  # seconds, for a run that is never idle: a refresh holds up its downloads
SECONDS_BETWEEN_EARLY_REMOVALS = 60


class StoredFrontier(Frontier):
    """Each call is one transaction. Subclasses choose the rows to lease."""

    on_demand = False

    def __init__(self, run_id: int, site_ids: Collection[int], overrides: Mapping[str, Any]) -> None:
        """`overrides` are site options that hold for this run alone."""
        self.run_id, self.site_ids = run_id, site_ids
        self.plans: dict[int, Plan] = {}
        self.dictionary: Dictionary | None = None
        self._overrides = overrides
        self._writer = PageWriter()
        self._new_texts: set[int] = set()

    def lease(self, room: Capacity) -> Batch:
        with self._transaction() as (installation, recorder, sites):
            batch = self._next_batch(installation, recorder, sites, room)
            batch.paused = dict(Host.objects.filter(paused_until__gt=time.time()).values_list("name", "paused_until"))
        return batch

    def store(self, visits: list[Visit]) -> None:
        """If the batch cannot be written, its visits are tried one by one, so that a bad page fails alone."""
        try:
            with self._transaction() as (_, recorder, _):
                recorder.record(self.run_id, visits)
                self._learn(visits)
        except (OperationalError, InterfaceError):  # the database is in trouble, not a page
            raise
        except Exception as error:
            self._writer = PageWriter()
            if not visits or (len(visits) == 1 and visits[0].outcome.state == State.FAILED):
                raise
            for visit in visits:
                self.store([visit if len(visits) > 1 else _as_failure(visit, error)])

    def end_passes(self) -> None:
        """Only a PassFrontier has any."""

    def queue_length(self) -> int:
        return SiteUrl.objects.filter(site__among=self.site_ids, queued=True).count()

    @contextmanager
    def _transaction(self) -> Iterator[tuple[Installation, Recorder, list[Site]]]:
        """Reads the sites anew, since they may have been edited, and saves the state of their passes."""
        with writing() as installation:
            self.dictionary = self._writer.dictionary(installation)
            sites = {site.id: self._overridden(site) for site in self._active_sites(installation)}
            before = {site.id: _pass_state(site) for site in sites.values()}
            owned, restricted = owned_roots(), claims.restricted_claims()
            for site in sites.values():
                self.plans[site.id] = plan_of(site, owned, claims.closed_to(site, restricted))
            recorder = Recorder(
                installation, self._writer, sites, self.plans, on_demand=self.on_demand, new_texts=self._new_texts
            )
            yield installation, recorder, list(sites.values())
            for site in sites.values():
                if _pass_state(site) != before[site.id]:
                    site.save(update_fields=passes.PASS_FIELDS)
                    self.plans[site.id] = replanned(site, self.plans[site.id])

    def _learn(self, visits: list[Visit]) -> None:
        """For a subclass whose choice depends on what was just recorded."""

    def _overridden(self, site: Site) -> Site:
        for name, value in self._overrides.items():
            setattr(site, name, value)
        return site

    def _sites(self) -> QuerySet[Site]:
        return Site.objects.filter(id__among=self.site_ids, blocked=False)

    def _active_sites(self, installation: Installation) -> QuerySet[Site]:
        return self._sites()

    def _next_batch(self, installation: Installation, recorder: Recorder, sites: list[Site], room: Capacity) -> Batch:
        raise NotImplementedError


class PassFrontier(StoredFrontier):
    """Works through the sites' passes, beside any other run that does."""

    def __init__(
        self, run_id: int, site_ids: Collection[int], overrides: Mapping[str, Any], *, continuous: bool = False,
        refresh: Callable[[], None] = lambda: None,
    ) -> None:  # fmt: skip
        """`refresh` is called, outside the write lock, when a pass has ended and the run goes on."""
        super().__init__(run_id, site_ids, overrides)
        self._continuous = continuous
        self._first = 0
        self._refresh = refresh
        self._stale_since: float | None = None
        self._rested_at = 0.0
        self._spent: set[int] = set()  # the sites whose pass has nothing left to fetch
        self._is_idle = False
        self._early_removals_at = time.monotonic() + SECONDS_BETWEEN_EARLY_REMOVALS

    def store(self, visits: list[Visit]) -> None:
        super().store(visits)
        if time.monotonic() >= self._early_removals_at:
            self._early_removals_at = time.monotonic() + SECONDS_BETWEEN_EARLY_REMOVALS
            with self._transaction() as (installation, _, sites):
                for site in sites:
                    removals.apply_early(installation, self._writer, site)

    def end_passes(self) -> None:
        with self._transaction() as (installation, _, sites):
            for site in sites:
                if site.id in self._spent and _is_spent(site):
                    passes.finish(installation, self._writer, site)
                    self._stale_since = self._stale_since or time.monotonic()
            goes_on = self._continuous or any(site.pass_open for site in sites)
        if goes_on and self._is_time_to_refresh():
            started, self._stale_since = time.monotonic(), None
            self._refresh()
            self._rested_at = started + REST_AFTER_A_REFRESH * (time.monotonic() - started)

    def _is_time_to_refresh(self) -> bool:
        if self._stale_since is None or (now := time.monotonic()) < self._rested_at:
            return False
        return self._is_idle or now > self._stale_since + LONGEST_WITHOUT_A_REFRESH

    def begin(self, *, full: bool) -> None:
        with writing() as installation:
            for site in self._sites():
                passes.begin(installation, self._writer, self._overridden(site), full=full)

    def _sites(self) -> QuerySet[Site]:
        return super()._sites().filter(kind__in=CRAWLED)

    def _active_sites(self, installation: Installation) -> QuerySet[Site]:
        if self._continuous:
            for site in self._sites().filter(pass_open=False, paused=False, due_at__lte=timezone.now()):
                passes.begin(installation, self._writer, self._overridden(site), full=False)
        return self._sites().filter(pass_open=True).order_by("id")

    def _next_batch(self, installation: Installation, recorder: Recorder, sites: list[Site], room: Capacity) -> Batch:
        tickets = self._lease_alone(sites, room)
        self._spent = set()
        self._first = (self._first + 1) % max(len(sites), 1)  # sites take turns at going first
        for site in sites[self._first :] + sites[: self._first]:
            leased = self._lease(site, recorder, room)
            tickets += leased
            if not leased and not room.waiting[parts_of(self.plans[site.id].rules.origin).host] and _is_spent(site):
                self._spent.add(site.id)
        self._is_idle = not room.waiting.total()
        finished = not self._continuous and not sites
        return Batch(tickets, finished, pass_ended=not finished and (bool(self._spent) or self._is_time_to_refresh()))

    def _lease_alone(self, sites: list[Site], room: Capacity) -> list[Ticket]:
        """While a URL is suspected of killing runs, leave no room for others. Slow hosts are not waited for."""
        by_id = {site.id: site for site in sites}
        if (suspect := crashes.next_suspect(self.run_id, sites)) is None:
            return []
        tickets, host = [], parts_of(suspect.url.address).host
        if not suspect.lease and (+room.waiting).keys() <= room.slow:
            site = by_id[suspect.site_id]
            tickets = leasing.lease_alone(self.run_id, site, suspect)
            room.take(host)
        if host not in room.slow:
            room.total = 0
        return tickets

    def _lease(self, site: Site, recorder: Recorder, room: Capacity) -> list[Ticket]:
        tickets: list[Ticket] = []
        while holders := leasing.choose(site, self.plans[site.id], room):
            to_fetch, fetched = leasing.split_by_need_to_fetch(site, holders, since=site.pass_started_at)
            for holder in set(holders) - {holder for holder, _ in to_fetch}:
                room.give_back(parts_of(holder.url.address).host)
            site.fetched += sum(leasing.is_page(holder) for holder in (*fetched, *dict(to_fetch)))
            tickets += leasing.lease(self.run_id, site, to_fetch)
            if not fetched:
                break
            recorder.adopt(site, fetched)
            self.plans[site.id] = replanned(site, self.plans[site.id])
        return tickets


def _as_failure(visit: Visit, error: Exception) -> Visit:
    url = visit.ticket.url
    logger.warning("%s could not be stored: %r", url, error)
    reason = f"it could not be stored ({type(error).__name__})"
    return Visit(visit.ticket, Outcome(url, State.FAILED, reason, code=Reason.INTERNAL_ERROR))


def _is_spent(site: Site) -> bool:
    return not leasing.within_budget(site).exists() and not site.urls.filter(lease__isnull=False, queued=True).exists()


def _pass_state(site: Site) -> list[object]:
    return [getattr(site, name) for name in passes.PASS_FIELDS]
