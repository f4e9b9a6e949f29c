"""Why a page is, or is not, in the results: from discovery to rank, with the fix."""

from dataclasses import dataclass, field
from typing import NamedTuple

from searchsite.corpus.access.visibility import access_of, visible_urls
from searchsite.corpus.frontier import link_paths
from searchsite.corpus.models import Site, SiteUrl, Url
from searchsite.corpus.states import SHOWN, STORED, Role, SiteKind, State, Via
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.corpus.writing import redirect_chains
from searchsite.crawls import runs
from searchsite.errors import InputError
from searchsite.operations import takedowns
from searchsite.operations.diagnosis import remedies
from searchsite.operations.diagnosis.advice import advice_for
from searchsite.operations.diagnosis.page_states import PageState, UrlStatus, status_of_url
from searchsite.operations.diagnosis.remedies import Fix
from searchsite.operations.diagnosis.result_position import place_of
from searchsite.reasons import Reason
from searchsite.text.urls import keys, scope
from searchsite.text.urls.page_tools import TOOLS
from searchsite.text.wording import counted

IDLE = " No crawl of its site is running."
READERS_NAMED = 20
IMAGES = (scope.IMAGE, scope.OUTSIDE_IMAGE)


class Step(NamedTuple):
    stage: str
    text: str
    passed: bool = True


@dataclass
class Explanation:
    page: PageState
    site: Site | None
    steps: list[Step] = field(default_factory=list)
    way: list[str] = field(default_factory=list)
    fix: Fix | None = None
    see_also: str = ""  # where it redirects to, what it is a copy of, or the address that it is known under


def explain(url: str, query: str = "", viewer: Viewer = STRANGER) -> Explanation:
    status = status_of_url(url, viewer)
    page, site_url, visible = status.page, status.site_url, access_of(viewer).known_urls([status.page.url])
    if page.state not in SHOWN and visible and (takedown := takedowns.covering(page.url)):
        made = f"{takedown.made_by} on {takedown.made_at:%Y-%m-%d}: {takedown.reason}"
        return Explanation(
            page, status.site, [Step("Takedown", f"Number {takedown.id} keeps it out, by {made}", False)]
        )
    if status.known_as and site_url is None:
        step = Step("Discovery", f"No crawl has read this address, but {status.known_as} is stored.", False)
        return Explanation(page, status.site, [step], see_also=status.known_as)
    steps = [_discovery(status), *_rules(status), *_fetch(status), *_end_of_redirects(status), *_site_problem(status)]
    shown = page.target if page.state == State.DUPLICATE else page.url if page.state == State.INDEXED else None
    if query.strip() and shown:
        placing = place_of(shown, query, viewer)
        steps.append(Step("Rank", placing.in_words(), placing.position is not None and placing.position <= 10))
    if keys.is_key(page.url):
        page = status.as_published
        return Explanation(page, status.site, steps, [], remedies.fix_for(status), page.target or "")
    before = link_paths.way_to(site_url) if site_url else []
    way = [*(step.address for step in before), page.url]
    if not (site_url and link_paths.still_leads_to(site_url, before) and visible_urls(way, viewer) == set(way)):
        way = []
    return Explanation(page, status.site, steps, way, remedies.fix_for(status), page.target or status.known_as)


def apply_fix(url: str, viewer: Viewer = STRANGER) -> str:
    status = status_of_url(url, viewer)
    if (fix := remedies.fix_for(status)) is None:
        raise InputError("There is nothing to change for this page.")
    if not all(viewer.may_see(site.visible) for site in Site.objects.filter(seed=status.page.url)):
        raise InputError("You may not add this page.")  # that would change a site that is hidden from the viewer
    return f"{remedies.apply(fix, status).seed} is being crawled."


def _discovery(status: UrlStatus) -> Step:
    page, site_url, site = status.page, status.site_url, status.site
    if site is None:
        return Step("Discovery", "No known site covers this URL.", False)
    if site.is_a_source and site_url:
        return Step("Discovery", f"It is a document of the source {site}.{_readers_of(site_url.url)}")
    if site.is_a_source and status.refusal:
        return Step("Discovery", f"It would be a document of the source {site}.")
    if site.is_a_source:
        cause = site.status.current_problem or "Hidden files, lock files and links are left out"
        return Step("Discovery", f"The source {site} has no such document. {cause}.", False)
    if site_url:
        return Step("Discovery", _how_it_was_found(site_url, page.parent))
    if site.kind == SiteKind.OWNER and status.refusal == scope.OWNED:
        return Step("Discovery", f"It is not in the owner's file of {site}, and no spider crawls that site.", False)
    if site.seed == page.url and not site.blocked:
        return Step("Discovery", f"It is where the site {site} starts.{_unread(site)}", False)
    cause = _unread(site) if not status.refusal and page.state == State.UNKNOWN else ""
    relation = "is on the host of" if status.refusal == scope.OUT_OF_SCOPE else "belongs to"
    if page.state == State.BLOCKED:
        return Step("Discovery", f"It {relation} {site}.")
    return Step("Discovery", f"It {relation} {site}, but {page.reason}.{cause}", False)


def _readers_of(url: Url) -> str:
    readers = sorted(url.grants.values_list("principal", flat=True))
    if any(each.startswith("acl:") for each in readers):
        return " Its readers follow the source's permissions."
    return f" Its readers are {', '.join(readers[:READERS_NAMED])}{'…' * (len(readers) > READERS_NAMED)}." * bool(
        readers
    )


def _how_it_was_found(site_url: SiteUrl, parent: str | None) -> str:
    site = site_url.site
    if site.kind == SiteKind.OWNER:
        return f"It came in the owner's file of {site}."
    if site_url.via == Via.SEED:
        return f"It is where the site {site} starts."
    if site_url.url.address in site.also.split():
        return f"The site {site} names it in its option `also`."
    if site_url.via == Via.LISTING and site_url.parent_id is None:
        return f"A program with a token of the site {site} asked for it."
    if site_url.via == Via.LISTING:
        return f"It was found in {parent or 'a sitemap or a feed'}, a listing of the site {site}."
    if site_url.parent_id is None:
        return f"The site {site} has taken it over from a site that it overlaps."
    if parent is None or not link_paths.still_leads_to(site_url, link_paths.way_to(site_url, site_url.redirects + 1)):
        return f"An earlier crawl of {site} found it by a link{f' on {parent}' if parent else ''} that has since gone."
    if site_url.refusal in IMAGES:
        return f"It is an image on {parent}."
    return f"It is linked from {parent}, {counted(site_url.depth, 'link')} from the seed {site}."


def _is_being_crawled(site: Site) -> bool:
    return runs.active_passes().filter(sites=site).exists()


def _unread(site: Site) -> str:
    """What has kept the site's crawl from pages that may link to a URL."""
    if site.blocked:
        return ""
    if not site.status.pass_number or site.status.pass_open:
        has_begun = site.status.pass_number
        cause = " The site's crawl is not finished." if has_begun else " The site has not been crawled yet."
        return cause if _is_being_crawled(site) else cause + IDLE
    if site.status.problem and not site.status.seed_read:
        return f" The site's seed could not be read: {site.status.problem}."
    if site.status.fetched >= site.pages:
        return f" The site's crawl ended at its limit of {counted(site.pages, 'page')}."
    pages = site.urls.filter(role=Role.PAGE)
    unread = {
        f"The depth limit of {site.depth}": pages.filter(refusal=scope.TOO_DEEP),
        "robots.txt": pages.admitted().filter(url__state=State.BLOCKED),
        "The site's patterns": pages.filter(refusal__in=(scope.EXCLUDED, scope.NOT_INCLUDED)),
        "Failed requests": pages.admitted().filter(url__state=State.FAILED),
    }
    counts = {cause: counted(n, "URL") for cause, urls in unread.items() if (n := urls.count())}
    return "".join(f" {cause} left {urls} unread, which may lead to it." for cause, urls in counts.items())


def _rules(status: UrlStatus) -> list[Step]:
    site, refusal = status.site, status.refusal
    if site is None or (status.site_url is None and not refusal) or refusal in IMAGES:
        return []
    if site.is_a_source and not refusal:
        return []
    if not refusal:
        return [Step("Rules", "The site's scope, depth limit and patterns allow it.")]
    patterns = ", ".join(remedies.excluding(site, status.page.url))
    if refusal == scope.EXCLUDED and not patterns:
        return [Step("Rules", "It is no longer excluded, and comes back with the owner's next file.", False)]
    details = {
        scope.TOO_DEEP: f"the limit is {site.depth}",
        scope.OUT_OF_SCOPE: f"the scope is {site.scope}",
        scope.EXCLUDED: patterns,
        scope.NOT_INCLUDED: site.include,
        **dict.fromkeys(TOOLS, "such a URL is taken only as a seed, by `include` or by `also`"),
    }
    detail = f" ({details[refusal]})" if refusal in details else ""
    return [Step("Rules", f"It was refused: {scope.REFUSALS[refusal]}{detail}.", False)]


def _fetch(status: UrlStatus) -> list[Step]:
    page, site_url = status.page, status.site_url
    advice = f" {text}" if (text := advice_for(status.code, page.status)) else ""
    if status.code == Reason.ROBOTS_BAN:
        return [Step("Fetch", f"It is not fetched: robots.txt disallows it.{advice}", False)]
    if site_url and site_url.refusal and site_url.url.state in (State.GONE, State.FAILED):
        return [Step("Fetch", f"The link check asked for it: {site_url.url.reason}.", False)]
    if site_url is None or site_url.refusal:
        kind = remedies.textless_kind(status)
        return [Step("Index", f"It seems to be {kind}, and those are not indexed.", False)] if kind else []
    if page.state == State.QUEUED:
        idle = "" if status.is_over_page_limit or _is_being_crawled(site_url.site) else IDLE
        return [Step("Fetch", f"Not yet: {page.reason}.{idle}", False)]
    if page.state == State.HIDDEN:
        return [Step("Fetch", f"It is hidden until its site serves it again: {page.reason}.{advice}", False)]
    was_read = page.state in STORED or (page.state == State.SKIPPED and (page.status or site_url.site.is_a_source))
    if not was_read:
        return [Step("Fetch", f"It is not indexed: {page.reason}.{advice}", False)]
    steps = [Step("Fetch", f"It was last read on {site_url.url.fetched_at:%Y-%m-%d at %H:%M} UTC.")]
    if page.state == State.INDEXED:
        note = f" It is {page.reason}.{advice}" if page.reason else ""
        return [*steps, Step("Index", f"It is indexed, with the title “{page.title}”.{note}")]
    if page.state == State.DUPLICATE:
        when = "A search shows this copy instead when its words or filters ask for it."
        return [*steps, Step("Index", f"It is grouped with another result: {page.reason}. {when}", False)]
    return [*steps, Step("Index", f"It was skipped: {page.reason}.{advice}", False)]


def _end_of_redirects(status: UrlStatus) -> list[Step]:
    if status.site_url is None or status.page.state != State.REDIRECT:
        return []
    [end] = redirect_chains.final_urls([status.site_url.url_id]).values()
    if end.state in (*STORED, State.UNKNOWN, State.REDIRECT):
        return []
    text = f"Where that ends is not indexed either: {end.reason}. {advice_for(end.reason_code, end.status)}"
    return [Step("Redirect", text.strip(), False)]


def _site_problem(status: UrlStatus) -> list[Step]:
    """A site that is down, or that refused the password, leaves its URLs with their earlier answers."""
    site, page = status.site, status.page
    if site is None or status.site_url is None or not site.status.outages or page.state in STORED:
        return []
    if page.reason in (problem := site.status.current_problem):
        return []  # it has been said
    return [Step("Site", f"The site's last crawl failed: {problem}.", False)]
