"""What becomes of the documents that a whole listing no longer has."""

from collections.abc import Collection, Sequence

from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier.pending_removals import Kind, Removal
from searchsite.corpus.models import PendingRemoval, Site, SiteStatus, Url
from searchsite.corpus.states import SHOWN, STORED, Permissions, State
from searchsite.corpus.writing import retention
from searchsite.corpus.writing.ingest import ingest, reassign_access
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.reasons import Reason
from searchsite.sources import Unlisted
from searchsite.sources.documents import address_of

GONE, DENIED = "its source no longer has it", "Orbweave may no longer list it"


def judge(site: Site, listed: Collection[int], unlisted: Sequence[Unlisted]) -> None:
    """They are deleted, unless they are all or most of the source: then that waits for the operator."""
    held = site.holdings.filter(left_out=False)
    absent = Url.objects.filter(id__among=[pk for pk in held.values_list("url", flat=True) if pk not in listed])
    unknown = tuple(address_of(site, each.prefix) for each in unlisted)
    denied = tuple(address_of(site, each.prefix) for each in unlisted if isinstance(each.error, PermissionError))
    rows = list(absent.values_list("id", "address", "state", "body_digest"))
    closed = [address for _, address, state, _ in rows if state in SHOWN and address.startswith(denied)]
    gone = [row for row in rows if not row[1].startswith(unknown)]

    stored = held.filter(url__state__in=STORED)
    kept = {digest for pk, digest in stored.values_list("url", "url__body_digest") if pk in listed} if gone else ()
    lost = {pk: address for pk, address, state, digest in gone if state in STORED and digest not in kept}  # not moved
    before = stored.filter(url__page__first_stored_at__lt=site.status.pass_started_at)
    is_most = not listed or (len(lost) > retention.FEW_PAGES and 2 * len(lost) > before.count())
    waiting = lost if is_most else {}

    for addresses in bulk.batches(closed, retention.PAGES_AT_ONCE):
        with writing():
            ingest([Outcome(each, State.FAILED, DENIED, code=Reason.DENIED, hides=True) for each in addresses])
    with writing():
        _hold_back(site, waiting)
        if site.permissions == Permissions.SOURCE and listed:  # they may have moved to where fewer may read them
            reassign_access(waiting, dict.fromkeys(waiting, ()))
    for url_ids in bulk.batches((pk for pk, *_ in gone if pk not in waiting), retention.PAGES_AT_ONCE):
        with writing():
            retention.release(site, url_ids)


def _hold_back(site: Site, addresses: dict[int, str]) -> None:
    bulk.delete(site.pending_removals.all())
    removals = ((pk, Removal(Outcome(address, State.GONE, GONE), Kind.PLAIN)) for pk, address in addresses.items())
    bulk.insert(
        PendingRemoval, ("site_id", "url_id", "answer"), ((site.id, pk, each.to_json()) for pk, each in removals)
    )
    since = (site.status.held_back_since or timezone.now()) if addresses else None
    SiteStatus.objects.filter(site=site).update(held_back=len(addresses), held_back_since=since)
