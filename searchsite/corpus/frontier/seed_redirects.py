"""Whether a site's scope follows its seed. The scope is what the operator wrote, and a redirect is a fact about one
answer. So it moves only to a page that was really read, never over another site's pages, and only while that costs
this site none of its own. Call these with the site locked."""

from collections.abc import Collection
from copy import copy

from django.db.models import Q

from searchsite.corpus.access.overlaps import taken_by
from searchsite.corpus.frontier import redirects, rule_changes
from searchsite.corpus.frontier.leads import refusal_of
from searchsite.corpus.frontier.pending_removals import PERMANENT, removals_of
from searchsite.corpus.frontier.plans import plan_of, rules_of
from searchsite.corpus.models import Site, SiteUrl, Url
from searchsite.corpus.states import PUBLIC, STORED, State, Via
from searchsite.corpus.writing import retention
from searchsite.corpus.writing.ingest import reassign_access
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of
from searchsite.text.urls.scope import OUT_OF_SCOPE, Rules


def arrive(site: Site, address: str) -> None:
    """The seed, or a URL that it has led to, answered with a page."""
    if address == (site.landing or site.seed):
        return
    if address != site.seed and redirects.chain_from_the_seed(site)[-1] != stable_id(address):
        return  # where it led before
    old, new = rules_of(site), rules_of(moved := _landed_at(site, address))
    pages = site.holdings.filter(url__state__in=STORED)
    has_pages = pages.exclude(url=stable_id(site.landing)).exists()
    returns = address == site.seed or (not old.takes(address) and pages.filter(url=stable_id(address)).exists())
    if (returns or not has_pages or (old.hosts, old.folder) == (new.hosts, new.folder)) and not taken_by(moved):
        former = stable_id(site.landing)
        _move(site, address)
        if not has_pages and new.refusal(old.landing or old.seed) == OUT_OF_SCOPE:  # that one page was a notice
            site.urls.filter(url=former).update(refusal=OUT_OF_SCOPE, via=Via.LINK, queued=False, lease=None)
            retention.release(site, [former])
    elif not old.takes(address):
        site.status.redirects_to, site.status.seed_moved = address, True


def follow_a_move(site: Site) -> bool:
    """At the end of a pass. If the seed has moved for good and most pages have moved with it or gone, so does the
    scope. Returns whether it does: the pass then has more to fetch."""
    if not (address := site.status.redirects_to):
        return False
    moved, waiting = _landed_at(site, address), removals_of(site)
    hops = redirects.chain_from_the_seed(site)[:-1]
    statuses = dict(Url.objects.filter(id__among=hops).values_list("id", "status"))
    if any((waiting[pk].outcome.status if pk in waiting else statuses[pk]) not in PERMANENT for pk in hops):
        return False
    answers = [each.outcome for each in waiting.values()]
    gone = sum(each.state == State.GONE for each in answers)
    homes = {_home_of(each.url, each.target, rules_of(moved)) for each in answers if each.status in PERMANENT}
    if 2 * (gone + len(homes - {None})) <= retention.originals_of(site).count() or taken_by(moved):
        return False
    _move(site, address)
    site.status.redirects_to = ""
    site.urls.filter(url=stable_id(address)).update(queued=True, pass_number=None)
    return True


def forget_other_hops(sites: Collection[Site]) -> None:
    """At the end of a pass: a URL that the seed has led to in vain is a link like any other."""
    by_id = {site.id: site for site in sites}
    rows = SiteUrl.objects.filter(site__among=by_id, via=Via.SEED).values_list("site", "url__address")
    for site_id in {pk for pk, address in rows if address != by_id[pk].seed}:
        _forget_other_hops(by_id[site_id])


def _forget_other_hops(site: Site) -> None:
    chain, landing, rules = redirects.chain_from_the_seed(site), stable_id(site.landing or site.seed), rules_of(site)
    kept = chain[: chain.index(landing) + 1] if landing in chain else [stable_id(site.seed), landing]
    for hop in site.urls.filter(~Q(url__among=kept), via=Via.SEED).select_related("url"):
        is_held = site.holdings.filter(url=hop.url_id, url__state__in=STORED).exists()
        refusal = hop.refusal or ("" if is_held else refusal_of(hop.url.address, hop.role, Via.LINK, 0, rules))
        site.urls.filter(id=hop.id).update(via=Via.LINK, refusal=refusal, orphaned=True)


def problem_of(site: Site) -> str:
    target = site.status.redirects_to
    if others := taken_by(_landed_at(site, target)):
        return f"{site.seed}: it redirects to {target}, whose folder has pages of {', '.join(others)}"
    return f"{site.seed}: it now redirects to {target}, outside the site's scope"


def _landed_at(site: Site, address: str) -> Site:
    moved = copy(site)
    moved.landing = "" if address == site.seed else address
    return moved


def _move(site: Site, address: str) -> None:
    site.landing = _landed_at(site, address).landing
    site.save(update_fields=["landing"])
    rule_changes.apply(site, plan_of(site).rules)
    if site.visible != PUBLIC:  # a narrower scope gives the other sites their pages back
        reassign_access(list(site.documents.values_list("id", flat=True)))


def _home_of(address: str, target: str, rules: Rules) -> tuple[str, str] | None:
    """The same for all pages that are sent to one notice, whatever it is told of them in its query."""
    return (target.partition("?")[0], parts_of(address).query) if rules.takes(target) else None
