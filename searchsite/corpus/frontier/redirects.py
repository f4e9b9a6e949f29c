"""Each hop of a redirect is a visit of its own, so circles and endless chains show only in the stored rows."""

from collections.abc import Collection

from searchsite.corpus.frontier.terms import MAX_REDIRECTS
from searchsite.corpus.models import Site, SiteUrl, Url
from searchsite.corpus.outcomes import Outcome
from searchsite.corpus.states import State


def failures_among(site: Site, holders: Collection[SiteUrl]) -> list[Outcome]:
    """`holders` have just answered with a redirect."""
    targets = _chains({holder.url_id for holder in holders})
    failures: dict[int, str] = {}
    for holder in holders:
        chain = [holder.url_id]
        while chain[-1] in targets and targets[chain[-1]] not in chain:
            chain.append(targets[chain[-1]])
        if targets.get(chain[-1]) == holder.url_id:
            if _is_confirmed(site, chain):
                failures |= dict.fromkeys(chain, "a redirect loop")
        elif holder.redirects >= MAX_REDIRECTS:
            failures |= dict.fromkeys(_way_back(site, holder), f"more than {MAX_REDIRECTS} redirects in a row")
    failed = Url.objects.filter(id__among=failures).values_list("id", "address", "status") if failures else ()
    return [Outcome(address, State.FAILED, failures[pk], status, passing=False) for pk, address, status in failed]


def _chains(starts: set[int]) -> dict[int, int]:
    targets: dict[int, int] = {}
    while starts:
        hops = Url.objects.filter(id__among=starts, state=State.REDIRECT).values_list("id", "target_id")
        targets.update(hops)
        starts = {target for _, target in hops} - targets.keys()
    return targets


def _is_confirmed(site: Site, circle: list[int]) -> bool:
    """A circle may only be there to set a cookie, so it is entered once more before it counts as a loop."""
    members = site.urls.filter(url__among=circle)
    if members.filter(queued=True).exists():
        return False
    if members.filter(looped=True).exists():
        return True
    members.filter(url=circle[1 % len(circle)]).update(queued=True, looped=True)
    return False


def _way_back(site: Site, holder: SiteUrl | None) -> list[int]:
    chain: list[int] = []
    while holder and holder.url_id not in chain:
        chain.append(holder.url_id)
        holder = site.urls.filter(url=holder.parent_id).first() if holder.redirects else None
    return chain
