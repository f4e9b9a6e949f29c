"""Each hop of a redirect is a visit of its own, so loops and endless chains show only in the stored rows."""

from collections.abc import Collection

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


def failures_among(site: Site, site_urls: Collection[SiteUrl]) -> list[Outcome]:
    """`site_urls` have just answered with a redirect."""
    chains = redirect_chains.chains_from(
        [site_url.url_id for site_url in site_urls], unwritten=unwritten_redirects(site)
    )
    failures: dict[int, Reason] = {}
    for site_url in site_urls:
        chain = chains[site_url.url_id]
        if site_url.url_id in chain[1:]:
            if _is_confirmed(site, chain):
                failures |= dict.fromkeys(chain, Reason.REDIRECT_LOOP)
        elif site_url.redirects >= MAX_REDIRECTS:
            failures |= dict.fromkeys(_way_back(site, site_url), Reason.TOO_MANY_REDIRECTS)
    if not failures:
        return []
    failed = Url.objects.filter(id__among=failures).exclude(state__in=STORED).values_list("id", "address", "status")
    return [
        Outcome(address, State.FAILED, FAILURES[failures[pk]], status, passing=False, code=failures[pk])
        for pk, address, status in failed
    ]


def chain_from_the_seed(site: Site) -> list[int]:
    """URL ids."""
    [chain] = redirect_chains.chains_from([stable_id(site.seed)], unwritten=unwritten_redirects(site)).values()
    return chain


def unwritten_redirects(site: Site) -> dict[int, int]:
    """A stored page that begins to redirect keeps its text for a while."""
    waiting = site.pending_removals.filter(answer__state=State.REDIRECT).values_list("url_id", "answer__target")
    return {url_id: stable_id(target) for url_id, target in waiting}


def _is_confirmed(site: Site, loop: list[int]) -> bool:
    """A loop may only be there to set a cookie, so it is followed twice in a pass before it counts as a failure."""
    members = site.urls.admitted().filter(url__among=loop)
    if members.filter(queued=True).exists() or members.exclude(pass_number=site.status.pass_number).update(queued=True):
        return False
    return not members.filter(looped=False).update(queued=True, looped=True)


def _way_back(site: Site, site_url: SiteUrl | None) -> list[int]:
    chain: list[int] = []
    while site_url and site_url.url_id not in chain:
        chain.append(site_url.url_id)
        site_url = site.urls.filter(url=site_url.parent_id).first() if site_url.redirects else None
    return chain
