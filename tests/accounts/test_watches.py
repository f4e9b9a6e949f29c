import feedparser
from django.contrib.auth.models import User

from searchsite.accounts import watches
from searchsite.accounts.models import Watch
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
