"""The link graph."""

from collections import Counter
from collections.abc import Iterable, Mapping

from searchsite.corpus.db import bulk, locking
from searchsite.corpus.models import Link, Site, SiteUrl, Url
from searchsite.corpus.states import SHOWN, VISIBLE_LINKS, Via
from searchsite.corpus.writing import changes, hosts
from searchsite.corpus.writing.content import decode_mentions, encode_mentions, texts_of_mentions
from searchsite.corpus.writing.outcomes import Edges
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of

PAGES_AT_ONCE = 5000


def replace(edges_by_source: Mapping[Url, Edges]) -> None:
    """Make these the sources' links. Only the rows that differ are written."""
    ids = hosts.ensure_urls({target for edges in edges_by_source.values() for target in edges})
    old = {
        (source_id, target_id): (link_id, kind, mentions, target_host)
        for link_id, source_id, target_id, kind, mentions, target_host in Link.objects.filter(
            source__among=[source.id for source in edges_by_source]
        ).values_list("id", "source_id", "target_id", "kind", "mentions", "target__host_id")
    }
    had_links = {source_id for source_id, _ in old}
    added, altered, reworded = [], [], set()
    between_hosts: Counter[tuple[int, int]] = Counter()
    for source, edges in edges_by_source.items():
        own_origin = parts_of(source.address).origin + "/"
        for target, (kind, mentions) in edges.items():
            stored = encode_mentions(mentions)
            before = old.pop((source.id, ids[target]), None)
            if before is None:
                added.append((source.id, ids[target], str(kind), stored))
            elif before[1:3] != (kind, stored):
                altered.append((str(kind), stored, before[0]))
            else:
                continue
            if source.id not in had_links:
                source.links_pending = True
            elif before is None or _wording(*before[1:3]) != _wording(kind, stored):
                reworded.add(ids[target])
            if not target.startswith(own_origin):
                gain = (kind in VISIBLE_LINKS) - (before is not None and before[1] in VISIBLE_LINKS)
                between_hosts[source.host_id, stable_id(parts_of(target).host)] += gain
    bulk.insert(Link, ("source_id", "target_id", "kind", "mentions"), added)
    bulk.update(Link, ("kind", "mentions"), altered)

    if old:
        host_of = {source.id: source.host_id for source in edges_by_source}
        for (source_id, _), (_, kind, _, target_host) in old.items():
            between_hosts[host_of[source_id], target_host] -= kind in VISIBLE_LINKS
        Link.objects.filter(id__among=[link[0] for link in old.values()]).delete()
        _mark_orphans(set(old))
    if outdated := reworded | {target_id for _, target_id in old}:
        changes.log(_credited(outdated))
    hosts.count(Counter(), between_hosts)


def _wording(kind: str, mentions: str) -> tuple[str, set[str]]:
    """What the index has of a link. Its place on the page moves with every edit above it."""
    return kind, set(texts_of_mentions(mentions))


def _mark_orphans(lost: set[tuple[int, int]]) -> None:
    # Another writer may be following the old links just now.
    sources = SiteUrl.objects.filter(url__among={source for source, _ in lost})
    locking.lock_sites(set(sources.values_list("site", flat=True)))
    site_urls = SiteUrl.objects.filter(url__among={target for _, target in lost}, via=Via.LINK)
    orphans = [pk for pk, parent, url in site_urls.values_list("id", "parent_id", "url_id") if (parent, url) in lost]
    SiteUrl.objects.filter(id__among=orphans).update(orphaned=True)


def _credited(target_ids: Iterable[int]) -> set[int]:
    """The stored pages that links to these URLs count for: a redirect or a copy also passes its links on."""
    targets = list(Url.objects.filter(id__among=target_ids).values_list("id", "state", "target_id"))
    stored = {url_id for url_id, state, _ in targets if state in SHOWN}
    return stored | {further for _, _, further in targets if further}


def log_targets_outside(site: Site) -> None:
    """The site has become restricted or public, which decides whether its links speak for other sites' pages."""
    outward = Link.objects.filter(source__site=site).exclude(target__site=site)
    changes.log(_credited(set(outward.values_list("target", flat=True).distinct())))


def log_link_text_changes() -> None:
    """Have the index read anew the link text of every page that a new one links to. tantivy rewrites a page whole,
    so this is done in bulk, and not as each link is found."""
    pending = bulk.ids(Url.objects.filter(links_pending=True).values_list("id", flat=True))
    for batch in bulk.batches(pending, PAGES_AT_ONCE):
        _log_targets_of(batch)


@locking.retried_on_conflict
def _log_targets_of(source_ids: list[int]) -> None:
    with locking.sharing():
        pending = locking.locked(Url.objects.filter(id__among=source_ids, links_pending=True))
        source_ids = list(pending.values_list("id", flat=True))
        Url.objects.filter(id__among=source_ids).update(links_pending=False)
        targets = set(Link.objects.filter(source__among=source_ids).values_list("target_id", flat=True).distinct())
        changes.log(_credited(targets))


def edges_of(source_ids: Iterable[int]) -> dict[int, Edges]:
    edges: dict[int, Edges] = {}
    found = Link.objects.filter(source__among=source_ids).order_by("id")
    for source_id, target, kind, mentions in found.values_list("source_id", "target__address", "kind", "mentions"):
        edges.setdefault(source_id, {})[target] = (kind, decode_mentions(mentions))
    return edges
