"""Which URLs belong to a site."""

import re
from dataclasses import dataclass
from fnmatch import translate
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

from searchsite.text.urls import MAX_URL_LENGTH, Parts, parts_of, readable
from searchsite.text.urls.page_tools import TOOLS, tool_of
from searchsite.text.urls.traps import is_repetitive

if TYPE_CHECKING:
    from tldextract import TLDExtract

SCOPES = ("path", "host", "domain", "web")

OUT_OF_SCOPE = "scope"
EXCLUDED = "exclude"
NOT_INCLUDED = "include"
TOO_DEEP = "depth"
TOO_LONG = "length"
REPETITIVE = "repetition"
TRAPPED = "trap"
OWNED = "owner"
RESTRICTED = "restricted"
ANOTHER_SITES = (OWNED, RESTRICTED)
NOFOLLOW, IMAGE, OUTSIDE_IMAGE = CHECK_ONLY = ("nofollow", "image", "other image")  # known only to the link check
REFUSALS = {
    OUT_OF_SCOPE: "outside the site's scope",
    EXCLUDED: "excluded by a pattern",
    NOT_INCLUDED: "matches no include pattern",
    TOO_DEEP: "beyond the depth limit",
    TOO_LONG: f"the URL is too long (over {MAX_URL_LENGTH:,} characters)",
    REPETITIVE: "a crawler trap: the URL repeats itself",
    TRAPPED: "a crawler trap: endless pages with nothing new",
    OWNED: "its owner supplies this site, and left this page out",
    RESTRICTED: "in the scope of a restricted site, which alone may fetch it",
    NOFOLLOW: "every link to it is marked nofollow",
    IMAGE: "an image: checked, not indexed",
    OUTSIDE_IMAGE: "an image on another host",
    **TOOLS,
}


@dataclass(frozen=True)
class Rules:
    seed: str
    landing: str = ""  # where the seed redirects to
    scope: str = "path"
    depth: int = 20
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    also: tuple[str, ...] = ()  # single pages, taken though they are out of scope, too deep or not included
    takes_its_seed: bool = True  # whatever the patterns say
    owned: tuple[str, ...] = ()  # the roots of sites that their owners supply
    closed: tuple["Rules", ...] = ()  # the scopes of restricted sites

    def refusal(self, url: str) -> str:
        """Why the site does not take this page, whatever its depth; empty if it does."""
        if self.is_owned(url):
            return OWNED
        if self.closed and self.is_closed(url):
            return RESTRICTED
        if url in (self.seed, self.landing):
            return ""
        if len(url) > MAX_URL_LENGTH:
            return TOO_LONG
        parts = parts_of(url)
        if not self.covers(parts) and url not in self.also:
            return OUT_OF_SCOPE
        if self.excludes(url):
            return EXCLUDED
        if url in self.also:
            return ""
        if self.include and not matches_glob(url, self.include):
            return NOT_INCLUDED
        if is_repetitive(parts):
            return REPETITIVE
        return tool if not self.include and (tool := tool_of(parts)) and tool != self._tool_of_folder else ""

    def listing_refusal(self, url: str) -> str:
        """The same for a sitemap or a feed, which may stand outside the folder whose pages it lists."""
        refusal = self.refusal(url)
        if refusal == OUT_OF_SCOPE and parts_of(url).host in self.hosts:
            return EXCLUDED if self.excludes(url) else ""
        return "" if refusal == NOT_INCLUDED or refusal in TOOLS else refusal

    def excludes(self, url: str) -> bool:
        return bool(self.exclude) and matches_glob(url, self.exclude)

    def is_owned(self, url: str) -> bool:
        return any(is_under(url, root) for root in self.owned)

    def is_closed(self, url: str) -> bool:
        return any(other.takes(url) for other in self.closed)

    def takes(self, url: str) -> bool:
        """By its scope and its patterns alone."""
        if self.takes_its_seed and url in (self.seed, self.landing):
            return True
        is_inside = self.covers(parts_of(url)) and (not self.include or matches_glob(url, self.include))
        return (is_inside or url in self.also) and not self.excludes(url)

    def covers(self, parts: Parts) -> bool:
        if self.scope == "web":
            return True
        if self.scope == "domain":
            return domain_of(parts.hostname) in self._domains
        if parts.host not in self.hosts:
            return False
        return self.scope == "host" or f"{parts.path}/".startswith(self.folder)

    @property
    def origin(self) -> str:
        return parts_of(self.landing or self.seed).origin

    @cached_property
    def hosts(self) -> frozenset[str]:
        return frozenset(parts_of(url).host for url in (self.seed, self.landing) if url)

    @cached_property
    def _domains(self) -> frozenset[str]:
        return frozenset(domain_of(parts_of(url).hostname) for url in (self.seed, self.landing) if url)

    @cached_property
    def _tool_of_folder(self) -> str:
        """A seed such as /src/tag/v1/docs/ asks for the pages under it."""
        return tool_of(parts_of(self.origin + self.folder))

    @property
    def narrowness(self) -> tuple[int, bool]:
        """Of two scopes that take a URL, the inner one has the longer folder, or else patterns to include."""
        return len(self.folder) if self.scope == "path" else 1, bool(self.include)

    @cached_property
    def folder(self) -> str:
        """A seed that is a folder keeps it when it redirects to a page inside; any other follows the redirect.
        On another host the folder is not the seed's: a project's domain may lead to its corner of a large site."""
        seed, landing = parts_of(self.seed), parts_of(self.landing or self.seed)
        same_host = seed.host.removeprefix("www.") == landing.host.removeprefix("www.")
        stays_inside = same_host and seed.path.endswith("/") and landing.path.startswith(seed.path)
        return seed.path if stays_inside else landing.folder


def globs_of(text: str) -> tuple[str, ...]:
    return tuple(glob.strip() for glob in text.replace("\n", ",").split(",") if glob.strip())


def is_under(url: str, root: str) -> bool:
    """Whether the URL has the root's host and stands in its folder, by http or https."""
    inner, outer = parts_of(url), parts_of(root)
    return inner.host == outer.host and inner.path.startswith(outer.folder)


def matches_glob(url: str, globs: tuple[str, ...]) -> bool:
    """A glob stands for a whole URL, with or without its scheme, or for a path."""
    address = url.partition("://")[2]
    forms = (url, address, address[address.index("/") :])
    pattern = _compiled(globs)
    return any(pattern.match(form) or pattern.match(readable(form)) for form in forms)


@lru_cache(maxsize=1024)
def _compiled(globs: tuple[str, ...]) -> re.Pattern[str]:
    # In a URL, ? and [ mean themselves.
    return re.compile("|".join(translate(re.sub(r"[?\[]", r"[\g<0>]", glob)) for glob in globs))


@lru_cache(maxsize=4096)
def domain_of(hostname: str) -> str:
    name = _suffix_list()(hostname)
    if name.suffix or name.ipv4 or name.ipv6:
        return name.top_domain_under_public_suffix or hostname
    return ".".join(hostname.split(".")[-2:])  # an intranet's own ending


def has_public_suffix(hostname: str) -> bool:
    """False for an IP address, and for an intranet's own ending."""
    return bool(_suffix_list()(hostname).suffix)


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
