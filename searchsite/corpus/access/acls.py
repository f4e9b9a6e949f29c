"""Access control lists: what a source says about who may read, where a list of readers cannot say it or would be too
long to repeat on every document. Documents name the list, so a change to it rewrites none of them and holds at once."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Max

from searchsite.corpus.models import AccessList, Site
from searchsite.text.ids import stable_id

EVERYONE = "everyone"
Check = Sequence[tuple[Sequence[str], bool]]  # principals, and whether they pass; the first that fits decides


class Acl(NamedTuple):
    name: str  # the same for as long as the same documents have it
    checks: Sequence[Check]  # a reader must pass them all

    def id_in(self, site: Site) -> int:
        return stable_id(f"{site.seed} {self.name}")


def principal_of(acl_id: int) -> str:
    return f"acl:{acl_id}"


def allows(checks: Sequence[Check], principals: Collection[str]) -> bool:
    own = {EVERYONE, *principals}
    return all(next((passes for named, passes in check if not own.isdisjoint(named)), False) for check in checks)


def store(site: Site, acl: Acl) -> None:
    """Call this under the write lock."""
    checks = [[[list(named), passes] for named, passes in check] for check in acl.checks]
    if AccessList.objects.filter(id=acl.id_in(site)).values_list("checks", flat=True).first() != checks:
        stamp = max(time.time_ns(), AccessList.objects.aggregate(last=Max("stamp", default=0))["last"] + 1)
        AccessList(id=acl.id_in(site), site=site, checks=checks, stamp=stamp).save()
