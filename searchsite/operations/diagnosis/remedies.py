"""The change that would bring a page into the index. None is offered where something is known to keep it out."""

import mimetypes
from copy import copy
from typing import NamedTuple

from searchsite.corpus.frontier.plans import current_plan, globs_of
from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import Seed
from searchsite.corpus.states import CRAWLED, Role, SiteKind, State
from searchsite.crawls import runs
from searchsite.operations.diagnosis.page_states import UrlStatus
from searchsite.reasons import Reason
from searchsite.text.urls import parts_of, scope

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
BY_ITSELF = Fix("Crawl this page by itself", {"depth": 0}, as_new_site=True)


def fix_for(status: UrlStatus) -> Fix | None:
    page, site, holder = status.page, status.site, status.holder
    if holder and holder.url.state != State.UNKNOWN and status.code != Reason.ONLY_CHECKED:
        return _after_a_fetch(status)
    if status.known_as or status.code == Reason.ROBOTS_BAN or textless_kind(status):
        return None
    if status.refusal in (scope.OWNED, scope.RESTRICTED, scope.TOO_LONG):
        return None
    if site is None or (
        status.refusal == scope.OUT_OF_SCOPE and parts_of(page.url).host not in registry.hosts_of(site)
    ):
        return NEW_SITE
    if site.blocked:
        return None if status.refusal else Fix("Unblock the site", {"blocked": False})
    if site.outages:
        return None  # its seed cannot be read, so probably no page can
    if site.kind not in CRAWLED:
        return BY_ITSELF
    if not status.refusal and not status.is_over_page_limit and (holder or site.pass_open or not site.pass_number):
        return None if runs.active_passes().filter(sites=site).exists() else Fix("Crawl the site", {})
    if holder and (fix := _rule_change(status, site, holder)) and _would_reach(site, fix, holder):
        return fix
    # To add a seed again would only cut its site's depth to 0.
    return None if registry.listed().filter(seed=page.url).exists() else BY_ITSELF


def apply(fix: Fix, status: UrlStatus) -> Site:
    site, url = status.site, status.page.url
    if fix.as_new_site or site is None:
        shared = registry.options_to_share(site, url) if site else {}
        site = registry.remember([Seed(url)], SiteKind.GENERAL, shared | fix.changes)[0]
    else:
        site = registry.change(site, fix.changes)
    runs.request_pass([site])
    return site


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


def _after_a_fetch(status: UrlStatus) -> Fix | None:
    """The URL has given its answer, and would give the same again. Only another way of reading it can help."""
    if status.code == Reason.NOT_AN_ARTICLE and not registry.listed().filter(seed=status.page.url).exists():
        return BY_ITSELF
    return None


def _rule_change(status: UrlStatus, site: Site, holder: SiteUrl) -> Fix | None:
    url = status.page.url
    if status.is_over_page_limit:
        limit = max(2 * site.pages, site.urls.filter(refusal="", role=Role.PAGE, depth__lte=holder.depth).count())
        return Fix(f"Raise the limit to {limit:,} pages", {"pages": limit})
    if status.refusal == scope.OUT_OF_SCOPE:
        return Fix("Widen the scope to the whole host", {"scope": "host"})
    if status.refusal == scope.TOO_DEEP:
        return Fix(f"Raise the depth limit to {holder.depth}", {"depth": holder.depth})
    if status.refusal == scope.EXCLUDED:
        dropped = excluding(site, url)
        kept = ",".join(glob for glob in globs_of(site.exclude) if glob not in dropped)
        return Fix(f"Stop excluding {', '.join(dropped)}", {"exclude": kept})
    if status.refusal == scope.NOT_INCLUDED:
        return Fix("Include this page", {"include": f"{site.include},{url.replace(',', '*')}"})
    return None


def _would_reach(site: Site, fix: Fix, holder: SiteUrl) -> bool:
    """Whether the changed site takes the page: no other rule refuses it, and the page limit does not come first."""
    changed = copy(site)
    vars(changed).update(fix.changes)
    rules = current_plan(changed).rules
    if site.kind == SiteKind.NEWS or holder.trap or holder.depth > rules.depth or rules.refusal(holder.url.address):
        return False  # a news site would drop it if it turned out to be no article
    ahead = site.urls.filter(role=Role.PAGE, depth__lte=holder.depth).values_list("url__address", "refusal")
    let_in = holder.refusal
    return sum(not refusal or (refusal == let_in and not rules.refusal(url)) for url, refusal in ahead) <= changed.pages
