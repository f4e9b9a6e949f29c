"""What other pages call a page."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import ceil

from django.db.models import Count, Exists, F, OuterRef

from searchsite.corpus.models import Link, SiteUrl, Url
from searchsite.corpus.states import LinkKind, State
from searchsite.corpus.writing import content

MAX_LINKING_PAGES = 50
MAX_LINK_TEXTS = 600


@dataclass
class Inbound:
    pages: int = 0
    pages_by_text: Counter[str] = field(default_factory=Counter)

    @property
    def counted_pages(self) -> int:
        return min(self.pages, MAX_LINKING_PAGES)

    @property
    def texts(self) -> list[str]:
        """Scaled down to `counted_pages`. A sample of the links would depend on the URLs that it was drawn by."""
        commonest = sorted(self.pages_by_text.items(), key=lambda each: (-each[1], each[0]))[:MAX_LINK_TEXTS]
        scaled = (text for text, pages in commonest for _ in range(ceil(pages * self.counted_pages / self.pages)))
        return list(scaled)[:MAX_LINK_TEXTS]


def inbound_links(url_ids: Collection[int], left_out: Mapping[int, frozenset[int]] | None = None) -> dict[int, Inbound]:
    """`left_out` has, for a page, the sites whose links do not count: a restricted site speaks only for its own."""
    by_sites = defaultdict(list)
    for url_id in url_ids:
        by_sites[left_out[url_id] if left_out else frozenset()].append(url_id)
    inbound: dict[int, Inbound] = defaultdict(Inbound)
    for site_ids, targets in by_sites.items():
        inbound |= _inbound_links(targets, site_ids)
    return inbound


def _inbound_links(url_ids: Collection[int], left_out: Collection[int]) -> dict[int, Inbound]:
    """A link to a redirect counts for the page that it leads to."""
    redirects = Url.objects.filter(target__among=url_ids, target__isnull=False, state=State.REDIRECT)
    credited = {url_id: url_id for url_id in url_ids} | dict(redirects.values_list("id", "target_id"))
    links = Link.objects.filter(target__among=credited, kind=LinkKind.LINK).exclude(source=F("target"))
    if left_out:
        holders = SiteUrl.objects.filter(url=OuterRef("source"), refusal="").alias(holder=F("site") + 0)
        links = links.exclude(Exists(holders.filter(holder__in=left_out)))  # + 0: by the URL's index, not each site's
    inbound: dict[int, Inbound] = defaultdict(Inbound)
    for target, mentions, pages in links.values_list("target_id", "mentions").annotate(Count("source_id")).iterator():
        own = inbound[credited[target]]
        own.pages += pages
        for text in content.texts_of_mentions(mentions):
            own.pages_by_text[text] += pages
    return inbound
