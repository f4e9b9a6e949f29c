"""The frontier in the database."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any

from django.db import InterfaceError, OperationalError
from django.db.models import Q, QuerySet
from django.utils import timezone

from searchsite.corpus.access.directory import directory
from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import allows_many_writers, locked_sites, retried_on_conflict, sharing
from searchsite.corpus.frontier import passes, removals
from searchsite.corpus.frontier.leases import crashes, leasing
from searchsite.corpus.frontier.pass_states import PassStates
from searchsite.corpus.frontier.plans import language_of, plan_of
from searchsite.corpus.frontier.protocol import Batch, Capacity, Frontier, Plan, Ticket, Visit
from searchsite.corpus.frontier.recording import Recorder
from searchsite.corpus.models import Host, PendingRemoval, Site, SiteUrl
from searchsite.corpus.states import CRAWLED, State
from searchsite.corpus.wordlists.dictionary import Dictionary
from searchsite.corpus.writing import hosts
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter
from searchsite.reasons import Reason
from searchsite.text.urls import parts_of

logger = logging.getLogger(__name__)

REST_AFTER_A_REFRESH = 20  # times as long as it took, so that many small sites do not spend the run on it
LONGEST_WITHOUT_A_REFRESH = 60  # seconds, for a run that is never idle: a refresh holds up its downloads
SECONDS_BETWEEN_EARLY_REMOVALS = 60
SITES_TOGETHER = 12  # in a transaction, since one for each would cost more than its few pages
SITES_BEGUN_A_LEASE = 24


class StoredFrontier(Frontier):
    """Subclasses choose the rows to lease."""

    on_demand = False

    def __init__(self, run_id: int, site_ids: Collection[int], overrides: Mapping[str, Any]) -> None:
        """`overrides` are site options that hold for this run alone."""
        self.run_id, self.site_ids = run_id, site_ids
        self.plans: dict[int, Plan] = {}
        self._language_of = cache(language_of)
        self.dictionary: Dictionary | None = None
        self._overrides = overrides
        self._writer = PageWriter()
        self._backlog_worker = BacklogWorker()
        self._new_texts: set[int] = set()

    def lease(self, room: Capacity) -> Batch:
        batch = self._next_batch(room)
        batch.paused = dict(Host.objects.filter(paused_until__gt=time.time()).values_list("name", "paused_until"))
        return batch

    def store(self, visits: list[Visit]) -> None:
        by_site = defaultdict(list)
        for visit in visits:
            by_site[visit.ticket.site_id].append(visit)
        if allows_many_writers():
            _add_urls(visits)
        for site_ids in _by_transaction(sorted(by_site)):
            self._store([visit for site_id in site_ids for visit in by_site[site_id]])

    def _store(self, visits: list[Visit]) -> None:
        """If the batch cannot be written, its visits are tried one by one, so that a bad page fails alone."""
        try:
            self._record(visits)
            self._learn(visits)
        except (OperationalError, InterfaceError):  # the database is in trouble, not a page
            raise
        except Exception as error:
            self._writer = PageWriter()
            if len(visits) == 1 and visits[0].outcome.state == State.FAILED:
                raise
            for visit in visits:
                self._store([visit if len(visits) > 1 else _as_failure(visit, error)])

    @retried_on_conflict
    def _record(self, visits: list[Visit]) -> None:
        with self._transaction({visit.ticket.site_id for visit in visits}, lock=False) as (recorder, _):
            recorder.record(self.run_id, visits)

    def end_passes(self) -> None:
        """Only a PassFrontier has any."""

    def queue_length(self) -> int:
        return SiteUrl.objects.filter(site__among=self.site_ids, queued=True).count()

    @contextmanager
    def _transaction(self, site_ids: Collection[int], *, lock: bool = True) -> Iterator[tuple[Recorder, list[Site]]]:
        """Reads the sites anew, since they may have been edited, and saves the state of their passes. Without
        `lock`, the recorder locks them when it needs to."""
        with sharing():
            self.dictionary = self._writer.derived.dictionary()
            sites = self._read_sites(site_ids, lock=lock)
            states, new_texts = PassStates(sites, self.plans, are_locked=lock), self._new_texts.copy()
            recorder = Recorder(
                self._writer, states.sites, self.plans,
                on_demand=self.on_demand, new_texts=new_texts, lock_sites=states.lock,
            )  # fmt: skip
            yield recorder, sites
            states.save()
        self._new_texts = new_texts

    def _read_sites(self, site_ids: Collection[int], *, lock: bool = False) -> list[Site]:
        """Those that are active. Their plans are brought up to date."""
        found = self._active_sites().filter(id__among=site_ids).order_by("id")
        sites = [self._overridden(site) for site in (locked_sites(found) if lock else found.select_related("status"))]
        self._update_plans(sites)
        return sites

    def _update_plans(self, sites: list[Site]) -> None:
        others = directory()
        self.plans |= {site.id: plan_of(site, others, self._language_of(site.id)) for site in sites}

    def _learn(self, visits: list[Visit]) -> None:
        """For a subclass whose choice depends on what was just recorded."""

    def _overridden(self, site: Site) -> Site:
        for name, value in self._overrides.items():
            setattr(site, name, value)
        return site

    def _sites(self) -> QuerySet[Site]:
        return Site.objects.filter(id__among=self.site_ids, blocked=False)

    def _active_sites(self) -> QuerySet[Site]:
        return self._sites()

    def _next_batch(self, room: Capacity) -> Batch:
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
        self._not_begun: list[int] = []
        self._is_full = False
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
            waiting = PendingRemoval.objects.filter(site__among=self.site_ids)
            for site_id in set(waiting.values_list("site", flat=True)):
                self._remove_early(site_id)

    @retried_on_conflict
    def _remove_early(self, site_id: int) -> None:
        with self._transaction([site_id]) as (_, sites):
            for site in sites:
                removals.apply_early(site)

    def end_passes(self) -> None:
        if self._spent and allows_many_writers():
            self._backlog_worker.elect_and_log()  # what a pass may remove depends on which pages are copies
        for site_ids in _by_transaction(sorted(self._spent)):
            self._finish(site_ids)
        goes_on = self._continuous or self._not_begun or self._active_sites().exists()
        if goes_on and self._is_time_to_refresh():
            started, self._stale_since = time.monotonic(), None
            self._refresh()
            self._rested_at = started + REST_AFTER_A_REFRESH * (time.monotonic() - started)

    @retried_on_conflict
    def _finish(self, site_ids: list[int]) -> None:
        with self._transaction(site_ids) as (_, sites):
            passes.finish(spent := list(filter(leasing.is_spent, sites)))
            if spent:
                self._update_plans(spent)  # a scope may have followed its seed
                self._stale_since = self._stale_since or time.monotonic()

    def _is_time_to_refresh(self) -> bool:
        if self._stale_since is None or (now := time.monotonic()) < self._rested_at:
            return False
        if now > self._stale_since + LONGEST_WITHOUT_A_REFRESH:
            return True
        # While others fetch, this run may have work again at any moment.
        leased = SiteUrl.objects.filter(site__among=self.site_ids, lease__isnull=False)
        return self._is_idle and not leased.exclude(lease=self.run_id).exists()

    def begin(self, *, full: bool) -> None:
        """Some sites now, and more with each lease, so that the first request does not wait for thousands."""
        self._not_begun, self._is_full = sorted(self._sites().values_list("id", flat=True)), full
        self._begin_more()

    def _begin_more(self) -> None:
        if self._not_begun:
            self._begin(self._sites().filter(id__among=self._not_begun[:SITES_BEGUN_A_LEASE]), full=self._is_full)
            del self._not_begun[:SITES_BEGUN_A_LEASE]
        elif self._continuous:
            due = Q(paused=False, status__pass_open=False, status__due_at__lte=timezone.now())
            self._begin(self._sites().filter(due), full=False)

    def _begin(self, sites: QuerySet[Site], *, full: bool) -> None:
        for site_ids in _by_transaction(list(sites.order_by("id").values_list("id", flat=True))):
            self._begin_together(sites.filter(id__among=site_ids), full=full)

    @retried_on_conflict
    def _begin_together(self, sites: QuerySet[Site], *, full: bool) -> None:
        with sharing():
            passes.begin(list(map(self._overridden, locked_sites(sites))), full=full)

    def queue_length(self) -> int:
        return super().queue_length() + len(self._not_begun)  # their seeds

    def _sites(self) -> QuerySet[Site]:
        return super()._sites().filter(kind__in=CRAWLED)

    def _active_sites(self) -> QuerySet[Site]:
        return self._sites().filter(status__pass_open=True)

    def _next_batch(self, room: Capacity) -> Batch:
        self._begin_more()
        open_ids = list(self._active_sites().order_by("id").values_list("id", flat=True))
        tickets = self._lease_alone(open_ids, room) if crashes.has_suspects(open_ids) else []
        self._spent = set()
        tickets += self._lease_from(open_ids, room)
        self._is_idle = not room.waiting.total()
        finished = not (self._continuous or open_ids or self._not_begun)
        return Batch(tickets, finished, pass_ended=not finished and (bool(self._spent) or self._is_time_to_refresh()))

    def _lease_from(self, site_ids: list[int], room: Capacity) -> list[Ticket]:
        """Sites take turns at going first. One is passed over if it can neither give a ticket nor be spent."""
        tickets, (free, leased) = [], leasing.free_and_leased(site_ids)
        empty = (self.plans.keys() & site_ids) - free - leased
        self._spent |= {site_id for site_id in empty if not self._waits_for_its_host(site_id, room)}
        passed_over = leased | empty
        self._first = (self._first + 1) % max(len(site_ids), 1)
        in_turn = site_ids[self._first :] + site_ids[: self._first]
        due = (pk for pk in in_turn if (self._wants_more_of(pk, room) if pk in free else pk not in passed_over))
        while group := list(islice(due, SITES_TOGETHER)):  # as the room shrinks
            tickets += self._lease_in_turn(group, room)
        if tickets and room.total <= 0:  # the sites that got no turn are next
            self._first = site_ids.index(tickets[-1].site_id)
        return tickets

    def _waits_for_its_host(self, site_id: int, room: Capacity) -> bool:
        return room.waiting[parts_of(self.plans[site_id].rules.origin).host] > 0

    def _wants_more_of(self, site_id: int, room: Capacity) -> bool:
        return site_id not in self.plans or leasing.rows_wanted(self.plans[site_id], room) > 0

    @retried_on_conflict
    def _lease_alone(self, site_ids: list[int], room: Capacity) -> list[Ticket]:
        """While a URL is suspected of killing runs, leave no room for others. Slow hosts are not waited for."""
        with self._transaction(site_ids) as (_, sites):
            if (suspect := crashes.next_suspect(self.run_id, sites)) is None:
                return []
            tickets, host = [], parts_of(suspect.url.address).host
            if not suspect.lease and (+room.waiting).keys() <= room.slow:
                site = next(site for site in sites if site.id == suspect.site_id)
                tickets = leasing.lease_alone(self.run_id, site, suspect)
        if tickets:
            room.take(host)
        if host not in room.slow:
            room.total = 0
        return tickets

    @retried_on_conflict
    def _lease_in_turn(self, site_ids: list[int], room: Capacity) -> list[Ticket]:
        tickets, turns = [], {site_id: turn for turn, site_id in enumerate(site_ids)}
        with self._transaction(site_ids) as (recorder, sites):
            for site in sorted(sites, key=lambda site: turns[site.id]):
                tickets += (leased := self._lease(site, recorder, room))
                if not leased and not self._waits_for_its_host(site.id, room) and leasing.is_spent(site):
                    self._spent.add(site.id)
        return tickets

    def _lease(self, site: Site, recorder: Recorder, room: Capacity) -> list[Ticket]:
        tickets: list[Ticket] = []
        while site_urls := leasing.choose(site, self.plans[site.id], room):
            to_fetch, fetched = leasing.split_by_need_to_fetch(site, site_urls, since=site.status.pass_started_at)
            for site_url in set(site_urls) - {site_url for site_url, _ in to_fetch}:
                room.give_back(parts_of(site_url.url.address).host)
            site.status.fetched += sum(leasing.is_page(site_url) for site_url in (*fetched, *dict(to_fetch)))
            tickets += leasing.lease(self.run_id, site, to_fetch)
            if not fetched:
                break
            recorder.adopt(site, fetched)
        return tickets


def _by_transaction(site_ids: list[int]) -> list[list[int]]:
    """Beside other writers, a transaction has few sites: holding many would be much like one lock on all."""
    if allows_many_writers():
        return list(bulk.batches(site_ids, SITES_TOGETHER))
    return [site_ids] if site_ids else []


@retried_on_conflict
def _add_urls(visits: list[Visit]) -> None:
    """In a short transaction of its own, since others that find the same new URL must wait for its commit."""
    with sharing():
        hosts.ensure_urls({lead.url for visit in visits for lead in visit.leads})


def _as_failure(visit: Visit, error: Exception) -> Visit:
    url = visit.ticket.url
    logger.warning("%s could not be stored: %r", url, error)
    reason = f"it could not be stored ({type(error).__name__})"
    return Visit(visit.ticket, Outcome(url, State.FAILED, reason, code=Reason.INTERNAL_ERROR))
