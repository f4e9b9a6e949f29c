import feedparser
from django.contrib.auth.models import User

from searchsite.accounts import watches
from searchsite.accounts.models import Sighting, Watch
from searchsite.corpus.db.locking import writing
from searchsite.corpus.states import State
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.search import engine
from searchsite.text.ids import stable_id
from tests.support.corpus import ORIGIN, store
from tests.support.web_server import page_html
from tests.web.pages import store_shore, store_texts
from tests.web.visitors import links, main_text, signed_in, texts, visitor


def watching(query):
    client = signed_in()
    client.post("/watches", {"q": query})
    return client


def feed_address(client):
    return links(client.get("/watches"), ".panel a")[0]


def test_only_new_pages_with_all_the_words_turn_up_and_each_once(on_each_database):
    store_shore()
    ada = watching("otter kelp")

    store_texts({"/new": "An otter in the kelp.", "/half": "Only kelp.", "/kelp": "An otter still sleeps in kelp."})
    ada.get("/watches")
    store_texts({"/new": "An otter in the kelp, again."})

    assert links(ada.get("/watches"), ".entry p a") == ["https://example.org/new"]


def test_the_feed_needs_no_sign_in_and_keeps_page_text_as_text(on_each_database):
    address = feed_address(watching("walrus"))
    store_texts({"/new": "A walrus &lt;b&gt;basks."})

    feed = feedparser.parse(visitor().get(address).content)

    assert (feed.bozo, [entry.link for entry in feed.entries]) == (False, ["https://example.org/new"])
    assert "walrus &lt;b&gt;basks" in feed.entries[0].summary


def test_a_feed_stops_with_a_new_address_or_a_closed_account(orbweave):
    ada = watching("walrus")
    old = feed_address(ada)

    ada.post("/watches/feed")
    new = feed_address(ada)
    assert (visitor().get(old).status_code, visitor().get(new).status_code) == (404, 200)

    User.objects.update(is_active=False)
    assert visitor().get(new).status_code == 404


def test_a_watch_is_kept_once_and_can_be_stopped(orbweave):
    ada = watching("walrus")

    ada.post("/watches", {"q": " walrus "})
    page = ada.post(f"/watches/{Watch.objects.get().id}/delete", follow=True)

    assert "You are watching nothing" in main_text(page)


def test_an_empty_watch_and_one_too_many_are_refused(orbweave, monkeypatch):
    monkeypatch.setattr(watches, "MAX_WATCHES", 1)
    ada = watching("walrus")

    assert "type a word first" in texts(ada.post("/watches", {"q": " "}, follow=True), ".error")[0]
    assert "Remove one first" in texts(ada.post("/watches", {"q": "otter"}, follow=True), ".error")[0]
    assert Watch.objects.count() == 1


def found():
    return sorted(Sighting.objects.values_list("title", flat=True))


def test_a_page_that_matched_only_for_a_while_is_reported(orbweave):
    watching("walrus")

    store_texts({"/visit": "A walrus basks."})
    store_texts({"/visit": "The rock is empty again."})

    assert found() == ["visit"]


def test_a_page_that_moves_or_gains_a_copy_is_reported_once(on_each_database):
    def walrus(name, more=""):
        return page_html(name, f"A walrus called {name}. {more}", title=name)

    store({"/long/known-before": walrus("Old")})
    watching("walrus")
    store({f"/long/{name}": walrus(name) for name in ("Copied", "Moved", "Redirected")})

    store({"/a": walrus("Copied"), "/b": walrus("Old"), "/long/Moved": None})
    with writing():
        redirect = Outcome(f"{ORIGIN}/long/Redirected", State.REDIRECT, status=301, target=f"{ORIGIN}/d")
        ingest([redirect])
    store({"/c": walrus("Moved"), "/d": walrus("Redirected", "It was rewritten too."), "/e": walrus("New")})

    assert found() == ["Copied", "Moved", "New", "Redirected"]


def test_every_find_can_be_reached_and_the_header_counts_the_new_ones(orbweave):
    ada = watching("walrus")
    store_texts({f"/{number}": "walrus" for number in range(60)})
    assert texts(ada.get("/"), "header .tag") == ["60 new"]

    first = ada.get(links(ada.get("/watches"), ".entry p a")[-1])
    second = ada.get(first.request["PATH_INFO"] + links(first, "[rel=next]")[0])

    assert len({*links(first, ".entry p a"), *links(second, ".entry p a")}) == 60
    assert texts(ada.get("/"), "header .tag") == []


def test_a_check_searches_once_for_each_query_and_only_among_changed_pages(orbweave, monkeypatch):
    store_shore()
    for name in ("ada", "bob"):
        signed_in(name).post("/watches", {"q": "otter"})
    watches.check_all()
    searches, matching_ids = [], engine.matching_ids
    monkeypatch.setattr(engine, "matching_ids", lambda *given: searches.append(given[2]) or matching_ids(*given))

    store_texts({"/new": "An otter."})
    watches.check_all()

    assert (searches, found()) == ([{stable_id(f"{ORIGIN}/new")}], ["new", "new"])
