"""What other pages call a page."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import ceil

from django.db.models import Count, Exists, F, OuterRef, QuerySet

from searchsite.corpus.access.directory import Directory
from searchsite.corpus.access.takedowns import Takedowns
from searchsite.corpus.models import Grant, Link, Url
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


def inbound_links(site_ids: Mapping[int, int | None], sites: Directory) -> dict[int, Inbound]:
    """For the pages whose sites are given, by URL id. A restricted site speaks only for its own pages, and a page
    that is hidden or has readers of its own for none."""
    links = Link.objects.filter(kind=LinkKind.LINK).exclude(source=F("target"))
    if sites.has_grants:
        links = links.exclude(Exists(Grant.objects.filter(url=OuterRef("source"))))
    if (hidden := Url.objects.filter(state=State.HIDDEN)).exists():
        links = links.exclude(Exists(hidden.filter(id=OuterRef("source"))))
    by_other_sites = defaultdict(list)
    for url_id, site_id in site_ids.items():
        by_other_sites[sites.restricted - {site_id}].append(url_id)
    inbound: dict[int, Inbound] = defaultdict(Inbound)
    for others, url_ids in by_other_sites.items():
        inbound |= _inbound_links(url_ids, links.exclude(source__site__in=others) if others else links)
    return inbound


def _inbound_links(url_ids: Collection[int], links: QuerySet[Link]) -> dict[int, Inbound]:
    """A link to a redirect counts for the page that it leads to."""
    redirects = Url.objects.filter(target__among=url_ids, target__isnull=False, state=State.REDIRECT)
    credited = {url_id: url_id for url_id in url_ids} | dict(redirects.values_list("id", "target_id"))
    links, takedowns = links.filter(target__among=credited), Takedowns()
    inbound: dict[int, Inbound] = defaultdict(Inbound)
    for target, mentions, pages in links.values_list("target_id", "mentions").annotate(Count("source_id")).iterator():
        own = inbound[credited[target]]
        own.pages += pages
        for text in content.texts_of_mentions(mentions):
            if not (takedowns and takedowns.forbid(text)):  # its page may not be stored, and so not hidden
                own.pages_by_text[text] += pages
    return inbound
