"""Telling pages that have gone from a site that is down. Until its seed has answered well, a site's losses are
only noted; the end of the pass shows which it was."""

from searchsite.corpus import holding, rows
from searchsite.corpus.models import Installation, Site, SiteUrl, Url
from searchsite.corpus.outcomes import Outcome
from searchsite.corpus.states import STORED, State, Via
from searchsite.corpus.writer import PageWriter
from searchsite.text.urls import parts_of
from searchsite.text.wording import counted

LOSS_FIELDS = ("url", "state", "reason", "status", "target", "code")
NOTICE = "it answered 200, but with the same notice as any other path"
PERMANENT = (301, 308)
SURVIVORS_OF_AN_OUTAGE = 0.2


def is_a_notice(stored: Url, answer: Outcome) -> bool:
    """Of a page that reads like the site's answer for a wrong path: it is itself only if it kept some link."""
    if stored.state not in STORED or not stored.children or not answer.document:
        return False
    old_links = stored.links.exclude(target=stored).values_list("target__address", flat=True)
    return answer.document.links.keys().isdisjoint(old_links)


def may_explain(outcome: Outcome, site: Site) -> bool:
    """A ban and a noindex are meant. A 404, an empty page or a redirect to a sign-in may be a site that is down."""
    if outcome.unchanged or outcome.deliberate or outcome.state in (State.INDEXED, State.BLOCKED):
        return False
    moved_for_good = outcome.state == State.REDIRECT and outcome.status in PERMANENT
    return not moved_for_good or (outcome.url != site.seed and _leads_to_the_landing(outcome, site))


def apply_losses(installation: Installation, writer: PageWriter, site: Site) -> bool:
    """Carry out the pass's losses, unless the site is down. Returns whether it is."""
    doubted = site.urls.filter(loss__isnull=False)
    losses = [Outcome(**loss) for loss in doubted.values_list("loss", flat=True) if loss]
    down = bool(losses) and _is_down(site, losses)
    if down:
        cause = site.problem or f"{site.seed}: it now redirects to {site.landing}"
        kept = counted(len(losses), "missing page")
        site.problem = f"{cause}; the site seems to be down, so {kept} stayed in the index"
        _drop_sign_in_page(installation, writer, site)
    else:
        for batch in rows.batches(losses, 500):
            writer.write(installation, batch)
    doubted.update(loss=None)
    return down


def _is_down(site: Site, losses: list[Outcome]) -> bool:
    if site.seed_read and not site.seed_moved:
        return False
    if site.seed_read and len(losses) == site.urls.filter(loss__isnull=False, via=Via.SEED).count():
        return False  # the seed moved, and nothing else did
    survivors = site.urls.filter(refusal="", url__state=State.INDEXED, url__fetched_at__gte=site.pass_started_at)
    turned_away = sum(loss.status not in PERMANENT and _leads_to_the_landing(loss, site) for loss in losses)
    if 2 * turned_away > len(losses):  # what a sign-in page links to is no sign of life
        survivors = survivors.filter(url__page__first_stored_at__lt=site.last_success_at or site.pass_started_at)
    alive = survivors.exclude(via=Via.SEED).count()
    return alive <= SURVIVORS_OF_AN_OUTAGE * (alive + len(losses))


def _leads_to_the_landing(redirect: Outcome, site: Site) -> bool:
    """A sign-in page is told in its query where one came from. A page that has moved keeps the query that it had."""
    page, _, query = redirect.target.partition("?")
    if not page or page != site.landing.partition("?")[0]:
        return False
    return redirect.target == site.landing or query != parts_of(redirect.url).query


def _drop_sign_in_page(installation: Installation, writer: PageWriter, site: Site) -> None:
    """Where the seed of a site that is down led to is no seed of it, and no result."""
    if not site.seed_moved:
        return
    new = site.urls.filter(url__page__first_stored_at__gte=site.pass_started_at).exclude(url__address=site.seed)
    url_ids = dict(new.values_list("id", "url_id"))
    SiteUrl.objects.filter(id__among=url_ids).delete()
    holding.release(installation, writer, url_ids.values())
