import feedparser
import pytest
from django.contrib.auth.models import User

from searchsite.accounts import watches
from searchsite.accounts.models import Sighting, Watch
from searchsite.corpus.access import acls
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Site, Url
from searchsite.corpus.states import State
from searchsite.corpus.writing.ingest import ingest, reassign_access
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.crawls import worker
from searchsite.search import engine
from searchsite.search.models import SynonymGroup
from searchsite.search.refresh import refresh_all
from searchsite.text.ids import stable_id
from tests.sources.test_pushed import Desk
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


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        ("Sea Otter", "sea OTTER", 1),
        ('"a" OR "b"', '"a" or "b"', 2),
        ("otter tag:A", "otter tag:a", 2),
        ("-O2", "-o2", 2),
    ],
)
def test_watches_that_differ_only_in_case_are_one_unless_the_case_has_a_meaning(orbweave, first, second, kept):
    watching(first).post("/watches", {"q": second})

    assert Watch.objects.count() == kept


def join_a_group(desk, ada):
    ada.user.groups.get_or_create(name="it")


def open_the_site(desk, ada):
    Site.objects.update(visible="public")


def name_ada_as_a_reader(desk, ada):
    with writing():
        reassign_access(ids := list(Url.objects.values_list("id", flat=True)), dict.fromkeys(ids, ("user:ada",)))
    refresh_all()


@pytest.mark.parametrize(
    ("visible", "readers", "gain"),
    [
        ("it", None, join_a_group),
        ("private", None, open_the_site),
        ("public", ["group:it"], join_a_group),
        ("public", ["user:bob"], name_ada_as_a_reader),
    ],
)
def test_pages_that_the_user_gains_are_reported_once_however_old(orbweave, visible, readers, gain):
    desk = Desk()
    Site.objects.update(visible=visible)
    desk.fill(before={"readers": readers})
    ada = watching("printer")
    desk.fill(since={"readers": readers})
    feed = feed_address(ada)
    assert found() == []

    gain(desk, ada)

    assert sorted(entry.title for entry in feedparser.parse(visitor().get(feed).content).entries) == ["before", "since"]
    ada.user.groups.create(name="another")
    ada.get("/watches")
    assert found() == ["before", "since"]


def test_the_worker_reports_a_gain_through_an_access_list_and_no_old_page_that_was_visible(
    on_each_database, monkeypatch
):
    desk, acl = Desk(), acls.Acl("repository", [[(["user:bob"], True)]])
    desk.fill(listed={}, open={"text": "A plotter."})
    with writing():
        acls.store(desk.site, acl)
        url_id = Url.objects.get(title="listed").id
        reassign_access([url_id], {url_id: [acls.principal_of(acl.id_in(desk.site))]})
    refresh_all()
    watching("printer")
    (follow := worker.IndexFollower())()
    SynonymGroup.objects.create(terms="printer, plotter")

    with writing():
        acls.store(desk.site, acl._replace(checks=[[(["user:ada"], True)]]))
    monkeypatch.setattr(worker, "MINUTE", 0)
    follow()

    assert found() == ["listed"]
