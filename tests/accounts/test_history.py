from datetime import timedelta
from types import SimpleNamespace

from django.contrib.auth.models import User
from django.db.models import F
from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.accounts import history
from searchsite.accounts.models import KeptResult, Search
from searchsite.corpus.models import Page, Site
from searchsite.crawls.models import CrawlRun
from tests.support.corpus import ORIGIN
from tests.web import test_restricted_sites as restricted
from tests.web.pages import idle_site, store_shore, store_texts
from tests.web.visitors import body_of, elements, links, signed_in, texts, visitor

OTTER, KELP = "https://example.org/otter", "https://example.org/kelp"


def after_searching(*queries):
    store_shore()
    client = signed_in()
    for query in queries:
        client.get("/search", {"q": query})
    return client


def age_searches(**by):
    Search.objects.update(at=F("at") - timedelta(**by), last_at=F("last_at") - timedelta(**by))


def listed(client, **filters):
    return texts(client.get("/history", filters), ".entry h2")


def test_a_search_is_kept_with_its_results_and_outlives_their_pages(on_each_database):
    ada = after_searching("otter", "walrus")
    visitor().get("/search", {"q": "kelp"})
    store_texts({"/otter": None})

    page = ada.get("/history")

    assert links(page, ".entry h2 a") == ["/search?q=walrus", "/search?q=otter"]
    assert (links(page, ".kept a"), texts(page, ".kept a")) == ([OTTER, KELP], ["otter", "kelp"])
    assert Search.objects.count() == 2


def test_two_tabs_that_refresh_in_turn_keep_one_search_each(orbweave):
    ada = after_searching("otter", "kelp")
    age_searches(minutes=1)

    ada.get("/search", {"q": "otter"})
    ada.get("/search", {"q": "kelp"})

    assert (listed(ada), KeptResult.objects.count()) == (["kelp", "otter"], 3)


def test_the_same_search_on_another_day_is_a_new_one(orbweave):
    ada = after_searching("otter")
    age_searches(days=1)

    ada.get("/search", {"q": "otter"})

    assert listed(ada) == ["otter", "otter"]


def test_a_result_is_saved_and_let_go(on_each_database):
    ada = after_searching("otter", "crab")

    page = ada.post("/history/save", {"q": "otter", "url": KELP, "next": "/search?q=otter"}, follow=True)
    assert texts(page, ".result button") == ["☆ Save", "★ Saved"]
    assert listed(ada, saved="on") == ["otter"]

    assert ada.post("/history/save", {"url": KELP, "saved": "false", "next": "//elsewhere.example"}).url == "/history"
    assert listed(ada, saved="on") == []


def test_only_a_real_page_can_be_saved(orbweave):
    assert after_searching().post("/history/save", {"q": "otter", "url": "javascript:alert(1)"}).status_code == 404


def test_the_history_is_searched_by_query_and_by_result(on_each_database):
    ada = after_searching("forest", "crab", "Ålegræs")

    assert [listed(ada, q=words) for words in ("CRAB", "kelp", "ålegræs", "%")] == [
        ["crab"],
        ["forest"],
        ["Ålegræs"],
        [],
    ]


def test_one_search_or_all_are_deleted(on_each_database):
    ada = after_searching("otter", "kelp", "crab")

    ada.post(f"/history/{Search.objects.get(query='kelp').id}/delete")
    assert listed(ada) == ["crab", "otter"]
    ada.post("/history/delete")
    assert (listed(ada), KeptResult.objects.count()) == ([], 0)


def test_with_history_off_only_what_is_saved_is_kept(orbweave):
    ada = after_searching()
    ada.post("/history/keep", {"keep": "off"})

    ada.get("/search", {"q": "crab"})
    ada.post("/history/save", {"q": "otter", "url": KELP, "position": 2})
    assert list(KeptResult.objects.values_list("search__query", "title", "position")) == [("otter", "kelp", 2)]

    ada.post("/history/keep", {"keep": "on"})
    ada.get("/search", {"q": "crab"})
    assert listed(ada) == ["crab", "otter"]


def kept():
    return list(KeptResult.objects.order_by("search", "position").values_list("search__query", "title", "saved"))


def test_deleting_a_search_keeps_its_saved_results_unless_told_not_to(on_each_database):
    ada = after_searching("otter")
    ada.post("/history/save", {"q": "otter", "url": KELP})
    delete = f"/history/{Search.objects.get().id}/delete"
    assert texts(ada.get("/history"), ".choices button") == [
        "Delete, but keep its 1 saved result",
        "Delete with its saved result",
    ]

    ada.post(delete)
    assert kept() == [("otter", "kelp", True)]

    clicked_twice = [ada.post(delete, {"saved": "delete"}).status_code for _ in range(2)]
    assert (clicked_twice, listed(ada)) == ([302, 302], [])


def test_a_page_is_saved_under_every_query_that_lists_it(orbweave):
    ada = after_searching("forest", "kelp")

    ada.post("/history/save", {"q": "kelp", "url": KELP})
    ada.get("/search", {"q": "sleeps"})
    assert set(texts(ada.get("/history"), ".kept button")) == {"★ Saved"}

    ada.post(f"/history/{Search.objects.get(query='kelp').id}/delete")
    assert kept() == [("forest", "kelp", True), ("sleeps", "kelp", True)]


def test_with_history_off_letting_a_result_go_leaves_only_what_was_recorded_before(orbweave):
    ada = after_searching("forest")
    ada.post("/history/keep", {"keep": "off"})

    ada.post("/history/save", {"q": "otter", "url": KELP})
    ada.post("/history/save", {"url": KELP, "saved": "false"})

    assert (listed(ada), kept()) == (["forest"], [("forest", "kelp", False)])


def test_polling_adds_results_to_a_search_but_never_brings_a_deleted_one_back(orbweave):
    idle_site()
    ada = after_searching()
    poll = elements(ada.get("/search", {"q": "walrus"}), "#lookups")[0].attributes["data-live"]
    store_texts({"/tusks": "A walrus."})
    CrawlRun.objects.update(found=1)

    ada.get(poll)
    assert kept() == [("walrus", "tusks", False)]

    ada.post("/history/delete")
    ada.get(poll)
    assert listed(ada) == []


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.permutations([f"{ORIGIN}/{letter}" for letter in "abcdefg"]), st.integers(0, 2)),
        min_size=1,
        max_size=4,
    )
)
def test_in_whatever_orders_and_pages_no_two_results_share_a_position(orbweave, views):
    ada = User.objects.get_or_create(username="ada")[0]
    ada.searches.all().delete()
    if not Page.objects.exists():
        store_texts({f"/{letter}": letter * 5 for letter in "abcdefg"})

    for order, page in views:
        shown = dict(enumerate(order[3 * page :][:3], 3 * page + 1))
        results = [SimpleNamespace(url=url, address=url, title="") for url in shown.values()]
        history.record(ada, "otter", results, min(shown), may_create=True)

    positions = dict(KeptResult.objects.values_list("position", "url"))
    assert len(positions) == KeptResult.objects.count()
    assert shown.items() <= positions.items()


def test_a_repeated_search_moves_to_the_top_and_an_earlier_export_does_not_double_it(on_each_database):
    ada = after_searching("otter", "kelp")
    age_searches(minutes=5)
    exported = body_of(ada.get("/history/export"))

    ada.get("/search", {"q": "otter"})
    ada.post("/history/import", exported, "application/xml")

    assert listed(ada) == ["otter", "kelp"]


def test_saving_on_a_page_that_was_left_open_adds_no_search_and_saving_in_the_history_moves_none(on_each_database):
    ada = after_searching("otter", "crab")

    for saved in ("true", "false"):
        age_searches(hours=2)
        ada.post("/history/save", {"q": "otter", "url": KELP, "saved": saved, "next": "/search?q=otter"}, follow=True)
    ada.post("/history/save", {"q": "crab", "url": KELP, "next": "/history"})

    assert listed(ada) == ["otter", "crab"]


def test_a_search_whose_only_saved_page_is_now_hidden_is_deleted(orbweave):
    restricted.add_hr("users")
    ada = signed_in()
    ada.get("/search", {"q": "zanzibar"})
    ada.post("/history/save", {"q": "zanzibar", "url": restricted.HR + "bands"})
    Site.objects.update(visible="hr")

    ada.post(f"/history/{Search.objects.get().id}/delete")

    assert not Search.objects.exists()
