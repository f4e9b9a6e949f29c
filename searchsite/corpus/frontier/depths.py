"""When the link that a page was reached by is removed, it and the pages below it get the next shortest way."""

import heapq
from collections import defaultdict
from collections.abc import Collection

from searchsite.corpus.db import bulk
from searchsite.corpus.frontier.admission import DIRECTNESS, Way, way
from searchsite.corpus.models import Link, Site, SiteUrl
from searchsite.corpus.states import LinkKind, Via
from searchsite.corpus.writing import changes


def repair(sites: Collection[Site]) -> None:
    """A page that no link leads to any more keeps its last way."""
    by_id, orphans = {site.id: site for site in sites}, defaultdict(set)
    for site_id, url_id in SiteUrl.objects.filter(site__among=by_id, orphaned=True).values_list("site", "url"):
        orphans[site_id].add(url_id)
    for site_id, own in orphans.items():
        _repair(by_id[site_id], own)


def _repair(site: Site, orphans: set[int]) -> None:
    cut_off = _with_descendants(site, orphans)
    no_ways = (LinkKind.NOFOLLOW, LinkKind.FEED, LinkKind.IMAGE)
    inbound = Link.objects.filter(target__among=cut_off).exclude(kind__in=no_ways)
    steps: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for source, target, kind in inbound.values_list("source_id", "target_id", "kind"):
        steps[source].append((target, kind))
    offers: list[tuple[Way, int]] = []

    def offer_ways_from(source: int, depth: int, redirects: int) -> None:
        for target, kind in steps[source]:
            further, hops = (depth, redirects + 1) if kind == LinkKind.REDIRECT else (depth + 1, 0)
            heapq.heappush(offers, (way(further, Via.LINK, source, hops), target))

    reachable = site.urls.admitted().filter(url__among=steps.keys() - cut_off.keys())
    for url_id, depth, redirects in reachable.values_list("url_id", "depth", "redirects"):
        offer_ways_from(url_id, depth, redirects)
    listed = site.urls.filter(url__among=cut_off, listed_by__isnull=False)
    for url_id, listing in listed.values_list("url_id", "listed_by"):
        heapq.heappush(offers, (way(1, Via.LISTING, listing), url_id))
    new_ways = {}
    while offers:
        best, url_id = heapq.heappop(offers)
        if (row_id := cut_off.pop(url_id, None)) is not None:
            via = Via.LINK if best.directness == DIRECTNESS[Via.LINK] else Via.LISTING
            new_ways[url_id] = best.depth, best.redirects, best.parent_id, via.value, row_id
            offer_ways_from(url_id, best.depth, best.redirects)
    bulk.update(SiteUrl, ("depth", "redirects", "parent_id", "via"), new_ways.values())
    changes.log(new_ways)  # depth counts in the order of results
    site.urls.filter(orphaned=True).update(orphaned=False)


def _with_descendants(site: Site, roots: set[int]) -> dict[int, int]:
    """Row ids by URL id."""
    by_link = site.urls.filter(via=Via.LINK)
    found = level = dict(by_link.filter(url__among=roots).values_list("url_id", "id"))
    while level:
        children = by_link.filter(parent_id__among=level).values_list("url_id", "id")
        level = {url_id: row_id for url_id, row_id in children if url_id not in found}
        found = found | level
    return found
