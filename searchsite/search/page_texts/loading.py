"""What the database has of the pages that a search has found."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.db.compiled_queries import Ids, compiled
from searchsite.corpus.document_urls import url_of
from searchsite.corpus.models import Url
from searchsite.corpus.states import SHOWN, State
from searchsite.corpus.viewers import Viewer
from searchsite.corpus.writing.content import BETWEEN_PARTS, Parts
from searchsite.search.page_texts.large_pages import best_part
from searchsite.search.page_texts.prepared_pages import PreparedPage, prepared
from searchsite.text.analysis.counting import spaced_key, spaced_words
from searchsite.text.ids import stable_id
from searchsite.text.urls.keys import is_key

MOST_COPIES = 50


class LoadedPage(NamedTuple):
    id: int
    address: str
    title: str
    children: int
    link: str
    site_id: int | None
    target_id: int | None
    target_address: str | None
    named_version: str  # by its address
    version: str
    kind: str
    lang: str
    author: str
    published: datetime | None
    stored_at: datetime
    unavailable_after: datetime | None
    content: bytes
    source: str = ""
    also: tuple[str, ...] = ()  # the addresses of its copies
    # Of a very large page, `content` is only the part that is quoted.
    offset: int = 0  # of that part's blocks
    matches: int | None = None  # in the whole page

    @property
    def url(self) -> str:
        return url_of(self.address, self.link)

    @property
    def text(self) -> PreparedPage:
        return prepared(self.title, self.content)

    def narrowed(self, keys: Sequence[str], blocks: range | None) -> "LoadedPage":
        """A very large page with only the part that is best for these words, among those that have these blocks."""
        parts = Parts(self.content)
        words, folded = parts.words()
        first, last = (parts.number_of(blocks[0]), parts.number_of(blocks[-1]) + 1) if blocks else (0, None)
        number = first + best_part(BETWEEN_PARTS.join(folded.split(BETWEEN_PARTS)[first:last]), keys)
        matches = sum(text.count(spaced_key(key)) for text in (spaced_words([self.title]), words) for key in keys)
        return self._replace(content=parts.content(number), offset=parts.offset(number), matches=matches)


_COLUMNS = ("id", "address", "title", "children", "link", "site_id", "target_id", "target__address", "version")
_PAGE_COLUMNS = [f"page__{name}" for name in LoadedPage._fields[len(_COLUMNS) : -len(LoadedPage._field_defaults)]]
_pages = compiled(
    lambda: Url.objects.filter(id__in=Ids(0), state__in=SHOWN, page__isnull=False).values_list(
        *_COLUMNS, *_PAGE_COLUMNS
    )
)
_copies = compiled(
    lambda: Url.objects.filter(target__in=Ids(0), target__isnull=False, state=State.DUPLICATE).values_list(
        "target_id", "address"
    )[: 100 * MOST_COPIES]
)


def load_pages(url_ids: Collection[int], viewer: Viewer) -> dict[int, LoadedPage]:
    """Those that the viewer may see now, whatever the index still has."""
    found, now, access = (LoadedPage(*row) for row in _pages(url_ids)), timezone.now(), access_of(viewer)
    pages = [page for page in found if page.unavailable_after is None or page.unavailable_after > now]
    groups, sites = _groups_of(pages), access.directory.sites
    visible = access.known_urls({page.address for page in pages}.union(*groups.values()))
    return {
        page.id: page._replace(
            source=sites[page.site_id].source if page.site_id in sites else "",
            also=tuple(sorted(groups[page.target_id or page.id] & visible - {page.address})[:MOST_COPIES]),
        )
        for page in pages
        if page.address in visible
    }


def _groups_of(pages: Collection[LoadedPage]) -> dict[int, set[str]]:
    """The addresses of the pages that are copies of each other, by the id of their original."""
    groups = defaultdict(set)
    for page in pages:
        if page.target_id and page.target_address:
            groups[page.target_id].add(page.target_address)
    for original, address in _copies([page.target_id or page.id for page in pages]):
        groups[original].add(address)
    return groups


def urls_at(addresses: Sequence[str]) -> list[str]:
    url_ids = [stable_id(address) for address in addresses if is_key(address)]
    links = dict(Url.objects.filter(id__among=url_ids).values_list("address", "link")) if url_ids else {}
    return [url_of(address, links.get(address, "")) for address in addresses]
