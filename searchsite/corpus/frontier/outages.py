"""Telling pages that have gone from a site that is down, or behind a login wall."""

from collections.abc import Mapping

from django.db.models import Q

from searchsite.corpus.frontier.pending_removals import PERMANENT, Loss
from searchsite.corpus.models import Installation, Site, SiteUrl, Url
from searchsite.corpus.states import STORED, State, Via
from searchsite.corpus.writing import retention
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter
from searchsite.reasons import Reason
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of

NOTICE = "it answered 200, but with the same notice as any other path"
SURVIVORS_OF_AN_OUTAGE = 0.2
FAILURES_BEFORE_REMOVAL = 20  # about four days of retries, while the rest of the site answers
CRAWLERS_OWN_TROUBLE = (Reason.NEEDS_SIGN_IN, Reason.NO_BROWSER)  # these say nothing about the page


def has_failed_for_good(site: Site, url: Url, code: str) -> bool:
    """Whether one more failure removes the stored page."""
    is_up = site.seed_read and not site.seed_moved
    return is_up and url.failures + 1 >= FAILURES_BEFORE_REMOVAL and code not in CRAWLERS_OWN_TROUBLE


def login_wall(site: Site) -> Url | None:
    """The seed or a stored page, if its last visit was turned away for not being signed in."""
    is_seed = Q(url=stable_id(site.landing or site.seed))
    walled = Q(url__reason_code=Reason.NEEDS_SIGN_IN) & (is_seed | Q(url__state=State.INDEXED))
    holders = site.urls.filter(walled | (is_seed & Q(url__status=401)), refusal="")
    holder = holders.select_related("url").order_by("depth", "id").first()
    return holder.url if holder else None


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
    return not moved_for_good or (outcome.url != site.seed and _leads_to_the_landing(outcome, site))


def is_down(site: Site, losses: Mapping[int, Loss]) -> bool:
    """Whether the seed and most pages went in one pass. `losses` are those that an outage may explain, by URL id."""
    if not losses or (site.seed_read and not site.seed_moved):
        return False
    if site.seed_read and len(losses) == site.urls.filter(url__among=losses, via=Via.SEED).count():
        return False  # the seed moved, and nothing else did
    survivors = site.urls.filter(refusal="", url__state=State.INDEXED, url__fetched_at__gte=site.pass_started_at)
    answers = [loss.outcome for loss in losses.values()]
    turned_away = sum(each.status not in PERMANENT and _leads_to_the_landing(each, site) for each in answers)
    if 2 * turned_away > len(losses):  # new pages that a sign-in page links to do not show that the site is up
        survivors = survivors.filter(url__page__first_stored_at__lt=site.last_success_at or site.pass_started_at)
    alive = survivors.exclude(via=Via.SEED).count()
    return alive <= SURVIVORS_OF_AN_OUTAGE * (alive + len(losses))


def _leads_to_the_landing(redirect: Outcome, site: Site) -> bool:
    """A redirect to a sign-in page adds a query such as ?next=. A page that has moved keeps its own query."""
    page, _, query = redirect.target.partition("?")
    if not page or page != site.landing.partition("?")[0]:
        return False
    return redirect.target == site.landing or query != parts_of(redirect.url).query


def drop_sign_in_page(installation: Installation, writer: PageWriter, site: Site) -> None:
    """While a site is down its seed may redirect to a sign-in page or a notice. Keep that out of the index."""
    if not site.seed_moved:
        return
    new = site.urls.filter(url__page__first_stored_at__gte=site.pass_started_at).exclude(url__address=site.seed)
    url_ids = dict(new.values_list("id", "url_id"))
    SiteUrl.objects.filter(id__among=url_ids).delete()
    retention.release(installation, writer, url_ids.values())
