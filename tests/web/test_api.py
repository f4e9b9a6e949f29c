import json
from datetime import UTC, datetime

import pytest
from ninja.renderers import JSONRenderer

from searchsite.web.api.base import api
from tests.web.pages import idle_site, store_news, store_shore, store_texts
from tests.web.visitors import texts, visitor


def test_a_result_has_the_promised_shape(on_each_database):
    store_shore()

    answer = on_each_database.api("search", q="otter")

    assert (answer["query"], answer["total"], answer["corrected"], answer["missing"]) == ("otter", 2, None, [])
    best = answer["results"][0]
    assert (best["url"], best["link"], best["title"]) == ("https://example.org/otter",) * 2 + ("otter",)
    assert (best["matches"], best["children"], best["published"], best["also"]) == (3, 0, None, [])
    assert {best["snippet"][start:end] for start, end in best["highlights"]} == {"otter"}
    assert best["score"] > answer["results"][1]["score"]


def test_a_search_names_typos_and_missing_words_and_starts_no_crawl(orbweave):
    store_shore()
    idle_site()

    answer = orbweave.api("search", q="foresst walrus")

    assert (answer["corrected"], answer["missing"]) == ("forest walrus", ["walrus"])
    assert orbweave.api("stats")["runs"] == 0


@pytest.mark.parametrize("value", [datetime(2024, 5, 6, 7, 8, 9, 123456, UTC), "café", "\ud800", 2**70, {1: (2, 0.1)}])
def test_an_answer_reads_as_django_would_write_it(value):
    ours, djangos = (each.render(None, [value], response_status=200) for each in (api.renderer, JSONRenderer()))

    assert json.loads(ours) == json.loads(djangos)


def test_limit_and_offset_cut_one_list(orbweave):
    store_texts({f"/{number}": "otter " * number for number in range(1, 6)})

    assert orbweave.search("otter", limit=2, offset=1) == orbweave.search("otter", limit=10**6)[1:3]
    assert orbweave.search("") == []


@pytest.mark.parametrize(
    ("parameters", "named"),
    [({"q": "a " * 1001}, "2,000"), ({"sort": "worst"}, "sort"), ({"limit": "-1"}, "limit"),
     ({"limit": "ten"}, "limit"), ({"offset": "10001"}, "offset")],
)  # fmt: skip
def test_a_wrong_parameter_is_refused_in_one_sentence(orbweave, parameters, named):
    response = visitor().get("/api/search", {"q": "otter"} | parameters)

    assert response.status_code == 400
    assert named in response.json()["detail"].replace(":", " ").split()


def test_a_wrong_address_under_the_api_is_answered_in_json(orbweave):
    response = visitor().get("/api/nothing")

    assert (response.status_code, "/api/docs" in response.json()["detail"]) == (404, True)


def test_words_suggestions_and_stats_answer(on_each_database):
    store_shore()
    api = on_each_database.api

    assert [page["matches"] for page in api("words/OTTER")["pages"]] == [3, 1]
    assert api("words/walrus") == {"word": "walrus", "pages": []}
    assert "kelp forest" in api("suggest", q="kelp fore")["suggestions"]
    assert (api("stats")["pages"], api("stats")["hosts"]) == (2, 1)


def test_a_page_is_found_under_any_spelling_of_its_url(on_each_database):
    store_news()

    page = on_each_database.page("https://HERALD.example/ferry#top")

    assert (page["url"], page["state"], page["status"]) == ("https://herald.example/ferry", "indexed", 200)
    assert on_each_database.page("https://example.org/none")["state"] == "unknown"


def test_the_api_page_lists_every_operation_and_loads_nothing_from_elsewhere(orbweave):
    page, document = visitor().get("/api/docs"), orbweave.api("openapi.json")

    assert {heading.split()[1] for heading in texts(page, ".entry h2")} == set(document["paths"])
    assert "://" not in page.text


def test_a_wrong_method_a_huge_body_and_a_wrong_host_are_answered_in_json(orbweave):
    answers = [
        visitor().get("/api/lookups"),
        visitor().post("/api/lookups", {"word": "x" * 3 * 2**20}, "application/json"),
        visitor().get("/api/stats", headers={"Host": "elsewhere.example"}),
    ]

    assert [each.status_code for each in answers] == [405, 413, 400]
    for answer, cause in zip(answers, ["takes POST", "too large", "ORBWEAVE_PUBLIC_URL"], strict=True):
        assert cause in answer.json()["detail"]
