"""Sitemaps and feeds, told by their content: servers name and type them carelessly."""

import io
import re
import zlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from lxml import etree

from crawler.extract import UnreadableError
from searchsite.text.dates import parse_date
from searchsite.text.documents import MAX_LINK_TEXT_LENGTH
from searchsite.text.files import evident_encoding
from searchsite.text.tokens import clean
from searchsite.text.urls import resolve

MAX_LISTING_BYTES = 50 * 1024 * 1024
MAX_FEED_BYTES = 10 * 1024 * 1024
MAX_ENTRIES = 200_000
ROOT = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*+<(?:\w+:)?(\w+)", re.DOTALL)
KINDS = {"urlset": "sitemap", "sitemapindex": "sitemap", "rss": "feed", "feed": "feed", "RDF": "feed"}


class Entry(NamedTuple):
    url: str
    is_listing: bool = False
    title: str = ""
    modified: datetime | None = None
    published: datetime | None = None


def unpacked(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_LISTING_BYTES + 1)
    except zlib.error:
        raise UnreadableError("its gzip data is damaged") from None
    if len(body) > MAX_LISTING_BYTES:
        raise UnreadableError(f"larger than {MAX_LISTING_BYTES >> 20} MB")
    return body


def kind_of(body: bytes, *, expected: bool) -> str:
    """ "sitemap", "feed", or nothing. A list of bare URLs is a sitemap only where one is `expected`."""
    start = body[:4096].decode(evident_encoding(body) or "utf-8", errors="replace")
    if root := ROOT.match(start):
        return KINDS.get(root[1], "")
    return "sitemap" if expected and start.lstrip().startswith(("http://", "https://")) else ""


def entries_of(body: bytes, kind: str, url: str, now: datetime) -> list[Entry]:
    raw = _feed_entries(body) if kind == "feed" else _sitemap_entries(body)
    entries = []
    for href, is_listing, title, modified, published in raw:
        if href and (target := resolve(url, href)[0]):
            dates = (parse_date(text, now) if text else None for text in (modified or published, published))
            entries.append(Entry(target, is_listing, clean(title)[:MAX_LINK_TEXT_LENGTH], *dates))
        if len(entries) > MAX_ENTRIES:
            raise UnreadableError(f"it lists more than {MAX_ENTRIES:,} URLs")
    return entries


def _sitemap_entries(body: bytes) -> Iterator[tuple[str, bool, str, str, str]]:
    encoding = evident_encoding(body)
    if encoding:
        body = body.decode(encoding, errors="replace").encode()
    body = body.lstrip()
    if not body.startswith(b"<"):
        yield from (
            (line.strip(), False, "", "", "") for line in body.decode(errors="replace").splitlines() if "://" in line
        )
        return
    body = re.sub(rb"&(?!#?\w+;)(?![^<]{0,2048}\]\]>)", b"&amp;", body)  # a bare & would cost the URL its query
    items = etree.iterparse(
        io.BytesIO(body), tag=("{*}url", "{*}sitemap"), recover=True, resolve_entities=False, no_network=True,
        encoding="utf-8" if encoding else None,
    )  # fmt: skip
    try:
        for _, item in items:
            facts = (item.findtext(path) or "" for path in ("{*}loc", "{*}news/{*}title", "{*}lastmod"))
            href, title, modified = facts
            published = item.findtext("{*}news/{*}publication_date") or ""
            yield href.strip(), item.tag.endswith("sitemap"), title, modified, published
            item.clear()
    except etree.XMLSyntaxError:
        return  # what came before the fault stands


def _feed_entries(body: bytes) -> Iterator[tuple[str, bool, str, str, str]]:
    import feedparser

    if len(body) > MAX_FEED_BYTES:
        raise UnreadableError(f"a feed larger than {MAX_FEED_BYTES >> 20} MB")
    # A stream: given bytes, feedparser would try them as a file's name. Its own dates are not used: it misreads some.
    entry: Any
    for entry in feedparser.parse(io.BytesIO(body), sanitize_html=False, resolve_relative_uris=False).entries:
        modified = entry["updated"] if "updated" in entry else ""  # noqa: SIM401 (its get() warns)
        yield entry.get("link", ""), False, entry.get("title", ""), modified, entry.get("published", "")
