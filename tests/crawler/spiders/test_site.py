import gzip
import json
import signal

import pytest

from benchmarks.services import wait_for
from tests.support.installation import path_of
from tests.support.web_server import Answer, moved, plain


@pytest.fixture
def owner(new_installation):
    return new_installation(None)


def crawl(owner, url, name="site.jsonl", **arguments):
    """The pages by path, and the closing line."""
    path = owner.folder / name
    owner.crawl("site", "-O", path, url=url, **arguments)
    *pages, closing = map(json.loads, (gzip.open if name.endswith(".gz") else open)(path, "rb").readlines())
    return {path_of(page["url"]): page for page in pages}, closing


def test_an_owners_crawl_writes_one_hosts_pages_and_makes_no_home(owner, orbweave, site, new_site):
    elsewhere = new_site()
    head = '<meta name="description" content="Of otters"><meta name="keywords" content="otter, river">'
    links = [("/holt#door", "The holt"), "/gone", "/old", "/hidden", elsewhere.url()]
    site.page("/", '<p>Otters swim.</p><img src="/o.png" alt="An otter">', links, title="Otters", head=head)
    site.page("/holt", '<h2 id="door">Door</h2>')
    site.page("/hidden", head='<meta name="robots" content="noindex">')
    site.page("/mapped")
    site.answers["/old"] = moved("/holt")
    site.answers["/sitemap.xml"] = Answer(f"<urlset><url><loc>{site.url('/mapped')}</loc></url></urlset>")

    pages, closing = crawl(owner, site.url())

    assert closing == {"format": "orbweave-site", "version": 1, "site": site.url(), "pages": 3}
    assert sorted(pages) == ["/", "/holt", "/mapped"]
    front = pages["/"]
    assert (front["title"], front["description"], front["keywords"]) == ("Otters", "Of otters", ["otter", "river"])
    assert "Otters swim." in front["text"]
    assert front["images"] == [{"url": site.url("/o.png"), "alt": "An otter"}]
    assert {"url": site.url("/holt#door"), "text": "The holt"} in front["links"]
    assert elsewhere.asked == []
    assert not owner.home.exists()

    orbweave.manage("import_site", owner.folder / "site.jsonl")
    assert orbweave.search("swim") == ["/"]


def test_an_owner_may_ignore_robots_txt_exclude_paths_and_keep_the_start_of_each_text(owner, site):
    site.answers["/robots.txt"] = plain("User-agent: *\nDisallow: /banned")
    site.page("/", links=["/banned", "/drafts/1"])
    site.page("/banned")
    site.page("/drafts/1")

    whole, _ = crawl(owner, site.url())
    site.asked.clear()
    cut, _ = crawl(owner, site.url(), "site.jsonl.gz", robots="ignore", exclude="/drafts/*", max_text=50)

    assert sorted(whole) == ["/", "/drafts/1"]
    assert sorted(cut) == sorted(site.paths()) == ["/", "/banned"]
    assert 40 < len(cut["/"]["text"]) <= 50
    assert whole["/"]["text"].startswith(cut["/"]["text"] + " ")


def test_a_seed_that_redirects_names_the_site_where_it_lands(owner, site, new_site):
    old = new_site()
    old.answers["/"] = moved(site.url())
    site.tree(3)

    pages, closing = crawl(owner, old.url())

    assert (closing["site"], len(pages)) == (site.url(), 3)


@pytest.mark.parametrize("mishap", ["stopped", "server gone"])
def test_a_crawl_that_is_not_whole_writes_no_closing_line(owner, site, mishap):
    site.tree(2000, delay=0.05)
    process = owner.start_crawl("site", "-O", owner.folder / "f.jsonl", url=site.url(), concurrency=2)
    wait_for(lambda: len(site.paths()) > 6)

    if mishap == "stopped":
        process.send_signal(signal.SIGINT)
    else:
        site.close()

    ended = process.ended()
    assert ended.status == 1
    assert "is not whole" in ended.last_line
    assert "orbweave-site" not in (owner.folder / "f.jsonl").read_text()


def test_a_crawl_that_runs_out_of_pages_is_not_whole(owner, site):
    site.tree(6)
    ended = owner.crawl("site", "-O", owner.folder / "f.jsonl", url=site.url(), pages=5, status=1)
    assert "limit of 5 pages" in ended.last_line
    assert crawl(owner, site.url(), pages=6)[1]["pages"] == 6


def test_a_seed_that_cannot_be_read_never_gives_an_empty_site(owner, site):
    ended = owner.crawl("site", "-O", owner.folder / "f.jsonl", url=site.url(), status=1)
    assert "404" in ended.last_line
    assert (owner.folder / "f.jsonl").read_text() == ""


def test_a_wrong_call_names_what_is_missing(owner, site):
    assert "-O" in owner.crawl("site", url=site.url(), status=2).last_line
    assert "cannot write" in owner.crawl("site", "-O", owner.folder / "no/f.jsonl", url=site.url(), status=2).last_line
    assert "robots" in owner.crawl(seeds=site.url(), robots="ignore", status=2).last_line
