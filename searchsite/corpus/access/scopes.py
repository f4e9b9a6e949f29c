"""A site's claim: the addresses in its scope, on its own hosts. A restricted site owns its claim alone."""

from typing import NamedTuple

import orjson

from searchsite.corpus.models import Site
from searchsite.corpus.states import PUBLIC, SiteKind
from searchsite.text.urls.scope import Rules, globs_of


class Claim(NamedTuple):
    seed: str
    landing: str
    scope: str
    include: str
    exclude: str
    is_restricted: bool

    @property
    def rules(self) -> Rules:
        scope = "path" if self.scope == "path" else "host"
        return Rules(self.seed, self.landing, scope, include=globs_of(self.include), exclude=globs_of(self.exclude))

    def encoded(self) -> str:
        return orjson.dumps(tuple(self)).decode()


def claim_of(site: Site) -> Claim | None:
    """An unlisted site claims nothing: the site around its seed does."""
    if site.kind == SiteKind.LOOKUP:
        return None
    if site.kind == SiteKind.OWNER:
        return Claim(site.seed, "", "path", "", site.exclude, site.visible != PUBLIC)
    # A seed may redirect to a sign-in page on another site, so a new landing counts once the crawl has gone by it.
    logged = logged_claim_of(site)
    landing = site.landing if site.applied_rules or not logged else logged.landing
    return Claim(site.seed, landing, site.scope, site.include, site.exclude, site.visible != PUBLIC)


def logged_claim_of(site: Site) -> Claim | None:
    return Claim(*orjson.loads(site.logged_claim)) if site.logged_claim else None


def restricted_claims() -> dict[int, Rules]:
    """By site id."""
    restricted = Site.objects.exclude(visible=PUBLIC).order_by("id")
    return {site.id: claim.rules for site in restricted if (claim := claim_of(site))}


def closed_to(site: Site, restricted: dict[int, Rules]) -> tuple[Rules, ...]:
    """The claims that the site's crawl keeps out of. Of two nested restricted sites, the inner one owns its part."""
    if not restricted:
        return ()
    own = Claim(site.seed, site.landing, site.scope, "", "", False).rules

    def is_closed(other: Rules) -> bool:
        if own.hosts.isdisjoint(other.hosts):
            return site.scope in ("domain", "web")
        return site.visible == PUBLIC or len(other.top_folder) > len(own.top_folder)

    return tuple(rules for site_id, rules in restricted.items() if site_id != site.id and is_closed(rules))
