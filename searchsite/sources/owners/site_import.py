"""An owner's file replaces its site in one transaction."""

from collections import deque

from django.db.models import Q
from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier.plans import plan_of
from searchsite.corpus.models import Link, Site, SiteUrl
from searchsite.corpus.sites import registry
from searchsite.corpus.states import SiteKind, State, Via
from searchsite.corpus.writing import changes, hosts, retention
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
    writer = PageWriter()
    with indexer.postponed_if_unavailable():
        indexer.catch_up()
    with writing() as installation:
        site = _site_for(file, only)
        taken_over = _take_over(site, file.root)
        before = set(site.urls.values_list("url_id", flat=True)) | taken_over
        changes.log(taken_over)  # the index names a page's sites
        for batch in bulk.batches(file.pages(), PAGES_AT_ONCE):
            writer.write(installation, [Outcome(url, State.INDEXED, status=200, document=page) for url, page in batch])
        site.urls.all().delete()
        _hold(site, file)
        retention.release(installation, writer, before - set(map(stable_id, file.urls)))
        finish_writing()  # in this transaction, so that a kill right after it leaves nothing undone
        registry.drop_excluded(installation, writer, site)
        changes.log_barrier()
        indexer.prepare()
    refresh.refresh_all()
    reports.take_snapshot(final=True)
    return site


def _site_for(file: SiteFile, only: Site | None) -> Site:
    if only and not any(is_under(file.root, url) and is_under(url, file.root) for url in _roots_of(only)):
        raise ForeignSiteError(f"this token is for {only.seed}, but the file is for {file.root}")
    same = (site for site in Site.objects.order_by("id") if file.root in _roots_of(site) and site.scope != "web")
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
    site.kind, site.landing, site.problem, site.outages = SiteKind.OWNER, "", "", 0
    site.pass_open, site.due_at, site.last_success_at = False, None, timezone.now()
    site.changes_pending = False
    site.save()
    return site


def _roots_of(site: Site) -> list[str]:
    """Its folder, on the seed's host and on the one that the seed redirects to."""
    rules = plan_of(site, ()).rules
    return [parts_of(url).origin + rules.folder for url in (site.seed, site.landing) if url]


def _take_over(site: Site, root: str) -> set[int]:
    """An owner's file wins within its scope: the other sites lose the URLs that they held there."""
    inner_owners = [o.id for o in Site.objects.filter(kind=SiteKind.OWNER) if is_under(o.seed, root) and o != site]
    nearby = SiteUrl.objects.filter(host_id=hosts.host_id_of(root)).exclude(Q(site=site) | Q(site__in=inner_owners))
    found = nearby.values_list("id", "url_id", "url__address")
    taken = {row_id: url_id for row_id, url_id, address in found if is_under(address, root)}
    SiteUrl.objects.filter(id__among=taken).update(refusal=OWNED, queued=False, lease=None, loss=None)
    return set(taken.values())


def _hold(site: Site, file: SiteFile) -> None:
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
    held = ((site.id, url_id, host_id, 0, *ways.get(url_id, (Via.LISTING, 1, None))) for url_id in ids)
    bulk.insert(SiteUrl, ("site_id", "url_id", "host_id", "pass_number", "via", "depth", "parent_id"), held)
