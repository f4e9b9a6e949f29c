"""Brings a site's rows in line with its rules. Call these with the site locked."""

from collections.abc import Iterator
from dataclasses import astuple
from functools import cache
from typing import NamedTuple

from searchsite.corpus.db import bulk
from searchsite.corpus.frontier.leads import refusal_of
from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.states import STORED
from searchsite.corpus.writing import retention
from searchsite.text.ids import stable_id
from searchsite.text.urls.scope import ANOTHER_SITES, CHECK_ONLY, EXCLUDED, OUT_OF_SCOPE, TOO_DEEP, TRAPPED, Rules


class Verdict(NamedTuple):
    row_id: int
    url_id: int
    depth: int
    refusal: str

    @property
    def leaves_out(self) -> bool:
        """What has become another site's stays until that site has read it."""
        return self.refusal not in ("", *ANOTHER_SITES)


def apply(site: Site, rules: Rules, *, rescoped: bool = False, confirmed: bool = False) -> None:
    """Let in what now belongs, and leave out what does not. `rescoped` says that the operator has chosen another
    scope: without that, a stored page stays in the site wherever the seed has come to lead."""
    digest = stable_id(repr(astuple(rules)))
    if digest == site.status.applied_rules:
        return
    site.status.applied_rules = digest
    changed = list(verdicts(site, rules, rescoped=rescoped))
    rows = ((each.refusal, not each.refusal, each.depth, 0, None, None, each.row_id) for each in changed)
    bulk.update(SiteUrl, ("refusal", "queued", "priority", "followed", "lease", "pass_number"), rows)
    if changed:
        bulk.delete(site.pending_removals.filter(url__among=[each.url_id for each in changed]))
        retention.take_back(site, [each.url_id for each in changed if not each.refusal])
        retention.leave_out(site, [each.url_id for each in changed if each.leaves_out], confirmed=confirmed)


def verdicts(site: Site, rules: Rules, *, rescoped: bool) -> Iterator[Verdict]:
    """For the rows that these rules judge otherwise than they stand."""
    stored = cache(lambda: set(site.holdings.filter(url__state__in=STORED).values_list("url", flat=True)))
    columns = ("id", "url_id", "url__address", "role", "via", "depth", "redirects", "refusal", "on_demand")
    rows = site.urls.values_list(*columns).iterator()
    for row_id, url_id, address, role, via, depth, redirects, before, on_demand in rows:
        after = refusal_of(address, role, via, depth, rules, is_redirected_to=redirects > 0)
        if after == OUT_OF_SCOPE and not before and not rescoped and url_id in stored():
            after = EXCLUDED if rules.excludes(address) else ""
        if before in CHECK_ONLY and after not in (EXCLUDED, *ANOTHER_SITES):
            continue
        if after == before or (before == TRAPPED and after in ("", TOO_DEEP)) or (after == TOO_DEEP and on_demand):
            continue
        yield Verdict(row_id, url_id, depth, after)
