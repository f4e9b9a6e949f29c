import gzip

from tests.crawler.scenarios import scenario, sitemap
from tests.support.web_server import Answer, moved, page_html, plain


def unlinked(site, *paths):
    site.page("/")
    for path in paths:
        site.page(path, "otter")
    return [site.url(path) for path in paths]


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


@scenario
def test_a_sitemaps_entries_have_depth_1_and_must_be_in_scope(site, new_site):
    other = new_site()
    site.answers["/sitemap.xml"] = sitemap(*unlinked(site, "/a"), other.url(), "not a URL://")
    yield site.crawl()
    assert (site.found("otter"), site.way("/a")[0], other.asked) == (["/a"], 1, [])


@scenario
def test_sitemaps_are_found_through_robots_txt_and_indexes_and_judged_by_content(site):
    zipped, text, mistyped = unlinked(site, "/a", "/b", "/c")
    site.answers |= {
        "/robots.txt": plain(f"Sitemap: {site.url('/maps')}"),
        "/maps": sitemap(*map(site.url, ("/one.xml", "/two", "/three.gz", "/maps")), tag="sitemap"),
        "/one.xml": Answer(gzip.compress(sitemap(zipped).body.encode()), type="application/octet-stream"),
        "/two": plain(f"\ufeff{text}\r\n"),
        "/three.gz": Answer("\n " + sitemap(mistyped).body),
    }
    yield site.crawl()
    assert site.found("otter") == ["/a", "/b", "/c"]
    assert site.paths().count("/maps") == 1


@scenario
def test_the_sitemaps_in_robots_txt_are_read_though_sitemap_xml_is_banned(site):
    site.answers["/map"] = sitemap(*unlinked(site, "/a"))
    site.answers["/robots.txt"] = plain(f"User-agent: *\nDisallow: /*.xml\nSitemap: {site.url('/map')}")
    yield site.crawl()
    assert site.found("otter") == ["/a"]


@scenario
def test_a_sitemap_that_has_moved_is_followed(site):
    site.answers |= {"/sitemap.xml": moved("/map"), "/map": sitemap(*unlinked(site, "/a"))}
    yield site.crawl()
    assert site.found("otter") == ["/a"]


@scenario
def test_a_sitemap_at_the_root_serves_a_site_in_a_folder(site):
    site.answers["/sitemap.xml"] = sitemap(*unlinked(site, "/docs/a", "/shop/b"))
    site.page("/docs/")
    yield site.crawl("/docs/")
    assert site.found("otter") == ["/docs/a"]


@scenario
def test_a_sitemap_may_be_the_seed(site):
    site.answers["/sitemap.xml"] = sitemap(*unlinked(site, "/a"))
    yield site.crawl("/sitemap.xml")
    assert (site.found("otter"), site.row("/sitemap.xml").status.problem) == (["/a"], "")


@scenario
def test_a_gzipped_or_plain_sitemap_may_be_the_seed(new_site):
    zipped, mistyped, text = sites = new_site(), new_site(), new_site()
    for site, kind in ((zipped, "application/gzip"), (mistyped, "application/octet-stream")):
        site.answers["/map"] = Answer(gzip.compress(sitemap(*unlinked(site, "/a")).body.encode()), type=kind)
    text.answers["/map"] = plain("\n".join(unlinked(text, "/a")))
    yield [seed for site in sites for seed in site.crawl("/map")]
    assert [(site.found("otter"), site.row("/map").status.problem) for site in sites] == 3 * [(["/a"], "")]


@scenario
def test_rss_and_atom_feeds_lead_to_pages_and_are_not_indexed(site):
    first, second = unlinked(site, "/a", "/b")
    site.page("/", links=["/atom"], head='<link rel="alternate" type="application/rss+xml" href="/rss">')
    rss = f'<rss version="2.0"><channel><item><title>otter</title><link>{first}</link></item></channel></rss>'
    atom = f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="{second}"/></entry></feed>'
    site.answers |= {"/rss": Answer(rss, type="text/xml"), "/atom": Answer(atom, type="application/atom+xml")}
    yield site.crawl()
    assert (site.found("otter"), site.way("/a")[0], site.way("/b")[0]) == (["/a", "/b"], 1, 1)


@scenario
def test_links_are_relative_to_the_base_element(site):
    unlinked(site, "/docs/a")
    site.page("/", links=["a"], head='<base href="/docs/">')
    yield site.crawl()
    assert site.paths() == ["/", "/docs/a"]


@scenario
def test_a_meta_refresh_is_a_redirect(site):
    unlinked(site, "/new")
    site.answers["/"] = Answer("""<meta http-equiv="Refresh" content="0; URL='/new'">""")
    yield site.crawl(depth=0)
    assert (site.state("/"), site.found("otter")) == ("redirect", ["/new"])


@scenario
def test_a_refresh_header_is_a_redirect(site):
    unlinked(site, "/new")
    site.answers["/"] = Answer("<p>One moment</p>", headers={"Refresh": "0; url=/new"})
    yield site.crawl()
    assert (site.state("/"), site.found("otter")) == ("redirect", ["/new"])


@scenario
def test_frames_are_followed(site):
    unlinked(site, "/inner")
    site.answers["/"] = Answer('<html><frameset><frame src="/outer"></frameset></html>')
    site.page("/outer", '<iframe src="/inner"></iframe>')
    yield site.crawl()
    assert site.found("otter") == ["/inner"]


@scenario
def test_a_cookie_wall_that_redirects_to_itself_is_passed(site):
    page = Answer(page_html("wall", "otter"))
    site.answers["/"] = lambda asked: page if asked.headers["Cookie"] else moved("/", 302, **{"Set-Cookie": "seen=1"})
    yield site.crawl()
    assert site.found("otter") == ["/"]


@scenario
def test_a_cookie_wall_that_goes_by_another_page_is_passed(site):
    site.page("/", "otter", ["/a"])
    site.page("/a", "otter")
    page = site.answers["/"]
    site.answers["/"] = lambda asked: page if asked.headers["Cookie"] else moved("/gate/set", 302)
    site.answers["/gate/set"] = moved("/", 302, **{"Set-Cookie": "seen=1; Path=/"})
    for _ in range(2):
        yield site.crawl()
        assert (site.found("otter"), site.row().status.problem) == (["/", "/a"], "")


@scenario
def test_a_page_gives_way_to_its_canonical_url(site):
    site.page("/", links=["/print"])
    site.answers["/print"] = Answer(page_html("story", "otter, for print", head=canonical("/story")))
    site.answers["/story"] = Answer(page_html("story", "otter"))
    yield site.crawl()
    assert (site.found("otter"), site.state("/print")) == (["/story"], "duplicate")


@scenario
def test_a_header_may_name_the_canonical_url(site):
    site.page("/", links=["/a"])
    site.page("/a", "otter", headers={"Link": '</a.css>; rel=preload, </original>; rel="canonical"'})
    site.page("/original", "otter")
    yield site.crawl()
    assert site.found("otter") == ["/original"]


@scenario
def test_canonical_urls_that_loop_leave_one_result(site):
    site.page("/", links=["/a", "/b"])
    site.answers["/a"] = Answer(page_html("loop", "otter", head=canonical("/b")))
    site.answers["/b"] = Answer(page_html("loop", "otter", head=canonical("/a")))
    yield site.crawl()
    assert len(site.found("otter")) == 1


@scenario
def test_a_canonical_url_that_is_doubled_foreign_missing_or_not_http_loses_no_page(site, new_site):
    other = new_site()
    heads = {
        "/doubled": canonical("/") + canonical("/foreign"),
        "/file": canonical("file:///usr/share/doc/index.html"),
        "/foreign": canonical(other.url()),
        "/missing": canonical("/nowhere"),
    }
    site.page("/", links=heads)
    for path, head in heads.items():
        site.page(path, "otter", head=head)
    yield site.crawl()
    assert (site.found("otter"), other.asked) == (list(heads), [])
