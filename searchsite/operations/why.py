"""Why a page is, or is not, in the results: from discovery to rank, with the fix."""

from dataclasses import dataclass, field
from typing import NamedTuple

from searchsite.corpus import sites, ways
from searchsite.corpus.frontier.plans import globs_of
from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.seeds import Seed
from searchsite.corpus.states import CRAWLED, Role, SiteKind, State, Via
from searchsite.crawls import runs
from searchsite.errors import InputError
from searchsite.operations.page_states import PAGE_LIMIT, PageState, UrlStatus, status_of_url
from searchsite.operations.result_position import place_of
from searchsite.text.urls import parts_of, scope
from searchsite.text.wording import counted

IDLE = " No crawl of its site is running."
ADVICE = {
    "robots.txt disallows": "Only the site's owner can change that, or supply the site in a file.",
    "noindex": "Only the site's owner can remove that mark.",
    "JavaScript": "Orbweave runs no scripts. The site can render the page on its server, or supply it in a file.",
    "answered 401": "Give the site credentials in the admin.",
    "answered 403": "Give the site credentials in the admin, or have it allow Orbweave's user agent.",
    "certificate": "If the site has a private CA, give its certificate in the admin.",
}


class Step(NamedTuple):
    stage: str
    text: str
    passed: bool = True


class Fix(NamedTuple):
    label: str
    changes: dict[str, object]  # to the site; none means only to crawl it again
    as_new_site: bool = False


@dataclass
class Explanation:
    page: PageState
    site: Site | None
    steps: list[Step] = field(default_factory=list)
    way: list[str] = field(default_factory=list)
    fix: Fix | None = None


def explain(url: str, query: str = "") -> Explanation:
    status = status_of_url(url)
    page, holder = status.page, status.holder
    explanation = Explanation(page, status.site, fix=_fix(status))
    if holder:
        explanation.way = [step.address for step in ways.way_to(holder)] + [page.url]
    for step in (_discovery(status), *_rules(status), *_fetch(status)):
        explanation.steps.append(step)
    shown = page.target if page.state == State.DUPLICATE else page.url if page.state == State.INDEXED else None
    if query.strip() and shown:
        placing = place_of(shown, query)
        explanation.steps.append(
            Step("Rank", placing.in_words(), placing.position is not None and placing.position <= 10)
        )
    return explanation


def apply_fix(url: str) -> str:
    explanation = explain(url)
    fix, site = explanation.fix, explanation.site
    if fix is None:
        raise InputError("There is nothing to change for this page.")
    if fix.as_new_site or site is None:
        site = sites.remember([Seed(explanation.page.url)], None, fix.changes)[0]
    elif fix.changes:
        for name, value in fix.changes.items():
            setattr(site, name, value)
        site.save(update_fields=list(fix.changes))
        sites.apply_changes(site)
    runs.request_pass([site])
    return f"{site.seed} is being crawled."


def _discovery(status: UrlStatus) -> Step:
    page, holder, site = status.page, status.holder, status.site
    if holder is None and site is None:
        return Step("Discovery", "No known site covers this URL.", False)
    if holder is None and site and site.kind == SiteKind.OWNER:
        return Step("Discovery", f"It is not in the owner's file of {site}, and no spider crawls that site.", False)
    if holder is None and site and site.seed == page.url and not site.blocked:
        return Step("Discovery", f"It is where the site {site} starts.{_unread(site)}", False)
    if holder is None:
        cause = _unread(site) if site and not status.refusal and page.state == State.UNKNOWN else ""
        return Step("Discovery", f"It belongs to {site}, but {page.reason}.{cause}", False)
    if holder.site.kind == SiteKind.OWNER:
        return Step("Discovery", f"It came in the owner's file of {site}.")
    if holder.via == Via.SEED:
        return Step("Discovery", f"It is where the site {site} starts.")
    how = "listed in" if holder.via == Via.LISTING else "linked from"
    return Step("Discovery", f"It is {how} {page.parent}, {counted(holder.depth, 'link')} from the seed {site}.")


def _is_being_crawled(site: Site) -> bool:
    return runs.active_passes().filter(sites=site).exists()


def _unread(site: Site) -> str:
    """What has kept the site's crawl from pages that may link to a URL."""
    if site.blocked:
        return ""
    if not site.pass_number or site.pass_open:
        cause = " The site's crawl is not finished." if site.pass_number else " The site has not been crawled yet."
        return cause if _is_being_crawled(site) else cause + IDLE
    if site.problem and not site.seed_read:
        return f" The site's seed could not be read: {site.problem}."
    if site.fetched >= site.pages:
        return f" The site's crawl ended at its limit of {counted(site.pages, 'page')}."
    if beyond := site.urls.filter(refusal=scope.TOO_DEEP, role=Role.PAGE).count():
        return f" The depth limit of {site.depth} left {counted(beyond, 'URL')} unread, which may lead to it."
    return ""


def _rules(status: UrlStatus) -> list[Step]:
    site, refusal = status.site, status.refusal
    if site is None or (status.holder is None and not refusal):
        return []
    details = {
        scope.TOO_DEEP: f"the limit is {site.depth}",
        scope.OUT_OF_SCOPE: f"the scope is {site.scope}",
        scope.EXCLUDED: ", ".join(_excluding(site, status.page.url)),
        scope.NOT_INCLUDED: site.include,
    }
    if not refusal:
        return [Step("Rules", "The site's scope, depth limit and patterns allow it.")]
    detail = f" ({details[refusal]})" if refusal in details else ""
    return [Step("Rules", f"It was refused: {scope.REFUSALS[refusal]}{detail}.", False)]


def _fetch(status: UrlStatus) -> list[Step]:
    page, holder = status.page, status.holder
    if holder is None or holder.refusal:
        return []
    if page.state == State.QUEUED:
        idle = "" if page.reason == PAGE_LIMIT or _is_being_crawled(holder.site) else IDLE
        return [Step("Fetch", f"Not yet: {page.reason}.{idle}", False)]
    advice = next((f" {text}" for sign, text in ADVICE.items() if sign in page.reason and not page.target), "")
    if page.status is None or page.state in (State.GONE, State.FAILED, State.BLOCKED, State.REDIRECT):
        return [Step("Fetch", f"It is not indexed: {page.reason}.{advice}", False)]
    steps = [Step("Fetch", f"It was last read on {_when(holder)}.")]
    if page.state == State.INDEXED:
        return [*steps, Step("Index", f"It is indexed, with the title “{page.title}”. {page.reason}".strip())]
    if page.state == State.DUPLICATE:
        return [*steps, Step("Index", f"It is shown under another result: {page.reason}.", False)]
    return [*steps, Step("Index", f"It was skipped: {page.reason}.{advice}", False)]


def _when(holder: SiteUrl) -> str:
    return f"{holder.url.fetched_at:%Y-%m-%d at %H:%M} UTC"


def _excluding(site: Site, url: str) -> list[str]:
    return [glob for glob in globs_of(site.exclude) if scope.matches_glob(url, (glob,))]


def _fix(status: UrlStatus) -> Fix | None:
    page, site, refusal = status.page, status.site, status.refusal
    by_itself = Fix("Crawl this page by itself", {"depth": 0}, as_new_site=True)
    if site is None or (
        refusal == scope.OUT_OF_SCOPE and parts_of(page.url).host != parts_of(site.landing or site.seed).host
    ):
        return Fix("Add it as a new site", {}, as_new_site=True)
    if site.kind not in CRAWLED or refusal in (scope.OWNED, scope.TOO_LONG):
        return None
    if site.blocked:
        return Fix("Unblock the site", {"blocked": False})
    if refusal == scope.OUT_OF_SCOPE:
        return Fix("Widen the scope to the whole host", {"scope": "host"})
    if refusal == scope.TOO_DEEP:
        return Fix(f"Raise the depth limit to {page.depth}", {"depth": page.depth})
    if refusal == scope.EXCLUDED:
        dropped = _excluding(site, page.url)
        kept = ",".join(glob for glob in globs_of(site.exclude) if glob not in dropped)
        return Fix(f"Stop excluding {', '.join(dropped)}", {"exclude": kept})
    if refusal == scope.NOT_INCLUDED:
        return Fix("Include this page", {"include": f"{site.include},{page.url.replace(',', '*')}"})
    if status.holder is None and not refusal and (site.pass_open or not site.pass_number):
        return None if _is_being_crawled(site) else Fix("Crawl the site", {})
    if refusal or status.holder is None:
        # A seed is a site already: to add it again would only cut that site's depth to 0.
        return Fix("Crawl the site again", {}) if sites.listed().filter(seed=page.url).exists() else by_itself
    if page.reason == PAGE_LIMIT:
        return Fix(f"Raise the limit to {2 * site.pages:,} pages", {"pages": 2 * site.pages})
    return None if page.state in (State.INDEXED, State.DUPLICATE, State.REDIRECT) else Fix("Crawl the site again", {})
