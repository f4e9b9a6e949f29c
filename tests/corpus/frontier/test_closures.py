"""A page that its site no longer gives out is hidden from that visit on."""

import pytest

from searchsite.corpus.states import SHOWN, State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.reasons import Reason
from searchsite.search import engine
from searchsite.search.refresh import refresh_all
from searchsite.search.wordlists.pages import pages_of
from tests.corpus.frontier.by_hand import HandFedHost, login_wall, redirect, refusal, stored


def noindex(ticket):
    return Outcome(ticket.url, State.SKIPPED, "it is marked noindex", 200, code=Reason.NOINDEX, deliberate=True)


CLOSED = {
    "401": refusal(401),
    "403": refusal(403),
    "form": login_wall,
    "sign-in elsewhere": redirect("https://id.example.com/login?next=x"),
    "410": refusal(410),
    "noindex": noindex,
}


def crawled(**options):
    host = HandFedHost()
    paths = host.folder("/", 12)
    host.add("/", **options)
    host.crawl()
    refresh_all()
    return host, paths


@pytest.mark.parametrize("answer", CLOSED)
def test_most_of_a_site_is_hidden_before_the_pass_ends_and_comes_back(orbweave, answer):
    host, paths = crawled()
    good = dict(host.answers)
    host.answers |= dict.fromkeys(paths[:9], CLOSED[answer])
    host.begin()
    visited = set()
    for _ in host.batches():
        assert stored(*SHOWN).isdisjoint(visited := set(host.asked) & set(paths[:9]))
    assert (len(visited), len(stored()), engine.search("wombat").total) == (9, 13, 4)
    refresh_all()
    assert (len(pages_of("wombat")), orbweave.api("stats")["pages"]) == (4, 4)
    assert orbweave.page("https://example.org/0").items() >= {"state": "hidden", "title": ""}.items()
    host.answers = good
    host.crawl()
    refresh_all()
    assert (engine.search("wombat").total, orbweave.api("stats")["pages"]) == (13, 13)


@pytest.mark.parametrize(
    ("answer", "options", "shown"),
    [
        ("403", {}, 13),
        ("401", {}, 0),
        ("form", {}, 0),
        ("401", {"auth": "a:stale", "visible": "public"}, 13),
        ("form", {"cookie": "a=b", "visible": "public"}, 13),
    ],
)
def test_a_whole_site_that_turns_the_crawler_away_is_down_unless_it_has_gone_behind_a_sign_in(
    orbweave, answer, options, shown
):
    host, _ = crawled(**options)
    host.answers = dict.fromkeys(host.answers, CLOSED[answer])
    for _ in range(2):
        host.crawl()
        assert (len(stored(*SHOWN)), len(stored())) == (shown, 13)


def test_closed_pages_are_hidden_though_the_seed_is_one_of_them(orbweave):
    host, paths = crawled()
    host.answers |= dict.fromkeys(["/", *paths[:3]], refusal(403))
    host.crawl()
    assert stored(*SHOWN) == set(paths[3:])
