"""Leases that pass from one run to another.

A run may offer rows that it has leased and not begun. They stay its own, and in the pass's budget, until a run takes
them or the offer runs out. Offering and taking need no site's lock, and skip a row that is being written.
"""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from searchsite.corpus.db.clock import database_time
from searchsite.corpus.db.locking import retried_on_conflict, sharing
from searchsite.corpus.frontier.leases import leasing
from searchsite.corpus.frontier.leases.crashes import TRIED_ALONE
from searchsite.corpus.frontier.protocol import Ticket
from searchsite.corpus.models import SiteUrl

SECONDS_ON_OFFER = 10


def offer(run_id: int, row_ids: Collection[int]) -> dict[int, int]:
    """Returns the priority of each row that is now on offer."""
    if not row_ids:
        return {}
    with sharing():
        own = SiteUrl.objects.filter(id__among=row_ids, lease=run_id)
        priorities = dict(_unlocked(own).values_list("id", "priority"))
        SiteUrl.objects.filter(id__among=priorities).update(offered_until=database_time() + SECONDS_ON_OFFER)
    return priorities


def take(run_id: int, site_ids: Collection[int], row_ids: Collection[int]) -> list[Ticket]:
    """Those of the rows that are on offer in these sites become this run's. Of two runs that try, one gets each."""
    if not row_ids:
        return []
    with sharing():
        wanted = _open(site_ids).filter(id__among=row_ids).select_related("url", "site__status")
        site_urls = list(_unlocked(wanted).order_by("priority", "id"))
        SiteUrl.objects.filter(id__among=[site_url.id for site_url in site_urls]).update(
            lease=run_id, offered_until=None
        )
        return leasing.tickets_for(site_urls)


def still_open(site_ids: Collection[int], row_ids: Collection[int]) -> set[int]:
    return set(_open(site_ids).filter(id__among=row_ids).values_list("id", flat=True)) if row_ids else set()


@retried_on_conflict
def withdraw(site_ids: Collection[int], *, of_run: int | None = None) -> None:
    """Put the rows whose offer has run out back in the frontier, and with them all that one run has on offer."""
    ended = Q(offered_until__lt=database_time()) | (Q(lease=of_run) if of_run else Q())
    if (rows := _on_offer(site_ids).filter(ended)).exists():
        with sharing():
            leasing.release_rows(rows)


def _on_offer(site_ids: Collection[int]) -> QuerySet[SiteUrl]:
    return SiteUrl.objects.filter(site__among=site_ids, lease__isnull=False, offered_until__isnull=False)


def _open(site_ids: Collection[int]) -> QuerySet[SiteUrl]:
    return _on_offer(site_ids).filter(queued=True, crashes__lt=TRIED_ALONE)


def _unlocked(site_urls: QuerySet[SiteUrl]) -> QuerySet[SiteUrl]:
    return site_urls.select_for_update(skip_locked=True, no_key=True, of=("self",))
