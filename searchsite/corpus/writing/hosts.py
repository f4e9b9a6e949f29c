"""Hosts and URLs as rows, and each host's counts."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db.models import Count, F, OuterRef, Subquery, Sum
from django.db.models.functions import Coalesce

from searchsite.corpus.db import bulk, locking
from searchsite.corpus.models import Host, HostLink, Url
from searchsite.corpus.writing import backlog
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of


def host_id_of(url: str) -> int:
    return stable_id(parts_of(url).host)


def ensure_urls(addresses: Iterable[str]) -> dict[str, int]:
    """Give each address a row if it has none, and return their ids."""
    ids = {address: stable_id(address) for address in addresses}
    known = set(Url.objects.filter(id__among=ids.values()).values_list("id", flat=True)) if ids else set()
    hosts = {address: parts_of(address).host for address, url_id in ids.items() if url_id not in known}
    host_ids = {name: stable_id(name) for name in set(hosts.values())}
    # Sorted, so that two writers with the same new rows cannot deadlock.
    bulk.insert_missing(Host, ("name", "id"), sorted(host_ids.items()))
    new = sorted((ids[url], url, host_ids[name]) for url, name in hosts.items())
    bulk.insert_missing(Url, ("id", "address", "host_id"), new)
    return ids


def count(pages: Counter[int], links: Counter[tuple[int, int]]) -> None:
    """Each has the gains: of a host's pages, and of the links from one host to another."""
    write = {
        "pages": [(host_id, gain) for host_id, gain in pages.items() if gain],
        "links": [(source, target, gain) for (source, target), gain in links.items() if gain and source != target],
    }
    if not any(write.values()):
        return
    if locking.is_shared():
        backlog.add({backlog.HOSTS: write})
    else:
        merge([write])


def merge(writes: Iterable[dict[str, Any]]) -> None:
    """Add to the counts. Only one writer at a time may."""
    pages: Counter[int] = Counter()
    links: Counter[tuple[int, int]] = Counter()
    for write in writes:
        pages.update(dict(write["pages"]))
        links.update({(source, target): change for source, target, change in write["links"]})
    if links:
        _add_links([(*pair, change) for pair, change in links.items()])
    for host_id, change in sorted(pages.items()):
        Host.objects.filter(id=host_id).update(pages=F("pages") + change)


def _add_links(changes: list[tuple[int, int, int]]) -> None:
    adding = (
        f'ON CONFLICT (source_id, target_id) DO UPDATE SET links = "{HostLink._meta.db_table}".links + excluded.links'
    )
    bulk.insert(HostLink, ("source_id", "target_id", "links"), changes, on_conflict=adding)
    sources, targets = {change[0] for change in changes}, {change[1] for change in changes}
    HostLink.objects.filter(source__among=sources, links__lte=0).delete()
    Host.objects.filter(id__among=sources).update(
        links_out=_total("source", Sum("links")), hosts_out=_total("source", Count("id"))
    )
    Host.objects.filter(id__among=targets).update(
        links_in=_total("target", Sum("links")), hosts_in=_total("target", Count("id"))
    )


def _total(end: str, aggregate: Sum | Count) -> Coalesce:
    pairs = HostLink.objects.filter(**{end: OuterRef("id")}).values(end)
    return Coalesce(Subquery(pairs.annotate(total=aggregate).values("total")), 0)
