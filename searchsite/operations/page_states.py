"""Where one URL stands."""

from dataclasses import dataclass

from searchsite.corpus import sites, ways
from searchsite.corpus.frontier.plans import owned_roots, plan_of
from searchsite.corpus.models import Link, Site, SiteUrl, Url
from searchsite.corpus.states import LinkKind, SiteKind, State
from searchsite.errors import InputError
from searchsite.text.ids import stable_id
from searchsite.text.urls import canonical, parts_of
from searchsite.text.urls.scope import OWNED, REFUSALS

NOFOLLOW = "every link to it is marked nofollow"
PAGE_LIMIT = "the site reached its limit of pages a pass before it came to this one"


@dataclass
class PageState:
    url: str
    state: str = State.UNKNOWN
    reason: str = "no crawled page, sitemap or feed links to it"
    status: int | None = None
    depth: int | None = None
    parent: str | None = None
    children: int = 0
    title: str = ""
    target: str | None = None  # where it redirects to, or the page that it is a copy of


@dataclass
class UrlStatus:
    page: PageState
    site: Site | None = None  # the one that holds it, or that comes closest to
    holder: SiteUrl | None = None
    refusal: str = ""


def address_of(text: str) -> str:
    """The canonical URL for what someone typed, which may lack its scheme."""
    text = text.strip()
    spellings = (
        [canonical(text)] if "://" in text else [canonical(f"{scheme}://{text}") for scheme in ("https", "http")]
    )
    if not (urls := [url for url in spellings if url]) or " " in text.partition("/")[0]:
        raise InputError(f"{text[:100]!r} is not an http or https URL")
    known = (url for url in urls if Url.objects.filter(id=stable_id(url)).exists())
    on_a_site = (url for url in urls if Site.objects.filter(seed__startswith=parts_of(url).origin + "/").exists())
    return next(known, None) or next(on_a_site, urls[0])


def status_of_url(text: str) -> UrlStatus:
    address = address_of(text)
    page = PageState(address)
    holder = ways.nearest_holder(stable_id(address))
    if holder is None:
        return _not_held(page)
    url, site = holder.url, holder.site
    page.depth, page.parent, page.status = holder.depth, ways.parent_of(holder), url.status
    if holder.refusal:
        page.state, page.reason = State.SKIPPED, REFUSALS[holder.refusal]
    elif url.state == State.UNKNOWN:
        is_left_over = not holder.queued and site.fetched >= site.pages
        page.state, page.reason = State.QUEUED, PAGE_LIMIT if is_left_over else "it is waiting to be fetched"
    else:
        page.state, page.reason, page.children, page.title = url.state, url.reason, url.children, url.title
        if url.target:
            page.target = url.target.address
            page.reason = f"{'it redirects to' if url.state == State.REDIRECT else 'it is a copy of'} {page.target}"
    return UrlStatus(page, site, holder, holder.refusal)


def _not_held(page: PageState) -> UrlStatus:
    owned = owned_roots()
    verdicts = [(plan_of(site, owned).rules.refusal(page.url), site) for site in sites.listed()]
    on_host = [each for each in verdicts if not each[0] or parts_of(each[1].seed).host == parts_of(page.url).host]
    refusal, site = min(on_host, key=lambda each: (bool(each[0]), each[1].kind != SiteKind.OWNER), default=("", None))
    linking = Link.objects.filter(target=stable_id(page.url)).select_related("source").first()
    if linking and linking.kind == LinkKind.NOFOLLOW:
        page.state, page.reason, page.parent = State.SKIPPED, NOFOLLOW, linking.source.address
    elif linking:
        page.state, page.reason = State.SKIPPED, REFUSALS[refusal or (OWNED if site else "scope")]
    elif site and site.blocked:
        page.reason = "its site is blocked"
    elif refusal:
        page.reason += f", and it would be refused: {REFUSALS[refusal]}"
    return UrlStatus(page, site, None, refusal)
