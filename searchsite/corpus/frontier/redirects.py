"""Each hop of a redirect is a visit of its own, so circles and endless chains show only in the stored rows."""

from collections.abc import Collection

from searchsite.corpus.frontier.protocol import MAX_REDIRECTS
from searchsite.corpus.models import Site, SiteUrl, Url
from searchsite.corpus.outcomes import Outcome
from searchsite.corpus.reasons import Reason
from searchsite.corpus.states import STORED, State
from searchsite.text.ids import stable_id

FAILURES = {
    Reason.REDIRECT_LOOP: "a redirect loop",
    Reason.TOO_MANY_REDIRECTS: f"more than {MAX_REDIRECTS} redirects in a row",
}


def failures_among(site: Site, holders: Collection[SiteUrl]) -> list[Outcome]:
    """`holders` have just answered with a redirect."""
    targets = hops_from(site, {holder.url_id for holder in holders})
    failures: dict[int, Reason] = {}
    for holder in holders:
        chain = [holder.url_id]
        while chain[-1] in targets and targets[chain[-1]] not in chain:
            chain.append(targets[chain[-1]])
        if targets.get(chain[-1]) == holder.url_id:
            if _is_confirmed(site, chain):
                failures |= dict.fromkeys(chain, Reason.REDIRECT_LOOP)
        elif holder.redirects >= MAX_REDIRECTS:
            failures |= dict.fromkeys(_way_back(site, holder), Reason.TOO_MANY_REDIRECTS)
    if not failures:
        return []
    failed = Url.objects.filter(id__among=failures).exclude(state__in=STORED).values_list("id", "address", "status")
    return [
        Outcome(address, State.FAILED, FAILURES[failures[pk]], status, passing=False, code=failures[pk])
        for pk, address, status in failed
    ]


def hops_from(site: Site, starts: set[int]) -> dict[int, int]:
    """Where each hop leads. A page that is kept while its site may be down has its redirect in `loss`."""
    targets: dict[int, int] = {}
    while starts:
        hops = dict(Url.objects.filter(id__among=starts, state=State.REDIRECT).values_list("id", "target_id"))
        doubted = site.urls.filter(url__among=starts, loss__isnull=False).values_list("url_id", "loss")
        hops |= {url_id: stable_id(loss["target"]) for url_id, loss in doubted if loss and loss["target"]}
        targets |= hops
        starts = set(hops.values()) - targets.keys()
    return targets


def _is_confirmed(site: Site, circle: list[int]) -> bool:
    """A circle may only be there to set a cookie, so it is gone round twice in a pass before it counts as a loop."""
    members = site.urls.filter(url__among=circle, refusal="")
    if members.filter(queued=True).exists() or members.exclude(pass_number=site.pass_number).update(queued=True):
        return False
    return not members.filter(looped=False).update(queued=True, looped=True)


def _way_back(site: Site, holder: SiteUrl | None) -> list[int]:
    chain: list[int] = []
    while holder and holder.url_id not in chain:
        chain.append(holder.url_id)
        holder = site.urls.filter(url=holder.parent_id).first() if holder.redirects else None
    return chain
