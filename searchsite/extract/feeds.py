"""Sitemaps and feeds, recognised by their content: servers name and type them carelessly."""

import io
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any, NamedTuple

from lxml import etree

from searchsite.extract import UnreadableError
from searchsite.reasons import Reason
from searchsite.text.analysis.dates import parse_date
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import MAX_LINK_TEXT_LENGTH
from searchsite.text.inputs.files import evident_encoding
from searchsite.text.urls import resolve

MAX_FEED_BYTES = 10 * 1024 * 1024
MAX_ENTRIES = 200_000
END_OF_A_DAY = timedelta(hours=24 + 12)  # in the westernmost zone
ROOT = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*+<(?:\w+:)?(\w+)", re.DOTALL)
# After a script's warnings, a second byte order mark or a long comment.
LATE_ROOT = re.compile(rb"<(urlset|sitemapindex|rss|feed)(?:\s+(?:xmlns|version|xsi:|xml:)[^<>]*)?>\s*<")
LATEST_ROOT = 65_536
URL_LIST = re.compile(r"(?:\s|#.*)*+https?://\S+[ \t]*(?:[\r\n]|$)", re.IGNORECASE)
UNDEFINED = re.compile(rb"&(?!(?:#\w+|amp|lt|gt|quot|apos);)(?![^<]{0,2048}\]\]>)")
KINDS = {"urlset": "sitemap", "sitemapindex": "sitemap", "rss": "feed", "feed": "feed", "RDF": "feed"}


class Entry(NamedTuple):
    url: str
    is_feed: bool = False  # another sitemap or feed, and no page
    title: str = ""
    modified: datetime | None = None  # at the latest, so it may lie ahead
    published: datetime | None = None


def kind_of(body: bytes, *, expected: bool) -> str:
    """ "sitemap", "feed", or nothing. A list of bare URLs is a sitemap only where one is `expected`."""
    start = body[:4096].decode(evident_encoding(body) or "utf-8", errors="replace")
    root = ROOT.match(start)
    if root and (root[1] in KINDS or root[1].lower() == "html"):
        return KINDS.get(root[1], "")
    if not expected:
        return ""
    if URL_LIST.match(start):
        return "sitemap"
    late = LATE_ROOT.search(body, 0, LATEST_ROOT)
    return KINDS[late[1].decode()] if late else ""


def entries_of(body: bytes, kind: str, url: str, now: datetime) -> list[Entry]:
    # Counted before any URL is resolved, which takes most of the time.
    listed = list(islice(_feed_entries(body) if kind == "feed" else _sitemap_entries(body), MAX_ENTRIES + 1))
    if len(listed) > MAX_ENTRIES:
        raise UnreadableError(f"it lists more than {MAX_ENTRIES:,} URLs", Reason.TOO_LARGE)
    entries = []
    for href, is_feed, title, modified, published in listed:
        if href and (target := resolve(url, href)[0]):
            dates = _latest_time(modified or published, now), parse_date(published, now) if published else None
            entries.append(Entry(target, is_feed, clean(title)[:MAX_LINK_TEXT_LENGTH], *dates))
    return entries


def _latest_time(text: str, now: datetime) -> datetime | None:
    """A day without a time may stand for an edit after this morning's visit."""
    moment = parse_date(text, now) if text else None
    return moment + END_OF_A_DAY if moment and (moment.time() == time() or "T00:00:00" in text) else moment


def _sitemap_entries(body: bytes) -> Iterator[tuple[str, bool, str, str, str]]:
    encoding = evident_encoding(body)
    if encoding:
        body = body.decode(encoding, errors="replace").encode()
    if URL_LIST.match(body[:4096].decode(errors="replace")):
        lines = map(str.strip, body.decode(errors="replace").splitlines())
        yield from ((line, False, "", "", "") for line in lines if "://" in line and not line.startswith("#"))
        return
    # After one bare & or HTML entity, libxml2 would drop the & from every URL.
    body = UNDEFINED.sub(b"&amp;", _from_the_root(body))
    # Real UTF-16 was recoded above, and .NET declares UTF-16 for files that are in UTF-8.
    is_recoded = encoding or b"utf-16" in body[:100].lower()
    items = etree.iterparse(
        io.BytesIO(body), tag=("{*}url", "{*}sitemap"), recover=True, resolve_entities=False, no_network=True,
        remove_comments=True, encoding="utf-8" if is_recoded else None,
    )  # fmt: skip
    try:
        for _, item in items:
            facts = {child.tag.rpartition("}")[2]: child for child in item.iterchildren(etree.Element, reversed=True)}
            href, modified = (facts[name].text or "" if name in facts else "" for name in ("loc", "lastmod"))
            title, published = (
                facts["news"].findtext(path, "") if "news" in facts else ""
                for path in ("{*}title", "{*}publication_date")
            )
            # Sitemaps are also listed as pages, and a gzipped one would then be skipped for its type.
            is_feed = item.tag.endswith("sitemap") or href.rstrip().endswith(".xml.gz")
            yield href.strip(), is_feed, title, modified, published
            item.clear()
    except etree.XMLSyntaxError:
        return  # the entries before the error are kept


def _from_the_root(body: bytes) -> bytes:
    body = body.lstrip()
    root = ROOT.match(body[:4096].decode(errors="replace"))
    late = None if root and root[1] in KINDS else LATE_ROOT.search(body, 0, LATEST_ROOT)
    return body[late.start() :] if late else body


def _feed_entries(body: bytes) -> Iterator[tuple[str, bool, str, str, str]]:
    import feedparser

    if len(body) > MAX_FEED_BYTES:
        raise UnreadableError(f"a feed larger than {MAX_FEED_BYTES >> 20} MB", Reason.TOO_LARGE)
    # A stream: given bytes, feedparser would try them as a file's name. Its own dates are not used: it misreads some.
    entry: Any
    for entry in feedparser.parse(io.BytesIO(body), sanitize_html=False, resolve_relative_uris=False).entries:
        modified = entry["updated"] if "updated" in entry else ""  # noqa: SIM401 (its get() warns)
        published = entry.get("published") or modified  # dc:date counts as "updated", and Atom may give only that
        yield entry.get("link", ""), False, entry.get("title", ""), modified, published
