import json

import pytest

from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.viewers import OPERATOR
from searchsite.errors import InputError
from searchsite.operations.diagnosis.why import apply_fix, explain
from searchsite.search import engine
from searchsite.search.refresh import refresh_all
from tests.corpus.frontier.by_hand import HandFedHost, stored
from tests.sources.owners.owner_files import ROOT, write
from tests.support.corpus import ORIGIN
from tests.support.web_server import Answer, moved, page_html, plain


def said(url, query=""):
    return " ".join(step.text for step in explain(url, query).steps)


def test_every_state_is_explained_in_plain_words(orbweave, site):
    expected = {
        "/ok": ("indexed", "It is indexed, with the title “Otters”"),
        "/ok-copy": ("duplicate", f"a copy of {site.url('/ok')}"),
        "/moved": ("redirect", f"redirects to {site.url('/ok')}"),
        "/gone": ("gone", "404"),
        "/secret": ("failed", "Give the site credentials"),
        "/loop": ("failed", "redirect"),
        "/banned": ("blocked", "Only the site's owner"),
        "/hidden": ("skipped", "noindex"),
        "/photo": ("skipped", "Orbweave reads web pages"),
        "/app": ("skipped", "opened in a browser"),
        "/room": ("redirect", "/room/401"),
    }
    site.page("/", '<a rel="nofollow" href="/shunned">no</a>', expected)
    site.page("/ok", "otter", title="Otters")
    site.page("/deep", "otter")
    site.page("/hidden", links=["/deep"], head='<meta name="robots" content="noindex">')
    site.answers |= {
        "/ok-copy": site.answers["/ok"], "/moved": moved("/ok"), "/loop": moved("/loop"), "/secret": Answer("No", 401),
        "/photo": Answer(b"\x89PNG", type="image/png"), "/robots.txt": plain("User-agent: *\nDisallow: /banned"),
        "/app": Answer('<title>App</title><div id="root"></div><script src="/a.js"></script>'),
        "/room": moved("/room/401"),
    }  # fmt: skip
    orbweave.crawl(seeds=site.url(), render="never")

    expected |= {"/shunned": ("skipped", "nofollow"), "/nowhere": ("unknown", "no crawled page")}
    for path, (state, words) in expected.items():
        assert (path, explain(site.url(path)).page.state) == (path, state)
        assert words in said(site.url(path))
        assert (explain(site.url(path)).fix is not None) == (path in ("/shunned", "/nowhere", "/hidden")), path
    assert "credentials" not in said(site.url("/room"))
    assert "No known site" in said("https://example.org/")
    assert [explain(site.url("/ok"), query).steps[-1].passed for query in ("otter", "walrus")] == [True, False]
    with pytest.raises(InputError, match="nothing to change"):
        apply_fix(site.url("/ok"))

    told = orbweave.manage("why", site.host + "/deep", "otter").out
    assert "\n  ".join(["The way from the seed:", site.url(), site.url("/hidden"), site.url("/deep")]) in told
    assert "ok  Rank" in told
    assert json.loads(orbweave.manage("why", site.url("/gone"), "--json").out) == orbweave.page(site.url("/gone"))
    assert "is not an http" in orbweave.manage("why", "not a url", status=2).last_line


@pytest.mark.parametrize(
    ("options", "path", "rule", "fix"),
    [
        ({"depth": 1}, "/docs/a/b", "the limit is 1", "Raise the depth limit to 2"),
        ({}, "/outside", "the scope is path", "Widen the scope to the whole host"),
        ({"exclude": "/docs/a/*,/x"}, "/docs/a/b", "/docs/a/*", "Stop excluding /docs/a/*"),
        ({"include": "/docs/a"}, "/docs/a/b", "/docs/a", "Include this page"),
        ({"pages": 2}, "/docs/a/b", "limit of pages", "Raise the limit to 4 pages"),
        ({}, "/docs/unlinked", "no crawled page", "Add this page to the site"),
    ],
)
def test_the_fix_that_is_offered_gets_the_page_indexed(orbweave, site, options, path, rule, fix):
    site.page("/docs/", links=["/docs/a", "/outside"])
    site.page("/docs/a", links=["/docs/a/b"])
    site.page(path, "otter")
    orbweave.crawl(seeds=site.url("/docs/"), **options)
    assert rule in said(site.url(path))
    assert explain(site.url(path)).fix.label == fix

    apply_fix(site.url(path))
    orbweave.crawl()

    assert orbweave.search("otter") == [path]


@pytest.mark.parametrize("path", ["/docs/", "/docs/a"])
def test_before_a_sites_first_crawl_the_fix_is_to_crawl_it_as_it_is(orbweave, site, path):
    Site.objects.create(seed=site.url("/docs/"), depth=7)
    assert "has not been crawled yet. No crawl of its site is running." in said(site.url(path))

    apply_fix(site.url(path))

    assert list(Site.objects.values_list("seed", "depth", "runs__state")) == [(site.url("/docs/"), 7, "queued")]
    assert explain(site.url(path)).fix is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"depth": 0}, "The depth limit of 0 left 1 URL unread"),
        ({"pages": 1}, "ended at its limit of 1 page."),
        ({"status": 1}, "seed could not be read"),
    ],
)
def test_for_a_url_that_was_never_seen_it_says_what_cut_the_crawl_short(orbweave, site, options, cause):
    if "status" not in options:
        site.page("/", links=["/a"])
    site.page("/a", links=["/b"])

    orbweave.crawl(seeds=site.url(), **options)

    assert cause in said(site.url("/b"))


def test_the_command_makes_the_fix_and_offers_none_for_an_owners_site(orbweave, site):
    orbweave.manage("import_site", write(orbweave.folder, {"/": "otter"}))
    assert "the owner's file" in said(ROOT)
    assert "owner's file" in said(ROOT + "left-out")
    assert explain(ROOT + "left-out").fix is None

    orbweave.manage("why", site.url("/a/"), "--fix")
    orbweave.manage("why", site.url("/b/"), "--fix", "--json")

    added = Site.objects.filter(kind="general").order_by("seed").values_list("seed", "also")
    assert list(added) == [(site.url("/a/"), site.url("/b/"))]


def test_each_remedy_brings_its_page_in_behind_a_password_and_none_is_offered_in_vain(orbweave, site):
    remedies = {
        "/docs/1/2/3/4": "Add this page to the site",  # three levels too deep
        "/unlinked": "Add this page to the site",  # and out of scope
        "/old/linked": "Stop excluding /old/*, and add this page",  # a wider scope would still exclude it
        "/docs/shunned": "Add this page to the site",
        "/docs/1/2": "Raise the depth limit to 2",
    }
    in_vain = {
        "/wiki/holiday.html": "robots.txt disallows it",
        "/docs/private/deep": "robots.txt disallows it",
        "/docs/logo": "an image",
        "/docs/unlinked.png": "an image",
        "/docs/1/photo.jpg": "an image",
        "/docs": f"{site.url('/docs/')} is stored",
        "/docs/index.html": f"{site.url('/docs/')} is stored",
    }
    for path in ("/docs/1/2/3", *remedies):
        site.page(path, "otter", [f"{path}/{int(path[-1]) + 1}"] if path[-1] in "23" else [])
    site.page("/docs/", '<img src="logo"><a rel="nofollow" href="shunned">no</a>', ["/docs/1", "/old/linked"])
    site.page("/docs/1", links=["/docs/1/2", "/docs/1/photo.jpg", "/docs/private/deep"])
    site.answers["/docs/logo"] = Answer(b"\x89PNG", type="image/png")
    for path, answer in site.answers.items():
        site.answers[path] = lambda asked, answer=answer: answer if asked.headers["Authorization"] else Answer("", 401)
    site.answers["/robots.txt"] = plain("User-agent: *\nDisallow: /wiki/\nDisallow: /docs/private/")
    orbweave.crawl(seeds=site.url("/docs/"), depth=1, exclude="/old/*", auth="ann:secret", visible="public")

    for path, words in in_vain.items():
        assert (path, words in said(site.url(path)), explain(site.url(path)).fix) == (path, True, None)
    assert explain(site.url("/docs")).see_also == site.url("/docs/")
    assert {path: explain(site.url(path)).fix.label for path in remedies} == remedies
    for path in remedies:
        apply_fix(site.url(path))
    orbweave.crawl()

    assert sorted(orbweave.search("otter")) == sorted(remedies)


def test_a_page_joins_its_restricted_site_and_no_remedy_takes_over_a_public_one(orbweave):
    host = HandFedHost()
    host.folder("/docs/", 3)
    paths = host.folder("/hr/", 3, ["/policy"])
    host.answers |= {path: page_html(path, "zanzibar") for path in ("/policy", "/hr/unlinked")}
    host.add("/docs/")
    restricted = host.add("/hr/", visible="hr", name="People")
    host.crawl()

    for path in ("/policy", "/hr/unlinked"):
        assert explain(ORIGIN + path, viewer=OPERATOR).fix.label == "Add this page to the site"
        apply_fix(ORIGIN + path, OPERATOR)
    host.crawl()
    refresh_all()

    assert [each.source for each in engine.search("zanzibar", viewer=OPERATOR).results] == ["People"] * 2
    assert (orbweave.search("zanzibar"), len(orbweave.search("wombat")), stored() > set(paths)) == ([], 4, True)
    registry.remove(restricted)
    assert (Site.objects.count(), len(stored())) == (1, 4)


def test_a_page_of_a_news_site_that_is_no_article_can_be_brought_in(orbweave, site):
    site.page("/", links=["/about"])
    site.answers["/about"] = Answer("<title>About</title><p>We keep an otter.</p>")
    orbweave.crawl("news", seeds=site.url())
    assert "only articles" in said(site.url("/about"))
    assert explain(site.url()).fix is None

    apply_fix(site.url("/about"))
    orbweave.crawl()

    assert orbweave.search("otter") == ["/about"]


def test_a_link_that_was_removed_is_not_claimed(orbweave, site):
    site.page("/", links=["/a"])
    site.page("/a", links=["/b"])
    site.page("/b")
    orbweave.crawl(seeds=site.url())
    site.page("/")
    orbweave.crawl()

    assert f"by a link on {site.url()} that has since gone" in said(site.url("/a"))
    assert f"It is linked from {site.url('/a')}" in said(site.url("/b"))
    assert explain(site.url("/a")).way == explain(site.url("/b")).way == []
