"""When a page loses the link that it was reached by, it and the pages below it need the next shortest way."""

import heapq
from collections import defaultdict

from searchsite.corpus import rows
from searchsite.corpus.frontier.admission import way
from searchsite.corpus.models import Link, Site, SiteUrl
from searchsite.corpus.states import LinkKind, Via


def repair(site: Site) -> None:
    """A page that no link leads to any more keeps its last way."""
    orphans = set(site.urls.filter(orphaned=True).values_list("url_id", flat=True))
    if not orphans:
        return
    adrift = _with_descendants(site, orphans)
    inbound = Link.objects.filter(target__among=adrift).exclude(kind__in=(LinkKind.NOFOLLOW, LinkKind.FEED))
    steps: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for source, target, kind in inbound.values_list("source_id", "target_id", "kind"):
        steps[source].append((target, kind != LinkKind.REDIRECT))
    anchored = site.urls.filter(url__among=steps.keys() - adrift.keys(), refusal="").values_list("url_id", "depth")
    offers = [
        (way(depth + step, Via.LINK, source), target) for source, depth in anchored for target, step in steps[source]
    ]
    heapq.heapify(offers)
    settled = []
    while offers:
        (depth, _, parent), url_id = heapq.heappop(offers)
        if (row_id := adrift.pop(url_id, None)) is not None:
            settled.append((depth, parent, row_id))
            for target, step in steps[url_id]:
                heapq.heappush(offers, (way(depth + step, Via.LINK, url_id), target))
    rows.update(SiteUrl, ("depth", "parent_id"), settled)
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
