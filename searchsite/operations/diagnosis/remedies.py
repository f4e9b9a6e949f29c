"""The change that would bring a page into the index. None is offered where something is known to keep it out."""

import mimetypes
from copy import copy
from typing import NamedTuple

from searchsite.corpus.frontier.plans import plan_of, rules_of
from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import Seed
from searchsite.corpus.states import CRAWLED, Noindex, Role, SiteKind, State
from searchsite.crawls import runs
from searchsite.operations.diagnosis.page_states import UrlStatus
from searchsite.reasons import Reason
from searchsite.text.urls import keys, parts_of, scope
from searchsite.text.urls.scope import globs_of

NO_TEXT = {"image": "an image", "audio": "a sound file", "video": "a video", "font": "a font"}
ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".xz", ".bz2", ".7z", ".rar", ".iso", ".dmg", ".exe", ".msi", ".deb", ".rpm")


class Fix(NamedTuple):
    label: str
    changes: dict[str, object]  # to the site; none means only to crawl it
    as_new_site: bool = False

    @property
    def permission(self) -> str:
        return "corpus.add_site" if self.as_new_site else "corpus.change_site"


NEW_SITE = Fix("Add it as a new site", {}, as_new_site=True)


def fix_for(status: UrlStatus) -> Fix | None:
    """None that would take a page from any site."""
    return next((fix for fix in _fixes(status) if not registry.preview(*_target_of(fix, status))), None)


def apply(fix: Fix, status: UrlStatus) -> Site:
    site, options = _target_of(fix, status)
    site = registry.change(site, options) if site.id else registry.remember([Seed(site.seed)], site.kind, options)[0]
    runs.request_pass([site])
    return site


def _target_of(fix: Fix, status: UrlStatus) -> tuple[Site, dict[str, object]]:
    site, url = status.site, status.page.url
    if site and not fix.as_new_site:
        return site, fix.changes
    return Site(seed=url), (registry.options_to_share(site, url) if site else {}) | fix.changes


def _fixes(status: UrlStatus) -> list[Fix]:
    """The best first."""
    page, site, site_url = status.page, status.site, status.site_url
    if keys.is_key(page.url):
        return [_stop_excluding(site, page.url)] if site and excluding(site, page.url) else []
    if site and site_url and site_url.url.state != State.UNKNOWN and not status.refusal:
        # The URL would give the same answer again. Only another way of reading it can help.
        if status.code == Reason.NOINDEX and site.noindex == Noindex.OBEY and site.kind in CRAWLED:
            return [Fix("Index this site's pages that are marked noindex", {"noindex": Noindex.IGNORE})]
        return _by_itself(site, page.url) if status.code == Reason.NOT_AN_ARTICLE else []
    if site_url and site_url.url.state in (State.GONE, State.FAILED, State.BLOCKED):
        return []
    if status.known_as or status.code == Reason.ROBOTS_BAN or textless_kind(status):
        return []
    if status.refusal in (*scope.ANOTHER_SITES, scope.TOO_LONG):
        return []
    if site is None or (status.refusal == scope.OUT_OF_SCOPE and parts_of(page.url).host not in rules_of(site).hosts):
        return [NEW_SITE]
    if site.blocked:
        return [] if status.refusal else [Fix("Unblock the site", {"blocked": False})]
    if site.status.outages:
        return []  # its seed cannot be read, so probably no page can
    if site.kind not in CRAWLED:
        alone = {"depth": 0, "include": page.url.replace(",", "*")}
        return [] if registry.listed().filter(seed=page.url) else [Fix("Add this page as a new site", alone, True)]
    is_on_its_way = site_url or site.status.pass_open or not site.status.pass_number
    if not status.refusal and not status.is_over_page_limit and is_on_its_way:
        return [] if runs.active_passes().filter(sites=site).exists() else [Fix("Crawl the site", {})]
    if site_url and (wider := _rule_change(status, site, site_url)) and _would_reach(site, wider, site_url):
        return [wider, *_by_itself(site, page.url)]
    return _by_itself(site, page.url)


def _by_itself(site: Site, url: str) -> list[Fix]:
    if url in (site.seed, *site.also.split()):
        return []
    changes: dict[str, object] = {"also": f"{site.also} {url}".strip()}
    if excluding(site, url):
        label, others, _ = _stop_excluding(site, url)
        return [Fix(f"{label}, and add this page", changes | others)]
    return [Fix("Add this page to the site", changes)]


def _stop_excluding(site: Site, url: str) -> Fix:
    dropped = excluding(site, url)
    kept = (glob for glob in globs_of(site.exclude) if glob not in dropped)
    return Fix(f"Stop excluding {', '.join(dropped)}", {"exclude": ",".join(kept)})


def textless_kind(status: UrlStatus) -> str:
    """What a URL that was never read is, if its name or its use shows that it has no text to index."""
    if status.refusal in (scope.IMAGE, scope.OUTSIDE_IMAGE):
        return NO_TEXT["image"]
    path = parts_of(status.page.url).path.lower()
    if path.endswith(ARCHIVES):
        return "an archive or a program"
    return NO_TEXT.get((mimetypes.guess_type(path)[0] or "").partition("/")[0], "")


def excluding(site: Site, url: str) -> list[str]:
    return [glob for glob in globs_of(site.exclude) if scope.matches_glob(url, (glob,))]


def _rule_change(status: UrlStatus, site: Site, site_url: SiteUrl) -> Fix | None:
    url = status.page.url
    if status.is_over_page_limit:
        limit = max(2 * site.pages, site.urls.admitted().filter(role=Role.PAGE, depth__lte=site_url.depth).count())
        return Fix(f"Raise the limit to {limit:,} pages", {"pages": limit})
    if status.refusal == scope.OUT_OF_SCOPE:
        return Fix("Widen the scope to the whole host", {"scope": "host"})
    if status.refusal == scope.TOO_DEEP:
        return Fix(f"Raise the depth limit to {site_url.depth}", {"depth": site_url.depth})
    if status.refusal == scope.EXCLUDED:
        return _stop_excluding(site, url)
    if status.refusal == scope.NOT_INCLUDED:
        return Fix("Include this page", {"include": f"{site.include},{url.replace(',', '*')}"})
    return None


def _would_reach(site: Site, fix: Fix, site_url: SiteUrl) -> bool:
    """Whether the changed site takes the page: no other rule refuses it, and the page limit does not come first."""
    changed = copy(site)
    vars(changed).update(fix.changes)
    rules = plan_of(changed).rules
    if site.kind == SiteKind.NEWS:
        return False  # it would drop the page if that turned out to be no article
    if site_url.trap or site_url.depth > rules.depth or rules.refusal(site_url.url.address):
        return False
    ahead = site.urls.filter(role=Role.PAGE, depth__lte=site_url.depth).values_list("url__address", "refusal")
    let_in = site_url.refusal
    return sum(not refusal or (refusal == let_in and not rules.refusal(url)) for url, refusal in ahead) <= changed.pages
