"""What a restricted site takes from the others when its scope grows."""

from collections import Counter

from searchsite.corpus.access.directory import directory, scope_of
from searchsite.corpus.models import Holding, Site
from searchsite.corpus.states import PUBLIC, SHOWN, SiteKind
from searchsite.text.ids import stable_id


def taken_by(site: Site) -> Counter[str]:
    """For a site whose changes are not saved yet. By seed, the other sites that would lose their seed or pages to
    it, each with the number of pages."""
    taken: Counter[str] = Counter()
    if site.visible == PUBLIC or site.kind == SiteKind.LOOKUP:
        return taken
    sites, scope = directory(), scope_of(site)
    before = scope_of(sites.sites[site.id]) if site.id in sites.restricted else None
    inner = [other for other in sites.closed_to(site) if other.narrowness[0] > scope.narrowness[0]]

    def is_taken(address: str) -> bool:
        return scope.takes(address) and not any(other.takes(address) for other in (*inner, before) if other)

    others = {pk: other for pk, other in sites.sites.items() if pk != site.id and sites.is_listed(pk)}
    taken.update({other.seed: 0 for other in others.values() if is_taken(other.landing or other.seed)})
    on_its_hosts = Holding.objects.filter(url__host__among=set(map(stable_id, scope.hosts)), url__state__in=SHOWN)
    held = on_its_hosts.filter(site__among=others).values_list("site", "url__address")
    taken.update(others[site_id].seed for site_id, address in held.iterator() if is_taken(address))
    return taken
