from datetime import timedelta

from django.db.models import F

from searchsite.accounts.models import KeptResult, Search
from tests.web.pages import store_shore, store_texts
from tests.web.visitors import links, signed_in, texts, visitor

OTTER, KELP = "https://example.org/otter", "https://example.org/kelp"


def after_searching(*queries):
    store_shore()
    client = signed_in()
    for query in queries:
        client.get("/search", {"q": query})
    return client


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
    Search.objects.update(at=F("at") - timedelta(minutes=1))

    ada.get("/search", {"q": "otter"})
    ada.get("/search", {"q": "kelp"})

    assert (listed(ada), KeptResult.objects.count()) == (["kelp", "otter"], 3)


def test_the_same_search_on_another_day_is_a_new_one(orbweave):
    ada = after_searching("otter")
    Search.objects.update(at=F("at") - timedelta(days=1))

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
