"""What a page declares about itself."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import unescape
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html.visibility import lineage
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import MAX_TRANSLATIONS
from searchsite.text.urls import resolve

REFRESH = re.compile(r"\s*(?=[\d.])(\d*)[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?+(.*)", re.IGNORECASE | re.DOTALL)
LONGEST_REDIRECT = 10  # seconds
LONGEST_NOTICE = 60  # one that waits longer mostly ends a session
FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
CANONICAL_LINK = re.compile(r"""<([^<>]*)>[^<>,]*?;\s*rel\s*=\s*["']?canonical\b""", re.IGNORECASE)
TRANSLATION_LINK = re.compile(r"<([^<>]*)>[^<>,]*?;\s*hreflang\s*=", re.IGNORECASE)
PUBLISHED_NAMES = ("article:published_time", "og:published_time", "og:article:published_time", "datepublished")
DATE_NAMES = (
    "dcterms.issued", "dc.date.issued", "dcterms.created", "dc.date", "citation_publication_date", "pubdate",
    "publishdate", "date",
)  # fmt: skip
AUTHOR_NAMES = ("author", "article:author", "dc.creator", "dcterms.creator", "citation_author")
TAG_NAMES = ("article:tag", "og:article:tag", "tags", "docsearch:tags", "news_keywords", "dc.subject")
VERSION_NAMES = ("docsearch:version", "docusaurus_version", "readthedocs-version-slug", "version")
LONGEST_ITEM = 300
# JSON-LD may also date these.
NOT_THE_PAGE = re.compile(r"WebSite|Organization|Periodical|Newspaper|PublicationIssue|Comment|ImageObject")
Thing = dict[str, Any]
ARTICLE_TYPE = re.compile(r"Article|BlogPosting|Report")
WRAPPERS = ("@graph", "mainEntity")
DEEPEST_WRAPPING = 5
MEMBER = re.compile(r"""(@type|datePublished)["']?\s*:[\s\[]*["']([^"']{1,80})""")


class Refresh(NamedTuple):
    redirect: str = ""
    link: str = ""  # where a page that is meant to be read first goes on to

    def target(self, base: str, url: str) -> str:
        """Where the page at `url` redirects to. Empty if it only reloads."""
        target = resolve(base, self.redirect)[0] if self.redirect else None
        return target if target and target != url else ""


def parse_refresh(value: str) -> Refresh:
    """The value of a meta refresh or a Refresh header."""
    if not (match := REFRESH.match(value)):
        return Refresh()
    seconds, href = int(match[1][:9] or 0), match[2].strip()
    if href.startswith(("'", '"')):
        href = href[1:].partition(href[0])[0].strip()
    if seconds <= LONGEST_REDIRECT:
        return Refresh(redirect=href)
    return Refresh(link=href if seconds <= LONGEST_NOTICE else "")


class Head:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self.title = ""
        self.base = ""
        self.meta: dict[str, list[str]] = {}
        self.canonicals: list[str] = []
        self.translations: list[str] = []
        self.feeds: list[str] = []
        self.refresh = Refresh()
        self.things: list[Thing] = []  # from JSON-LD
        self.times: list[str] = []  # of <time> and microdata elements that give the publication time
        self.has_scripts = False
        for node in tree.css("title, base, meta, link, script, time, [itemprop=datePublished]"):
            attributes = {name: value or "" for name, value in node.attributes.items()}
            inside = node.parent.tag if node.parent else ""
            if node.tag == "meta" and attributes.get("itemprop") == "datePublished" and inside != "head":
                self.times.append(attributes.get("content", ""))  # it may be a teaser's or a comment's
            elif node.tag == "meta":
                self._meta(attributes, inside == "noscript")
            elif node.tag == "link":
                self._link(attributes)
            elif node.tag == "script" and attributes.get("type", "").lower() == "application/ld+json":
                self.things += _things_in(node.text())
            elif node.tag == "script":
                self.has_scripts = True
            elif node.tag == "base":
                self.base = self.base or attributes.get("href", "")
            elif node.tag != "title":
                marks = f"{' '.join(attributes)} {attributes.get('itemprop')} {attributes.get('class')}".lower()
                if "publish" in marks or "pubdate" in marks:
                    self.times.append(attributes.get("datetime") or attributes.get("content") or node.text())
            elif not self.title and not _is_in_a_drawing(node):
                self.title = clean(node.text())

    def first(self, *names: str) -> str:
        return next((clean(self.meta[name][0]) for name in names if name in self.meta), "")

    def listed(self, *names: str) -> list[str]:
        """The items of all these tags, each of which may have several."""
        values = (value for name in names for value in self.meta.get(name, ()))
        items = (clean(item)[:LONGEST_ITEM] for value in values for item in re.split("[,;，；、]", value))
        return list(dict.fromkeys(filter(None, items)))

    @property
    def author(self) -> str:
        """article:author is often the address of a profile."""
        return next((name for name in map(self.first, AUTHOR_NAMES) if name and "://" not in name), "")

    def declared_dates(self, in_text: bool = True, headline: str = "") -> Iterator[str]:
        """The likeliest first. `in_text` adds the date that the page's text marks as its publication time."""
        articles = [thing for thing in self.things if is_an_article(thing)]
        articles.sort(key=lambda thing: unescape(str(thing.get("headline"))) != headline)  # others may be teasers
        others = [thing for thing in self.things if not NOT_THE_PAGE.search(str(thing.get("@type")))]
        yield from _values_of(articles, "datePublished")
        yield from (self.meta[name][0] for name in PUBLISHED_NAMES if name in self.meta)
        yield from _values_of(others, "datePublished")
        yield from _values_of(articles, "dateCreated")
        yield from (self.meta[name][0] for name in DATE_NAMES if name in self.meta)
        if in_text and len(set(self.times)) == 1:  # several are a list of other pages
            yield self.times[0]

    def _meta(self, attributes: dict[str, str], in_noscript: bool) -> None:
        names = (attributes.get(key) for key in ("name", "property", "itemprop", "http-equiv"))
        name, content = next(filter(None, names), "").strip().lower(), attributes.get("content", "")
        if name == "refresh" and not in_noscript:
            self.refresh = self.refresh if any(self.refresh) else parse_refresh(content)
        elif content.strip():
            self.meta.setdefault(name, []).append(content)

    def _link(self, attributes: dict[str, str]) -> None:
        relations, href = attributes.get("rel", "").lower().split(), attributes.get("href", "")
        if "canonical" in relations:
            self.canonicals.append(href)
        if "alternate" in relations and attributes.get("hreflang") and "xml" not in attributes.get("type", ""):
            self.translations.append(href)
        is_feed = "alternate" in relations and attributes.get("type", "").lower().partition(";")[0] in FEED_TYPES
        if is_feed and "comment" not in f"{href} {attributes.get('title')}".lower():  # blogs have one for every post
            self.feeds.append(href)


def _is_in_a_drawing(node: LexborNode) -> bool:
    """A page's own title may be anywhere else, since one stray tag ends the head."""
    return next((outer.tag for outer in lineage(node) if outer.tag in ("head", "svg")), "") == "svg"


def canonicals_in(link_headers: Sequence[str]) -> list[str]:
    return [href for header in link_headers for href in CANONICAL_LINK.findall(header)]


def translations_of(head: Head, link_headers: Sequence[str], base: str, url: str) -> list[str]:
    hrefs = [*head.translations, *(href for header in link_headers for href in TRANSLATION_LINK.findall(header))]
    return sorted({other for href in hrefs[:MAX_TRANSLATIONS] if (other := resolve(base, href)[0]) and other != url})


def _things_in(script: str) -> list[Thing]:
    """JSON-LD as sites write it, which is often not JSON."""
    with suppress(ValueError, RecursionError):
        return list(_unwrapped(json.loads(script, strict=False)))
    return _salvaged(unescape(script))


def _unwrapped(data: Any, depth: int = 0) -> Iterator[Thing]:
    if depth > DEEPEST_WRAPPING:
        return
    if isinstance(data, dict):
        yield data
        data = [data.get(key) for key in WRAPPERS]
    for item in data if isinstance(data, list) else ():
        yield from _unwrapped(item, depth + 1)


def _salvaged(script: str) -> list[Thing]:
    """What a script with a stray comma, quote or comment says of its one article."""
    members: dict[str, list[str]] = {"@type": [], "datePublished": []}
    for key, value in MEMBER.findall(script):
        members[key].append(value)
    if len(set(members["datePublished"])) != 1:
        return []
    return [{"@type": members["@type"], "datePublished": members["datePublished"][0]}]


def is_an_article(thing: Thing) -> bool:
    return bool(ARTICLE_TYPE.search(str(thing.get("@type"))))


def _values_of(things: list[Thing], key: str) -> Iterator[str]:
    for thing in things:
        value = thing.get(key)
        value = value[0] if value and isinstance(value, list) else value
        if value := value.get("@value") if isinstance(value, dict) else value:
            yield unescape(str(value))
