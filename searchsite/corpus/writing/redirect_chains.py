"""Following stored redirects, and copies, to the URL that they stand for."""

from collections.abc import Collection, Mapping

from searchsite.corpus.models import Url
from searchsite.corpus.states import State

MAX_HOPS = 30  # more than any one crawl follows


def chains_from(
    url_ids: Collection[int], *, through_copies: bool = False, unwritten: Mapping[int, int] | None = None
) -> dict[int, list[int]]:
    """For each URL id, the ids on its way: its own first, and the end's last. A loop ends with the id that it
    came back to. `unwritten` adds redirects that were seen but are not stored yet."""
    states = (State.REDIRECT, State.DUPLICATE) if through_copies else (State.REDIRECT,)
    chains = {url_id: [url_id] for url_id in url_ids}
    growing = list(chains.values())
    while growing:
        ends = {chain[-1] for chain in growing}
        found = Url.objects.filter(id__among=ends).values_list("id", "state", "target_id")
        targets = {url_id: target for url_id, state, target in found if state in states} | dict(unwritten or {})
        growing = [chain for chain in growing if targets.get(chain[-1])]
        for chain in growing:
            chain.append(targets[chain[-1]])
        growing = [chain for chain in growing if chain[-1] not in chain[:-1] and len(chain) <= MAX_HOPS]
    return chains


def final_urls(
    url_ids: Collection[int], *, through_copies: bool = False, unwritten: Mapping[int, int] | None = None
) -> dict[int, Url]:
    """The row that each known URL ends at: its own, if it leads nowhere else. A loop ends at a redirect."""
    chains = chains_from(url_ids, through_copies=through_copies, unwritten=unwritten)
    ends = {url.id: url for url in Url.objects.filter(id__among={chain[-1] for chain in chains.values()})}
    return {url_id: ends[chain[-1]] for url_id, chain in chains.items() if chain[-1] in ends}
