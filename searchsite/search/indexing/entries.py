"""What the index holds for a page, made from the database alone."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from django.db import connection
from django.db.models import Min

from searchsite.corpus import content
from searchsite.corpus.models import Link, Page, SiteUrl, Url
from searchsite.corpus.states import LinkKind, State
from searchsite.search.backends.fields import NO_DATE, Entry
from searchsite.search.indexing.text_fields import text_fields_of
from searchsite.text.urls import parts_of

MAX_LINKING_PAGES = 50
MAX_LINK_TEXTS = 600
MAX_COPIES = 20


@dataclass
class Surroundings:
    """What other pages add to one."""

    link_texts: list[str] = field(default_factory=list)
    linking_pages: int = 0
    copies: list[str] = field(default_factory=list)
    copies_text: list[str] = field(default_factory=list)
    depth: int = 0


def entries_of(url_ids: Collection[int]) -> Iterator[Entry]:
    """The fields of those URLs that are indexed."""
    pages = list(
        Page.objects.filter(url__among=url_ids, url__state=State.INDEXED).values_list(
            "url_id", "url__address", "url__host_id", "url__title", "url__children", "lang", "kind", "published",
            "content",
        )
    )  # fmt: skip
    pages.sort(key=lambda page: page[0])  # the index breaks ties by the order of adding, so both databases need one
    around = _surroundings([page[0] for page in pages])
    for url_id, address, host_id, title, children, lang, kind, published, stored in pages:
        document = content.decode(title, stored)
        document.lang = lang
        places = [parts_of(url) for url in (address, *around[url_id].copies)]
        yield text_fields_of(document, around[url_id].link_texts) | {
            "id": url_id,
            "host": host_id,
            "children": children,
            "inbound": around[url_id].linking_pages,
            "depth": around[url_id].depth,
            "published": int(published.timestamp()) if published else NO_DATE,
            "lang": lang,
            "kind": kind,
            "site": places[0].host,
            "address": [url.partition("://")[2] for url in (address, *around[url_id].copies)],
            "domain": sorted({name for place in places for name in (place.host, *_domains(place.hostname))}),
        }


def _domains(hostname: str) -> list[str]:
    labels = hostname.split(".")
    return [hostname] if labels[-1].isdigit() else [".".join(labels[start:]) for start in range(len(labels))]


def _surroundings(url_ids: list[int]) -> dict[int, Surroundings]:
    around: dict[int, Surroundings] = defaultdict(Surroundings)
    holders = SiteUrl.objects.filter(url__among=url_ids, refusal="").values_list("url_id").annotate(Min("depth"))
    for url_id, depth in holders:
        around[url_id].depth = depth

    speaking_for = {url_id: [url_id] for url_id in url_ids}
    copies = {}
    aliases = Url.objects.filter(target__among=url_ids, target__isnull=False).order_by("id")
    for alias_id, address, state, url_id in aliases.values_list("id", "address", "state", "target_id"):
        if len(speaking_for[url_id]) <= MAX_COPIES:
            speaking_for[url_id].append(alias_id)
            if state == State.DUPLICATE:
                copies[alias_id] = url_id
                around[url_id].copies.append(address)
    for alias_id, copy in content.documents_of(copies) if copies else ():
        around[copies[alias_id]].copies_text += (copy.title, copy.main_text())

    # One query a page: its limit keeps a page that every other links to as cheap as any.
    inbound = (
        f'SELECT source_id, mentions FROM "{Link._meta.db_table}" WHERE target_id = %s AND kind = %s'
        f" ORDER BY source_id LIMIT {MAX_LINKING_PAGES}"
    )
    with connection.cursor() as cursor:
        for url_id, targets in speaking_for.items():
            page = around[url_id]
            for target in targets:
                cursor.execute(inbound, [target, LinkKind.LINK.value])
                for source_id, mentions in cursor.fetchall():
                    if source_id not in targets:
                        page.linking_pages += 1
                        page.link_texts += content.texts_of_mentions(mentions)
            del page.link_texts[MAX_LINK_TEXTS:]
    return around
