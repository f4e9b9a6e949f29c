from collections.abc import Iterable
from operator import attrgetter

from searchsite.corpus.db import bulk, locking
from searchsite.corpus.frontier.plans import plan_of
from searchsite.corpus.frontier.protocol import Plan
from searchsite.corpus.models import Site, SiteStatus

STATUS_FIELDS = [field.name for field in SiteStatus._meta.concrete_fields if not field.primary_key]
_values_of = attrgetter(*STATUS_FIELDS)


class PassStates:
    """The sites of one transaction. Lock them before changing their passes or their rows, and as late as can be."""

    def __init__(self, sites: Iterable[Site], plans: dict[int, Plan], *, are_locked: bool) -> None:
        self.sites, self._plans = {site.id: site for site in sites}, plans
        self._stored = {site.id: _values_of(site.status) for site in self.sites.values()}
        self._is_locked = are_locked or not locking.is_shared()

    def lock(self) -> bool:
        """Returns whether another writer may have changed their rows since the transaction began."""
        if self._is_locked:
            return False
        for latest in locking.locked_sites(Site.objects.filter(id__among=self.sites)):
            site = self.sites[latest.id]
            is_replanned = (site.landing, site.status.error_page) != (latest.landing, latest.status.error_page)
            site.landing, site.status, self._stored[site.id] = latest.landing, latest.status, _values_of(latest.status)
            if is_replanned:
                self._plans[site.id] = plan_of(site)
        self._is_locked = True
        return True

    def save(self) -> None:
        changed = [site for site in self.sites.values() if _values_of(site.status) != self._stored[site.id]]
        save_statuses(changed)
        for site in changed:
            if site.status.error_page != self._plans[site.id].error_page:
                self._plans[site.id] = plan_of(site)


def save_statuses(sites: Iterable[Site]) -> None:
    bulk.save(SiteStatus, STATUS_FIELDS, (site.status for site in sites))
