"""A page that kills the crawler must not kill every later run too.

Each leased URL counts the runs that died with it. Most are innocent, and their next visit clears the count. One
that was there at two deaths is tried alone, and only after two more is it set aside.
"""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.models import Site, SiteUrl, Url
from searchsite.corpus.states import State, Via
from searchsite.reasons import Reason

TRIED_ALONE, SET_ASIDE = 2, 4  # deaths
FIRST_RETRY = timedelta(days=1)
MOST_DOUBLINGS = 5
REASON = "the crawler died on it again and again, so it is set aside for a while"


def count_death(leased: QuerySet[SiteUrl]) -> None:
    """The run that leased these rows has died. The count is the URL's, whichever sites have it."""
    site_urls = SiteUrl.objects.filter(url__among=set(leased.values_list("url_id", flat=True)))
    site_urls.update(crashes=F("crashes") + 1)
    guilty = list(site_urls.filter(crashes__gte=SET_ASIDE))
    for site_url in guilty:
        site_url.due_at = timezone.now() + FIRST_RETRY * 2 ** min(site_url.crashes - SET_ASIDE, MOST_DOUBLINGS)
    bulk.save(SiteUrl, ("due_at",), guilty)
    urls = Url.objects.filter(id__among=[site_url.url_id for site_url in guilty])
    urls.filter(state=State.UNKNOWN).update(state=State.FAILED)  # a stored page keeps its text
    urls.update(reason=REASON, reason_code=Reason.CRASHES_THE_CRAWLER.value)


def has_suspects(site_ids: Collection[int]) -> bool:
    return _suspects(site_ids).exists()


def _suspects(site_ids: Collection[int]) -> QuerySet[SiteUrl]:
    # The first condition is the index's own, which SQLite needs to see.
    return SiteUrl.objects.filter(crashes__gt=0).filter(crashes__gte=TRIED_ALONE, site__among=site_ids, queued=True)


def next_suspect(run_id: int, sites: Collection[Site]) -> SiteUrl | None:
    """The row that this run is trying alone, or else should try next. Those that are set aside leave the queue."""
    by_id = {site.id: site for site in sites}
    suspects = _suspects(by_id).filter(Q(lease=None) | Q(lease=run_id)).select_related("url")
    while suspect := suspects.order_by(F("lease").asc(nulls_last=True), "crashes", "priority", "id").first():
        if suspect.lease or not _is_set_aside(suspect):
            return suspect
        site = by_id[suspect.site_id]
        SiteUrl.objects.filter(id=suspect.id).update(queued=False, pass_number=site.status.pass_number)
        if suspect.via == Via.SEED:
            site.status.problem = f"{suspect.url.address}: {REASON}"
    return None


def _is_set_aside(site_url: SiteUrl) -> bool:
    return site_url.crashes >= SET_ASIDE and site_url.due_at is not None and site_url.due_at > timezone.now()
