"""A pass: one round over a site, shared by every crawl that works on it. Call these with the site locked."""

from datetime import datetime, timedelta

from django.db.models import Min, Q
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus.db import bulk
from searchsite.corpus.frontier import admission, depths, outages, removals, revisits, rule_changes, seed_redirects
from searchsite.corpus.frontier.leads import SURVEY_PRIORITY, apply_scope, refusal_of
from searchsite.corpus.frontier.plans import plan_of
from searchsite.corpus.frontier.protocol import Lead, Plan
from searchsite.corpus.models import Site, Url
from searchsite.corpus.states import PUBLIC, STORED, Role, State, Via
from searchsite.corpus.writing import retention
from searchsite.reasons import Reason
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of, scope

NO_LISTING = "neither a sitemap nor a feed"
PROBE_NAME = "orbweave-asks-for-a-page-that-is-not-here"
FORGET_GONE_AFTER = timedelta(days=30)
AFTER_A_WRONG_PASSWORD = timedelta(days=1)  # quick retries would lock the account


def begin(site: Site, *, full: bool = True) -> None:
    """Start a pass, or join the one that is open. One that is not `full` asks only for what is due."""
    now, plan, status = timezone.now(), plan_of(site), site.status
    if not status.pass_open:
        status.pass_number += 1
        if status.changes_pending:  # with other options, a URL that was set aside may be readable
            site.urls.filter(crashes__gt=0).update(due_at=now)
        full, status.changes_pending = full or status.changes_pending, False
        status.pass_open, status.pass_started_at, status.fetched = True, now, 0
        status.seed_read = status.seed_moved = status.needs_sign_in = False
        status.problem, status.redirects_to = status.problem if status.held_back and not status.outages else "", ""
        site.urls.filter(looped=True).update(looped=False)
    rule_changes.apply(site, plan.rules)
    seed = Lead(site.seed, via=Via.SEED, refusal=refusal_of(site.seed, Role.PAGE, Via.SEED, 0, plan.rules))
    admission.admit(site, plan, [seed, *apply_scope(_unlinked_pages(site), plan.rules)])
    if named := site.also.split():  # before the page limit is reached
        site.urls.filter(url__among=set(map(stable_id, named))).update(priority=1)
    if seed.refusal:
        status.problem = f"{site.seed}: {scope.REFUSALS[seed.refusal]}"
    waiting = site.urls.filter(refusal__in=("", *plan.checked_refusals))
    waiting = waiting.filter(queued=False).exclude(pass_number=status.pass_number).exclude(role=Role.PROBE)
    if not full and not status.outages:
        # The seed is always fetched: its answer shows whether the whole site is down.
        soon = now + timedelta(seconds=config().revisit_min_seconds / 4)
        waiting = waiting.filter(Q(due_at__lte=soon) | Q(via=Via.SEED))
    waiting.update(queued=True)
    survey_the_sitemap(site, plan)
    status.save()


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
    due = site.urls.admitted().filter(url=stable_id(lead.url)).exclude(pass_number=site.status.pass_number)
    site.status.surveying |= bool(due.update(queued=True, priority=SURVEY_PRIORITY))


def give_up_host(site: Site, host_id: int, reason: str, now: datetime, code: str = Reason.HOST_DOWN) -> None:
    """Leave the rest of a host that is down for a later pass. Its stored pages stay."""
    rest = site.urls.filter(queued=True, host_id=host_id, lease__isnull=True)
    Url.objects.filter(id__in=rest.values("url_id"), state__in=(State.UNKNOWN, State.FAILED)).update(
        state=State.FAILED, reason=reason, reason_code=str(code)
    )
    failures = site.status.outages + 1 if host_id == stable_id(parts_of(site.landing or site.seed).host) else 10
    rest.update(queued=False, pass_number=site.status.pass_number, due_at=revisits.retry_at(now, failures))


def finish(site: Site) -> None:
    """Close a pass that has nothing left to fetch, or no budget left. It stays open if it needs to see more."""
    now, status = timezone.now(), site.status
    site.urls.filter(queued=True).update(queued=False)
    if removals.queue_a_sample(site):
        return
    if seed_redirects.follow_a_move(site):
        survey_the_sitemap(site, plan_of(site))
        return
    if status.held_back and status.seed_read:
        status.problem = ""
    down = removals.apply_pending(site)
    wall = outages.login_wall(site)
    seed_redirects.forget_other_hops(site)
    depths.repair(site)
    password_was_refused, status.needs_sign_in = status.needs_sign_in, status.needs_sign_in or wall is not None
    if wall:
        status.problem = status.problem or f"{wall.address}: {wall.reason}"
    status.pass_open = status.surveying = False
    if status.seed_read and not down and (not status.redirects_to or retention.originals_of(site).exists()):
        status.outages = 0
        if not status.held_back:
            status.last_success_at = now if site.has_results else status.last_success_at
            _forget_long_gone(site)
            _forget_unlinked_checks(site)
        due = site.urls.admitted().exclude(role=Role.PROBE).aggregate(first=Min("due_at"))["first"]
        status.due_at = now if status.changes_pending else max(due or now, revisits.retry_at(now, 1))
    else:
        status.outages += 1
        status.problem = status.problem or f"{site.seed}: it was not reached"
        status.due_at = revisits.retry_at(now, status.outages)
    if password_was_refused and not status.changes_pending:
        status.due_at = now + AFTER_A_WRONG_PASSWORD


def _forget_long_gone(site: Site) -> None:
    """Otherwise every story that a news site ever deleted would be asked for in each pass."""
    gone = site.urls.filter(url__state=State.GONE, role=Role.PAGE, url__inbound__isnull=True).exclude(via=Via.SEED)
    long_gone = gone.filter(interval__gte=min(FORGET_GONE_AFTER.total_seconds(), config().revisit_max_seconds))
    if url_ids := list(long_gone.values_list("url_id", flat=True)):
        bulk.delete(site.urls.filter(url__among=url_ids))
        retention.release(site, url_ids)


def _forget_unlinked_checks(site: Site) -> None:
    """Otherwise images and outside links that no page has any more would be checked for ever."""
    unlinked = site.urls.filter(
        refusal__in=(scope.OUT_OF_SCOPE, *scope.CHECK_ONLY), via=Via.LINK, url__inbound__isnull=True
    )
    if url_ids := list(unlinked.values_list("url_id", flat=True)):
        bulk.delete(site.urls.filter(url__among=url_ids))
        unused = Url.objects.filter(
            id__among=url_ids, site_urls=None, holdings=None, links=None, aliases=None, page=None
        )
        bulk.delete(Url.objects.filter(id__among=list(unused.values_list("id", flat=True))))
