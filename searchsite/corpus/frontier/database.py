"""The frontier in the database."""

import logging
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any

from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
from django.utils import timezone

from searchsite.corpus.dictionary import Dictionary
from searchsite.corpus.frontier import leasing, passes
from searchsite.corpus.frontier.plans import owned_roots, plan_of
from searchsite.corpus.frontier.protocol import Batch, Capacity, Plan, Ticket, Visit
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
LONGEST_WITHOUT_A_REFRESH = 60  # seconds, for a run that is never idle: its downloads run dry while it settles


class StoredFrontier:
    """Records visits and leases rows, in one transaction. Subclasses choose the rows."""

    on_demand = False

    def __init__(self, run_id: int, site_ids: Collection[int], overrides: Mapping[str, Any]) -> None:
        """`overrides` are site options that hold for this run alone."""
        self.run_id, self.site_ids = run_id, site_ids
        self.plans: dict[int, Plan] = {}
        self.dictionary: Dictionary | None = None
        self._overrides = overrides
        self._writer = PageWriter()

    def exchange(self, visits: list[Visit], room: Capacity) -> Batch:
        try:
            return self._exchange(visits, room)
        except (OperationalError, InterfaceError):  # the database is in trouble, not a page
            raise
        except Exception as error:
            self._writer = PageWriter()
            if not visits or (len(visits) == 1 and visits[0].outcome.state == State.FAILED):
                raise
            if len(visits) > 1:
                for visit in visits:
                    self.exchange([visit], Capacity(0, room.waiting))
            else:
                logger.warning("%s could not be stored: %r", visits[0].ticket.url, error)
                failure = Outcome(
                    visits[0].ticket.url,
                    State.FAILED,
                    f"it could not be stored ({type(error).__name__})",
                    code=Reason.INTERNAL_ERROR,
                )
                visits[0].outcome = failure
                self.exchange([Visit(visits[0].ticket, failure)], Capacity(0, room.waiting))
            return Batch()

    def queue_length(self) -> int:
        return SiteUrl.objects.filter(site__among=self.site_ids, queued=True).count()

    def _exchange(self, visits: list[Visit], room: Capacity) -> Batch:
        with writing() as installation:
            self.dictionary = self._writer.dictionary(installation)
            sites = {site.id: self._overridden(site) for site in self._active_sites(installation)}
            before = {site.id: _pass_state(site) for site in sites.values()}
            owned = owned_roots()
            self.plans.update((site.id, plan_of(site, owned)) for site in sites.values())
            recorder = Recorder(installation, self._writer, sites, self.plans, on_demand=self.on_demand)
            recorder.record(self.run_id, visits)
            self.plans.update((site.id, plan_of(site, owned)) for site in sites.values())
            result = self._next_batch(installation, recorder, list(sites.values()), visits, room)
            for site in sites.values():
                if _pass_state(site) != before[site.id]:
                    site.save(update_fields=passes.PASS_FIELDS)
            result.paused = dict(Host.objects.filter(paused_until__gt=time.time()).values_list("name", "paused_until"))
        return result

    def _overridden(self, site: Site) -> Site:
        for name, value in self._overrides.items():
            setattr(site, name, value)
        return site

    def _sites(self) -> QuerySet[Site]:
        return Site.objects.filter(id__among=self.site_ids, blocked=False)

    def _active_sites(self, installation: Installation) -> QuerySet[Site]:
        return self._sites()

    def _next_batch(
        self, installation: Installation, recorder: Recorder, sites: list[Site], visits: list[Visit], room: Capacity
    ) -> Batch:
        raise NotImplementedError


class PassFrontier(StoredFrontier):
    """Works through the sites' passes, beside any other run that does."""

    def __init__(
        self, run_id: int, site_ids: Collection[int], overrides: Mapping[str, Any], *, continuous: bool = False,
        refresh: Callable[[], None] = lambda: None,
    ) -> None:  # fmt: skip
        """`settle` is called, outside the write lock, when a pass has ended and the run goes on."""
        super().__init__(run_id, site_ids, overrides)
        self._continuous = continuous
        self._first = 0
        self._refresh = refresh
        self._stale_since: float | None = None
        self._rested_at = 0.0

    def exchange(self, visits: list[Visit], room: Capacity) -> Batch:
        result = super().exchange(visits, room)
        if not result.finished and self._is_time_to_refresh(is_idle=not room.waiting.total()):
            started, self._stale_since = time.monotonic(), None
            self._refresh()
            self._rested_at = started + REST_AFTER_A_REFRESH * (time.monotonic() - started)
        return result

    def _is_time_to_refresh(self, is_idle: bool) -> bool:
        if self._stale_since is None or (now := time.monotonic()) < self._rested_at:
            return False
        return is_idle or now > self._stale_since + LONGEST_WITHOUT_A_REFRESH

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

    def _next_batch(
        self, installation: Installation, recorder: Recorder, sites: list[Site], visits: list[Visit], room: Capacity
    ) -> Batch:
        tickets = []
        self._first = (self._first + 1) % max(len(sites), 1)  # sites take turns at the room that there is
        for site in sites[self._first :] + sites[: self._first]:
            leased = self._lease(site, recorder, room)
            tickets += leased
            if not leased and not room.waiting[parts_of(self.plans[site.id].rules.origin).host] and _is_spent(site):
                passes.finish(installation, self._writer, site)
                self._stale_since = self._stale_since or time.monotonic()
        return Batch(tickets, finished=not self._continuous and not any(site.pass_open for site in sites))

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
            self.plans[site.id] = plan_of(site, self.plans[site.id].rules.owned)
        return tickets


def _is_spent(site: Site) -> bool:
    return not leasing.within_budget(site).exists() and not site.urls.filter(lease__isnull=False, queued=True).exists()


def _pass_state(site: Site) -> list[object]:
    return [getattr(site, name) for name in passes.PASS_FIELDS]
