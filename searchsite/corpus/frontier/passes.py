"""A pass: one round over a site, shared by every crawl that works on it. Call these with the site locked."""

from dataclasses import astuple
from datetime import datetime, timedelta

from django.db.models import Min, Q
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus.db import bulk
from searchsite.corpus.frontier import admission, depths, outages, redirects, removals, revisits
from searchsite.corpus.frontier.leads import SURVEY_PRIORITY, refusal_of
from searchsite.corpus.frontier.plans import current_plan
from searchsite.corpus.frontier.protocol import Lead, Plan
from searchsite.corpus.models import Installation, Site, SiteUrl, Url
from searchsite.corpus.states import Role, State, Via
from searchsite.corpus.writing import retention
from searchsite.corpus.writing.writer import PageWriter
from searchsite.reasons import Reason
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of
from searchsite.text.urls.scope import (
    CHECK_ONLY,
    EXCLUDED,
    OUT_OF_SCOPE,
    OWNED,
    REFUSALS,
    RESTRICTED,
    TOO_DEEP,
    TRAPPED,
    Rules,
)

PASS_FIELDS = (
    "landing", "error_page", "applied_rules", "problem", "outages", "last_success_at", "due_at", "pass_number",
    "pass_open", "pass_started_at", "surveying", "fetched", "seed_read", "seed_moved", "changes_pending",
    "needs_sign_in", "held_back", "held_back_since",
)  # fmt: skip
NO_LISTING = "neither a sitemap nor a feed"
PROBE_NAME = "orbweave-asks-for-a-page-that-is-not-here"
FORGET_GONE_AFTER = timedelta(days=30)
AFTER_A_WRONG_PASSWORD = timedelta(days=1)  # quick retries would lock the account


def begin(installation: Installation, writer: PageWriter, site: Site, *, full: bool = True) -> None:
    """Start a pass, or join the one that is open. One that is not `full` asks only for what is due."""
    now = timezone.now()
    plan = current_plan(site)
    if not site.pass_open:
        site.pass_number += 1
        if site.changes_pending:  # with other options, a URL that was set aside may be readable
            site.urls.filter(crashes__gt=0).update(due_at=now)
        full, site.changes_pending = full or site.changes_pending, False
        site.pass_open, site.pass_started_at, site.fetched = True, now, 0
        site.seed_read = site.seed_moved = site.needs_sign_in = False
        site.problem = site.problem if site.held_back and not site.outages else ""
        site.urls.filter(looped=True).update(looped=False)
    # A redirect of the seed moves the scope, and may be part of an outage. It counts once the seed has been read.
    if site.applied_rules or not (site.outages or site.landing):
        apply_rules(installation, writer, site, plan)
    seed = Lead(site.seed, via=Via.SEED, refusal=refusal_of(site.seed, Role.PAGE, Via.SEED, 0, plan.rules))
    admission.admit(site, plan, [seed])
    if seed.refusal:
        site.problem = f"{site.seed}: {REFUSALS[seed.refusal]}"

    waiting = site.urls.filter(refusal__in=("", *plan.checked_refusals))
    waiting = waiting.filter(queued=False).exclude(pass_number=site.pass_number).exclude(role=Role.PROBE)
    if not full and not site.outages:
        # The seed is always fetched: its answer shows whether the whole site is down.
        soon = now + timedelta(seconds=config().revisit_min_seconds / 4)
        waiting = waiting.filter(Q(due_at__lte=soon) | Q(via=Via.SEED))
    waiting.update(queued=True)
    _survey(site, plan, Lead(usual_sitemap(site), role=Role.LISTING))
    site.save(update_fields=PASS_FIELDS)


def apply_rules(installation: Installation, writer: PageWriter, site: Site, plan: Plan) -> None:
    """After a change of scope, depth or patterns, let in what now belongs and remove what does not."""
    digest = stable_id(repr(astuple(plan.rules)))
    if digest == site.applied_rules:
        return
    site.applied_rules = digest
    judged = site.urls.values_list("id", "url_id", "url__address", "role", "via", "depth", "refusal", "on_demand")
    changed, seed_hops = [], redirects.hops_from(site, {stable_id(site.seed)})
    dropped: list[int] = []
    handed_over: list[int] = []
    for row_id, url_id, address, role, via, depth, before, on_demand in judged.iterator():
        is_seed = address in (site.seed, site.landing) or url_id in seed_hops
        after = refusal_of(address, role, Via.LINK if via == Via.SEED and not is_seed else via, depth, plan.rules)
        if before in CHECK_ONLY and after not in (EXCLUDED, OWNED, RESTRICTED):
            continue
        if after == before or (before == TRAPPED and after in ("", TOO_DEEP)) or (after == TOO_DEEP and on_demand):
            continue
        changed.append(SiteUrl(id=row_id, refusal=after, queued=not after, priority=depth, followed=0))
        if not before:
            (handed_over if after == RESTRICTED else dropped).append(url_id)
    bulk.save(SiteUrl, ("refusal", "queued", "priority", "followed", "lease", "pass_number", "loss"), changed)
    retention.withdraw(installation, writer, site, dropped)
    retention.release(installation, writer, [*dropped, *handed_over])


def usual_sitemap(site: Site) -> str:
    return parts_of(site.landing or site.seed).origin + "/sitemap.xml"


def set_landing(site: Site, landing: str) -> None:
    """Note where the seed redirects to."""
    before, landing = usual_sitemap(site), "" if landing == site.seed else landing
    if landing != site.landing:
        site.landing, site.applied_rules = landing, 0
    if usual_sitemap(site) != before:
        _survey(site, current_plan(site), Lead(usual_sitemap(site), role=Role.LISTING))


def probe_if_needed(site: Site, plan: Plan, sitemap_status: int | None) -> None:
    if not needs_a_probe(plan.rules, sitemap_status):
        site.error_page = None
    else:
        _survey(site, plan, Lead(probe_url(site.landing or site.seed), role=Role.PROBE))


def needs_a_probe(rules: Rules, sitemap_status: int | None) -> bool:
    """The probe finds out whether missing pages answer 200. A 404 for sitemap.xml shows that already, but only for
    the host's root: an application in a folder may behave otherwise."""
    return sitemap_status not in (404, 410) or rules.folder != "/"


def probe_url(front_page: str) -> str:
    return parts_of(front_page).origin + parts_of(front_page).folder + PROBE_NAME


def _survey(site: Site, plan: Plan, lead: Lead) -> None:
    lead.depth = 1
    lead.refusal = refusal_of(lead.url, lead.role, lead.via, lead.depth, plan.rules)
    admission.admit(site, plan, [lead])
    due = site.urls.filter(url=stable_id(lead.url), refusal="").exclude(pass_number=site.pass_number)
    site.surveying |= bool(due.update(queued=True, priority=SURVEY_PRIORITY))


def give_up_host(site: Site, host_id: int, reason: str, now: datetime, code: str = Reason.HOST_DOWN) -> None:
    """Leave the rest of a host that is down for a later pass. Its stored pages stay."""
    rest = site.urls.filter(queued=True, host_id=host_id, lease__isnull=True)
    Url.objects.filter(id__in=rest.values("url_id"), state__in=(State.UNKNOWN, State.FAILED)).update(
        state=State.FAILED, reason=reason, reason_code=str(code)
    )
    failures = site.outages + 1 if host_id == stable_id(parts_of(site.landing or site.seed).host) else 10
    rest.update(queued=False, pass_number=site.pass_number, due_at=revisits.retry_at(now, failures))


def finish(installation: Installation, writer: PageWriter, site: Site) -> None:
    """Close a pass that has nothing left to fetch, or no budget left. It stays open if it needs to see more."""
    now = timezone.now()
    site.urls.filter(queued=True).update(queued=False)
    if removals.queue_a_sample(site):
        return
    if site.held_back and site.seed_read:
        site.problem = ""
    down = removals.apply_losses(installation, writer, site)
    depths.repair(site)
    wall = outages.login_wall(site)
    password_was_refused, site.needs_sign_in = site.needs_sign_in, site.needs_sign_in or wall is not None
    if wall:
        site.problem = site.problem or f"{wall.address}: {wall.reason}"

    site.pass_open = site.surveying = False
    if site.seed_read and not down:
        site.outages = 0
        if not site.held_back:
            site.last_success_at = now
            _forget_long_gone(site)
            _forget_unlinked_checks(site)
        due = site.urls.filter(refusal="").exclude(role=Role.PROBE).aggregate(first=Min("due_at"))["first"]
        site.due_at = now if site.changes_pending else max(due or now, revisits.retry_at(now, 1))
    else:
        site.outages += 1
        site.problem = site.problem or f"{site.seed}: it was not reached"
        site.due_at = revisits.retry_at(now, site.outages)
    if password_was_refused and not site.changes_pending:
        site.due_at = now + AFTER_A_WRONG_PASSWORD


def _forget_long_gone(site: Site) -> None:
    """Otherwise every story that a news site ever deleted would be asked for in each pass."""
    gone = site.urls.filter(url__state=State.GONE, role=Role.PAGE, url__inbound__isnull=True).exclude(via=Via.SEED)
    long_gone = gone.filter(interval__gte=min(FORGET_GONE_AFTER.total_seconds(), config().revisit_max_seconds))
    SiteUrl.objects.filter(id__among=list(long_gone.values_list("id", flat=True))).delete()


def _forget_unlinked_checks(site: Site) -> None:
    """Otherwise images and outside links that no page has any more would be checked for ever."""
    unlinked = site.urls.filter(refusal__in=(OUT_OF_SCOPE, *CHECK_ONLY), via=Via.LINK, url__inbound__isnull=True)
    if url_ids := list(unlinked.values_list("url_id", flat=True)):
        bulk.delete(site.urls.filter(url__among=url_ids))
        unused = Url.objects.filter(id__among=url_ids, holders=None, links=None, aliases=None, page=None)
        bulk.delete(Url.objects.filter(id__among=list(unused.values_list("id", flat=True))))
