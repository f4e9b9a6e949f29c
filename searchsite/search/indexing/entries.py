"""What the index holds for a page, made from the database alone."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

from django.db.models import F, Min

from searchsite.corpus.access import grants
from searchsite.corpus.access.directory import directory
from searchsite.corpus.models import SiteUrl, Url
from searchsite.corpus.states import SHOWN, State
from searchsite.corpus.writing import content
from searchsite.search.fields import Entry
from searchsite.search.indexing.link_texts import inbound_links
from searchsite.search.indexing.text_fields import text_fields_of

URL_FIELDS = (
    "id", "address", "link", "title", "state", "target_id", "host_id", "site_id", "children", "family_id", "version",
)  # fmt: skip
PAGE_FIELDS = ("content", "lang", "kind", "author", "published")


def entries_of(url_ids: Collection[int]) -> Iterator[Entry]:
    """For those URLs that have a stored page. A copy has an entry of its own, in its original's group."""
    pages = sorted(_stored(url_ids), key=lambda page: page.address)  # the index breaks ties by the order of adding
    ids = [page.id for page in pages]
    sites = directory()
    inbound = inbound_links({page.id: page.site_id for page in pages}, sites)
    granted = grants.stored(ids) if sites.has_grants else {}
    depths = dict(SiteUrl.objects.admitted().filter(url__among=ids).values_list("url_id").annotate(Min("depth")))
    copies = Url.objects.filter(target__among=ids, target__isnull=False, state=State.DUPLICATE)
    with_copies = set(copies.values_list("target_id", flat=True).distinct())
    families = _families_of_copies(with_copies | {page.target_id for page in pages if page.state == State.DUPLICATE})
    for page in pages:
        document = content.decode(page.title, page.content)
        document = replace(document, lang=page.lang, kind=page.kind, author=page.author, published=page.published)
        original = page.target_id if page.state == State.DUPLICATE else None
        family = page.family_id or families.get(original or page.id)
        yield Entry(
            page.id,
            page.address,
            document,
            *text_fields_of(document, inbound[page.id].texts),
            group=family or original or page.id,
            is_grouped=bool(family or original) or page.id in with_copies,
            host_id=page.host_id,
            children=page.children,
            inbound=inbound[page.id].counted_pages,
            depth=depths.get(page.id, 0),
            site_id=page.site_id or 0,
            grants=granted.get(page.id, {}),
            link=page.link,
            is_copy=original is not None,
            has_editions=family is not None,
            version=page.version,
        )


def _families_of_copies(originals: Collection[int]) -> dict[int, int | None]:
    """A mirror of one edition is listed with them all. By the original: its own family, or else a copy's."""
    if not originals:
        return {}
    editions = Url.objects.filter(family_id__isnull=False)
    copies = editions.filter(target__among=originals, target__isnull=False, state=State.DUPLICATE)
    of_copies = dict(copies.values_list("target_id").annotate(Min("family_id")))
    return of_copies | dict(editions.filter(id__among=originals).values_list("id", "family_id"))


def _stored(url_ids: Collection[int]) -> Iterable[Any]:
    """As rows. A Page and its Url would refer to each other, and keep their text until a garbage collection."""
    urls = Url.objects.filter(id__among=url_ids, state__in=SHOWN, page__isnull=False)
    of_page = {name: F(f"page__{name}") for name in PAGE_FIELDS}
    return urls.annotate(**of_page).values_list(*URL_FIELDS, *PAGE_FIELDS, named=True)
