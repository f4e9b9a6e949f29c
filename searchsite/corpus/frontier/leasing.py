"""Queued rows become tickets. A row stays queued until its visit is recorded, so a crawl that dies loses nothing."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

from django.db.models import F, OuterRef, QuerySet, Subquery

from searchsite.corpus.db.locking import lock_sites, locked
from searchsite.corpus.frontier import crashes
from searchsite.corpus.frontier.leads import is_for_the_link_check
from searchsite.corpus.frontier.protocol import Capacity, Plan, Ticket
from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.states import Reading, Role, SiteKind, State, Via
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of

ROWS_READ_AT_ONCE = 500


def choose(site: Site, plan: Plan, room: Capacity) -> list[SiteUrl]:
    """The site's most urgent rows that there is room for."""
    if site.surveying:
        site.surveying = site.urls.filter(queued=True, priority__lt=0).exists()
    free = within_budget(site).filter(lease__isnull=True, crashes__lt=crashes.TRIED_ALONE)
    if site.surveying:
        free = free.filter(priority__lt=0)
    elif not site.seed_read and site.urls.filter(queued=True, priority=0, via=Via.SEED).exists():
        free = free.filter(priority__lte=0)  # where the seed leads decides the scope
    elif site.kind == SiteKind.NEWS and site.urls.filter(queued=True, priority__lte=0, role=Role.LISTING).exists():
        free = free.filter(priority__lte=0)  # a feed's dates are needed to read its articles
    if full := [stable_id(host) for host in room.waiting if room.on_host(host, plan) <= 0]:
        free = free.exclude(host_id__among=full)
    if (wanted := rows_wanted(plan, room)) <= 0:
        return []
    chosen, budget = [], site.pages - site.fetched
    for holder in free.select_related("url").order_by("priority", "id")[:wanted]:
        host = parts_of(holder.url.address).host
        if room.on_host(host, plan) <= 0:
            if plan.focused and holder.priority == 0:
                break  # a host's first page goes before any other's second
            continue
        if is_page(holder) and (budget := budget - 1) < 0:
            break
        room.take(host)
        chosen.append(holder)
    return chosen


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


def within_budget(site: Site) -> QuerySet[SiteUrl]:
    queued = site.urls.filter(queued=True)
    return queued if site.fetched < site.pages else queued.exclude(role=Role.PAGE, refusal="")


def is_page(holder: SiteUrl) -> bool:
    return holder.role == Role.PAGE and not holder.refusal


def split_by_need_to_fetch(
    site: Site, holders: list[SiteUrl], since: datetime | None
) -> tuple[list[tuple[SiteUrl, str]], list[SiteUrl]]:
    """Overlapping sites share a fetch. Returns the rows to fetch, each with its reading, and those whose URL
    was fetched `since` that time. A row that another site is fetching just now is in neither, nor is one that must be
    tried alone."""
    others = SiteUrl.objects.filter(url__among=[holder.url_id for holder in holders]).exclude(site=site)
    busy, kinds = set(), {holder.url_id: {site.kind} for holder in holders}
    shared = set()
    for url_id, lease, refusal, kind in others.values_list("url_id", "lease", "refusal", "site__kind"):
        if lease is not None:
            busy.add(url_id)
        if not refusal:
            kinds[url_id].add(kind)
            shared.add(url_id)
    to_fetch, fetched = [], []
    for holder in holders:
        url, reading = holder.url, _reading(kinds[holder.url_id])
        if url.id in busy or holder.crashes >= crashes.TRIED_ALONE:
            continue
        fresh = bool(url.fetched_at and since and url.fetched_at >= since)
        if _is_check(holder):
            known = fresh or (url.id in shared and url.fetched_at is not None)
        else:
            same_reading = url.extractor.endswith(reading) or url.state in (State.REDIRECT, State.GONE)
            known = fresh and url.id in shared and same_reading and holder.role == Role.PAGE and not holder.looped
            known &= url.state != State.FAILED
        if known:
            fetched.append(holder)
        else:
            to_fetch.append((holder, reading))
    return to_fetch, fetched


def _reading(kinds: set[str]) -> str:
    if SiteKind.NEWS not in kinds:
        return Reading.PAGE
    return Reading.ARTICLE if len(kinds) == 1 else Reading.EITHER


def lease(run_id: int, site: Site, holders: list[tuple[SiteUrl, str]]) -> list[Ticket]:
    if holders:
        SiteUrl.objects.filter(id__among=[holder.id for holder, _ in holders]).update(lease=run_id, offered_until=None)
    return [_ticket(site, holder, reading) for holder, reading in holders]


def lease_alone(run_id: int, site: Site, suspect: SiteUrl) -> list[Ticket]:
    """For a row that is suspected of killing runs."""
    site.fetched += is_page(suspect)
    return lease(run_id, site, _with_readings([suspect]))


def tickets_for(holders: list[SiteUrl]) -> list[Ticket]:
    """For rows that are leased already, each read with its URL and its site."""
    return [_ticket(holder.site, holder, reading) for holder, reading in _with_readings(holders)]


def _with_readings(holders: list[SiteUrl]) -> list[tuple[SiteUrl, str]]:
    kinds = {holder.url_id: {holder.site.kind} for holder in holders}
    for url_id, kind in SiteUrl.objects.filter(url__among=kinds, refusal="").values_list("url_id", "site__kind"):
        kinds[url_id].add(kind)
    return [(holder, _reading(kinds[holder.url_id])) for holder in holders]


def _ticket(site: Site, holder: SiteUrl, reading: str) -> Ticket:
    url = holder.url
    ticket = Ticket(
        url=url.address,
        site_id=site.id,
        row_id=holder.id,
        pass_number=site.pass_number,
        role=Role.CHECK if _is_check(holder) else holder.role,
        via=holder.via,
        depth=holder.depth,
        redirects=holder.redirects,
        trap=holder.trap,
        reading=reading,
        listed_at=holder.listed_at.isoformat() if holder.listed_at else "",
    )
    # A listing's entries are not stored, so each site must read each version of it.
    if holder.role == Role.LISTING and holder.followed != url.body_digest:
        return ticket
    if holder.listed_at and not holder.followed and reading != Reading.PAGE:  # not read with the feed's date yet
        return ticket
    return ticket._replace(
        extractor=url.extractor, etag=url.etag, last_modified=url.last_modified, body_digest=url.body_digest
    )


def _is_check(holder: SiteUrl) -> bool:
    return is_for_the_link_check(holder.refusal)


def release(run_ids: Collection[int], *, refund: bool = True, died: bool = False) -> None:
    """Put these runs' rows back for others. Call this under the write lock."""
    release_rows(SiteUrl.objects.filter(lease__among=run_ids, lease__isnull=False), refund=refund, died=died)


def release_rows(rows: QuerySet[SiteUrl], *, refund: bool = True, died: bool = False) -> None:
    lock_sites(site_ids := set(rows.values_list("site", flat=True)))
    # A row on offer changes hands without its site's lock, and must not be refunded once another run has taken it.
    row_ids = list(locked(rows.filter(site__among=site_ids)).values_list("id", flat=True))
    leased = SiteUrl.objects.filter(id__among=row_ids)
    if refund:
        for site_id, pages in Counter(leased.filter(role=Role.PAGE, refusal="").values_list("site", flat=True)).items():
            Site.objects.filter(id=site_id).update(fetched=F("fetched") - pages)
    if died:
        crashes.count_death(leased.filter(offered_until=None))
    leased.update(lease=None, offered_until=None)
