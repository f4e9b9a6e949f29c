"""Takes what a site repeats on its pages out of their main text, when a job that wrote pages ends.

The result depends only on the pages that are stored. A URL's digest stays that of the page as it was extracted, so
a recrawl of an unchanged page writes nothing.
"""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.db.compiled_queries import compiled, integer
from searchsite.corpus.db.locking import locked, retried_on_conflict, sharing
from searchsite.corpus.models import Holding, Page, Site, SiteFrame, Url
from searchsite.corpus.states import State
from searchsite.corpus.writing import changes, content
from searchsite.text.documents import Document
from searchsite.text.documents.boilerplate import FEWEST_PAGES, boilerplate_keys, with_boilerplate

SAMPLE = 60
PAGES_AT_ONCE = 200


@compiled
def _sample() -> QuerySet[Holding, Any]:
    # With a join, SQLite would go through all sites' pages for each site.
    shown = Url.objects.filter(id=OuterRef("url"), state=State.INDEXED, page__kind="html")
    held = Holding.objects.filter(Exists(shown), site=integer(0))
    return held.order_by("url_id").values_list("url_id", Subquery(shown.values("host_id")))[:SAMPLE]


def mark_boilerplate() -> None:
    waiting = Page.objects.filter(frame_pending=True)
    pending = _sorted_ids(waiting)
    written = Holding.objects.filter(url__in=waiting.values("url_id")).values("site_id")
    sites = Site.objects.filter(Q(id__in=written) | ~Q(frame__pass_number=F("status__pass_number")) | Q(frame=None))
    sites = sites.select_related("status").order_by("id")  # one order for all writers
    frames = [SiteFrame(site_id=site.id, pass_number=site.status.pass_number, keys=_keys_of(site)) for site in sites]
    if not frames and not pending:
        return
    keys = dict(SiteFrame.objects.exclude(keys=[]).values_list("site_id", "keys"))
    outdated = [pending]
    for frame in frames:
        if frame.keys != keys.get(frame.site_id, []):
            outdated.append(_sorted_ids(Holding.objects.filter(site=frame.site_id, url__page__kind="html")))
            keys[frame.site_id] = frame.keys
    each_once = (url_id for url_id, _ in groupby(heapq.merge(*outdated)))
    for batch in bulk.batches(each_once, PAGES_AT_ONCE):
        _mark(batch, keys)
    with sharing():  # last, so that a job that is killed leaves the work to the next
        existing = set(Site.objects.values_list("id", flat=True))
        SiteFrame.objects.bulk_create(
            [frame for frame in frames if frame.site_id in existing],
            update_conflicts=True, unique_fields=["site"], update_fields=["pass_number", "keys"],
        )  # fmt: skip


def _sorted_ids(found: QuerySet[Page] | QuerySet[Holding]) -> Sequence[int]:
    return bulk.ids(found.order_by("url_id").values_list("url_id", flat=True))


def _keys_of(site: Site) -> list[int]:
    """Ids are hashes of addresses, so the lowest are a fair sample, and the same in any order of crawling."""
    if site.content:
        return []  # the operator has said what the main text is
    if len(hosts := dict(_sample(site.id))) < FEWEST_PAGES:
        return []
    samples: dict[int, list[Document]] = defaultdict(list)
    for url_id, document in content.documents_of(hosts):
        samples[hosts[url_id]].append(document)
    return sorted(key for host, documents in samples.items() for key in boilerplate_keys(documents, host))


@retried_on_conflict
def _mark(url_ids: list[int], keys_by_site: dict[int, list[int]]) -> None:
    with sharing():
        url_ids = list(locked(Url.objects.filter(id__among=url_ids)).values_list("id", flat=True))
        keys: dict[int, set[int]] = defaultdict(set)
        for url_id, site_id in Holding.objects.filter(url__among=url_ids).values_list("url_id", "site_id"):
            keys[url_id].update(keys_by_site.get(site_id, ()))
        pages, now, rewritten = Page.objects.filter(url__among=url_ids), timezone.now(), []
        # A new page has no marks to lose, so without keys it need not be read.
        to_read = pages.filter(Q(url__among=list(filter(keys.get, url_ids))) | Q(frame_pending=False), kind="html")
        for url_id, host, stored in to_read.values_list("url_id", "url__host_id", "content"):
            before = content.decode("", stored)
            if (after := with_boilerplate(before, keys[url_id], host)).repeated != before.repeated:
                rewritten.append((content.encode(after), now, False, url_id))
        bulk.update(Page, ("content", "stored_at", "frame_pending"), rewritten)
        pages.filter(frame_pending=True).update(frame_pending=False)
        changes.log(url_id for *_, url_id in rewritten)
