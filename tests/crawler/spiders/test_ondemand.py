import itertools
import threading

import pytest
from django.utils import timezone

from benchmarks.services import wait_for
from searchsite.corpus.models import Installation, Site, SiteUrl
from searchsite.crawls.lookups.frontier import AT_ONCE, ENOUGH_HITS
from searchsite.crawls.models import CrawlRun
from searchsite.text.urls.traps import SUSPECTS_PER_FAMILY
from tests.support.web_server import Answer, filler, moved, page_html, plain


def decoys(site, count=20, folder="/d"):
    paths = [f"{folder}/{number}" for number in range(count)]
    for path in paths:
        site.page(path)
    return paths


def look(orbweave, site, word="narwhal", **arguments):
    """What the look asked for, in order."""
    site.asked.clear()
    orbweave.crawl("ondemand", word=word, **arguments)
    return site.paths()


def sitemap(*entries):
    urls = "".join(f"<url><loc>{url}</loc><lastmod>{modified}</lastmod></url>" for url, modified in entries)
    return Answer(f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>', type="text/xml")


def test_a_word_beyond_the_depth_limit_is_found_counted_and_refreshed_but_not_followed(
    on_each_database, site, tmp_path
):
    orbweave = on_each_database
    (tmp_path / "words").write_text("otter")
    site.page("/", "otter", ["/whale"])
    site.page("/whale", "A narwhal.")
    orbweave.crawl(seeds=site.url(), depth=0, words=tmp_path / "words")

    ended = orbweave.crawl("ondemand", word="Narwhal")

    assert "Looked at 2 pages on 1 site, and found" in ended.out
    assert orbweave.search("narwhal") == ["/whale"]
    assert [page["matches"] for page in orbweave.api("words/narwhal")["pages"]] == [1]
    assert Installation.objects.get().dictionary_mode == Installation.Mode.LISTED

    site.page("/whale", "A narwhal and a narwhal.", ["/further"])
    site.asked.clear()
    orbweave.crawl()

    assert sorted(site.paths()) == ["/", "/whale"]
    assert [page["matches"] for page in orbweave.api("words/narwhal")["pages"]] == [2]


def test_a_look_keeps_to_the_scope_the_exclusions_robots_txt_and_beyond(orbweave, site, new_site):
    elsewhere = new_site()
    site.answers["/robots.txt"] = plain("User-agent: *\nDisallow: /docs/banned")
    barred = ["/outside", "/docs/private/x", "/docs/banned", elsewhere.url("/docs/")]
    site.page("/docs/", links=[(href, "narwhal") for href in (*barred, "/docs/1")])
    for level in range(1, 6):
        site.page(f"/docs/{level}", links=[(href, "narwhal") for href in (*barred, f"/docs/{level + 1}")])
    orbweave.crawl(seeds=site.url("/docs/"), depth=0, exclude="*/private/*")

    assert set(look(orbweave, site)) == {"/docs/", "/docs/1", "/docs/2"}
    assert set(look(orbweave, site, beyond=3)) == {"/docs/", "/docs/1", "/docs/2", "/docs/3"}
    assert elsewhere.asked == []
    assert Site.objects.get().depth == 0
    assert Installation.objects.get().dictionary_mode == Installation.Mode.ALL


def test_a_trap_does_not_take_the_budget(orbweave, site):
    def calendar(asked):
        day = int(asked.path.rpartition("=")[2])
        return Answer(page_html("the same", links=[f"/calendar?day={2 * day + step}" for step in (0, 1)]))

    site.page("/", links=["/calendar?day=1"])
    site.answers["/calendar"] = calendar
    orbweave.crawl(seeds=site.url(), depth=0)

    assert 2 < len(look(orbweave, site, pages=400, beyond=100, seconds=100)) <= 2 + SUSPECTS_PER_FAMILY


def test_seeds_hold_for_one_run_and_store_no_site_and_no_option(orbweave, site, new_site):
    other = new_site()
    other.page("/")
    site.page("/", links=["/whale"])
    site.page("/whale", "narwhal")
    orbweave.crawl(seeds=other.url(), concurrency=3)
    other.asked.clear()

    look(orbweave, site, seeds=site.url(), concurrency=1)

    assert orbweave.search("narwhal") == ["/whale"]
    assert other.asked == []
    assert look(orbweave, site, "walrus", concurrency=1) == []
    orbweave.crawl()
    assert site.asked == []
    assert site.url() not in orbweave.manage("sites", "list").out
    assert Site.objects.get(seed=other.url()).concurrency == 3


def test_fresh_sitemaps_and_feeds_and_stale_pages_are_leads(orbweave, site):
    def feed(*paths):
        items = "".join(f"<item><title>Sighting</title><link>{site.url(path)}</link></item>" for path in paths)
        return Answer(f'<rss version="2.0"><channel>{items}</channel></rss>', type="application/rss+xml")

    head = '<link rel="alternate" type="application/rss+xml" href="/feed">'
    site.page("/", links=[*decoys(site), "/stale", "/zedited"], head=head)
    site.page("/stale")
    site.page("/zedited")
    site.answers |= {"/sitemap.xml": sitemap((site.url("/zedited"), "2020-01-01")), "/feed": feed()}
    orbweave.crawl(seeds=site.url())
    SiteUrl.objects.filter(url__address=site.url("/stale")).update(due_at=timezone.now())
    changed = ["/fed", "/mapped", "/stale", "/zedited"]
    for path in changed:
        site.page(path, "narwhal")
    entries = (site.url("/zedited"), timezone.now().isoformat()), (site.url("/mapped"), "2020-01-01")
    unchanged = [(site.url(path), "2020-01-01") for path in decoys(site)]
    site.answers |= {"/sitemap.xml": sitemap(*entries, *unchanged), "/feed": feed("/fed")}

    look(orbweave, site, pages=5)

    assert sorted(orbweave.search("narwhal")) == changed


@pytest.mark.parametrize(
    ("target", "link", "parent_title"),
    [
        ("/z", '<a href="/z">Narwhals</a>', None),
        ("/z/narwhal-tusks.html", '<a href="/z/narwhal-tusks.html">more</a>', None),
        ("/z", f'<p>On the narwhal, see <a href="/z">this</a>.</p><p>{filler(1, 9)}</p><p>{filler(2, 9)}</p>', None),
        ("/z", '<a href="/z">more</a>', "The narwhal"),
    ],
    ids=["its text", "its URL", "the text near it", "its parent"],
)
def test_the_best_lead_is_taken_first_as_judged_by(orbweave, site, target, link, parent_title):
    site.page("/", links=["/a", "/b"])
    site.page("/a", links=decoys(site))
    site.page("/b", link, links=[] if parent_title else decoys(site, folder="/e"), title=parent_title)
    site.page(target, "narwhal")
    orbweave.crawl(seeds=site.url(), depth=1)

    assert look(orbweave, site, pages=1) == [target]


def test_a_good_lead_is_followed_through_a_redirect_and_a_page_between(orbweave, site):
    site.page("/", links=[*decoys(site, 40), ("/old", "narwhal")])
    site.answers["/old"] = moved("/whales")
    site.page("/whales", links=[*decoys(site, folder="/e"), ("/z", "narwhal tusk")])
    site.page("/z", "A narwhal tusk is a tooth.")
    orbweave.crawl(seeds=site.url(), depth=0)

    assert "/z" in look(orbweave, site, "narwhal tusk", pages=4 * AT_ONCE)


def test_a_look_stops_at_its_pages_at_enough_hits_and_at_the_cap_for_a_site(orbweave, site):
    site.page("/", links=[f"/p/{number}" for number in range(80)])
    for number in range(80):
        site.page(f"/p/{number}", "narwhal")
    orbweave.crawl(seeds=site.url(), depth=0)

    assert len(look(orbweave, site, "walrus", pages=7)) == 7
    assert ENOUGH_HITS <= len(look(orbweave, site)) <= ENOUGH_HITS + 2 * AT_ONCE
    look(orbweave.set(lookup_pages_per_site=25), site, "beluga")
    assert orbweave.api("stats")["pages"] == 1 + 25


def test_a_look_stops_at_its_time_though_a_page_never_answers(orbweave, site):
    released = threading.Event()
    site.page("/", links=[("/slow", "narwhal")])
    site.answers["/slow"] = lambda asked: released.wait(100) and Answer()
    orbweave.crawl(seeds=site.url(), depth=0)

    try:
        ended = orbweave.crawl("ondemand", "-s", "DOWNLOAD_TIMEOUT=600", word="narwhal", seconds=2)
        assert not any(asked.status for asked in site.requests("/slow"))
    finally:
        released.set()
    assert "did not find" in ended.out
    assert not SiteUrl.objects.filter(lease__isnull=False).exists()


def test_a_look_and_a_pass_together_keep_the_hosts_pace(orbweave, site):
    delay = 0.3
    site.tree(400, fanout=100)
    crawl = orbweave.start_crawl(seeds=site.url(), delay=delay)
    wait_for(lambda: len(site.paths()) > 2)

    ended = orbweave.crawl("ondemand", word="narwhal", pages=10, seconds=100, delay=None)

    assert crawl.poll() is None
    assert "Looked at 10 pages" in ended.out
    times = [asked.at for asked in site.requests("/n/")]
    gaps = sorted(later - earlier for earlier, later in itertools.pairwise(times))
    assert gaps[len(gaps) // 4] > delay * 0.6  # a busy machine may deliver a few requests late


def test_a_wrong_call_and_a_dead_seed_end_on_their_cause(orbweave, site):
    assert "needs a word" in orbweave.crawl("ondemand", status=2).last_line
    assert "no site" in orbweave.crawl("ondemand", word="narwhal", status=2).last_line
    assert "no seed could be read" in orbweave.crawl("ondemand", word="narwhal", seeds=site.url(), status=1).last_line
    assert not Site.objects.exists()


def test_a_crawl_that_reaches_no_site_fails_and_counts_no_page(orbweave, site):
    site.page("/", links=["/deeper"])
    orbweave.crawl(seeds=site.url(), depth=0)
    site.close()

    assert "no site could be reached" in orbweave.crawl("ondemand", word="narwhal", status=1).last_line
    assert list(CrawlRun.objects.filter(word="narwhal").values_list("state", "fetched")) == [("failed", 0)]


def test_a_look_that_begins_with_a_sites_first_pass_waits_for_its_links(orbweave, site):
    may_answer = threading.Event()
    site.answers["/"] = lambda asked: may_answer.wait(60) and Answer(page_html("/", links=["/deep"]))
    site.page("/deep", "A narwhal.")
    first_pass = orbweave.start_crawl(seeds=site.url(), depth=0)
    wait_for(site.paths)
    looking = orbweave.start_crawl("ondemand", word="narwhal")
    run = CrawlRun.objects.filter(spider=CrawlRun.LOOKUP)
    wait_for(run.exists)
    begun = run.get().heartbeat_at
    wait_for(lambda: run.exclude(state="running", heartbeat_at=begun).exists())

    may_answer.set()

    assert (first_pass.ended().status, looking.ended().status, orbweave.search("narwhal")) == (0, 0, ["/deep"])


def test_a_stopped_site_is_looked_on_only_when_it_is_named(orbweave, site):
    site.page("/", links=["/deep"])
    site.page("/deep", "A narwhal.")
    Site.objects.create(seed=site.url(), paused=True)

    look(orbweave, site)

    assert site.asked == []
    assert look(orbweave, site, seeds=site.url()) == ["/", "/deep"]
