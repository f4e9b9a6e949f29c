"""Each hop of a redirect is a visit of its own, so loops and endless chains show only in the stored rows."""

from collections.abc import Collection
from itertools import pairwise

from searchsite.corpus.frontier.protocol import MAX_REDIRECTS
from searchsite.corpus.models import Site, SiteUrl, Url
from searchsite.corpus.states import STORED, State
from searchsite.corpus.writing import redirect_chains
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.reasons import Reason
from searchsite.text.ids import stable_id

FAILURES = {
    Reason.REDIRECT_LOOP: "a redirect loop",
    Reason.TOO_MANY_REDIRECTS: f"more than {MAX_REDIRECTS} redirects in a row",
}


def failures_among(site: Site, holders: Collection[SiteUrl]) -> list[Outcome]:
    """`holders` have just answered with a redirect."""
    chains = redirect_chains.chains_from([holder.url_id for holder in holders], unwritten=unwritten_redirects(site))
    failures: dict[int, Reason] = {}
    for holder in holders:
        chain = chains[holder.url_id]
        if holder.url_id in chain[1:]:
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
    """Where each hop leads, by URL id."""
    chains = redirect_chains.chains_from(starts, unwritten=unwritten_redirects(site))
    return dict(hop for chain in chains.values() for hop in pairwise(chain))


def unwritten_redirects(site: Site) -> dict[int, int]:
    """A stored page that begins to redirect keeps its text for a while, and has the redirect in `loss`."""
    waiting = site.urls.filter(loss__isnull=False, loss__state=State.REDIRECT).values_list("url_id", "loss__target")
    return {url_id: stable_id(target) for url_id, target in waiting}


def _is_confirmed(site: Site, loop: list[int]) -> bool:
    """A loop may only be there to set a cookie, so it is followed twice in a pass before it counts as a failure."""
    members = site.urls.filter(url__among=loop, refusal="")
    if members.filter(queued=True).exists() or members.exclude(pass_number=site.pass_number).update(queued=True):
        return False
    return not members.filter(looped=False).update(queued=True, looped=True)


def _way_back(site: Site, holder: SiteUrl | None) -> list[int]:
    chain: list[int] = []
    while holder and holder.url_id not in chain:
        chain.append(holder.url_id)
        holder = site.urls.filter(url=holder.parent_id).first() if holder.redirects else None
    return chain
