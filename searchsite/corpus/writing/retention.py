"""A page stays stored as long as any site holds it. Call these under the write lock."""

from collections.abc import Collection
from functools import partial

from django.db.models import Exists, OuterRef, QuerySet

from searchsite.corpus.access.directory import scope_of
from searchsite.corpus.db import bulk
from searchsite.corpus.models import Grant, Holding, Host, HostLink, Link, Site, SiteUrl, Url
from searchsite.corpus.signals import restricted_pages_removed
from searchsite.corpus.states import ORIGINALS, PUBLIC, SHOWN, STORED, SiteKind, State
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.corpus.writing.ingest import ingest, read_again_soon, show_again
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter
from searchsite.reasons import Reason
from searchsite.text.ids import stable_id

FEW_PAGES = 5  # so many may go with no confirmation, however small the site
PAGES_AT_ONCE = 500
LEFT_OUT = "the site's rules now leave it out"


def originals_of(site: Site) -> QuerySet[Holding]:
    return site.holdings.filter(url__state__in=ORIGINALS, left_out=False)


def lost_by_release(site: Site, url_ids: Collection[int]) -> QuerySet[Url]:
    """The stored pages that `release` would delete."""
    is_shared = Exists(Holding.objects.filter(url=OuterRef("id")).exclude(site=site))
    held = Url.objects.filter(id__among=url_ids, state__in=STORED, holdings__site=site)
    return held.filter(~is_shared) | _private(site, held)


def release(site: Site, url_ids: Collection[int]) -> None:
    """The site no longer holds these URLs. What it has read behind a restriction or with credentials is not left
    to other sites, which must read it for themselves."""
    known = Url.objects.filter(id__among=url_ids).exclude(state=State.UNKNOWN)
    private = _private(site, known.filter(id__in=site.holdings.values("url")) | known.filter(_only_looked_up(site)))
    read_again_soon(list(SiteUrl.objects.filter(url__in=private).exclude(site=site).values_list("site", "url")))
    with_readers = known.filter(Exists(Grant.objects.filter(url=OuterRef("id"))), site=site, holdings__site=site)
    withdrawn = names_of(private if site.visible != PUBLIC else with_readers)
    delete(private, None)
    if withdrawn:
        restricted_pages_removed.send(sender=None, addresses=withdrawn)
    delete(known, site.id)
    if site.is_a_source:  # nothing links to a key, and it names a file
        BacklogWorker().catch_up()
        bulk.delete(site.pending_removals.filter(url__among=url_ids))
        bulk.delete(site.urls.filter(url__among=url_ids))
        bulk.delete(Url.objects.filter(id__among=url_ids, state=State.UNKNOWN))


def names_of(urls: QuerySet[Url]) -> list[str]:
    """Their addresses and their links, which is what others keep of them."""
    return [name for row in urls.values_list("address", "link") for name in row if name]


def leave_out(site: Site, url_ids: Collection[int], *, confirmed: bool = False) -> None:
    """The site's rules no longer take these. If most of its pages would go, they are only hidden, until that is
    confirmed or undone. So are pushed documents, however few: no pass could bring them back."""
    lost = set(lost_by_release(site, url_ids).values_list("id", flat=True))
    may_go = confirmed or len(lost) <= FEW_PAGES or 2 * len(lost) <= originals_of(site).count()
    if may_go and site.kind != SiteKind.PUSH:
        lost = set()
    site.holdings.filter(url__among=lost).update(left_out=True)
    hiding = partial(Outcome, state=State.SKIPPED, reason=LEFT_OUT, code=Reason.LEFT_OUT, hides=True)
    shown = Url.objects.filter(id__among=lost, state__in=SHOWN).values_list("address", flat=True)
    for batch in bulk.batches(list(shown), PAGES_AT_ONCE):
        ingest(list(map(hiding, batch)))
    release(site, set(url_ids) - lost)


def take_back(site: Site, url_ids: Collection[int]) -> None:
    """Undoes `leave_out`."""
    waiting = site.holdings.filter(url__among=url_ids, left_out=True)
    show_again(list(waiting.filter(url__reason_code=Reason.LEFT_OUT).values_list("url", flat=True)))
    waiting.update(left_out=False)


def delete(urls: QuerySet[Url], site_id: int | None) -> None:
    """Copies go first, so that none is promoted only to be removed."""
    in_order = sorted((state != State.DUPLICATE, address) for state, address in urls.values_list("state", "address"))
    writer, addresses = PageWriter(), [address for _, address in in_order]
    for batch in bulk.batches(addresses, PAGES_AT_ONCE):
        ingest([Outcome.deletion(address, site_id) for address in batch], writer)


def _private(site: Site, urls: QuerySet[Url]) -> QuerySet[Url]:
    is_private = (site.visible != PUBLIC or site.has_credentials or site.proxy) and site.kind != SiteKind.LOOKUP
    return urls.filter(host__among=set(map(stable_id, scope_of(site).hosts))) if is_private else urls.none()


def _only_looked_up(site: Site) -> Exists:
    """An on-demand crawl inside the site has used its credentials."""
    return Exists(Holding.objects.filter(url=OuterRef("id"), url__site=site, site__kind=SiteKind.LOOKUP))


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
