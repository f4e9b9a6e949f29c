import threading

from searchsite.search.backends import backend
from searchsite.text.ids import stable_id
from tests.crawler.scenarios import scenario, sitemap
from tests.support.web_server import moved


def chain(site, *paths):
    for path, following in zip(paths, [*paths[1:], None], strict=True):
        site.page(path, "otter", [following] if following else [])


@scenario
def test_a_page_takes_the_depth_and_parent_of_its_shortest_way(site):
    chain(site, "/a", "/b", "/c")
    site.page("/", links=["/a", "/short"])
    site.page("/short", links=["/c"])
    yield site.crawl()
    assert [site.way(path) for path in ("/", "/b", "/c")] == [(0, None), (2, "/a"), (2, "/short")]
    assert sorted(site.paths()) == ["/", "/a", "/b", "/c", "/short"]


@scenario
def test_a_shorter_way_that_is_found_late_brings_the_pages_below_within_the_limit(site):
    chain(site, "/a", "/b", "/c", "/d", "/e")
    site.page("/", links=["/a", "/slow"])
    site.page("/slow", links=["/c"])
    slow, deep, long_way_taken = site.answers["/slow"], site.answers["/c"], threading.Event()
    site.answers["/c"] = lambda asked: long_way_taken.set() or deep
    site.answers["/slow"] = lambda asked: long_way_taken.wait(25) and slow
    yield site.crawl(depth=3)
    assert (site.way("/c"), site.way("/d")) == ((2, "/slow"), (3, "/c"))
    assert (site.state("/d"), site.state("/e")) == ("indexed", "skipped")
    assert site.paths().count("/c") == 1


@scenario
def test_pages_whose_link_is_lost_take_the_next_shortest_way(site):
    chain(site, "/a", "/b", "/c", "/d")
    site.page("/", links=["/a", "/c"])
    yield site.crawl()
    assert site.way("/d") == (2, "/c")
    site.page("/", links=["/a"])
    yield site.crawl()
    assert (site.way("/c"), site.way("/d")) == ((3, "/b"), (4, "/c"))


@scenario
def test_a_sitemaps_entry_keeps_depth_one_when_it_loses_its_link(site):
    chain(site, "/a", "/b", "/listed")
    site.page("/", links=["/a", "/listed"])
    site.answers["/sitemap.xml"] = sitemap(site.url("/listed"))
    yield site.crawl()
    assert site.way("/listed") == (1, "/")
    site.page("/", links=["/a"])
    yield site.crawl()
    assert site.way("/listed") == (1, "/sitemap.xml")


@scenario
def test_a_new_link_brings_unchanged_pages_nearer(site):
    chain(site, "/", "/a", "/b", "/c", "/d")
    yield site.crawl(depth=3)
    site.page("/", links=["/a", "/c"])
    yield site.crawl()
    assert (site.way("/c"), site.way("/d"), site.state("/d")) == ((1, "/"), (2, "/c"), "indexed")


@scenario
def test_the_index_learns_of_a_new_depth(site):
    def depth_in_the_index():
        url_id = stable_id(site.url("/c"))
        return backend().reader().features([url_id], ()).numbers["depth"][url_id]

    chain(site, "/", "/a", "/b", "/c")
    for links, depth in ((["/a"], 3), (["/a", "/b"], 2), (["/a"], 3)):
        site.page("/", links=links)
        yield site.crawl()
        assert depth_in_the_index() == depth


@scenario
def test_redirects_add_no_depth(site):
    site.page("/", links=["/old"])
    site.answers |= {"/old": moved("/older", 302), "/older": moved("new", 308)}
    site.page("/new")
    yield site.crawl(depth=1)
    assert (site.state("/old"), site.state("/new"), site.way("/new")) == ("redirect", "indexed", (1, "/"))


@scenario
def test_depth_0_is_the_seed_alone(site):
    chain(site, "/", "/a")
    site.page("/listed")
    site.answers["/sitemap.xml"] = sitemap(site.url("/listed"))
    yield site.crawl(depth=0)
    assert site.paths() == ["/"]
    assert "depth" in site.reason("/a")


@scenario
def test_a_changed_depth_takes_pages_in_and_out(site):
    chain(site, "/", "/a", "/b")
    yield site.crawl(depth=1)
    assert site.found("otter") == ["/", "/a"]
    yield site.crawl(depth=2)
    assert site.found("otter") == ["/", "/a", "/b"]
    yield site.crawl(depth=0)
    assert (site.found("otter"), site.paths()) == (["/"], ["/"])


@scenario
def test_the_page_limit_is_exact_and_spent_breadth_first(site):
    site.tree(40)
    site.answers["/sitemap.xml"] = sitemap(site.url("/n/1"))
    yield site.crawl(pages=5)
    assert sorted(site.paths()) == ["/", "/n/1", "/n/2", "/n/3", "/n/4"]
    assert (site.state("/n/5"), "limit" in site.reason("/n/5")) == ("queued", True)
    yield site.crawl(pages=100)
    assert len(site.paths()) == len(set(site.paths())) == 40


@scenario
def test_spellings_of_one_url_are_fetched_once(site):
    spellings = ["/a?x=1&y=2", "/a?y=2&x=1#top", "/b/../a?x=1&y=2&utm_source=mail", site.url("/%61?x=1&y=2")]
    site.page("/", links=[*spellings, site.url("/b/../a?x=1&y=2")])
    site.page("/a")
    yield site.crawl()
    assert site.paths() == ["/", "/a?x=1&y=2"]
