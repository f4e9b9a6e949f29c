"""Counts of pages, hosts and states."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Count, Q, Sum
from django.utils import timezone

from searchsite.corpus.models import Host, SiteUrl
from searchsite.corpus.states import Role, State
from searchsite.crawls.models import Snapshot
from searchsite.text.urls.scope import IMAGE, OUTSIDE_IMAGE, REFUSALS

KEPT_SNAPSHOTS = 1000
BETWEEN_SNAPSHOTS = timedelta(seconds=5)


class StateCount(NamedTuple):
    state: str
    reason: str
    urls: int


def states_by_reason(site_ids: Collection[int]) -> list[StateCount]:
    """Indexed pages first, then the rest by their number."""
    counts: Counter[tuple[str, str]] = Counter()
    for _, (state, reason, urls) in states_of_each(site_ids):
        counts[state, reason] += urls
    found = [StateCount(str(state), reason, urls) for (state, reason), urls in counts.items()]
    return sorted(found, key=lambda each: (each.state != State.INDEXED, each.state, -each.urls, each.reason))


def states_of_each(site_ids: Collection[int]) -> Iterator[tuple[int, StateCount]]:
    """By site, in two queries however many there are."""
    held = SiteUrl.objects.filter(site__among=site_ids, role=Role.PAGE)
    for pk, state, reason, urls in (
        held.admitted().values_list("site", "url__state", "url__reason").annotate(Count("id"))
    ):
        is_known = state != State.UNKNOWN
        yield pk, StateCount(state, reason, urls) if is_known else StateCount(State.QUEUED, "not fetched yet", urls)
    refused = held.exclude(refusal__in=("", IMAGE, OUTSIDE_IMAGE))
    for pk, refusal, urls in refused.values_list("site", "refusal").annotate(Count("id")):
        yield pk, StateCount(State.SKIPPED, REFUSALS[refusal], urls)


def size() -> tuple[int, int]:
    """Indexed pages, and the hosts that they are on."""
    totals = Host.objects.aggregate(all_pages=Sum("pages"), hosts=Count("id", filter=Q(pages__gt=0)))
    return totals["all_pages"] or 0, totals["hosts"]


def take_snapshot(*, final: bool = False) -> None:
    last = Snapshot.objects.order_by("-at").first()
    if last and not final and timezone.now() - last.at < BETWEEN_SNAPSHOTS:
        return
    pages, hosts = size()
    if last and (last.pages, last.hosts) == (pages, hosts):
        return
    Snapshot.objects.create(pages=pages, hosts=hosts)
    ids = list(Snapshot.objects.order_by("at").values_list("id", flat=True))
    if len(ids) > KEPT_SNAPSHOTS:  # drop every second one of the older half
        Snapshot.objects.filter(id__among=ids[1 : len(ids) // 2 : 2]).delete()
