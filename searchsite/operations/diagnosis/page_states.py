"""The state of one URL, and the reason for it."""

from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef

from searchsite.corpus.access.takedowns import Takedowns
from searchsite.corpus.access.visibility import Access, access_of, address_at, visible_sites, visible_to, visible_urls
from searchsite.corpus.frontier import link_paths
from searchsite.corpus.frontier.plans import rules_of
from searchsite.corpus.models import Link, Site, SiteUrl, Url
from searchsite.corpus.sites import registry, source_types
from searchsite.corpus.states import STORED, LinkKind, SiteKind, State
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.crawls import robots_files
from searchsite.errors import InputError
from searchsite.reasons import Reason
from searchsite.search.page_texts.loading import urls_at
from searchsite.text.documents import Document
from searchsite.text.ids import stable_id
from searchsite.text.urls import canonical, keys, parts_of, scope
from searchsite.text.urls.scope import OUT_OF_SCOPE, REFUSALS

NOFOLLOW = REFUSALS[scope.NOFOLLOW]
PAGE_LIMIT = "the site reached its limit of pages a pass before it came to this one"
INDEX_FILES = ("index.html", "index.htm", "index.php")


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
    site_url: SiteUrl | None = None
    refusal: str = ""
    code: str = Reason.NONE  # of the URL's last answer, or of a ban in robots.txt
    is_over_page_limit: bool = False
    known_as: str = ""  # another spelling of the URL, which a site does hold

    @property
    def as_published(self) -> PageState:
        """With the URLs that results have, in place of sources' keys."""
        url, target = urls_at([self.page.url, self.page.target or ""])
        reason = self.page.reason.replace(self.page.target, target) if self.page.target else self.page.reason
        return replace(self.page, url=url, target=target or None, reason=reason)


def address_of(text: str, viewer: Viewer = STRANGER) -> str:
    """For what someone typed: a URL, which may lack its scheme, or a file's place in its source."""
    text = text.strip()
    if key := keys.key_in(text) or _key_of_a_file(text, viewer):
        return key
    spellings = map(canonical, [text] if "://" in text else [f"https://{text}", f"http://{text}"])
    if not (urls := [url for url in spellings if url]) or " " in text.partition("/")[0]:
        raise InputError(f"{text[:100]!r} is not an http or https URL")
    known = (url for url in urls if Url.objects.filter(id=stable_id(url)).exists())
    on_a_site = (url for url in urls if Site.objects.filter(seed__startswith=parts_of(url).origin + "/").exists())
    return next(known, None) or next(on_a_site, urls[0])


def _key_of_a_file(text: str, viewer: Viewer) -> str | None:
    """In the innermost source under whose seed it stands."""
    name, slash, key = text.partition("/") if text.startswith("push:") else (text, "", "")
    if not (parsed := source_types.parse(name)):
        return None
    place = parsed[0] + slash + keys.quoted(key)
    seeds = visible_sites(Site.objects.all(), viewer).values_list("seed", flat=True)
    paths = {
        seed: path
        for seed in seeds
        for each in (place, f"git+{place}")
        if (path := source_types.path_under(seed, each))
    }
    if not paths:
        raise InputError(f"{text[:100]!r} is no document's place in a source")
    seed = min(paths, key=lambda each: len(paths[each]))
    return keys.root_of(seed) + paths[seed]


def status_of_url(text: str, viewer: Viewer = STRANGER) -> UrlStatus:
    """As it would be if the sites that are hidden from the viewer did not exist."""
    access, page = access_of(viewer), PageState(address_at(address_of(text, viewer), viewer))
    if keys.is_key(page.url):
        return _in_a_source(page, access)
    if not access.known_urls([page.url]):
        typed = text.strip()
        return _not_known(PageState(canonical(typed if "://" in typed else f"https://{typed}") or typed), access)
    site_url = link_paths.nearest(stable_id(page.url), access.hidden_sites)
    status = _known(page, site_url, access) if site_url else _not_known(page, access)
    if site_url is None or site_url.url.state == State.GONE:
        status.known_as = _known_spelling(page.url, access)
    if access.hidden_sites and status.site is None and not status.known_as:
        return status  # a robots.txt there would be a hidden site's
    if site_url is None and status.known_as:
        page.reason = f"no crawl has read this address, but {status.known_as} is stored"
    elif (site_url is None or site_url.url.state == State.UNKNOWN) and robots_files.disallows(page.url):
        status.code = Reason.ROBOTS_BAN
        if page.state == State.UNKNOWN:
            page.state, page.reason = State.BLOCKED, "robots.txt disallows it"
    return status


def _in_a_source(page: PageState, access: Access) -> UrlStatus:
    rows = SiteUrl.objects.filter(url__in=access.urls().filter(id=stable_id(page.url)))
    if site_url := rows.select_related("site", "url").first():
        return _known(page, site_url, access)
    sites = registry.listed().exclude(id__among=access.hidden_sites)
    site = next((each for each in sites if page.url.startswith(keys.root_of(each.seed))), None)
    page.reason = "its source has not listed it"
    if refusal := rules_of(site).refusal(page.url) if site else "":
        page.state, page.reason = State.SKIPPED, REFUSALS[refusal]
    return UrlStatus(page, site, None, refusal)


def _known(page: PageState, site_url: SiteUrl, access: Access) -> UrlStatus:
    url, site = site_url.url, site_url.site
    status = UrlStatus(page, site, site_url, site_url.refusal, url.reason_code)
    page.depth, page.parent, page.status = site_url.depth, link_paths.parent_of(site_url), url.status
    if page.parent and not access.known_urls([page.parent]):
        page.parent = None
    if site_url.refusal:
        page.state, page.reason = State.SKIPPED, REFUSALS[site_url.refusal]
    elif url.state == State.UNKNOWN:
        status.is_over_page_limit = not site_url.queued and site.status.fetched >= site.pages
        page.state = State.QUEUED
        page.reason = PAGE_LIMIT if status.is_over_page_limit else "it is waiting to be fetched"
    elif url.state == State.HIDDEN:
        page.state, page.reason = url.state, url.reason
    else:
        page.state, page.reason, page.children, page.title = url.state, url.reason, url.children, url.title
        if url.state not in STORED and (takedowns := Takedowns()):  # its title is all that is kept of it
            page.title = "" if takedowns.covering(url, Document(url.title)) else url.title
        if url.target and not access.known_urls([url.target.address]):
            is_copy = url.state == State.DUPLICATE
            page.state, page.reason = (State.INDEXED, "") if is_copy else (url.state, "it redirects")
        elif url.target:
            page.target = url.target.address
            page.reason = f"{'it redirects to' if url.state == State.REDIRECT else 'it is a copy of'} {page.target}"
    return status


def _not_known(page: PageState, access: Access) -> UrlStatus:
    known = list(registry.listed().exclude(id__among=access.hidden_sites))
    owned = tuple(site.seed for site in known if site.kind == SiteKind.OWNER)
    verdicts = [(replace(rules_of(site), owned=owned).refusal(page.url), site) for site in known]
    on_host = [each for each in verdicts if not each[0] or parts_of(page.url).host in rules_of(each[1]).hosts]
    refusal, site = min(on_host, key=lambda each: _distance(page.url, *each), default=("", None))
    is_visible = Exists(visible_to(access.viewer).filter(id=OuterRef("source")))
    links = Link.objects.filter(is_visible, target=stable_id(page.url))
    linking = links.select_related("source").first()
    if linking and linking.kind == LinkKind.NOFOLLOW:
        page.state, page.reason, page.parent = State.SKIPPED, NOFOLLOW, linking.source.address
    elif linking and (refusal or not site):
        page.state, page.reason = State.SKIPPED, REFUSALS[refusal or OUT_OF_SCOPE]
    elif site and site.blocked:
        page.reason = "its site is blocked"
    elif linking:
        page.reason = "only pages of other sites link to it"
    elif refusal:
        page.reason += f", and it would be refused: {REFUSALS[refusal]}"
    return UrlStatus(page, site, None, refusal)


def _distance(url: str, refusal: str, site: Site) -> tuple[bool, ...]:
    """How far a site is from holding the URL. One that takes it comes first, then the owner who left it out."""
    is_its_owner = site.kind == SiteKind.OWNER and scope.is_under(url, site.seed)
    return bool(refusal), not is_its_owner, refusal == OUT_OF_SCOPE, site.kind == SiteKind.OWNER, site.depth == 0


def _known_spelling(url: str, access: Access) -> str:
    """The page that someone probably means: with or without its last slash, its index.html, www or https."""
    parts = parts_of(url)
    folder, _, name = parts.path.rpartition("/")
    stem = folder if name in ("", *INDEX_FILES) else parts.path
    paths = [parts.path, f"{stem}/", stem or "/", *(f"{stem}/{index}" for index in INDEX_FILES)]
    bare = parts.host.removeprefix("www.")
    origins = [parts.origin, *(f"{scheme}://{www}{bare}" for scheme in ("https", "http") for www in ("", "www."))]
    query = f"?{parts.query}" if parts.query else ""
    spellings = [origin + path + query for origin in origins for path in paths]
    stored = Url.objects.filter(id__among=set(map(stable_id, spellings)), state__in=STORED)
    found = visible_urls(stored.values_list("address", flat=True), access.viewer)
    return next((spelling for spelling in spellings if spelling in found and spelling != url), "")
