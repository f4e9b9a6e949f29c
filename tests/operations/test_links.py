import csv
import json

from searchsite.corpus.models import Site, Url
from searchsite.operations.diagnosis import link_check
from searchsite.operations.diagnosis.link_check import STATES, check_links
from tests.support.corpus import ORIGIN, store
from tests.support.web_server import Answer, moved, page_html, plain


def rows_of(orbweave, *options, status=1):
    return {
        row["url"]: row for row in json.loads(orbweave.manage("links", "--format=json", *options, status=status).out)
    }


def test_every_link_is_listed_as_active_broken_or_unchecked(on_each_database, site):
    expected = {
        "/ok": ("active", 200), "/moved": ("active", 200), "/photo.png": ("active", 200),
        "/ok#nowhere": ("broken", 200), "/moved#nowhere": ("broken", 200), "/#nowhere": ("broken", 200),
        "/404": ("broken", 404), "/410": ("broken", 410), "/500": ("broken", 500), "/to-404": ("broken", 404),
        "/loop": ("broken", 301), "/hidden": ("active", 200),
        "/401": ("unchecked", 401), "/403": ("unchecked", 403), "/429": ("unchecked", 429),
        "/banned": ("unchecked", None), "/excluded": ("unchecked", None),
    }  # fmt: skip
    site.page("/", links=[("/404", "=Lost"), *expected, "/ok#part", "/ok#top", "/ok#caf%C3%A9", "/ok#:~:text=a"])
    site.page("/ok", '<h2 id="part">Part</h2><a name="café"></a>', ["/404"])
    site.page("/hidden", head='<meta name="robots" content="noindex">')
    site.answers |= {f"/{status}": Answer("No", status) for status in (401, 403, 410, 500)}
    site.answers |= {"/moved": moved("/ok"), "/to-404": moved("/404"), "/loop": moved("/loop")}
    site.answers["/429"] = Answer("No", 429, headers={"Retry-After": "0"})
    site.answers["/photo.png"] = Answer(b"\x89PNG", type="image/png")
    site.answers["/robots.txt"] = plain("User-agent: *\nDisallow: /banned")
    on_each_database.crawl(seeds=site.url(), exclude="/excluded")

    rows = rows_of(on_each_database)

    assert {url.removeprefix(site.origin): (row["state"], row["status"]) for url, row in rows.items()} == expected
    assert rows[site.url("/404")]["found_on"] == [site.url(), site.url("/ok")]
    as_csv = list(csv.DictReader(on_each_database.manage("links", "--format=csv", status=1).out.splitlines()))
    assert [row["url"] for row in as_csv] == list(rows)
    assert "'=Lost" in [row["text"] for row in as_csv]
    assert on_each_database.manage("links", status=1).out.endswith("4 active, 8 broken, 5 unchecked.\n")
    for state in STATES:
        assert [link.url for link in check_links(state=state)] == [url for url in rows if rows[url]["state"] == state]


def test_links_that_leave_the_site_are_checked_only_when_asked_and_once_each(orbweave, site, new_site):
    other, down = new_site(), new_site()
    other.page("/ok", "narwhal", ["/further"])
    other.page("/target")
    other.answers |= {"/moved": moved("/target"), "/robots.txt": plain("User-agent: *\nDisallow: /banned")}
    other.answers["/no-head"] = lambda asked: Answer("Fine", 405 if asked.method == "HEAD" else 200)
    links = [other.url(path) for path in ("/ok", "/gone", "/no-head", "/banned", "/moved")]
    down.close()
    site.page("/", links=["/second", *links, down.url("/x")])
    site.page("/second", links=links)

    orbweave.crawl(seeds=site.url())
    assert other.asked == []
    assert {row["state"] for url, row in rows_of(orbweave, status=0).items() if url in links} == {"unchecked"}

    orbweave.crawl(seeds=site.url(), check_external=1)

    rows = rows_of(orbweave)
    assert [rows[url]["state"] for url in links] == ["active", "broken", "active", "unchecked", "active"]
    assert rows[down.url("/x")]["state"] == "broken"
    assert [asked.method for asked in other.requests("/gone")] == ["HEAD", "GET"]
    assert sorted(other.paths()) == ["/gone", "/gone", "/moved", "/no-head", "/no-head", "/ok", "/target"]
    assert orbweave.api("stats")["pages"] == 2

    other.page("/gone")
    orbweave.crawl(seeds=site.url(), check_external=0)

    [repaired] = [link for link in check_links() if link.url == other.url("/gone")]
    assert (repaired.state, repaired.reason.partition(";")[0]) == ("unchecked", "no longer checked")
    assert list(check_links(state="broken")) == []


def test_a_link_that_answers_with_a_check_for_robots_is_unchecked(orbweave, site, new_site):
    check, other = "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue.", new_site()
    site.answers |= {
        "/200": Answer(check),
        "/503": Answer(check, 503),
        "/away": Answer("<title>Back soon</title>", 503),
    }
    site.answers["/marked"] = Answer("", 503, headers={"cf-mitigated": "challenge"})
    other.answers["/robots.txt"], other.otherwise = plain(""), lambda asked: Answer(check, 503)
    site.page("/", links=[*site.answers, *(other.url(f"/{n}") for n in range(30))])  # enough to give its host up

    orbweave.crawl("dictionary", "-s", "RETRY_TIMES=0", seeds=site.url(), check_external=1)

    assert [link.url for link in check_links(state="broken")] == [site.url("/away")]
    assert len([link for link in check_links(state="unchecked") if "check for robots" in link.reason]) == 33


def test_images_are_checked_and_so_are_nofollow_links_when_outside_links_are(orbweave, site, new_site):
    other = new_site()
    images = ["/lost.png", "/logo.png", "/moved.png", other.url("/lost.png")]
    body = "".join(f'<img src="{image}" alt="A map">' for image in images)
    body += (
        '<a rel="nofollow" href="dead">a</a> <a rel="nofollow" href="alive">b</a> <a rel="nofollow" href="late">c</a>'
    )
    site.page("/docs/", body, ["/cdn-cgi/l/email-protection#1a2b", "/docs/a", other.url("/challenge")])
    site.page("/docs/a", links=["/docs/late"])
    site.page("/docs/alive", "otter", ["/docs/beyond"])
    site.page("/docs/late", "otter")
    site.answers |= {"/logo.png": Answer(b"\x89PNG", type="image/png"), "/moved.png": moved("/void.png")}
    other.answers["/challenge"] = Answer("", 202)

    def states():
        return {link.url.removeprefix(site.origin): link.state for link in check_links()}

    orbweave.crawl(seeds=site.url("/docs/"))

    expected = {"/lost.png": "broken", "/moved.png": "broken"}
    expected |= dict.fromkeys(["/logo.png", "/docs/a", "/docs/late"], "active")
    expected |= dict.fromkeys(["/docs/dead", "/docs/alive", "/cdn-cgi/l/email-protection"], "unchecked")
    expected |= dict.fromkeys([other.url("/lost.png"), other.url("/challenge")], "unchecked")
    assert (states(), other.asked) == (expected, [])
    assert [asked.method for asked in site.requests("/logo.png")] == ["HEAD"]

    orbweave.crawl(seeds=site.url("/docs/"), check_external=1)

    assert states() == expected | {"/docs/dead": "broken", "/docs/alive": "active", other.url("/lost.png"): "broken"}
    assert (orbweave.search("otter"), orbweave.page(site.url("/docs/late"))["depth"]) == (["/docs/late"], 2)
    assert site.requests("/docs/beyond") == []


def test_links_can_be_listed_for_one_site_and_a_repaired_one_is_active_again(orbweave, site, new_site):
    other = new_site()
    site.page("/", links=["/lost"])
    other.tree(2)
    orbweave.crawl(seeds=f"{site.url()},{other.url()}")

    assert list(rows_of(orbweave, "--site", other.url(), status=0)) == [other.url("/n/1")]
    assert list(rows_of(orbweave, "--site", site.url())) == [site.url("/lost")]

    site.page("/lost")
    orbweave.crawl()
    assert rows_of(orbweave, "--state=broken", status=0) == {}


def test_a_limit_on_sources_cuts_only_long_lists_and_hides_no_broken_link(on_each_database, monkeypatch):
    pages = {f"/{n}": page_html(f"/{n}", links=[f"/menu#part{n}", "/menu", f"/{(n + 1) % 9}"]) for n in range(9)}
    store(pages | {"/menu": page_html("/menu", body='<p id="other">Menu</p>')}, refresh=False)
    site = Site.objects.create(seed=ORIGIN + "/")
    for url in Url.objects.all():
        site.urls.create(url=url, host_id=url.host_id, depth=1)
    whole = list(check_links())
    monkeypatch.setattr(link_check, "TARGETS_AT_ONCE", 2)

    assert list(check_links()) == whole
    cut = {link.url.removeprefix(ORIGIN): len(link.found_on) for link in check_links(most_sources=3)}
    assert {path: cut[path] for path in (*pages, "/menu")} == dict.fromkeys(pages, 1) | {"/menu": 3}
    assert len(list(check_links(state="broken", most_sources=3))) == 9
