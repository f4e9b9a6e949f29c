from collections.abc import Iterable

from django.forms import model_to_dict

from searchsite.corpus.db import locking
from searchsite.corpus.frontier.plans import plan_of
from searchsite.corpus.frontier.protocol import Plan
from searchsite.corpus.models import Site


class PassStates:
    """The sites of one transaction. Lock them before changing their passes or their rows, and as late as can be."""

    def __init__(self, sites: Iterable[Site], plans: dict[int, Plan], *, are_locked: bool) -> None:
        self.sites, self._plans = {site.id: site for site in sites}, plans
        self._stored = {site.id: model_to_dict(site.status) for site in self.sites.values()}
        self._is_locked = are_locked or not locking.is_shared()

    def lock(self) -> bool:
        """Returns whether another writer may have changed their rows since the transaction began."""
        if self._is_locked:
            return False
        for latest in locking.locked_sites(Site.objects.filter(id__among=self.sites)):
            site = self.sites[latest.id]
            is_replanned = (site.landing, site.status.error_page) != (latest.landing, latest.status.error_page)
            site.landing, site.status, self._stored[site.id] = (
                latest.landing,
                latest.status,
                model_to_dict(latest.status),
            )
            if is_replanned:
                self._plans[site.id] = plan_of(site)
        self._is_locked = True
        return True

    def save(self) -> None:
        for site in self.sites.values():
            if model_to_dict(site.status) != self._stored[site.id]:
                site.status.save()
                if site.status.error_page != self._plans[site.id].error_page:
                    self._plans[site.id] = plan_of(site)
