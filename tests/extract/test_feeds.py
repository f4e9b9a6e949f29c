import gzip
from datetime import UTC, datetime

import pytest

from crawler.download.packing import decompress
from searchsite.extract import UnreadableError, feeds
from searchsite.extract.feeds import entries_of, kind_of

NOW = datetime(2025, 6, 1, tzinfo=UTC)
SITEMAP = (
    '<?xml version="1.0"?><!-- made --><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    "<url><loc> https://example.org/a?x=1&amp;y=2 </loc></url></urlset>"
)


def entries(body):
    body = decompress(body, (), 10_000).body
    return entries_of(body, kind_of(body, expected=True), "https://example.org/map", NOW)


@pytest.mark.parametrize(
    "body",
    [
        SITEMAP.encode(),
        SITEMAP.encode("utf-16"),
        b"\xef\xbb\xbf\n  " + SITEMAP.encode(),
        gzip.compress(SITEMAP.encode()),
        gzip.compress(gzip.compress(SITEMAP.encode())),
        gzip.compress(SITEMAP[:120].encode()) + gzip.compress(SITEMAP[120:].encode()) + b"<!-- cached -->",
        b"<br />\n<b>Warning</b>: Undefined index<br />\n" + SITEMAP.encode(),
        b"\n\xef\xbb\xbf" + SITEMAP.encode(),
        SITEMAP.replace("made", "made " * 1000).encode(),
        SITEMAP.replace("?>", ' encoding="utf-16"?>').encode(),
        SITEMAP.replace("<loc>", "<title>&nbsp;</title><loc><!-- new -->").encode(),
        b"# see https://example.org/b\nhttps://example.org/a?x=1&y=2",
        b'Notice: no date\n<rss version="2.0"><channel><item><link>/a?x=1&amp;y=2</link></item></channel></rss>',
        SITEMAP.replace("&amp;", "&").encode(),
        SITEMAP.replace("</urlset>", "<url><lo").encode(),
        b"<urlset><url><loc><![CDATA[/a?x=1&y=2]]></loc></url></urlset>",
        b"https://example.org/a?x=1&y=2\r\n\r\nnonsense\r\n",
        b"<rss><channel><item><link>/a?x=1&amp;y=2</link></item></channel></rss>",
        b'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/a?x=1&amp;y=2"/></entry></feed>',
    ],
)
def test_a_listing_is_read_in_any_of_its_forms(body):
    assert [entry.url for entry in entries(body)] == ["https://example.org/a?x=1&y=2"]


def test_a_gzipped_sitemap_that_is_listed_as_a_page_is_a_sitemap():
    found = entries(b"<urlset><url><loc>/more.xml.gz</loc></url><url><loc>/a</loc></url></urlset>")
    assert [entry.is_feed for entry in found] == [True, False]


@pytest.mark.parametrize("tag", ["pubDate", "dc:date"])
def test_a_feeds_date_is_not_misread(tag):
    item = f"<item><title>Flood</title><link>/a</link><{tag}>2024/3/17 09:30:00</{tag}></item>"
    [entry] = entries(f"<rss><channel>{item}</channel></rss>".encode())
    assert (entry.title, entry.published) == ("Flood", datetime(2024, 3, 17, 9, 30, tzinfo=UTC))


@pytest.mark.parametrize(
    ("lastmod", "is_later"),
    [("2025-05-20", True), ("2025-05-20T00:00:00+00:00", True), ("2025-05-20T08:00:00Z", False), ("2025-05-18", False)],
)
def test_a_day_without_a_time_may_be_later_than_a_visit_on_that_day(lastmod, is_later):
    [entry] = entries(f"<urlset><url><loc>/a</loc><lastmod>{lastmod}</lastmod></url></urlset>".encode())
    assert (entry.modified > datetime(2025, 5, 20, 23, tzinfo=UTC)) is is_later


def test_a_sitemap_past_the_limit_is_refused_before_its_urls_are_resolved(monkeypatch):
    monkeypatch.setattr(feeds, "MAX_ENTRIES", 2)
    monkeypatch.delattr(feeds, "resolve")
    with pytest.raises(UnreadableError, match="more than 2 URLs"):
        entries(b"<urlset>" + b"<url><loc>/a</loc></url>" * 3 + b"</urlset>")


def test_an_entity_reads_no_local_file(tmp_path):
    (tmp_path / "secret").write_text("aardvark")
    doctype = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    found = entries(f"{doctype}<urlset><url><loc>/a&e;</loc></url></urlset>".encode())
    assert [entry.url for entry in found] == ["https://example.org/a&e"]


def test_a_page_is_no_listing():
    assert kind_of(b"<!DOCTYPE html><html>", expected=True) == ""
    assert kind_of(b"https://example.org/ is a site", expected=False) == ""


def test_a_gzip_bomb_is_unpacked_only_to_the_limit():
    assert len(decompress(gzip.compress(bytes(10**6)) * 2, (), 10_000).body) == 10_001
