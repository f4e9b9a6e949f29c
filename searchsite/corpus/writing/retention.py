"""A page stays stored as long as any site holds it."""

from collections.abc import Collection, Iterable

from django.db.models import Exists, OuterRef
from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.models import Host, HostLink, Installation, Link, Site, SiteUrl, Url
from searchsite.corpus.signals import restricted_pages_removed
from searchsite.corpus.sites.options import SECRETS
from searchsite.corpus.states import CRAWLED, PUBLIC, STORED, SiteKind, State
from searchsite.corpus.writing import changes
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.corpus.writing.writer import PageWriter
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of


def release(installation: Installation, writer: PageWriter, url_ids: Iterable[int]) -> None:
    """A site no longer holds these URLs: remove the pages that no other holds. Call this under the write lock."""
    held = SiteUrl.objects.filter(url=OuterRef("id"), refusal="")
    unheld: list[tuple[str, str]] = []
    for batch in bulk.batches(url_ids, 10_000):
        urls = Url.objects.filter(id__among=batch).exclude(state=State.UNKNOWN)
        unheld += urls.filter(~Exists(held)).values_list("state", "address")
        changes.log(list(urls.filter(Exists(held), state__in=STORED).values_list("id", flat=True)))
    _forget(installation, writer, unheld)


def withdraw(installation: Installation, writer: PageWriter, site: Site, url_ids: Collection[int]) -> None:
    """What a restricted site or one with credentials has fetched is not left to other sites, which must fetch it
    for themselves. Call this under the write lock, before `release`."""
    is_private = site.visible != PUBLIC or any(getattr(site, name) for name in SECRETS)
    if not url_ids or not is_private or site.kind == SiteKind.LOOKUP:
        return
    own_hosts = {stable_id(parts_of(url).host) for url in (site.seed, site.landing) if url}
    urls = Url.objects.filter(id__among=url_ids, host__among=own_hosts).exclude(state=State.UNKNOWN)
    others = SiteUrl.objects.filter(url__in=urls, refusal="").exclude(site=site)
    Site.objects.filter(id__in=others.values("site"), kind__in=CRAWLED).update(due_at=timezone.now())
    others.update(due_at=timezone.now(), followed=0)
    found = list(urls.values_list("state", "address"))
    _forget(installation, writer, found)
    if site.visible != PUBLIC:
        restricted_pages_removed.send(sender=None, addresses=[address for _, address in found])


def _forget(installation: Installation, writer: PageWriter, urls: list[tuple[str, str]]) -> None:
    """Each has its state and its address. Copies go first, so that none is promoted only to be removed."""
    in_order = sorted((state != State.DUPLICATE, address) for state, address in urls)
    writer.forget(installation, (address for _, address in in_order))


def log_new_holders(holders: Iterable[SiteUrl]) -> None:
    """The index names a page's sites, so it must hear of a site's first visit to a page that is stored already."""
    changes.log([holder.url_id for holder in holders if holder.pass_number is None and holder.url.state in STORED])


def sweep() -> None:
    """Delete the addresses and hosts that nothing refers to. Call this as the only writer."""
    BacklogWorker().catch_up()  # the backlog names hosts too
    url = OuterRef("id")
    bulk.delete(
        Url.objects.filter(
            ~Exists(SiteUrl.objects.filter(url=url)),
            ~Exists(Link.objects.filter(target=url)),
            ~Exists(Url.objects.filter(target=url, target__isnull=False)),
            state=State.UNKNOWN,
        )
    )
    bulk.delete(
        Host.objects.exclude(id__in=Url.objects.values("host"))
        .exclude(id__in=HostLink.objects.values("source"))
        .exclude(id__in=HostLink.objects.values("target"))
    )
