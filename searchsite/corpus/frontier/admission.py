"""Leads become a site's rows, each with the shortest known way from the seed."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import partial
from typing import NamedTuple

from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.db.compiled_queries import Ids, compiled, integer
from searchsite.corpus.frontier import leads as policy
from searchsite.corpus.frontier import quotas
from searchsite.corpus.frontier.protocol import Lead, Plan, Ticket
from searchsite.corpus.models import Host, Site, SiteUrl, Url
from searchsite.corpus.states import Role, SiteKind, Via
from searchsite.corpus.writing import changes, hosts, links
from searchsite.text.ids import stable_id
from searchsite.text.urls.scope import CHECK_ONLY, IMAGE, OUT_OF_SCOPE, TOO_DEEP, TRAPPED

DIRECTNESS: dict[str, int] = {Via.SEED: 0, Via.LINK: 1, Via.LISTING: 2}


class Row(NamedTuple):
    """The fields of a SiteUrl that admission writes. A model instance for each link would cost too much."""

    site_id: int
    url_id: int
    host_id: int
    role: str
    via: str
    depth: int
    parent_id: int | None
    redirects: int
    refusal: str
    trap: int | None
    queued: bool
    priority: int
    listed_by: int | None
    listed_at: datetime | None
    edited_until: datetime | None
    orphaned: bool = False
    pass_number: int | None = None
    followed: int = 0


KEYS = 3  # the first fields, which never change

_known = compiled(lambda: SiteUrl.objects.filter(site=integer(0), url__among=Ids(1)).values_list(*Row._fields, "id"))
_listings = compiled(lambda: SiteUrl.objects.admitted().filter(site=integer(0), role=Role.LISTING).values_list("id"))
_being_edited = compiled(
    lambda: (
        SiteUrl.objects.admitted()
        .filter(site=integer(0), edited_until__isnull=False, listed_by__among=Ids(1))
        .values_list("id", "pass_number")
    )
)


class Way(NamedTuple):
    """Lower is better. The parent's id breaks ties, so that the order of fetching does not matter. A redirect makes
    a way a little longer, so that no page becomes its own ancestor."""

    depth: int
    redirects: int
    directness: int
    parent_id: int


def way(depth: int, via: str, parent_id: int | None, redirects: int = 0) -> Way:
    return Way(depth, redirects, DIRECTNESS[via], parent_id or 0)


def admit(site: Site, plan: Plan, leads: Iterable[Lead]) -> None:
    """Add the leads. If one shortens the way to a stored page, that page's links are followed again."""
    while nearer := _admit_once(site, plan, leads):
        leads = stored_leads(plan, nearer)


def stored_leads(plan: Plan, row_ids: Collection[int]) -> list[Lead]:
    sources = (
        SiteUrl.objects.admitted()
        .filter(id__among=row_ids)
        .values_list("url_id", "url__address", "url__barren", "via", "depth", "redirects", "trap")
    )
    edges = links.edges_of([source[0] for source in sources])
    found = []
    for url_id, address, nothing_new, via, depth, redirects, trap in sources:
        source = Ticket(address, via=via, depth=depth, redirects=redirects, trap=trap)
        leads = policy.leads_from(source, edges.get(url_id, {}))
        policy.set_depths(leads, source)
        policy.mark_suspects(leads, source, nothing_new)
        found += policy.apply_scope(leads, plan.rules)
    return found


def _admit_once(site: Site, plan: Plan, leads: Iterable[Lead]) -> list[int]:
    best = _best_for_each_url(leads)
    if not best:
        return []
    known = {row_id: Row._make(fields) for *fields, row_id in _known(site.id, best)}
    known_urls = {row.url_id for row in known.values()}
    _add(site, plan, [lead for url_id, lead in best.items() if url_id not in known_urls])

    edited = _edited_since_fetched({row.url_id: best[row.url_id] for row in known.values() if not row.queued})
    changed, nearer, to_reindex = [], [], []
    for row_id, before in known.items():
        after = _improved(before, best[before.url_id], plan)
        if before.url_id in edited and not after.refusal and after.pass_number != site.status.pass_number:
            after = after._replace(queued=True)
        if after.via == Via.SEED != before.via and not after.refusal:
            after = after._replace(queued=True, priority=0)  # the seed now leads here
        if plan.kind == SiteKind.NEWS and after.listed_at and not before.listed_at and not after.refusal:
            after = after._replace(queued=True, followed=0)  # it was read without the feed's date
        if after != before:
            changed.append((*after[KEYS:], row_id))
            came_nearer = (after.depth, after.redirects) < (before.depth, before.redirects)
            if not after.refusal and (came_nearer or before.refusal):
                nearer.append(row_id)
            if after.depth != before.depth and before.pass_number is not None:
                to_reindex.append(before.url_id)  # depth counts in the order of results
    bulk.update(SiteUrl, Row._fields[KEYS:], changed)
    changes.log(to_reindex)
    return nearer


def _edited_since_fetched(leads: dict[int, Lead]) -> set[int]:
    if not (dates := {url_id: lead.modified for url_id, lead in leads.items() if lead.modified}):
        return set()
    fetched = Url.objects.filter(id__among=dates).values_list("id", "fetched_at")
    return {url_id for url_id, at in fetched if at and dates[url_id] > at}


def _edited_until(lead: Lead) -> datetime | None:
    """A `lastmod` without a time means the end of that day. Until then, an edit does not show in the sitemap."""
    return lead.modified if lead.modified and lead.modified > timezone.now() else None


def queue_edited(site: Site, listing_ids: Collection[int]) -> None:
    """These listings were visited: changed or not, they may hide an edit to a page that they date today."""
    listed = _being_edited(site.id, listing_ids)
    bulk.update(SiteUrl, ("queued",), ((True, pk) for pk, last_pass in listed if last_pass != site.status.pass_number))


def _best_for_each_url(leads: Iterable[Lead]) -> dict[int, Lead]:
    best: dict[str, Lead] = {}
    for lead in leads:
        rival = best.setdefault(lead.url, lead)
        if rival is not lead:
            winner, loser = sorted((rival, lead), key=_rank_of)
            winner.modified = winner.modified or loser.modified
            winner.published = winner.published or loser.published
            winner.text = max(winner.text, loser.text, key=len)
            winner.trap = loser.trap and winner.trap
            best[lead.url] = winner
    return {stable_id(url): lead for url, lead in best.items()}


def _rank_of(lead: Lead) -> tuple[bool, bool, Way]:
    return bool(lead.refusal), lead.refusal in CHECK_ONLY, _way_of(lead)


def _way_of(lead: Lead) -> Way:
    return way(lead.depth, lead.via, _parent_id(lead), lead.redirects)


def _parent_id(lead: Lead) -> int | None:
    return stable_id(lead.parent) if lead.parent else None


def _improved(row: Row, lead: Lead, plan: Plan) -> Row:
    parent_id = _parent_id(lead)
    if lead.refusal in CHECK_ONLY:  # an image or a nofollow link is no way to a page
        return row
    if row.refusal in CHECK_ONLY or _way_of(lead) < way(row.depth, row.via, row.parent_id, row.redirects):
        row = row._replace(
            depth=lead.depth, via=lead.via, parent_id=parent_id, redirects=lead.redirects, orphaned=False
        )
    if lead.via == Via.LISTING and not row.listed_by:
        row = row._replace(listed_by=parent_id)
    if lead.published:
        row = row._replace(listed_at=lead.published)
    if edited_until := _edited_until(lead):
        row = row._replace(edited_until=edited_until)
    if row.refusal in CHECK_ONLY:  # the first link to it that may be followed
        if row.refusal == IMAGE and lead.refusal == OUT_OF_SCOPE:
            return row
        refusal, priority = lead.refusal, policy.priority_of(lead, plan)
        queued = not refusal or refusal in plan.checked_refusals
        return row._replace(
            refusal=refusal, role=lead.role, trap=lead.trap, queued=queued, priority=priority, pass_number=None
        )
    if lead.refusal:
        return row
    if lead.trap is None:
        row = row._replace(trap=None)
    if quotas.lifts_refusal(lead, row.refusal):
        role = lead.role if row.refusal != TOO_DEEP else row.role
        return row._replace(refusal="", role=role, queued=True, priority=policy.priority_of(lead, plan))
    if row.pass_number is None and plan.rules.scope != "web":
        row = row._replace(priority=min(row.priority, policy.priority_of(lead, plan)))
    return row


def _add(site: Site, plan: Plan, leads: list[Lead]) -> None:
    if not leads:
        return
    ids = hosts.ensure_urls(lead.url for lead in leads)
    quotas.refuse_surplus(leads, partial(_suspects_of, site), lambda: len(_listings(site.id)))
    priorities = _turns(leads) if plan.rules.scope == "web" else {}
    new = (
        Row(
            site_id=site.id,
            url_id=ids[lead.url],
            host_id=hosts.host_id_of(lead.url),
            role=str(lead.role),
            via=str(lead.via),
            depth=lead.depth,
            parent_id=_parent_id(lead),
            redirects=lead.redirects,
            refusal=lead.refusal,
            trap=lead.trap,
            queued=not lead.refusal or lead.refusal in plan.checked_refusals,
            priority=priorities.get(lead.url, policy.priority_of(lead, plan)),
            listed_by=_parent_id(lead) if lead.via == Via.LISTING else None,
            listed_at=lead.published,
            edited_until=_edited_until(lead),
        )
        for lead in leads
    )
    bulk.insert(SiteUrl, Row._fields, new)


def _suspects_of(site: Site, family: int) -> int:
    return site.urls.filter(trap=family, refusal__in=quotas.COUNTED).count()


def admit_held_back(site: Site, families: Iterable[int]) -> None:
    """Some suspects of these families were cleared: let as many of the refused ones in."""
    for family in families:
        refused = site.urls.filter(trap=family, refusal=TRAPPED, depth__lte=site.depth).order_by("depth", "id")
        ids = list(refused.values_list("id", flat=True)[: quotas.room_beside(_suspects_of(site, family))])
        SiteUrl.objects.filter(id__among=ids).update(refusal="", queued=True)


def _turns(leads: list[Lead]) -> dict[str, int]:
    """Every host's first URL comes before any host's second, and so on."""
    host_ids = {lead.url: hosts.host_id_of(lead.url) for lead in leads if not lead.refusal and lead.role == Role.PAGE}
    taken = Counter(dict(Host.objects.filter(id__among=set(host_ids.values())).values_list("id", "turns")))
    turns = {}
    for url, host_id in host_ids.items():
        turns[url] = taken[host_id]
        taken[host_id] += 1
    bulk.update(Host, ("turns",), ((count, host_id) for host_id, count in sorted(taken.items())))
    return turns | {lead.url: 0 for lead in leads if lead.via == Via.SEED}
