"""What other pages call a page."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from math import ceil

from django.db.models import Count, F

from searchsite.corpus import content
from searchsite.corpus.models import Link, Url
from searchsite.corpus.states import LinkKind, State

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


def inbound_links(url_ids: Collection[int]) -> dict[int, Inbound]:
    """A link to a redirect counts for the page that it leads to."""
    redirects = Url.objects.filter(target__among=url_ids, target__isnull=False, state=State.REDIRECT)
    credited = {url_id: url_id for url_id in url_ids} | dict(redirects.values_list("id", "target_id"))
    links = Link.objects.filter(target__among=credited, kind=LinkKind.LINK).exclude(source=F("target"))
    inbound: dict[int, Inbound] = defaultdict(Inbound)
    for target, mentions, pages in links.values_list("target_id", "mentions").annotate(Count("source_id")).iterator():
        own = inbound[credited[target]]
        own.pages += pages
        for text in content.texts_of_mentions(mentions):
            own.pages_by_text[text] += pages
    return inbound
