"""Who may see what. A viewer becomes a set of sites each time it is asked, so a change holds at once."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count

from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.states import PUBLIC, USERS, Role, SiteKind, State


@dataclass(frozen=True)
class Viewer:
    signed_in: bool = False
    groups: frozenset[str] = frozenset()
    sees_all: bool = False

    def may_see(self, visible: str) -> bool:
        """`visible` is a site's option of that name."""
        if self.sees_all or visible == PUBLIC:
            return True
        if visible == USERS:
            return self.signed_in
        return not self.groups.isdisjoint(group.strip() for group in visible.split(","))


STRANGER, OPERATOR = Viewer(), Viewer(signed_in=True, sees_all=True)


class Source(NamedTuple):
    name: str
    seeds: list[str]
    pages: int


def visible_ids(url_ids: Collection[int], viewer: Viewer = STRANGER) -> set[int]:
    hidden = [site.id for site in Site.objects.only("visible") if not viewer.may_see(site.visible)]
    held = SiteUrl.objects.filter(url__among=url_ids, site__in=hidden, refusal="")
    return set(url_ids) - set(held.values_list("url_id", flat=True))


def sources(viewer: Viewer = STRANGER) -> list[Source]:
    """By name. Sites that share a name are one source."""
    sites = Site.objects.exclude(kind=SiteKind.LOOKUP).filter(blocked=False).order_by("seed")
    held = SiteUrl.objects.filter(refusal="", role=Role.PAGE, url__state=State.INDEXED)
    counts = dict(held.values_list("site_id").annotate(Count("id")))
    seeds, pages = defaultdict(list), Counter[str]()
    for site in sites:
        if viewer.may_see(site.visible):
            seeds[site.source].append(site.seed)
            pages[site.source] += counts.get(site.id, 0)
    return [Source(name, seeds[name], pages[name]) for name in sorted(seeds, key=str.casefold)]
