"""Adding, changing and removing sites."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from searchsite.corpus import holding
from searchsite.corpus.frontier import passes
from searchsite.corpus.frontier.plans import owned_roots, plan_of
from searchsite.corpus.locking import writing
from searchsite.corpus.models import Installation, Site
from searchsite.corpus.options import ACCESS, PACE
from searchsite.corpus.seeds import Seed, parse_seed, spellings, with_scheme
from searchsite.corpus.states import CRAWLED, SiteKind
from searchsite.corpus.writer import PageWriter
from searchsite.errors import InputError
from searchsite.text.urls import parts_of
from searchsite.text.urls.scope import EXCLUDED, REFUSALS, is_under


def listed() -> QuerySet[Site]:
    return Site.objects.exclude(kind=SiteKind.LOOKUP).order_by("seed")


def crawlable() -> QuerySet[Site]:
    return Site.objects.filter(kind__in=CRAWLED, blocked=False)


def find(text: str) -> Site:
    urls = spellings(parse_seed(text))
    site = Site.objects.filter(seed__in=urls).first() or Site.objects.filter(landing__in=urls).first()
    if site is None:
        raise InputError(f"{urls[0]} is not a known site; `sites list` shows them")
    return site


def with_known_scheme(seed: Seed) -> Seed:
    known = Site.objects.filter(seed__in=spellings(seed)).values_list("seed", flat=True).first()
    return Seed(known, seed.auth) if known else with_scheme(seed)


def check_crawlable(url: str) -> None:
    if root := next((root for root in owned_roots() if is_under(url, root)), None):
        raise InputError(f"{url} is supplied by its owner, so no spider crawls it; `sites remove {root}` ends that")
    if Site.objects.filter(seed=url, blocked=True).exists():
        raise InputError(f"{url} is blocked; lift that in the admin to crawl it")


def remember(seeds: list[Seed], kind: str | None, options: Mapping[str, Any]) -> list[Site]:
    """Store each seed as a site. Options that are not given, the kind too, stay as they were."""
    seeds = [with_known_scheme(seed) for seed in seeds]
    sites = []
    with writing():
        for seed in seeds:
            check_crawlable(seed.url)
            site = Site.objects.filter(seed=seed.url).first() or Site(seed=seed.url)
            if site.kind == SiteKind.LOOKUP:
                site = Site(id=site.id, seed=site.seed, pass_number=site.pass_number)
            site.kind, site.paused, site.auth = kind or site.kind, False, seed.auth or site.auth
            for name, value in options.items():
                setattr(site, name, value)
            site.save()
            sites.append(site)
    return sites


def for_one_lookup(seeds: list[Seed]) -> list[Site]:
    """For a seed that is no known site, an unlisted one holds the pages that are found."""
    found = []
    for seed in [with_known_scheme(seed) for seed in seeds]:
        with writing():
            check_crawlable(seed.url)
            site = Site.objects.filter(seed=seed.url).first()
            found.append(site or Site.objects.create(seed=seed.url, kind=SiteKind.LOOKUP, **_inherited(seed.url)))
    return found


def _inherited(url: str) -> dict[str, Any]:
    """A seed inside a known site keeps to that site's exclusions and pace, and shares its way in."""
    around = next((site for site in crawlable() if plan_of(site, ()).rules.covers(parts_of(url))), None)
    if around is None:
        return {}
    if (refusal := plan_of(around, ()).rules.refusal(url)) == EXCLUDED:
        raise InputError(f"{url} is {REFUSALS[refusal]} of the site {around.seed}")
    names = ("include", "exclude", *PACE, *(ACCESS if parts_of(url).origin == parts_of(around.seed).origin else ()))
    return {name: getattr(around, name) for name in names}


def apply_changes(site: Site) -> None:
    """Bring a site's pages in line with options that were edited."""
    with writing() as installation:
        if site.blocked:
            _empty(installation, site)
            site.pass_open, site.applied_rules = False, 0
        elif site.kind in CRAWLED:
            passes.apply_rules(installation, PageWriter(), site, plan_of(site, owned_roots()))
            if not site.urls.exists() or site.urls.filter(queued=True).exists():
                site.due_at = timezone.now()
        site.save(update_fields=("pass_open", "applied_rules", "due_at"))


def remove(site: Site) -> None:
    with writing() as installation:
        _empty(installation, site)
        site.delete()


def _empty(installation: Installation, site: Site) -> None:
    url_ids = list(site.urls.values_list("url_id", flat=True))
    site.urls.all().delete()
    holding.release(installation, PageWriter(), url_ids)
    holding.sweep()
