"""Queued rows become tickets. A row stays queued until its visit is recorded, so a crawl that dies loses nothing."""

from collections import Counter
from collections.abc import Callable, Collection
from datetime import datetime
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import GreaterThan

from searchsite.corpus.db.compiled_queries import Ids, compiled, integer
from searchsite.corpus.db.locking import lock_sites, locked
from searchsite.corpus.frontier.leads import is_for_the_link_check
from searchsite.corpus.frontier.leases import crashes
from searchsite.corpus.frontier.protocol import Capacity, Plan, Ticket
from searchsite.corpus.models import Site, SiteStatus, SiteUrl, Url
from searchsite.corpus.models.sites import CREDENTIALS
from searchsite.corpus.states import STORED, Reading, Role, SiteKind, State, Via
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of

ROWS_READ_AT_ONCE = 500
ANY_PRIORITY = 2**31 - 1
OF_OTHERS = ("url_id", "lease", "refusal", "site__kind", *(f"site__{name}" for name in CREDENTIALS))
ROW_FIELDS, URL_FIELDS = ([field.attname for field in model._meta.concrete_fields] for model in (SiteUrl, Url))
# The queries below are made for each site in each lease. Their first argument is its id.
WITHIN_BUDGET = ~Q(role=Role.PAGE, refusal="") | Q(GreaterThan(integer(1), 0))  # the second is the pages left to it


def _queue() -> QuerySet[SiteUrl]:
    return SiteUrl.objects.filter(site=integer(0), queued=True).order_by("priority", "id")


def _first_queued(condition: Q) -> Callable[..., list[tuple[Any, ...]]]:
    return compiled(lambda: _queue().filter(condition).values_list("id")[:1])


_queued_survey = _first_queued(Q(priority__lt=0))
_queued_seed = _first_queued(Q(priority=0, via=Via.SEED))
_queued_listing = _first_queued(Q(priority__lte=0, role=Role.LISTING))
_unfinished = _first_queued(WITHIN_BUDGET | Q(lease__isnull=False))
_of_others = compiled(
    lambda: SiteUrl.objects.filter(url__among=Ids(1)).exclude(site=integer(0)).values_list(*OF_OTHERS).distinct()
)


@cache
def _free(most: int) -> Callable[..., list[tuple[Any, ...]]]:
    """Its last arguments are the last priority, and the hosts to leave out."""
    free = _queue().filter(WITHIN_BUDGET, lease=None, crashes__lt=crashes.TRIED_ALONE, priority__lte=integer(2))
    columns = (*ROW_FIELDS, *(f"url__{name}" for name in URL_FIELDS))
    return compiled(lambda: free.exclude(host_id__in=Ids(3)).values_list(*columns)[:most])


def choose(site: Site, plan: Plan, room: Capacity) -> list[SiteUrl]:
    """The site's most urgent rows that there is room for."""
    site.status.surveying = site.status.surveying and bool(_queued_survey(site.id))
    if (wanted := rows_wanted(plan, room)) <= 0:
        return []
    full = [stable_id(host) for host in room.waiting if room.on_host(host, plan) <= 0]
    chosen, budget = [], site.pages - site.status.fetched
    free = _free(1 << (wanted - 1).bit_length())  # a power of two, since each limit is a query to compile
    for values in free(site.id, budget, _last_priority(site), full)[:wanted]:
        site_url = SiteUrl.from_db(DEFAULT_DB_ALIAS, ROW_FIELDS, values[: len(ROW_FIELDS)])
        site_url.url = Url.from_db(DEFAULT_DB_ALIAS, URL_FIELDS, values[len(ROW_FIELDS) :])
        host = parts_of(site_url.url.address).host
        if room.on_host(host, plan) <= 0:
            if plan.focused and site_url.priority == 0:
                break  # a host's first page goes before any other's second
            continue
        if is_page(site_url) and (budget := budget - 1) < 0:
            break
        room.take(host)
        chosen.append(site_url)
    return chosen


def _last_priority(site: Site) -> int:
    """Rows that are less urgent than this must wait."""
    if site.status.surveying:
        return -1
    if not site.status.seed_read and _queued_seed(site.id):
        return 0  # where the seed leads decides the scope
    if site.kind == SiteKind.NEWS and _queued_listing(site.id):
        return 0  # a feed's dates are needed to read its articles
    return ANY_PRIORITY


def rows_wanted(plan: Plan, room: Capacity) -> int:
    wanted = room.on_host(parts_of(plan.rules.origin).host, plan)
    if plan.rules.scope in ("domain", "web") or (plan.check_external and wanted > 0):
        return min(ROWS_READ_AT_ONCE, room.total)
    return wanted


def free_and_leased(site_ids: Collection[int]) -> tuple[set[int], set[int]]:
    """The sites that have a queued row with no lease, and those that have one with a lease."""
    queued, sites = SiteUrl.objects.filter(site=OuterRef("id"), queued=True), Site.objects.filter(id__among=site_ids)
    # As a column, EXISTS may be planned as a scan of the whole frontier. With LIMIT, each site costs one look-up.
    first_free = queued.filter(lease=None).order_by("priority", "id").values("id")[:1]
    free = sites.annotate(first=Subquery(first_free)).filter(first__isnull=False).values_list("id", flat=True)
    leased = SiteUrl.objects.filter(site__among=site_ids, lease__isnull=False, queued=True)
    return set(free), set(leased.values_list("site", flat=True).distinct())


def is_spent(site: Site) -> bool:
    """Whether its pass has nothing left to fetch, or no budget left, and waits for no answer."""
    return not _unfinished(site.id, site.pages - site.status.fetched)


def is_page(site_url: SiteUrl) -> bool:
    return site_url.role == Role.PAGE and not site_url.refusal


def split_by_need_to_fetch(
    site: Site, site_urls: list[SiteUrl], since: datetime | None
) -> tuple[list[tuple[SiteUrl, str]], list[SiteUrl]]:
    """Overlapping sites share a fetch. Returns the rows to fetch, each with its reading, and those whose URL
    was fetched `since` that time. A page that another site is fetching just now is in neither, nor is a row that must
    be tried alone."""
    busy, kinds = set(), {each.url_id: {site.kind} for each in site_urls}
    shared, private = set[int](), set[int]()  # what one site's credentials open, or fail to, says nothing for another
    for url_id, lease, refusal, kind, *secrets in _of_others(site.id, kinds):
        if lease is not None:
            busy.add(url_id)
        if not refusal:
            kinds[url_id].add(kind)
            (private if site.has_credentials or any(secrets) else shared).add(url_id)
    shared -= private

    to_fetch, fetched = [], []
    for site_url in site_urls:
        url = site_url.url
        reading = _reading(site, url.address, kinds[url.id])
        is_read_by_each = site_url.role == Role.LISTING and url.state not in STORED  # so waiting would gain nothing
        if (url.id in busy and not is_read_by_each) or site_url.crashes >= crashes.TRIED_ALONE:
            continue
        fresh = bool(url.fetched_at and since and url.fetched_at >= since)
        if is_for_the_link_check(site_url.refusal):
            known = fresh or (url.id in shared and url.fetched_at is not None)
        else:
            same_reading = url.extractor.endswith(reading) or url.state in (State.REDIRECT, State.GONE)
            known = fresh and url.id in shared and same_reading and site_url.role == Role.PAGE and not site_url.looped
            known &= url.state not in (State.FAILED, State.HIDDEN)
        if known:
            fetched.append(site_url)
        else:
            to_fetch.append((site_url, reading))
    return to_fetch, fetched


def _reading(site: Site, address: str, kinds: set[str]) -> str:
    if SiteKind.NEWS not in kinds:
        return Reading.PAGE
    return Reading.ARTICLE if len(kinds) == 1 and address not in site.also.split() else Reading.EITHER


def lease(run_id: int, site: Site, site_urls: list[tuple[SiteUrl, str]]) -> list[Ticket]:
    if row_ids := [site_url.id for site_url, _ in site_urls]:
        SiteUrl.objects.filter(id__among=row_ids).update(lease=run_id, offered_until=None)
    return [_ticket(site, site_url, reading) for site_url, reading in site_urls]


def lease_alone(run_id: int, site: Site, suspect: SiteUrl) -> list[Ticket]:
    """For a row that is suspected of killing runs."""
    site.status.fetched += is_page(suspect)
    return lease(run_id, site, _with_readings([suspect]))


def tickets_for(site_urls: list[SiteUrl]) -> list[Ticket]:
    """For rows that are leased already, each read with its URL and its site."""
    return [_ticket(site_url.site, site_url, reading) for site_url, reading in _with_readings(site_urls)]


def _with_readings(site_urls: list[SiteUrl]) -> list[tuple[SiteUrl, str]]:
    kinds = {site_url.url_id: {site_url.site.kind} for site_url in site_urls}
    for url_id, kind in SiteUrl.objects.admitted().filter(url__among=kinds).values_list("url_id", "site__kind"):
        kinds[url_id].add(kind)
    return [(site_url, _reading(site_url.site, site_url.url.address, kinds[site_url.url_id])) for site_url in site_urls]


def _ticket(site: Site, site_url: SiteUrl, reading: str) -> Ticket:
    url = site_url.url
    ticket = Ticket(
        url=url.address,
        site_id=site.id,
        row_id=site_url.id,
        pass_number=site.status.pass_number,
        role=Role.CHECK if is_for_the_link_check(site_url.refusal) else site_url.role,
        via=site_url.via,
        depth=site_url.depth,
        redirects=site_url.redirects,
        trap=site_url.trap,
        reading=reading,
        listed_at=site_url.listed_at.isoformat() if site_url.listed_at else "",
    )
    if site_url.pass_number is None:  # what is stored was read by another site, perhaps with other credentials
        return ticket
    # A listing's entries are not stored, so each site must read each version of it.
    if site_url.role == Role.LISTING and site_url.followed != url.body_digest:
        return ticket
    if site_url.listed_at and not site_url.followed and reading != Reading.PAGE:  # not read with the feed's date yet
        return ticket
    return ticket._replace(
        extractor=url.extractor, etag=url.etag, last_modified=url.last_modified, body_digest=url.body_digest
    )


def release(run_ids: Collection[int], *, refund: bool = True, died: bool = False) -> None:
    """Put these runs' rows back for others. Call this under the write lock."""
    release_rows(SiteUrl.objects.filter(lease__among=run_ids, lease__isnull=False), refund=refund, died=died)


def release_rows(rows: QuerySet[SiteUrl], *, refund: bool = True, died: bool = False) -> None:
    lock_sites(site_ids := set(rows.values_list("site", flat=True)))
    # A row on offer changes hands without its site's lock, and must not be refunded once another run has taken it.
    row_ids = list(locked(rows.filter(site__among=site_ids)).values_list("id", flat=True))
    leased = SiteUrl.objects.filter(id__among=row_ids)
    if refund:
        for site_id, pages in Counter(leased.admitted().filter(role=Role.PAGE).values_list("site", flat=True)).items():
            SiteStatus.objects.filter(site=site_id).update(fetched=F("fetched") - pages)
    if died:
        crashes.count_death(leased.filter(offered_until=None))
    leased.update(lease=None, offered_until=None)
