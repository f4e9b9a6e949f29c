from searchsite.corpus.sites import reporting
from searchsite.corpus.viewers import OPERATOR
from searchsite.operations.diagnosis import why
from tests.crawler.scenarios import scenario
from tests.support.web_server import Answer, moved

FRESH = '<meta name="robots" content="noindex,nofollow">'


@scenario
def test_a_wikis_tools_are_not_fetched_unless_a_page_redirects_there_or_they_are_included(site):
    history, release = "/wiki/Otters?action=history", "/a/b/src/tag/v1"
    site.page("/", links=["/wiki/Otters", history, "/latest"])
    site.answers["/latest"] = moved(release, 302)
    for path in ("/wiki/Otters", history, release):
        site.page(path, "otter")
    yield site.crawl()
    assert (site.found("otter"), history in site.paths()) == ([release, "/wiki/Otters"], False)
    assert site.reason(history) == "a diff, a history or an old revision"
    yield site.crawl(include="*")
    assert history in site.found("otter")


@scenario
def test_a_site_of_noindex_pages_says_so_and_the_option_has_them_read_again(site):
    index = "/doku.php?do=index"
    site.page("/", "otter", ["/a", "/file.txt", index], head=FRESH)
    site.page("/a", "otter", head=FRESH)
    site.page(index, "otter", ["/unlinked"], head=FRESH)
    site.page("/unlinked", "otter", head=FRESH)
    site.answers["/file.txt"] = Answer("An otter.", type="text/plain", headers={"X-Robots-Tag": "noindex"})
    yield site.crawl()
    assert "marked noindex" in " ".join(reporting.notices(site.row()))
    assert why.explain(site.url(), viewer=OPERATOR).fix.changes == {"noindex": "ignore"}
    yield site.crawl(noindex="ignore")
    assert (site.found("otter"), reporting.notices(site.row())) == (["/", "/a", "/file.txt", "/unlinked"], [])
    yield site.crawl(noindex="obey")
    assert site.found("otter") == []
