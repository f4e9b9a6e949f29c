"""A pass: one round over a site, shared by every crawl that works on it. Call these with the sites locked."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus.access.directory import directory
from searchsite.corpus.db import bulk
from searchsite.corpus.db.compiled_queries import compiled, integer
from searchsite.corpus.frontier import admission, depths, outages, removals, revisits, rule_changes, seed_redirects
from searchsite.corpus.frontier.leads import SURVEY_PRIORITY, apply_scope, refusal_of
from searchsite.corpus.frontier.pass_states import save_statuses
from searchsite.corpus.frontier.plans import plan_of
from searchsite.corpus.frontier.protocol import Lead, Plan
from searchsite.corpus.models import PendingRemoval, Site, SiteUrl, Url
from searchsite.corpus.models.frontier import SiteUrls
from searchsite.corpus.models.sites import with_results
from searchsite.corpus.states import PUBLIC, STORED, Role, State, Via
from searchsite.corpus.writing import retention
from searchsite.reasons import Reason
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of, scope

NO_LISTING = "neither a sitemap nor a feed"
PROBE_NAME = "orbweave-asks-for-a-page-that-is-not-here"
FORGET_GONE_AFTER = timedelta(days=30)
AFTER_A_WRONG_PASSWORD = timedelta(days=1)  # quick retries would lock the account

_admitted_row = compiled(
    lambda: SiteUrl.objects.admitted().filter(site=integer(0), url=integer(1)).values_list("id", "pass_number")
)


def begin(sites: Collection[Site], *, full: bool = True) -> None:
    """Start their passes, or join those that are open. One that is not `full` asks only for what is due."""
    now, others, alike = timezone.now(), directory(), defaultdict(list)
    _rows_of([site for site in sites if not site.status.pass_open]).filter(looped=True).update(looped=False)
    for site in sites:
        plan, status = plan_of(site, others), site.status
        asks_for_all = full or status.outages > 0 or (status.changes_pending and not status.pass_open)
        if not status.pass_open:
            _open(site, now)
        _admit_first_pages(site, plan)
        alike[status.pass_number, plan.checked_refusals, asks_for_all].append(site)
    # The seed is always fetched: its answer shows whether the whole site is down.
    is_due = Q(due_at__lte=now + timedelta(seconds=config().revisit_min_seconds / 4)) | Q(via=Via.SEED)
    for (number, checked, asks_for_all), group in alike.items():
        waiting = _rows_of(group).filter(Q() if asks_for_all else is_due, refusal__in=("", *checked), queued=False)
        waiting.exclude(pass_number=number).exclude(role=Role.PROBE).update(queued=True)
    save_statuses(sites)


def _rows_of(sites: Collection[Site]) -> SiteUrls:
    return SiteUrl.objects.filter(site__among=[site.id for site in sites])


def _open(site: Site, now: datetime) -> None:
    status = site.status
    if status.changes_pending:  # with other options, a URL that was set aside may be readable
        site.urls.filter(crashes__gt=0).update(due_at=now)
    status.pass_number += 1
    status.pass_open, status.pass_started_at, status.fetched = True, now, 0
    status.changes_pending = status.seed_read = status.seed_moved = status.needs_sign_in = False
    status.problem, status.redirects_to = status.problem if status.held_back and not status.outages else "", ""


def _admit_first_pages(site: Site, plan: Plan) -> None:
    rule_changes.apply(site, plan.rules)
    seed = Lead(site.seed, via=Via.SEED, refusal=refusal_of(site.seed, Role.PAGE, Via.SEED, 0, plan.rules))
    admission.admit(site, plan, [seed, *apply_scope(_unlinked_pages(site), plan.rules)])
    if named := site.also.split():  # before the page limit is reached
        site.urls.filter(url__among=set(map(stable_id, named))).update(priority=1)
    if seed.refusal:
        site.status.problem = f"{site.seed}: {scope.REFUSALS[seed.refusal]}"
    survey_the_sitemap(site, plan)


def _unlinked_pages(site: Site) -> list[Lead]:
    """Those that the operator has named, and those that a restricted site has taken over from others. They are as
    deep as can be, so that they bring no more pages with them."""
    addresses = site.also.split()
    if site.visible != PUBLIC:
        addresses += (
            site.documents.filter(state__in=STORED).exclude(site_urls__site=site).values_list("address", flat=True)
        )
    return [Lead(address, depth=site.depth) for address in addresses]


def usual_sitemap(site: Site) -> str:
    return parts_of(site.landing or site.seed).origin + "/sitemap.xml"


def survey_the_sitemap(site: Site, plan: Plan) -> None:
    _survey(site, plan, Lead(usual_sitemap(site), role=Role.LISTING))


def probe_if_needed(site: Site, plan: Plan, sitemap_status: int | None) -> None:
    if not needs_a_probe(plan.rules, sitemap_status):
        site.status.error_page = None
    else:
        _survey(site, plan, Lead(probe_url(site.landing or site.seed), role=Role.PROBE))


def needs_a_probe(rules: scope.Rules, sitemap_status: int | None) -> bool:
    """The probe finds out whether missing pages answer 200. A 404 for sitemap.xml shows that already, but only for
    the host's root: an application in a folder may behave otherwise."""
    return sitemap_status not in (404, 410) or rules.folder != "/"


def probe_url(front_page: str) -> str:
    return parts_of(front_page).origin + parts_of(front_page).folder + PROBE_NAME


def _survey(site: Site, plan: Plan, lead: Lead) -> None:
    lead.depth = 1
    lead.refusal = refusal_of(lead.url, lead.role, lead.via, lead.depth, plan.rules)
    admission.admit(site, plan, [lead])
    for row_id, last_pass in _admitted_row(site.id, stable_id(lead.url)):
        if last_pass != site.status.pass_number:
            bulk.update(SiteUrl, ("queued", "priority"), [(True, SURVEY_PRIORITY, row_id)])
            site.status.surveying = True


def give_up_host(site: Site, host_id: int, reason: str, now: datetime, code: str = Reason.HOST_DOWN) -> None:
    """Leave the rest of a host that is down for a later pass. Its stored pages stay."""
    rest = site.urls.filter(queued=True, host_id=host_id, lease__isnull=True)
    Url.objects.filter(id__in=rest.values("url_id"), state__in=(State.UNKNOWN, State.FAILED)).update(
        state=State.FAILED, reason=reason, reason_code=str(code)
    )
    failures = site.status.outages + 1 if host_id == stable_id(parts_of(site.landing or site.seed).host) else 10
    rest.update(queued=False, pass_number=site.status.pass_number, due_at=revisits.retry_at(now, failures))


def finish(sites: Collection[Site]) -> None:
    """Close passes that have nothing left to fetch, or no budget left. One stays open if it needs to see more."""
    now = timezone.now()
    _rows_of(sites).filter(queued=True).update(queued=False)
    pending = PendingRemoval.objects.filter(site__among=[site.id for site in sites])
    with_removals = set(pending.values_list("site", flat=True).distinct())
    ending, reached = [], []
    for site in sites:
        status, has_removals = site.status, site.id in with_removals
        if has_removals and removals.queue_a_sample(site):
            continue
        if seed_redirects.follow_a_move(site):
            survey_the_sitemap(site, plan_of(site))
            continue
        ending.append(site)
        if status.held_back and status.seed_read:
            status.problem = ""
        is_in_doubt = has_removals or status.held_back or status.redirects_to
        is_down = is_in_doubt and removals.apply_pending(site)
        if status.seed_read and not is_down and (not status.redirects_to or retention.originals_of(site).exists()):
            reached.append(site)
    walls = outages.login_walls(ending)
    seed_redirects.forget_other_hops(ending)
    depths.repair(ending)
    _note_success([site for site in reached if not site.status.held_back], now)
    revisited = _rows_of(reached).admitted().exclude(role=Role.PROBE)
    first_due = dict.fromkeys(site.id for site in reached) | dict(revisited.values_list("site").annotate(Min("due_at")))
    for site in ending:
        status, wall = site.status, walls.get(site.id)
        password_was_refused, status.needs_sign_in = status.needs_sign_in, status.needs_sign_in or wall is not None
        status.pass_open = status.surveying = False
        status.problem = status.problem or wall or ""
        if site.id in first_due:
            status.outages = 0
            status.due_at = now if status.changes_pending else max(first_due[site.id] or now, revisits.retry_at(now, 1))
        else:
            status.outages += 1
            status.problem = status.problem or f"{site.seed}: it was not reached"
            status.due_at = revisits.retry_at(now, status.outages)
        if password_was_refused and not status.changes_pending:
            status.due_at = now + AFTER_A_WRONG_PASSWORD


def _note_success(sites: Collection[Site], now: datetime) -> None:
    with_pages = with_results([site.id for site in sites])
    for site in sites:
        site.status.last_success_at = now if site.id in with_pages else site.status.last_success_at
    _forget_long_gone(sites)
    _forget_unlinked_checks(sites)


def _forget_long_gone(sites: Collection[Site]) -> None:
    """Otherwise every story that a news site ever deleted would be asked for in each pass."""
    # With a join, SQLite would go through all sites' gone URLs for each site.
    is_gone = Exists(Url.objects.filter(id=OuterRef("url"), state=State.GONE))
    gone = _rows_of(sites).filter(is_gone, role=Role.PAGE).exclude(via=Via.SEED)
    long = min(FORGET_GONE_AFTER.total_seconds(), config().revisit_max_seconds)
    forgotten = _forget_unlinked(gone.filter(interval__gte=long))
    for site in sites:
        if site.id in forgotten:
            retention.release(site, forgotten[site.id])


def _forget_unlinked_checks(sites: Collection[Site]) -> None:
    """Otherwise images and outside links that no page has any more would be checked for ever."""
    checks = _rows_of(sites).filter(refusal__in=(scope.OUT_OF_SCOPE, *scope.CHECK_ONLY), via=Via.LINK)
    for url_ids in _forget_unlinked(checks).values():
        unused = Url.objects.filter(
            id__among=url_ids, site_urls=None, holdings=None, links=None, aliases=None, page=None
        )
        bulk.delete(Url.objects.filter(id__among=list(unused.values_list("id", flat=True))))


def _forget_unlinked(rows: QuerySet[SiteUrl]) -> dict[int, list[int]]:
    """Deletes those that nothing links to. Returns their URLs' ids by site."""
    url_ids = defaultdict(list)
    for site_id, url_id in rows.filter(url__inbound__isnull=True).values_list("site", "url"):
        url_ids[site_id].append(url_id)
    for site_id, own in url_ids.items():
        bulk.delete(SiteUrl.objects.filter(site=site_id, url__among=own))
    return url_ids
