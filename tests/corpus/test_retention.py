"""No crawl and no save takes good pages from a site, or from another one."""

import pytest
from django.utils import timezone

from searchsite.corpus.access.visibility import visible_to
from searchsite.corpus.frontier import removals
from searchsite.corpus.sites import registry
from searchsite.corpus.states import SHOWN
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.search import engine
from searchsite.search.refresh import refresh_all
from tests.corpus.frontier.by_hand import HandFedHost, refusal, stored
from tests.support.corpus import ORIGIN
from tests.support.web_server import page_html

CLERK, HR = Viewer(True), Viewer(True, frozenset({"hr"}))


@pytest.fixture
def host(orbweave):
    return HandFedHost()


def seen_by(viewer):
    return {url.address.removeprefix(ORIGIN) for url in visible_to(viewer).filter(state__in=SHOWN)}


def only_for(site, html, otherwise):
    return lambda ticket: html if ticket.site_id == site.id else otherwise(ticket)


@pytest.mark.parametrize("denied", [refusal(403), refusal(404), lambda ticket: page_html("Permission denied")])
def test_a_part_of_a_wiki_with_its_own_login_is_left_to_that_site(host, denied):
    secret = [f"/?id=hr%3A{number}" for number in range(4)]
    host.folder("/", 12, secret)
    host.answers |= dict.fromkeys(secret, denied)
    whole = host.add("/", visible="users", auth="ann:a")
    host.crawl()
    part = host.add(secret[0], visible="hr", auth="bob:b", include="*id=hr:*")
    host.answers |= {path: only_for(part, page_html(path, "zanzibar", secret), denied) for path in secret}
    for sites in ([part], [whole], [whole], [whole, part]):
        host.crawl(*sites)
        assert seen_by(HR) - seen_by(CLERK) == set(secret)
    refresh_all()
    assert (engine.search("zanzibar", viewer=HR).total, len(seen_by(CLERK))) == (4, 13)


@pytest.mark.parametrize("denied", [refusal(403), refusal(404), refusal(410)])
def test_what_one_login_cannot_open_stays_for_a_site_with_the_same_scope(host, denied):
    paths = host.folder("/", 12)
    host.answers["/start"] = host.answers["/"]
    weak, strong = host.add("/", visible="hr", auth="ann:a"), host.add("/start", visible="hr", auth="bob:b")
    host.crawl()
    host.answers["/0"] = only_for(strong, host.answers["/0"], denied)
    for sites in ([weak], [weak], [weak, strong], [weak]):
        host.crawl(*sites)
        assert seen_by(HR) >= set(paths)


def test_an_outer_site_does_not_remove_what_an_inner_one_holds_back(host):
    docs = host.folder("/docs/", 8)
    host.folder("/", 30, ["/docs/"])
    outer, inner = host.add("/"), host.add("/docs/")
    host.crawl()
    host.answers |= dict.fromkeys(docs)
    host.crawl(outer)
    assert (stored() >= set(docs), inner.status.due_at <= timezone.now()) == (True, True)
    host.crawl(inner)
    assert (stored() >= set(docs), inner.status.held_back) == (True, 8)
    removals.confirm(inner)
    assert stored().isdisjoint(docs)


@pytest.mark.parametrize("title", ["This domain is for sale", None])
def test_a_parked_domain_replaces_nothing_whatever_it_says_on_each_path(host, title):
    paths, site = host.folder("/", 12), host.add("/")
    host.crawl()
    good, host.answers = host.answers, {}
    host.otherwise = lambda ticket: page_html(f"parked {ticket.url}", "bargain", ["/buy"]).replace(
        "<title>", f"<title>{title}</title><title>" if title else f"<title>Offer {hash(ticket.url)} "
    )
    for _ in range(3):
        host.crawl()
        refresh_all()
        assert (engine.search("wombat").total, engine.search("bargain").total, site.status.held_back) == (13, 0, 13)
    host.answers, host.otherwise = good, None
    host.crawl()
    assert (stored(), site.status.current_problem) == ({"/", *paths}, "")


def test_rules_that_leave_out_most_pages_hide_them_until_that_is_undone_or_confirmed(on_each_database):
    host = HandFedHost()
    paths, site = host.folder("/", 12), host.add("/")
    host.answers["/1"] = host.answers["/0"]
    host.crawl()
    refresh_all()
    before = engine.search("wombat", limit=20)
    assert registry.preview(site, {"include": "/tpyo/*"}) == [f"This takes 12 pages of {ORIGIN}/ out of the results."]

    registry.change(site, {"include": "/tpyo/*"})
    assert engine.search("wombat").total == 1  # before the index has caught up
    host.crawl()
    assert (seen_by(STRANGER), len(stored()), removals.awaiting_confirmation(site)[site.id]) == ({"/"}, 13, 12)

    registry.change(site, {"include": ""})
    refresh_all()
    assert engine.search("wombat", limit=20) == before

    registry.change(site, {"include": "/tpyo/*"})
    assert (removals.confirm(site), stored().isdisjoint(paths)) == (12, True)


def test_a_restricted_site_hides_what_it_takes_over_and_gives_back_what_it_has_not_read(host):
    host.folder("/hr/", 2)
    host.answers["/hr/unlinked"] = page_html("unlinked")
    host.folder("/", 3, ["/hr/", "/hr/unlinked"])
    public = host.add("/")
    host.crawl()
    everything = stored()
    restricted = host.add("/hr/", visible="hr")
    host.crawl(public)
    assert (stored(), len(seen_by(STRANGER)), seen_by(HR)) == (everything, 4, everything)

    registry.remove(host.sites.pop())
    assert seen_by(STRANGER) == everything

    restricted = host.add("/hr/", visible="hr")
    del host.answers["/hr/unlinked"]
    host.crawl(restricted)
    assert everything - stored() == {"/hr/unlinked"}
