from searchsite.corpus.models import Host
from searchsite.corpus.sites import registry
from tests.crawler.scenarios import scenario, sitemap
from tests.support.web_server import Answer, moved, page_html, plain


def manual(site):
    site.page("/", "otter", ["/docs/"])
    site.page("/docs/", "otter", ["a", "old/b", "/docs-old/c", "/"])
    for path in ("/docs/a", "/docs/old/b", "/docs-old/c"):
        site.page(path, "otter")


@scenario
def test_the_default_scope_is_the_seeds_folder_and_a_wider_one_adds_the_rest(site):
    manual(site)
    yield site.crawl("/docs/")
    assert sorted(site.paths()) == site.found("otter") == ["/docs/", "/docs/a", "/docs/old/b"]
    assert "scope" in site.reason("/docs-old/c")
    yield site.crawl("/docs/", scope="host")
    assert len(site.found("otter")) == 5
    yield site.crawl("/docs/", scope="path")
    assert site.found("otter") == ["/docs/", "/docs/a", "/docs/old/b"]


@scenario
def test_scope_host_keeps_to_the_seeds_port(site, new_site):
    other = new_site()
    site.page("/", links=[other.url(), "/away"])
    site.answers["/away"] = moved(other.url("/landing"))
    yield site.crawl(scope="host")
    assert (other.asked, other.state("/"), other.state("/landing")) == ([], "skipped", "skipped")


@scenario
def test_exclusions_are_remembered_until_they_are_changed(site):
    manual(site)
    yield site.crawl(exclude="*/old/*,/docs-old/*")
    yield site.crawl()
    assert sorted(site.paths()) == ["/", "/docs/", "/docs/a"]
    yield site.crawl(exclude="*/a")
    assert site.found("otter") == ["/", "/docs-old/c", "/docs/", "/docs/old/b"]


@scenario
def test_only_included_pages_are_fetched_beside_the_seed(site):
    manual(site)
    yield site.crawl(include="*/docs/*")
    assert sorted(site.paths()) == ["/", "/docs/", "/docs/a", "/docs/old/b"]


@scenario
def test_a_seed_that_redirects_takes_its_scope_along(site, new_site):
    new_home = new_site()
    manual(new_home)
    site.answers |= {"/": moved("/hop", 302), "/hop": moved(new_home.url("/docs/"))}
    for _ in range(2):
        yield site.crawl()
        assert new_home.found("otter") == ["/docs/", "/docs/a", "/docs/old/b"]
        assert (new_home.way("/docs/"), site.row().status.problem) == ((0, None), "")


@scenario
def test_a_seed_without_its_last_slash_means_the_folder(site):
    manual(site)
    site.answers |= {"/docs": moved("/docs/"), "/sitemap.xml": sitemap(site.url("/docs-old/c"))}
    yield site.crawl("/docs")
    assert site.found("otter") == sorted(site.paths()[1:]) == ["/docs/", "/docs/a", "/docs/old/b"]


@scenario
def test_a_site_that_moves_for_good_is_indexed_at_its_new_place_alone(site, new_site):
    new_home = new_site()
    site.tree(6, "otter")
    yield site.crawl()
    new_home.answers, site.answers = site.answers, {}
    site.otherwise = lambda asked: moved(new_home.url(asked.path))
    yield site.crawl()
    assert (len(new_home.found("otter")), site.found("otter")) == (6, [])


@scenario
def test_overlapping_sites_share_each_fetch_and_a_page_lives_while_either_holds_it(site):
    manual(site)
    yield site.crawl() + site.crawl("/docs/")
    assert len(site.paths()) == len(set(site.paths())) == 5
    assert site.way("/docs/a") == (1, "/docs/")
    registry.remove(site.row("/"))
    yield site.crawl("/docs/")
    assert site.found("otter") == ["/docs/", "/docs/a", "/docs/old/b"]


@scenario
def test_a_site_inside_a_known_one_holds_pages_that_have_not_changed(site):
    manual(site)
    yield site.crawl()
    yield site.crawl("/docs/")
    registry.remove(site.row("/"))
    assert [site.state(path) == "indexed" for path in ("/", "/docs/a", "/docs/old/b")] == [False, True, True]


@scenario
def test_scope_web_visits_new_hosts_before_it_goes_deeper_into_one(site, new_site):
    others = [new_site() for _ in range(3)]
    site.page("/", links=[*(f"/n/{number}" for number in range(20)), *(other.url() for other in others)])
    for other in others:
        other.tree(10)
    yield site.crawl(scope="web", pages=4)
    assert [each.paths() for each in (site, *others)] == [["/"]] * 4


@scenario
def test_hosts_count_their_pages_and_their_links_from_and_to_others(site, new_site):
    other = new_site()
    site.page("/", links=["/a", other.url(), other.url("/b")])
    site.page("/a")
    other.page("/", links=[site.url()])
    other.page("/b")
    yield site.crawl(scope="web")
    counts = Host.objects.values_list("pages", "links_in", "links_out")
    assert (counts.get(name=site.host), counts.get(name=other.host)) == ((2, 1, 2), (2, 2, 1))


def test_scope_domain_takes_every_host_of_the_domain_with_its_own_robots_txt_and_sitemaps(orbweave, site):
    proxy, www, docs = site, "http://www.acme.localhost", "http://docs.acme.localhost:81"
    strangers = ["http://notacme.localhost/", "http://acme.other.localhost/"]
    pages = {f"{www}/en/": ["/top", f"{docs}/", *strangers], f"{www}/top": [], f"{docs}/": ["/banned"]}
    pages |= {f"{docs}/listed": [], f"{docs}/named": []}
    proxy.answers = {url: Answer(page_html(url, "otter", links)) for url, links in pages.items()} | {
        "http://acme.localhost/": moved(f"{www}/en/"),
        f"{docs}/robots.txt": plain(f"User-agent: *\nDisallow: /banned\nSitemap: {docs}/more.xml"),
        f"{docs}/sitemap.xml": sitemap(f"{docs}/listed"),
        f"{docs}/more.xml": sitemap(f"{docs}/named"),
    }
    orbweave.crawl(seeds="http://acme.localhost/", scope="domain", proxy=proxy.origin)
    assert {result["url"] for result in orbweave.api("search", q="otter")["results"]} == set(pages)
    assert not [url for url in (*strangers, f"{docs}/banned") if proxy.requests(url)]
