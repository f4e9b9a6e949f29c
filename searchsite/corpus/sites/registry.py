"""Adding, changing and removing sites."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from searchsite.corpus.access import claim_changes, scopes
from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier import passes
from searchsite.corpus.frontier.plans import current_plan, globs_of, owned_roots, plan_of
from searchsite.corpus.models import Installation, Site, SiteUrl
from searchsite.corpus.sites.options import ACCESS, PACE, READING
from searchsite.corpus.sites.seeds import Seed, parse_seed, spellings, with_scheme
from searchsite.corpus.states import CRAWLED, PUBLIC, SiteKind
from searchsite.corpus.writing import retention
from searchsite.corpus.writing.writer import PageWriter
from searchsite.errors import InputError
from searchsite.text.urls import parts_of
from searchsite.text.urls.scope import EXCLUDED, REFUSALS, is_under, matches_glob

CREDENTIALS = ("auth", "header", "cookie", "login_as")
NEED_A_NEW_PASS = frozenset(("kind", "pages", "check_external", *READING, *ACCESS))


def listed() -> QuerySet[Site]:
    return Site.objects.exclude(kind=SiteKind.LOOKUP).order_by("seed")


def crawlable() -> QuerySet[Site]:
    return Site.objects.filter(kind__in=CRAWLED, blocked=False)


def find(text: str) -> Site:
    seed = parse_seed(text)
    if (site := starting_at(seed)) is None:
        raise InputError(f"{seed.url} is not a known site; `sites list` shows them")
    return site


def starting_at(seed: Seed) -> Site | None:
    """The site with this seed, or whose seed redirects to it."""
    urls = spellings(seed)
    return Site.objects.filter(seed__in=urls).first() or Site.objects.filter(landing__in=urls).first()


def with_known_scheme(seed: Seed) -> Seed:
    known = Site.objects.filter(seed__in=spellings(seed)).values_list("seed", flat=True).first()
    return seed._replace(url=known, guessed=False) if known else with_scheme(seed)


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
            for name, value in (*options.items(), *seed.options):
                setattr(site, name, value)
            site.save()
            sites.append(site)
        claim_changes.log(Site.objects.filter(id__among=[site.id for site in sites]))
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
    """A seed inside a known site keeps to that site's patterns and pace, and shares its credentials."""
    covering = [site for site in crawlable() if plan_of(site, ()).rules.covers(parts_of(url))]
    if not covering:
        return {}
    around = next((site for site in covering if not current_plan(site).rules.is_closed(url)), covering[0])
    if (refusal := plan_of(around, ()).rules.refusal(url)) == EXCLUDED:
        raise InputError(f"{url} is {REFUSALS[refusal]} of the site {around.seed}")
    return {"include": around.include, "exclude": around.exclude} | options_to_share(around, url)


def options_to_share(site: Site, url: str) -> dict[str, Any]:
    """What a new site at the URL takes over from this one. Credentials stay on the origin that they were given for."""
    if parts_of(url).host not in hosts_of(site):
        return {name: getattr(site, name) for name in PACE}
    access = ACCESS if parts_of(url).origin == parts_of(site.seed).origin else ("ca", "proxy")
    return {name: getattr(site, name) for name in (*PACE, *READING, *access, "visible")}


def credential_warnings(sites: Iterable[Site], overrides: Mapping[str, Any] | None = None) -> list[str]:
    """One for each public site that has credentials, its own or in `overrides`."""
    return [
        f"{site.seed} is public, so everyone who can search will see the pages that its credentials open. "
        "To prevent that, set `visible` to users or to groups."
        for site in sites
        if site.visible == PUBLIC and any(getattr(site, name) or (overrides or {}).get(name) for name in CREDENTIALS)
    ]


def hosts_of(site: Site) -> set[str]:
    return {parts_of(url).host for url in (site.seed, site.landing) if url}


def change(site: Site, options: Mapping[str, Any]) -> Site:
    """Store new options and apply them. Returns the site as it now is."""
    with writing():
        site = Site.objects.get(id=site.id)  # a crawl may have written its other fields meanwhile
        changed = {name: value for name, value in options.items() if getattr(site, name) != value}
        for name, value in changed.items():
            setattr(site, name, value)
        site.save(update_fields=changed)
        apply_changes(site, changed)
    return site


def apply_changes(site: Site, changed: Collection[str] = ()) -> None:
    """Bring a site's pages in line with its options. What takes a crawl or an import is marked as pending."""
    with writing() as installation:
        if site.blocked:
            _empty(installation, site)
            site.pass_open, site.applied_rules, site.changes_pending = False, 0, False
        elif site.kind == SiteKind.OWNER:
            _hand_over_to_its_owner(site)
            drop_excluded(installation, PageWriter(), site)
            excluded = site.urls.filter(refusal=EXCLUDED).values_list("url__address", flat=True)
            site.changes_pending = "blocked" in changed or not all(_excludes(site, url) for url in excluded)
        elif site.kind in CRAWLED:
            passes.apply_rules(installation, PageWriter(), site, current_plan(site))
            has_work = not site.pass_open and (not site.urls.exists() or site.urls.filter(queued=True).exists())
            if has_work or not NEED_A_NEW_PASS.isdisjoint(changed):
                site.due_at, site.changes_pending = timezone.now(), site.pass_number > 0 or "kind" in changed
        site.save(update_fields=("pass_open", "applied_rules", "due_at", "changes_pending"))
        claim_changes.log(Site.objects.filter(id=site.id))


def _hand_over_to_its_owner(site: Site) -> None:
    """Its pages stay until the owner's first file replaces them, and no crawl visits them."""
    site.pass_open, site.due_at, site.applied_rules = False, None, 0
    site.urls.filter(queued=True).update(queued=False, lease=None)


def drop_excluded(installation: Installation, writer: PageWriter, site: Site) -> None:
    """Remove the pages of an owner's site that its `exclude` names. Call this under the write lock."""
    if site.exclude:
        held = site.urls.filter(refusal="").values_list("url_id", "url__address")
        url_ids = [url_id for url_id, address in held if _excludes(site, address)]
        site.urls.filter(url__among=url_ids).update(refusal=EXCLUDED)
        retention.release(installation, writer, url_ids)


def _excludes(site: Site, url: str) -> bool:
    return bool(globs := globs_of(site.exclude)) and matches_glob(url, globs)


def remove(site: Site) -> None:
    with writing() as installation:
        claim_changes.log_removal(site)
        _empty(installation, site)
        site.delete()


def _empty(installation: Installation, site: Site) -> None:
    url_ids = list(site.urls.values_list("url_id", flat=True))
    writer = PageWriter()
    retention.withdraw(installation, writer, site, _fetched_for(site))
    site.urls.all().delete()
    retention.release(installation, writer, url_ids)
    retention.sweep()


def _fetched_for(site: Site) -> list[int]:
    """Its own pages, and those that on-demand crawls found inside it with its credentials."""
    url_ids = list(site.urls.filter(refusal="").values_list("url_id", flat=True))
    if claim := scopes.claim_of(site):
        rules, on_demand = claim.rules, SiteUrl.objects.filter(site__kind=SiteKind.LOOKUP, refusal="")
        url_ids += (pk for pk, address in on_demand.values_list("url_id", "url__address") if rules.takes(address))
    return url_ids
