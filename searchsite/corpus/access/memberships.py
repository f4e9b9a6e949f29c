"""Which sites a page belongs to. This does not depend on who may see them, so the index can keep it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from searchsite.corpus.access.scopes import claim_of
from searchsite.corpus.db.compiled_queries import Ids, compiled
from searchsite.corpus.models import Site, SiteUrl, Url
from searchsite.corpus.states import PUBLIC, SiteKind
from searchsite.text.urls import parts_of
from searchsite.text.urls.scope import Rules

FIELDS = (
    "id", "seed", "landing", "kind", "scope", "include", "exclude", "name", "visible", "boost", "logged_claim",
    "applied_rules",
)  # fmt: skip

_sites = compiled(lambda: Site.objects.order_by("id").values_list(*FIELDS))
_holders = compiled(lambda: SiteUrl.objects.filter(url__in=Ids(0), refusal="").values_list("url", "site"))


class Membership(NamedTuple):
    """Site ids: those whose claim covers the page, and those whose crawl or file has it."""

    claiming: frozenset[int]
    holding: frozenset[int]

    @property
    def key(self) -> str:
        return "/".join(",".join(map(str, sorted(ids))) for ids in self)

    @classmethod
    def of_key(cls, key: str) -> "Membership":
        return cls(*(frozenset(map(int, filter(None, ids.split(",")))) for ids in key.split("/")))


class Directory:
    """The sites at one moment."""

    def __init__(self, sites: Collection[Site]) -> None:
        self.sites = {site.id: site for site in sites}
        self.restricted = frozenset(site.id for site in sites if site.visible != PUBLIC)
        self._claims: dict[int, Rules] = {site.id: claim.rules for site in sites if (claim := claim_of(site))}
        self._on_host: dict[str, set[int]] = defaultdict(set)
        for site_id, rules in self._claims.items():
            for url in filter(None, (rules.seed, rules.landing, self.sites[site_id].landing)):
                self._on_host[parts_of(url).host].add(site_id)

    def of_ids(self, url_ids: Collection[int]) -> dict[int, Membership]:
        return self.of_addresses(dict(Url.objects.filter(id__among=url_ids).values_list("id", "address")))

    def of_addresses(self, addresses: Mapping[int, str]) -> dict[int, Membership]:
        """`addresses` are canonical, and by URL id."""
        holding = defaultdict(set)
        for url_id, site_id in _holders(addresses):
            holding[url_id].add(site_id)
        return {pk: self._membership(address, frozenset(holding[pk])) for pk, address in addresses.items()}

    def _membership(self, address: str, holding: frozenset[int]) -> Membership:
        """A site whose scope has just changed still claims the pages that it holds on its own hosts."""
        nearby = self._on_host.get(parts_of(address).host, ())
        return Membership(frozenset(pk for pk in nearby if pk in holding or self._claims[pk].takes(address)), holding)

    def guards(self, page: Membership) -> frozenset[int]:
        """The restricted sites that a viewer must all be let into: the innermost that claims the page, and any
        other that claims it and may have fetched it."""
        restricted = page.claiming & self.restricted
        innermost = max(map(self._folder_length, restricted), default=0)
        return frozenset(pk for pk in restricted if pk in page.holding or self._folder_length(pk) == innermost)

    def closest(self, page: Membership, among: Collection[int]) -> Site | None:
        """The site that gives the page its source and its boost."""
        guards = self.guards(page)

        def closeness(pk: int) -> tuple[int, ...]:
            is_listed = self.sites[pk].kind != SiteKind.LOOKUP
            return pk in guards, is_listed, pk in page.holding, pk in page.claiming, self._folder_length(pk), -pk

        return self.sites[max(among, key=closeness)] if among else None

    def _folder_length(self, site_id: int) -> int:
        return len(self._claims[site_id].top_folder) if site_id in self._claims else 0


def directory() -> Directory:
    """Asks the database each time. The same answer gives the same object."""
    return _directory(tuple(_sites()))


@lru_cache(maxsize=1)
def _directory(rows: tuple[tuple[Any, ...], ...]) -> Directory:
    return Directory([Site(**dict(zip(FIELDS, row, strict=True))) for row in rows])
