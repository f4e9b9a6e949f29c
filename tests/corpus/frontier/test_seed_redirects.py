"""The scope is what the operator wrote. A redirect moves it only where that takes no page from any site."""

import pytest

from searchsite.corpus.access.visibility import visible_to
from searchsite.corpus.sites import registry
from searchsite.corpus.states import SHOWN
from searchsite.corpus.viewers import STRANGER
from tests.corpus.frontier.by_hand import HandFedHost, login_wall, redirect, stored
from tests.support.corpus import ORIGIN
from tests.support.web_server import page_html


@pytest.fixture
def host(orbweave):
    return HandFedHost()


def public_pages():
    return visible_to(STRANGER).filter(state__in=SHOWN).count()


@pytest.mark.parametrize("status", [301, 302])
@pytest.mark.parametrize("target", ["/status/", "/maintenance"])
def test_a_seed_that_alone_redirects_costs_no_page_and_shows_a_problem(host, status, target):
    paths, site = host.folder("/docs/", 12), host.add("/docs/")
    host.crawl()
    front = host.answers["/docs/"]
    host.answers |= {"/docs/": redirect(target, status), target: page_html("notice", links=["/contact"])}
    for _ in range(3):
        host.crawl()
        assert (stored() - {"/docs/"}, site.landing) == (set(paths), "")
        assert f"redirects to {ORIGIN}{target}" in site.status.current_problem
    host.answers["/docs/"] = front
    host.crawl()
    assert (stored(), site.status.current_problem, target in host.asked) == ({"/docs/", *paths}, "", False)


@pytest.mark.parametrize("was_crawled", [False, True])
@pytest.mark.parametrize("target", ["/", "/login", "/door"])
def test_a_restricted_seed_that_redirects_takes_no_public_page(host, target, was_crawled):
    host.folder("/", 8)
    host.folder("/hr/", 3)
    public, restricted = host.add("/"), host.add("/hr/", visible="hr")
    host.crawl(*[public, restricted][: 1 + was_crawled])
    front = host.answers["/hr/"]
    host.answers |= {"/hr/": redirect(target), "/login": login_wall, "/door": page_html("Who goes there?")}
    for _ in range(2):
        host.crawl()
        assert (public_pages(), restricted.landing, bool(restricted.status.current_problem)) == (9, "", True)
    host.answers["/hr/"] = front
    registry.change(restricted, {"login": "https://example.org/login", "login_as": "ann:right"})
    assert public_pages() == 9
    host.crawl()
    assert (public_pages(), len(stored(*SHOWN)), restricted.status.current_problem) == (9, 13, "")


@pytest.mark.parametrize("status", [301, 302])
@pytest.mark.parametrize("options", [{}, {"name": "Handbook"}, {"exclude": "*.zip"}])
def test_a_save_while_everything_redirects_to_a_notice_removes_nothing(host, options, status):
    paths, site = host.folder("/docs/", 16), host.add("/docs/")
    host.crawl()
    good = host.answers
    host.answers = dict.fromkeys(good, redirect("/status/", status)) | {"/status/": page_html("Back soon")}
    for _ in range(2):
        host.crawl()
        registry.change(site, options)
        assert stored(*SHOWN) == {"/docs/", *paths}
    host.answers = good
    host.crawl()
    assert (site.urls.admitted().filter(url__state__in=SHOWN).count(), site.status.current_problem) == (17, "")


def test_a_notice_that_a_new_site_first_leads_to_goes_when_the_seed_answers(host):
    site = host.add("/docs/")
    host.answers = {"/docs/": redirect("/status/"), "/status/": page_html("Back soon")}
    host.crawl()
    paths = host.folder("/docs/", 3)
    host.crawl()
    assert (stored(), site.landing) == ({"/docs/", *paths}, "")


def test_the_scope_follows_pages_that_have_moved_for_good_and_those_that_stayed_are_kept(host):
    old, site = host.folder("/v1/", 10), host.add("/v1/")
    host.crawl()
    new = host.folder("/v2/", 10)
    host.answers |= {path: redirect(path.replace("v1", "v2"), 301) for path in ["/v1/", *old[2:]]}
    for _ in range(2):
        host.crawl()
        registry.change(site, {"exclude": "*.zip"})
        assert (stored(), site.landing, site.status.current_problem) == ({"/v2/", *new, *old[:2]}, ORIGIN + "/v2/", "")


def test_a_seed_that_stops_redirecting_for_a_day_costs_no_page(host):
    paths, site = host.folder("/manual/", 8), host.add("/docs/")
    for answer in (redirect("/manual/"), page_html("Back soon"), redirect("/manual/")):
        host.answers["/docs/"] = answer
        host.crawl()
        assert stored() >= {"/manual/", *paths}
    assert site.landing == ORIGIN + "/manual/"


def test_a_restricted_seed_without_its_slash_gives_the_host_back(host):
    host.folder("/", 4)
    host.folder("/hr/", 2)
    host.crawl(host.add("/"))
    host.answers["/hr"] = redirect("/hr/", 301)
    host.crawl(host.add("/hr", visible="hr"))
    assert (public_pages(), len(stored())) == (5, 8)
