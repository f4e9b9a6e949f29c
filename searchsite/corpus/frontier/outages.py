"""Telling pages that have gone from a site that is down, or behind a login wall."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from django.db.models import F, Q

from searchsite.corpus.frontier.pending_removals import PERMANENT, Removal
from searchsite.corpus.models import Site, SiteUrl, Url
from searchsite.corpus.states import ORIGINALS, STORED, State, Via
from searchsite.corpus.writing import retention
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.reasons import Reason
from searchsite.text.urls import parts_of

NOTICE = "it answered 200, but with the same notice as any other path"
SURVIVORS_OF_AN_OUTAGE = 0.2
FAILURES_BEFORE_REMOVAL = 20  # about four days of retries, while the rest of the site answers
CRAWLERS_OWN_TROUBLE = (Reason.NEEDS_SIGN_IN, Reason.NO_BROWSER)  # these say nothing about the page
REFUSING_CODES = (Reason.NEEDS_SIGN_IN, Reason.WRONG_PASSWORD, Reason.ROBOT_CHECK, Reason.RATE_LIMITED)
REFUSING_STATUSES = (401, 403, 429, 451)


class Cause(NamedTuple):
    label: str
    sentence: str


BANNED = Cause("Banned by robots.txt", "the site's robots.txt bans the crawler")
REFUSED = Cause("Access refused", "the site refuses the crawler")
DOWN = Cause("Down", "the site seems to be down")


def cause_of(site: Site) -> Cause:
    """Why its seed cannot be read."""
    answers = list(site.urls.filter(via=Via.SEED).values_list("url__reason_code", "url__status"))
    if any(code == Reason.ROBOTS_BAN for code, _ in answers):
        return BANNED
    return REFUSED if any(code in REFUSING_CODES or status in REFUSING_STATUSES for code, status in answers) else DOWN


def has_failed_for_good(site: Site, url: Url, code: str) -> bool:
    """Whether one more failure removes the stored page."""
    is_up = site.status.seed_read and not site.status.seed_moved
    return is_up and url.failures + 1 >= FAILURES_BEFORE_REMOVAL and code not in CRAWLERS_OWN_TROUBLE


def login_walls(sites: Collection[Site]) -> dict[int, str]:
    """The problem of each site whose seed, or a stored page, was last turned away for not being signed in."""
    is_seed = Q(via=Via.SEED, pass_number=F("site__status__pass_number"))
    walled = Q(url__reason_code=Reason.NEEDS_SIGN_IN) & (is_seed | Q(url__state__in=ORIGINALS))
    rows = SiteUrl.objects.admitted().filter(site__among=[site.id for site in sites])
    nearest_last = rows.filter(walled | (is_seed & Q(url__status=401))).order_by("-depth", "-id")
    found = nearest_last.values_list("site", "url__address", "url__reason").iterator()
    return {site_id: f"{address}: {reason}" for site_id, address, reason in found}


def is_a_notice(stored: Url, answer: Outcome) -> bool:
    """For a front page that reads like the site's answer for a wrong path: whether it has lost all its old links."""
    if stored.state not in STORED or not stored.children or not answer.document:
        return False
    old_links = stored.links.exclude(target=stored).values_list("target__address", flat=True)
    return answer.document.links.keys().isdisjoint(old_links)


def may_explain(outcome: Outcome, site: Site) -> bool:
    """Whether an outage could cause this answer: a 404, an empty page or a redirect, but not a ban or a noindex."""
    if outcome.unchanged or outcome.deliberate or outcome.state in (State.INDEXED, State.BLOCKED):
        return False
    moved_for_good = outcome.state == State.REDIRECT and outcome.status in PERMANENT
    return not moved_for_good or (outcome.url != site.seed and _leads_where_the_seed_does(outcome, site))


def is_down(site: Site, removals: Mapping[int, Removal]) -> bool:
    """Whether the seed and most pages went in one pass. `removals` are those that an outage may explain."""
    status = site.status
    if not removals or (status.seed_read and not status.seed_moved):
        return False
    if status.seed_read and len(removals) == site.urls.filter(url__among=removals, via=Via.SEED).count():
        return False  # the seed moved, and nothing else did
    survivors = site.urls.admitted().filter(url__state=State.INDEXED, url__fetched_at__gte=status.pass_started_at)
    answers = [each.outcome for each in removals.values()]
    turned_away = sum(each.status not in PERMANENT and _leads_where_the_seed_does(each, site) for each in answers)
    if 2 * turned_away > len(removals):  # new pages that a sign-in page links to do not show that the site is up
        survivors = survivors.filter(url__page__first_stored_at__lt=status.last_success_at or status.pass_started_at)
    alive = survivors.exclude(via=Via.SEED).count()
    return alive <= SURVIVORS_OF_AN_OUTAGE * (alive + len(removals))


def _leads_where_the_seed_does(redirect: Outcome, site: Site) -> bool:
    """A redirect to a sign-in page adds a query such as ?next=. A page that has moved keeps its own query."""
    (page, _, query), landing = redirect.target.partition("?"), site.status.redirects_to or site.landing
    if not page or page != landing.partition("?")[0]:
        return False
    return redirect.target == landing or query != parts_of(redirect.url).query


def drop_new_pages(site: Site) -> None:
    """A sign-in page, a notice or a parked domain has links of its own. Keep what they lead to out of the index."""
    new = site.holdings.filter(url__page__first_stored_at__gte=site.status.pass_started_at)
    url_ids = list(new.exclude(url__address=site.seed).values_list("url", flat=True))
    site.urls.filter(url__among=url_ids).delete()
    retention.release(site, url_ids)
