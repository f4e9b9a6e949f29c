"""One spelling for each URL."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from w3lib.url import canonicalize_url

MAX_URL_LENGTH = 2048
DEFAULT_PORTS = {"http": 80, "https": 443}
TRACKING = re.compile(
    r"utm_\w*|fbclid|gclid|gclsrc|dclid|gbraid|wbraid|msclkid|yclid|igshid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok"
    r"|(?:pk|mtm)_(?:campaign|kwd|source|medium)",
    re.IGNORECASE,
)
VISIT_NAME = re.compile(r"jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid", re.IGNORECASE)
# These names also stand for a story or a conference's session, so the value must look random.
VISIT_PAIR = re.compile(r"(?:sid|sess|session|sess(?:ion)?_?id)=[\w-]{20,}|s=[0-9a-f]{32}", re.IGNORECASE)
VISIT_IN_PATH = re.compile(
    r"(?:;|%3B)(?:jsessionid|phpsessid|sid)=[^/;]*|/\((?:[AFSX]\([\w-]+\))+\)(?=/)", re.IGNORECASE
)
# After a semicolon, which also ends an & that was escaped twice.
VISIT_IN_QUERY = re.compile(r"(?:(?<![^&])amp)?;(?:jsessionid|phpsessid)=[^&;]*", re.IGNORECASE)
HOST = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*|[0-9a-f:.]+")
IGNORED_IN_HREF = re.compile(r"[\t\r\n]")
IS_IN_FOLDER = re.compile(r"(?![a-z][a-z0-9+.-]*:)[^/?#]", re.IGNORECASE)
ANCHOR_IN_ROUTE = re.compile(r"id=(?!\d+$)[^&]*")  # #/guide?id=setup is a place in #/guide; ?id=7 is a record
# Most paths have only one spelling, which spares them the parsers: no escape, and no segment that starts with a dot.
PLAIN_PATH = re.compile(r"/?(?:[\w~-][\w.~-]*+/?)*+", re.ASCII)
PLAIN_URL = re.compile(rf"(https?://[\w.:-]+/)(?!/)({PLAIN_PATH.pattern})", re.ASCII)
PLAIN_PAIR = re.compile(r"[\w.-]+=[\w.-]*", re.ASCII)
STAND_IN = "\ufdd0"  # Unicode keeps it for a program's own use
SPACE_AND_CONTROLS = "".join(map(chr, range(33)))


class Parts(NamedTuple):
    scheme: str
    host: str  # with its port, unless that is the scheme's own
    path: str
    query: str

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def hostname(self) -> str:
        return self.host[1 : self.host.index("]")] if self.host.startswith("[") else self.host.partition(":")[0]

    @property
    def folder(self) -> str:
        return self.path[: self.path.rfind("/") + 1]


def parts_of(url: str) -> Parts:
    """Split a canonical URL. Its route, which no server sees, is left out."""
    scheme, _, rest = url.partition("#")[0].partition("://")
    host, _, rest = rest.partition("/")
    path, _, query = rest.partition("?")
    return Parts(scheme, host, "/" + path, query)


def canonical(url: str) -> str | None:
    """The URL without anchor, credentials, tracking or session ids; None unless it is well-formed http(s)."""
    if not 0 < len(url) <= 4 * MAX_URL_LENGTH:
        return None
    if plain := PLAIN_URL.fullmatch(url):
        return (root := _canonical_root(plain[1])) and root + plain[2]
    return _respelled(url)


@lru_cache(maxsize=1024)
def _canonical_root(root: str) -> str | None:
    return _respelled(root)


def _respelled(url: str) -> str | None:
    try:
        url, _, fragment = url.strip().partition("#")
        address, _, query = url.partition("?")
        split = urlsplit(_canonical_address(VISIT_IN_PATH.sub("", address)))
        hostname, port = (split.hostname or "").rstrip("."), split.port
        query, route = _canonical_query(query), route_in(fragment)
    except ValueError:
        return None
    if split.scheme not in DEFAULT_PORTS or len(hostname) > 253 or not HOST.fullmatch(hostname) or port == 0:
        return None
    host = f"[{hostname}]" if ":" in hostname else hostname
    if port not in (None, DEFAULT_PORTS[split.scheme]):
        host += f":{port}"
    return f"{split.scheme}://{host}{split.path or '/'}{'?' if query else ''}{query}{route}"


def route_in(fragment: str) -> str:
    """The page that a script shows for this fragment: "#/guide" or "#!/guide". Empty for an anchor and for "#/"."""
    if not fragment.startswith(("/", "!/")):
        return ""
    path, _, query = fragment.partition("#")[0].partition("?")
    route = f"{path}?{query}" if query and not ANCHOR_IN_ROUTE.fullmatch(query) else path
    return "" if route in ("/", "!/") else "#" + quote(route, safe="%/:@!$&'()*+,;=?~", errors="replace")


@lru_cache(maxsize=256)  # many URLs differ only in their queries
def _canonical_address(address: str) -> str:
    """w3lib would turn %2B into +, which object stores such as S3 read as a space."""
    if "%2" not in address:
        return canonicalize_url(address)
    held = address.replace("%2B", STAND_IN).replace("%2b", STAND_IN)
    return canonicalize_url(held).replace(quote(STAND_IN), "%2B")


def _canonical_query(query: str) -> str:
    kept = []
    query = VISIT_IN_QUERY.sub("", query) if ";" in query else query
    for pair in filter(None, query.split("&")):
        name, equals, _ = pair.partition("=")
        if TRACKING.fullmatch(name) or VISIT_NAME.fullmatch(name) or VISIT_PAIR.fullmatch(pair):
            continue
        if equals and ";" not in pair:
            kept.append(pair if PLAIN_PAIR.fullmatch(pair) else _canonical_pair(pair))
        else:  # w3lib would turn ?/a/route and ?a=1;b=2 into requests for something else
            kept.append(quote(pair, safe="%/:;=,+@!$'()*~?"))
    return "&".join(sorted(kept, key=lambda pair: pair.partition("=")[0]))


@lru_cache(maxsize=256)
def _canonical_pair(pair: str) -> str:
    return canonicalize_url(f"http://host/?{pair}").partition("?")[2]


def resolve(base: str, href: str, routes: bool = False) -> tuple[str | None, str]:
    """Where a link on the page at the canonical URL `base` leads: a canonical URL, and a fragment.

    With `routes`, a route in the fragment is part of the URL, as it is on a page that scripts build.
    """
    href, _, fragment = href.strip(SPACE_AND_CONTROLS).partition("#")
    base = base.partition("#")[0]
    if href and not href.startswith("?"):  # so that the pages of one folder share the cache
        base = base.partition("?")[0].rpartition("/")[0] + "/"
    target = _join(base, href) if href else base
    if routes and target and fragment.startswith(("/", "!/")):
        return target + route_in(fragment), ""
    return target, fragment


@lru_cache(maxsize=8192)
def _join(base: str, href: str) -> str | None:
    if PLAIN_PATH.fullmatch(href):
        return canonical((parts_of(base).origin if href[0] == "/" else base) + href)
    if PLAIN_URL.fullmatch(href):
        return canonical(href)
    path, mark, query = IGNORED_IN_HREF.sub("", href).partition("?")
    try:
        return canonical(joined(base, path.replace("\\", "/") + mark + query))
    except ValueError:
        return None


def joined(base: str, href: str) -> str:
    """As urljoin, which would drop the empty segment from a path such as /archive/https://example.org/."""
    if not IS_IN_FOLDER.match(href):
        return urljoin(base, href)
    split = urlsplit(base)
    # From the root it keeps them. The "/." keeps a path that starts with two slashes from being read as a host.
    return urljoin(base, f"/.{split.path.rpartition('/')[0]}/{href}")


def with_query_in(href: str, encoding: str) -> str:
    """A browser sends a link's path in UTF-8, but its query in the encoding of the page."""
    if href.isascii():
        return href
    address, hash_mark, fragment = href.partition("#")
    path, mark, query = address.partition("?")
    query = re.sub(r"[^\0-\x7f]+", lambda run: quote(run[0].encode(encoding, "xmlcharrefreplace"), safe=""), query)
    return path + mark + query + hash_mark + fragment


def front_of(url: str) -> str | None:
    """The folder whose front page the URL is: /docs/ for /docs/ and for /docs/index.html."""
    parts = parts_of(url)
    name = parts.path.removeprefix(parts.folder)
    is_front = not parts.query and "#" not in url and (not name or name.startswith("index."))
    return parts.folder if is_front else None


def with_fragment(url: str, fragment: str) -> str:
    return url + "#" + quote(fragment, safe="/:@!$&'()*+,;=?") if fragment and "#" not in url else url


def readable(url: str) -> str:
    """The URL as a browser's address bar would show it."""
    text = unquote(url)
    return text if text.isprintable() and "\ufffd" not in text else url


def names_anchor(fragment: str, anchors: frozenset[str]) -> bool:
    """Whether a browser finds the place. Routes for scripts (#!, #/) and text fragments name no anchor."""
    fragment = fragment.partition(":~:")[0]
    if fragment.lower() in ("", "top") or fragment[0] in "!/":
        return True
    return fragment in anchors or unquote(fragment) in anchors
