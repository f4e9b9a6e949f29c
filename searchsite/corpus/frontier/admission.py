"""Leads become a site's rows, each with the shortest way that is known to it."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from searchsite.corpus import changes, hosts, links, rows
from searchsite.corpus.frontier import leads as policy
from searchsite.corpus.frontier.protocol import Lead, Plan, Ticket
from searchsite.corpus.models import Host, Site, SiteUrl, Url
from searchsite.corpus.states import Role, Via
from searchsite.text.ids import stable_id
from searchsite.text.urls.scope import CHECK_ONLY, IMAGE, OUT_OF_SCOPE, TOO_DEEP, TRAPPED
from searchsite.text.urls.traps import SUSPECTS_PER_FAMILY

MAX_LISTINGS = 2000
DIRECTNESS: dict[str, int] = {Via.SEED: 0, Via.LINK: 1, Via.LISTING: 2}


class SiteUrlRow(NamedTuple):
    """The fields of a SiteUrl that admission reads and writes."""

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
    orphaned: bool
    pass_number: int | None
    id: int


Way = tuple[int, int, int, int]


def way(depth: int, via: str, parent_id: int | None, redirects: int = 0) -> Way:
    """Lower is better. Equal ways are told apart by id, so that the order of fetching does not matter. A redirect
    makes a way a little longer, so that none leads round in a circle."""
    return depth, redirects, DIRECTNESS[via], parent_id or 0


def admit(site: Site, plan: Plan, leads: Iterable[Lead]) -> None:
    """Take the leads in. Where one shortens the way to a stored page, that page's links are followed again."""
    while nearer := _admit_once(site, plan, leads):
        leads = stored_leads(plan, nearer)


def stored_leads(plan: Plan, row_ids: Collection[int]) -> list[Lead]:
    sources = SiteUrl.objects.filter(id__among=row_ids, refusal="").values_list(
        "url_id", "url__address", "url__barren", "via", "depth", "redirects", "trap"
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
    found = SiteUrl.objects.filter(site=site, url__among=best).values_list("url_id", *SiteUrlRow._fields)
    known = {row[0]: SiteUrlRow._make(row[1:]) for row in found}
    _add(site, plan, [lead for url_id, lead in best.items() if url_id not in known])

    news = {url_id: best[url_id].modified for url_id, row in known.items() if best[url_id].modified and not row.queued}
    fetched = Url.objects.filter(id__among=news, fetched_at__isnull=False) if news else Url.objects.none()
    modified = {pk for pk, at in fetched.values_list("id", "fetched_at") if at and (news[pk] or at) > at}
    changed, nearer, to_reindex = [], [], []
    for url_id, before in known.items():
        after = _improved(before, best[url_id], plan)
        if url_id in modified and not after.refusal and after.pass_number != site.pass_number:
            after = after._replace(queued=True)
        if after != before:
            changed.append(after)
            came_nearer = (after.depth, after.redirects) < (before.depth, before.redirects)
            if not after.refusal and (came_nearer or before.refusal):
                nearer.append(after.id)
            if after.depth != before.depth and before.pass_number is not None:
                to_reindex.append(url_id)  # depth counts in the order of results
    rows.update(SiteUrl, SiteUrlRow._fields[:-1], changed)
    changes.log(to_reindex)
    return nearer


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


def _improved(row: SiteUrlRow, lead: Lead, plan: Plan) -> SiteUrlRow:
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
    if row.refusal and (row.refusal != TRAPPED or lead.trap is None):
        role = lead.role if row.refusal != TOO_DEEP else row.role
        return row._replace(refusal="", role=role, queued=True, priority=policy.priority_of(lead, plan))
    if row.pass_number is None and plan.rules.scope != "web":
        row = row._replace(priority=min(row.priority, policy.priority_of(lead, plan)))
    return row


def _add(site: Site, plan: Plan, leads: list[Lead]) -> None:
    if not leads:
        return
    ids = hosts.ensure_urls(lead.url for lead in leads)
    _apply_quotas(site, leads)
    priorities = _turns(leads) if plan.rules.scope == "web" else {}
    names = ("site_id", "url_id", "host_id", "role", "via", "depth", "parent_id", "redirects", "refusal", "trap")
    new = (
        (
            site.id, ids[lead.url], hosts.host_id_of(lead.url), str(lead.role), str(lead.via), lead.depth,
            _parent_id(lead), lead.redirects, lead.refusal, lead.trap,
            not lead.refusal or lead.refusal in plan.checked_refusals,
            priorities.get(lead.url, policy.priority_of(lead, plan)),
            _parent_id(lead) if lead.via == Via.LISTING else None, lead.published,
        )
        for lead in leads
    )  # fmt: skip
    rows.insert(SiteUrl, (*names, "queued", "priority", "listed_by", "listed_at"), new)


def _apply_quotas(site: Site, leads: list[Lead]) -> None:
    """Refuse the suspects that their family has no room for, and sitemaps past all reason."""
    room = {family: _room(site, family) for family in {lead.trap for lead in leads if lead.trap}}
    listings = [lead for lead in leads if lead.role == Role.LISTING and not lead.refusal]
    if listings:
        for lead in listings[max(0, MAX_LISTINGS - site.urls.filter(role=Role.LISTING, refusal="").count()) :]:
            lead.refusal = TRAPPED
    for lead in leads:
        if lead.trap and lead.refusal in ("", TOO_DEEP):  # an on-demand crawl may take one that is too deep
            room[lead.trap] -= 1
            if room[lead.trap] < 0:
                lead.refusal = TRAPPED


def _room(site: Site, family: int) -> int:
    return SUSPECTS_PER_FAMILY - site.urls.filter(trap=family, refusal__in=("", TOO_DEEP)).count()


def admit_held_back(site: Site, families: Iterable[int]) -> None:
    """Some of these families' suspects were cleared: let as many of the refused ones in."""
    for family in families:
        refused = site.urls.filter(trap=family, refusal=TRAPPED, depth__lte=site.depth).order_by("depth", "id")
        ids = list(refused.values_list("id", flat=True)[: max(0, _room(site, family))])
        SiteUrl.objects.filter(id__among=ids).update(refusal="", queued=True)


def _turns(leads: list[Lead]) -> dict[str, int]:
    """Every host's first URL comes before any host's second, and so on."""
    host_ids = {lead.url: hosts.host_id_of(lead.url) for lead in leads if not lead.refusal and lead.role == Role.PAGE}
    taken = Counter(dict(Host.objects.filter(id__among=set(host_ids.values())).values_list("id", "turns")))
    turns = {}
    for url, host_id in host_ids.items():
        turns[url] = taken[host_id]
        taken[host_id] += 1
    rows.update(Host, ("turns",), ((count, host_id) for host_id, count in taken.items()))
    return turns | {lead.url: 0 for lead in leads if lead.via == Via.SEED}
