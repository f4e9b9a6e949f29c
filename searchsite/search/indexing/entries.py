"""What the index holds for a page, made from the database alone."""

from collections.abc import Collection, Iterator

from django.conf.locale import LANG_INFO
from django.db.models import Min

from searchsite.corpus import content
from searchsite.corpus.memberships import directory
from searchsite.corpus.models import Page, SiteUrl, Url
from searchsite.corpus.states import STORED, State
from searchsite.search.backends.fields import NO_DATE, Entry
from searchsite.search.indexing.link_texts import inbound_links
from searchsite.search.indexing.text_fields import text_fields_of
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of
from searchsite.text.urls.locales import language_named_by

LANGUAGES = {code.partition("-")[0] for code in LANG_INFO}


def entries_of(url_ids: Collection[int]) -> Iterator[Entry]:
    """For those URLs that have a stored page. A copy has an entry of its own, in the group of its original."""
    stored = Page.objects.filter(url__among=url_ids, url__state__in=STORED).select_related("url")
    pages = sorted(stored, key=lambda page: page.url.address)  # the index breaks ties by the order of adding
    ids = [page.url_id for page in pages]
    sites = directory()
    memberships = sites.of_addresses({page.url_id: page.url.address for page in pages})
    inbound = inbound_links(ids, {pk: sites.restricted - sites.guards(page) for pk, page in memberships.items()})
    depths = dict(SiteUrl.objects.filter(url__among=ids, refusal="").values_list("url_id").annotate(Min("depth")))
    copies = Url.objects.filter(target__among=ids, target__isnull=False, state=State.DUPLICATE)
    with_copies = set(copies.values_list("target_id", flat=True).distinct())
    for page in pages:
        url, place = page.url, parts_of(page.url.address)
        document = content.decode(url.title, page.content)
        document.lang = page.lang
        original = url.target_id if url.state == State.DUPLICATE else None
        yield text_fields_of(document, inbound[url.id].texts) | {
            "id": url.id,
            "group": original or url.id,
            "is_copy": int(original is not None),
            "is_grouped": int(original is not None or url.id in with_copies),
            "host": url.host_id,
            "children": url.children,
            "inbound": inbound[url.id].counted_pages,
            "depth": depths.get(url.id, 0),
            "published": int(page.published.timestamp()) if page.published else NO_DATE,
            "lang": page.lang,
            "locale": language_named_by(url.address, LANGUAGES) or page.lang,
            "kind": page.kind,
            "site": place.host,
            "sites": memberships[url.id].key,
            "sites_id": stable_id(memberships[url.id].key),
            "address": url.address.partition("://")[2],
            "domain": sorted({place.host, *_domains(place.hostname)}),
        }


def _domains(hostname: str) -> list[str]:
    labels = hostname.split(".")
    return [hostname] if labels[-1].isdigit() else [".".join(labels[start:]) for start in range(len(labels))]
