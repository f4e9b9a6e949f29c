from collections.abc import Iterable

from searchsite.corpus.db import locking
from searchsite.corpus.frontier.passes import PASS_FIELDS
from searchsite.corpus.frontier.plans import replanned
from searchsite.corpus.frontier.protocol import Plan
from searchsite.corpus.models import Site


class PassStates:
    """The sites of one transaction. Lock them before changing their passes or their rows, and as late as can be."""

    def __init__(self, sites: Iterable[Site], plans: dict[int, Plan], *, are_locked: bool) -> None:
        self.sites, self._plans = {site.id: site for site in sites}, plans
        self._stored = {site.id: _state_of(site) for site in self.sites.values()}
        self._is_locked = are_locked or not locking.is_shared()

    def lock(self) -> bool:
        """Returns whether another writer may have changed their rows since the transaction began."""
        if self._is_locked:
            return False
        for latest in locking.locked(Site.objects.filter(id__among=self.sites).only(*PASS_FIELDS)):
            site, self._stored[latest.id] = self.sites[latest.id], _state_of(latest)
            for name, value in self._stored[site.id].items():
                setattr(site, name, value)
            self._plans[site.id] = replanned(site, self._plans[site.id])
        self._is_locked = True
        return True

    def save(self) -> None:
        for site in self.sites.values():
            if _state_of(site) != self._stored[site.id]:
                site.save(update_fields=PASS_FIELDS)
                self._plans[site.id] = replanned(site, self._plans[site.id])


def _state_of(site: Site) -> dict[str, object]:
    return {name: getattr(site, name) for name in PASS_FIELDS}
