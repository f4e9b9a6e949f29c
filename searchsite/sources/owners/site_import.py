"""An owner's file replaces its site in one transaction."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import replace

from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier.plans import rules_of
from searchsite.corpus.models import Link, Site, SiteStatus, SiteUrl
from searchsite.corpus.sites import registry
from searchsite.corpus.states import SiteKind, Via
from searchsite.corpus.writing import changes, hosts, retention
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter, finish_writing
from searchsite.crawls import reports
from searchsite.errors import InputError
from searchsite.search import refresh
from searchsite.search.indexing import indexer
from searchsite.sources.owners.site_file import SiteFile
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of
from searchsite.text.urls.scope import OWNED, is_under

PAGES_AT_ONCE = 200


class ForeignSiteError(InputError):
    """The file is for another site than the token."""


def import_site(file: SiteFile, only: Site | None = None) -> Site:
    """`only` is the site whose token the file came with."""
    with indexer.postponed_if_unavailable():
        indexer.catch_up()
    with writing():
        site = _site_for(file, only)
        if file.signed_in:
            site = registry.make_private_by_default(site)
        replace_pages(site, file.outcomes())
        _take_over(site, file.root)
        _store_link_paths(site, file)
        finish_writing()  # in this transaction, so that a kill right after it leaves nothing undone
        registry.drop_excluded(site)
        changes.log_barrier()
        indexer.prepare()
    refresh.refresh_all()
    reports.take_snapshot(final=True)
    return site


def replace_pages(site: Site, outcomes: Iterable[Outcome]) -> None:
    """Call this under the write lock."""
    writer, kept = PageWriter(), set[int]()
    for batch in bulk.batches(outcomes, PAGES_AT_ONCE):
        kept.update(url.id for url in ingest([replace(each, site_id=site.id) for each in batch], writer).values())
    retention.release(site, [pk for pk in site.holdings.values_list("url", flat=True) if pk not in kept])


def _site_for(file: SiteFile, only: Site | None) -> Site:
    if only and (
        only.is_a_source or not any(is_under(file.root, url) and is_under(url, file.root) for url in _roots_of(only))
    ):
        raise ForeignSiteError(f"this token is for {only.seed}, but the file is for {file.root}")
    same = (
        site
        for site in Site.objects.filter(seed__startswith="http").order_by("id")
        if file.root in _roots_of(site) and site.scope != "web"
    )
    site = only or Site.objects.filter(seed=file.root).first() or next(same, None) or Site()
    if site.blocked:
        raise InputError(f"{site.seed} is blocked")
    for other in Site.objects.filter(kind=SiteKind.OWNER).exclude(id=site.id):
        if is_under(file.root, other.seed) and is_under(other.seed, file.root):  # by the other scheme
            site = site if site.id else other
        elif is_under(other.seed, file.root) and (url := next((u for u in file.urls if is_under(u, other.seed)), None)):
            raise ForeignSiteError(f"{url} belongs to the site {other.seed}, which its own owner supplies")
    if not Site.objects.filter(seed=file.root).exists():
        site.seed = file.root
    site.kind, site.landing = SiteKind.OWNER, ""
    site.save()
    site.status = SiteStatus(site=site, pass_number=site.status.pass_number, last_success_at=timezone.now())
    site.status.save()
    return site


def _roots_of(site: Site) -> list[str]:
    """Its folder, on the seed's host and on the one that the seed redirects to."""
    rules = rules_of(site)
    return [parts_of(url).origin + rules.folder for url in (site.seed, site.landing) if url]


def _take_over(site: Site, root: str) -> None:
    """An owner's file wins within its scope: the other sites lose the URLs that they had there."""
    owners = [o.id for o in Site.objects.filter(kind=SiteKind.OWNER) if is_under(o.seed, root) or o == site]
    nearby = SiteUrl.objects.filter(host_id=hosts.host_id_of(root)).exclude(site__in=owners)
    taken = defaultdict(list)
    for site_id, url_id, address in nearby.values_list("site", "url", "url__address"):
        if is_under(address, root):
            taken[site_id].append(url_id)
    for other in Site.objects.filter(id__among=taken):
        other.urls.filter(url__among=taken[other.id]).update(refusal=OWNED, queued=False, lease=None)
        bulk.delete(other.pending_removals.filter(url__among=taken[other.id]))
        retention.release(other, taken[other.id])


def _store_link_paths(site: Site, file: SiteFile) -> None:
    """Depths are by the file's own links. A page that none leads to has depth 1, like a sitemap's entry."""
    ids = {stable_id(url): url for url in file.urls}
    children: dict[int, list[int]] = {}
    for source, target in Link.objects.filter(source__among=ids).values_list("source_id", "target_id").iterator():
        if target in ids:
            children.setdefault(source, []).append(target)
    front = stable_id(file.root) if stable_id(file.root) in ids else next(iter(ids), 0)
    ways: dict[int, tuple[str, int, int | None]] = {front: (Via.SEED, 0, None)}
    waiting = deque([front])
    while waiting:
        parent = waiting.popleft()
        for child in children.get(parent, ()):
            if child not in ways:
                ways[child] = (Via.LINK, ways[parent][1] + 1, parent)
                waiting.append(child)
    host_id = hosts.host_id_of(file.root)
    bulk.delete(site.urls.all())
    bulk.delete(site.pending_removals.all())
    held = ((site.id, url_id, host_id, 0, *ways.get(url_id, (Via.LISTING, 1, None))) for url_id in ids)
    bulk.insert(SiteUrl, ("site_id", "url_id", "host_id", "pass_number", "via", "depth", "parent_id"), held)
