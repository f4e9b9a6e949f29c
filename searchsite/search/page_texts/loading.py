"""What the database has of the pages that a search has found."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from searchsite.corpus.db.compiled_queries import Ids, compiled
from searchsite.corpus.models import Url
from searchsite.corpus.states import STORED, State
from searchsite.corpus.viewers import Viewer, access_of
from searchsite.search.page_texts.prepared_pages import PreparedPage, prepared

MOST_COPIES = 50


class LoadedPage(NamedTuple):
    id: int
    address: str
    title: str
    children: int
    target_id: int | None
    target_address: str | None
    kind: str
    lang: str
    author: str
    published: datetime | None
    stored_at: datetime
    unavailable_after: datetime | None
    content: bytes
    source: str = ""
    also: tuple[str, ...] = ()  # the addresses of its copies

    @property
    def text(self) -> PreparedPage:
        return prepared(self.title, self.content)


_COLUMNS = ("id", "address", "title", "children", "target_id", "target__address")
_PAGE_COLUMNS = [f"page__{name}" for name in LoadedPage._fields[len(_COLUMNS) : -len(LoadedPage._field_defaults)]]
_pages = compiled(
    lambda: Url.objects.filter(id__in=Ids(0), state__in=STORED, page__isnull=False).values_list(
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
    memberships = access.directory.of_addresses({page.id: page.address for page in pages})
    pages = [page for page in pages if access.allows(memberships[page.id])]
    sources = {each: site.source for each in set(memberships.values()) if (site := access.site_of(each))}
    groups = _groups_of(pages)
    visible = access.visible_urls(set().union(*groups.values()))
    return {
        page.id: page._replace(
            source=sources.get(memberships[page.id], ""),
            also=tuple(sorted(groups[page.target_id or page.id] & visible - {page.address})[:MOST_COPIES]),
        )
        for page in pages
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
