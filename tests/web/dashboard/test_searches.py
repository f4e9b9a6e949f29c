"""What people search for, its remedies, and the metrics."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connections
from django.db.models import Sum
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from searchsite.accounts.models import Preferences
from searchsite.corpus.models import Site, Url
from searchsite.operations import monitoring
from searchsite.operations.diagnosis.result_position import place_of
from searchsite.process import deferred_writes
from searchsite.search import query_counts
from searchsite.search.models import Pin, QueryCount, SynonymGroup
from tests.accounts.test_tokens import program_of
from tests.support.corpus import ORIGIN, store
from tests.web.pages import idle_site
from tests.web.visitors import different_visitors, elements, main_text, operator, signed_in, texts, visitor

PAGES = {"/travel": "<title>Travel</title><p>The daily allowance.", "/otter": "<title>Otters</title><p>An otter."}


def counted():
    sums = map(Sum, ("searches", "found_nothing", "shown", "clicked"))
    return {row[0]: row[1:] for row in QueryCount.objects.values_list("query").annotate(*sums)}


def test_whole_queries_are_counted_once_for_each_search(on_each_database):
    store(PAGES)
    ada = visitor()
    for query in ("Per  Diem", "per diem", "otter"):
        ada.get("/search", {"q": query})
    ada.get("/api/search", {"q": "otter"})
    assert ada.post("/search/clicks", {"q": "Otter", "url": "https://elsewhere.example/"}).status_code == 204
    for again in ({"page": 2}, {"sort": "newest"}, {"look": "1"}, {"mode": "words"}, {"record": "false"}):
        ada.get("/search", {"q": "otter"} | again)
    ada.get("/search", {"q": "otter"}, headers={"Referer": "http://localhost/search?q=otter&page=2"})
    ada.get("/search", {"q": "otter " * 60})
    ada.get("/api/search", {"q": "otter", "offset": 10})
    ada.get("/api/search", {"q": "ott", "record": "false"})
    ada.get("/api/suggest", {"q": "ott"})
    ada.get("/api/instant", {"q": "ott"})

    assert counted() == {"per diem": (2, 2, 0, 0), "otter": (2, 0, 1, 1)}
    for query in ("per diem", "otter"):
        for other in different_visitors(query, 3):
            other.get("/api/search", {"q": query})
    page = operator().get("/dashboard/searches")
    rows = {name: texts(page, f"#{name} td:first-child") for name in ("found-nothing", "got-no-click", "top-queries")}
    assert rows == {"found-nothing": ["per diem"], "got-no-click": [], "top-queries": ["otter", "per diem"]}
    assert texts(page, ".totals dd") == ["10", "3", "7", "0", "50%", "100%"]


def test_history_off_the_switch_and_the_time_limit(orbweave):
    store(PAGES)
    ada = signed_in()
    Preferences.objects.create(user=ada.user, keep_history=False)
    assert not elements(ada.get("/search", {"q": "otter"}), "#clicks")
    program_of(ada.user).get("/api/search", {"q": "otter"})
    ada.post("/search/clicks", {"q": "otter"})
    assert counted() == {}

    for age in (89, 90):
        QueryCount.objects.create(
            id=age, day=timezone.localdate() - timedelta(age), query=f"{age} days old", searches=1
        )
    visitor().get("/search", {"q": "otter"})
    assert counted().keys() == {"89 days old", "otter"}

    orbweave.set(query_log="off")
    query_counts.remove_expired()
    assert not elements(visitor().get("/search", {"q": "otter"}), "#clicks")
    assert counted() == {}
    assert "Searches are not counted" in main_text(operator().get("/dashboard/searches"))


def test_searches_are_answered_while_the_database_is_locked_and_counted_after(orbweave):
    store(PAGES)
    with closing(sqlite3.connect(orbweave.home / "orbweave.sqlite3")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert [visitor().get("/api/search", {"q": "otter"}).json()["total"] for _ in range(5)] == [1] * 5
        assert (counted(), deferred_writes.flush(0)) == ({}, 1)
    assert deferred_writes.flush(20) == 0
    assert counted() == {"otter": (5, 0, 0, 0)}


def test_a_row_leads_to_a_pin_and_a_synonym(orbweave):
    store(PAGES)
    staff, query = operator(), "per diem lang:en"
    for each in different_visitors(query, 3):
        each.get("/search", {"q": query})
    [pin_link, *_] = elements(staff.get("/dashboard/searches"), "#found-nothing .remedies a")
    curate = pin_link.attributes["href"].partition("#")[0]
    assert "No results now" in main_text(staff.get(curate))

    def send(client=staff, **fields):
        return client.post(curate, {"q": query} | fields)

    assert "needs a whole URL" in main_text(send(action="pin", url="otter"))
    assert "from 2 to 20" in main_text(send(action="synonyms", terms="per diem, "))
    assert send(action="pin", url=ORIGIN + "/otter#top").status_code == 302
    assert "already" in main_text(send(action="pin", url=ORIGIN + "/otter"))
    assert send(action="synonyms", terms="per diem,daily allowance").status_code == 302

    results = visitor().get("/api/search", {"q": "Per diem"}).json()["results"]
    assert [(each["title"], each["pinned"]) for each in results] == [("Otters", True), ("Travel", False)]
    assert texts(visitor().get("/search", {"q": "per diem"}), ".result .tag") == ["Pinned"]
    assert orbweave.manage("search", "per diem").out.startswith("1. [Pinned] Otters")
    assert (
        place_of(ORIGIN + "/otter", "per diem").in_words()
        == "It is result 1 of 2, because it is pinned for this query."
    )

    intern, pin = signed_in("intern", "view_pin", is_staff=True), Pin.objects.get()
    refused = [send(intern, action=action, pin=pin.id) for action in ("pin", "unpin", "synonyms")]
    assert {each.status_code for each in (*refused, intern.get("/dashboard/searches"))} == {403}
    staff.post(f"/admin/search/pin/{pin.id}/change/", {"query": "Expenses", "url": pin.url})
    assert visitor().get("/api/search", {"q": "expenses"}).json()["total"] == 1
    send(action="unpin", pin=pin.id, q="expenses")
    assert (Pin.objects.count(), SynonymGroup.objects.get().terms) == (0, "per diem, daily allowance")


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_metrics(orbweave):
    store(PAGES)
    seed, now = ORIGIN + "/", timezone.now()
    site = idle_site(seed, name="a\\b", last_success_at=now, outages=1)
    for url in Url.objects.all():
        site.urls.create(url=url, host_id=url.host_id, depth=1)
    Site.objects.create(seed="https://hr.example.org/", visible="hr")
    prometheus = program_of(signed_in("prometheus", is_staff=True).user)
    before = samples(prometheus)

    for query, offset in (("otter", 0), ("otter", 10), ("zzzz", 0)):
        visitor().get("/api/search", {"q": query, "offset": offset})
    store({"/kelp": "<p>Kelp."}, refresh=False)

    after = samples(prometheus)
    assert {key: after[key] - before[key] for key in after if key[0].endswith(("_total", "_count", "lag_pages"))} == {
        ("orbweave_searches_total", "results"): 1,
        ("orbweave_searches_total", "nothing"): 1,
        ("orbweave_search_duration_seconds_count",): 3,
        ("orbweave_index_lag_pages",): 1,
        ("orbweave_vectors_lag_pages",): 0,
    }
    assert (
        after["orbweave_pages", seed, "a\\b", "indexed"]
        == after["orbweave_site_problem", "down", seed, "a\\b"] + 1
        == 2
    )
    assert after["orbweave_site_last_success_timestamp_seconds", seed, "a\\b"] == now.timestamp()
    assert "hr.example.org" not in prometheus.get("/metrics").text
    assert "hr.example.org" in operator().get("/metrics").text
    assert (visitor().get("/metrics").status_code, signed_in().get("/metrics").status_code) == (401, 403)


@pytest.mark.parametrize("path", ["/metrics", "/dashboard"])
def test_more_sites_take_no_more_queries(orbweave, monkeypatch, path):
    monkeypatch.setattr(monitoring, "QUICK_SECONDS", 3600)  # or a busy machine would have some counts remembered

    def queries_with(sites):
        for number in range(Site.objects.count(), sites):
            idle_site(f"https://{number}.example.org/")
        assert client.get(path).status_code == 200
        with CaptureQueriesContext(connections["default"]) as queries:
            client.get(path)
        return len(queries)

    client = operator()
    assert queries_with(25) == queries_with(50) > 0
