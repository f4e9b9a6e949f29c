"""No worker runs here, so a lookup stays as the test leaves it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from searchsite.corpus.models import Site
from searchsite.crawls.models import CrawlRun, MissedWord
from tests.web.pages import idle_site, store_shore, store_texts
from tests.web.visitors import body_of, elements, main_text, operator, routes, signed_in, texts, visitor


def look_for(word, address="127.0.0.1"):
    return visitor(address).post("/api/lookups", {"word": word}, content_type="application/json")


def words_looked_for():
    return list(CrawlRun.objects.order_by("id").values_list("word", flat=True))


def ago(**time):
    return timezone.now() - timedelta(**time)


def test_a_miss_starts_a_lookup_and_shows_the_other_words_results(on_each_database):
    store_shore()
    idle_site()

    page = visitor().get("/search", {"q": "kelp walrus"})

    assert words_looked_for() == ["walrus"]
    assert texts(page, ".target") == ["kelp"]
    assert "Looking for “walrus”" in main_text(page)
    assert str(CrawlRun.objects.get().public_id) in elements(page, "#lookups")[0].attributes["data-live"]


def test_a_corrected_word_is_still_looked_for_and_three_words_at_most_but_no_stop_word(orbweave):
    store_shore()
    idle_site()

    visitor().get("/search", {"q": "foresst"})
    visitor().get("/search", {"q": "why should I walrus narwhal beluga dugong"})

    assert words_looked_for() == ["foresst", "walrus", "narwhal", "beluga"]


def test_misses_for_one_word_share_a_run(on_each_database):
    idle_site()

    first = look_for("Walrus")
    visitor("127.0.0.2").get("/search", {"q": "WALRUS"})

    assert first.status_code == 202
    assert look_for(" walrus ").json()["id"] == first.json()["id"]
    assert words_looked_for() == ["walrus"]


@pytest.mark.parametrize(
    ("state", "fetched", "minutes", "runs"),
    [("done", 6, 5, 1), ("done", 6, 11, 2), ("done", 0, 2, 2), ("failed", 6, 0, 1), ("failed", 6, 2, 2)],
)
def test_a_word_is_not_looked_for_again_soon(orbweave, state, fetched, minutes, runs):
    idle_site()
    look_for("walrus")
    CrawlRun.objects.update(state=state, fetched=fetched, finished_at=ago(minutes=minutes))

    look_for("walrus")

    assert CrawlRun.objects.count() == runs


@pytest.mark.parametrize("query", ["walrus", "otter"])
def test_look_further_says_when_it_starts_nothing(orbweave, query):
    store_shore()
    idle_site()
    look_for(query)
    CrawlRun.objects.update(state="done", fetched=6, hosts=1, finished_at=ago(seconds=1))

    told = main_text(visitor().post("/lookups", {"q": query}, follow=True))

    assert ("No new crawl was started" in told, "Looked at" in told, CrawlRun.objects.count()) == (True, False, 1)
    assert ("An earlier crawl looked at 6 pages" in told) == (query == "walrus")
    idle_site("http://127.0.0.1:9/new/")
    assert f"Looking for “{query}”" in main_text(visitor().post("/lookups", {"q": query}, follow=True))


def test_a_crawl_that_looked_at_no_page_is_repeated_at_once(orbweave):
    idle_site()
    look_for("walrus")
    CrawlRun.objects.update(state="done", finished_at=ago(seconds=1))

    assert "had no page to look at" in main_text(visitor().get("/search", {"q": "walrus"}))
    assert "Looking for “walrus”" in main_text(visitor().post("/lookups", {"q": "walrus"}, follow=True))


def test_no_page_is_denied_above_one_that_another_crawl_found(orbweave):
    store_shore()
    idle_site()
    following = {"q": "kelp Walrus", "look": look_for("walrus").json()["id"]}
    CrawlRun.objects.update(state="done", fetched=6, hosts=1, finished_at=ago(seconds=1))

    def told():
        return texts(visitor().get("/search", following), "#lookups")

    assert told() == ["Looked at 6 pages on 1 site, and found no page with “walrus”."]
    store_texts({"/walrus": "A walrus."})
    assert told() == ["Looked at 6 pages on 1 site for “walrus”. The results have all that was found."]


def test_a_miss_starts_nothing_where_every_site_is_stopped(orbweave):
    idle_site(paused=True)

    visitor().get("/search", {"q": "walrus"})

    assert (look_for("walrus").status_code, words_looked_for()) == (400, [])
    Site.objects.update(paused=False)
    assert look_for("walrus").status_code == 202


def test_the_queue_is_bounded(on_each_database):
    idle_site()
    on_each_database.set(lookup_queue=2)

    assert [look_for(word).status_code for word in ("walrus", "beluga", "dugong", "walrus")] == [202, 202, 429, 202]
    unasked, asked = visitor().get("/search", {"q": "dugong"}), visitor().post("/lookups", {"q": "dugong"}, follow=True)
    assert (texts(unasked, ".notice"), texts(unasked, ".error")) == (["No page has “dugong”."], [])
    assert "Too many on-demand crawls" in texts(asked, ".error")[0]


def test_each_visitors_rate_is_bounded(limited):
    idle_site()

    *allowed, refused = [look_for(f"walrus{number}") for number in range(11)]

    assert {each.status_code for each in allowed} == {202}
    assert (refused.status_code, "Retry-After" in refused) == (429, True)
    assert look_for("walrus0").status_code == look_for("beluga", "127.0.0.2").status_code == 202


def test_progress_is_shown_in_the_page_and_the_api(orbweave):
    idle_site()
    run_id = look_for("walrus").json()["id"]
    CrawlRun.objects.update(state="running", heartbeat_at=ago(hours=-1), fetched=14, hosts=2)

    assert "looked at 14 pages on 2 sites" in main_text(visitor().get("/search", {"q": "walrus"}))
    progress = {"id": run_id, "word": "walrus", "state": "running", "pages": 14, "sites": 2, "found": 0}
    assert orbweave.api(f"lookups/{run_id}") == progress
    assert visitor().get(f"/api/lookups/{CrawlRun.objects.get().id}").status_code == 404


@pytest.mark.parametrize("state", ["running", "queued"])
def test_a_run_that_died_or_was_never_taken_up_is_shown_as_failed(on_each_database, state):
    idle_site()
    run_id = look_for("walrus").json()["id"]
    CrawlRun.objects.update(state=state, heartbeat_at=ago(hours=1), created_at=ago(hours=1))

    page = visitor().get("/search", {"q": "walrus", "look": run_id})

    assert "crawl for “walrus” could not reach any site" in main_text(page)
    assert elements(page, "[data-live]") == []
    assert on_each_database.api(f"lookups/{run_id}")["state"] == "failed"


@pytest.mark.parametrize(
    "body",
    ['{"word": "http://127.0.0.1:9/secret"}', '{"word": 7}', '{"word": "?!"}', '{"word": "\\ud800"}', "[]", "{", ""],
)
def test_anything_but_a_word_is_refused(orbweave, body):
    idle_site()

    assert visitor().post("/api/lookups", body, content_type="application/json").status_code == 400
    assert words_looked_for() == []


def test_a_visitor_cannot_choose_where_to_look(orbweave):
    idle_site()

    visitor().post("/api/lookups", {"word": "walrus", "seeds": "http://127.0.0.1:9/secret"})
    visitor().post("/lookups", {"q": "http://127.0.0.1:9/secret"})

    assert (words_looked_for(), CrawlRun.objects.get().sites.count()) == (["walrus"], 0)


def test_every_results_page_can_look_further(orbweave):
    store_shore()
    assert "no site to look on" in main_text(visitor().post("/lookups", {"q": "otter"}, follow=True))
    idle_site()

    page = visitor().post("/lookups", {"q": "otter -crab lang:en"}, follow=True)

    assert "Looking for “otter”" in main_text(page)
    assert "no word to look for" in main_text(visitor().post("/lookups", {"q": "lang:en"}, follow=True))


def test_missed_words_are_counted_and_shown_only_in_the_admin(orbweave):
    idle_site()
    signed_in("ada").get("/search", {"q": "walrus"})
    visitor().get("/search", {"q": "walrus"})
    bob = signed_in("bob")

    assert list(MissedWord.objects.values_list("word", "times")) == [("walrus", 2)]
    staff, run = operator(), CrawlRun.objects.get()
    CrawlRun.objects.update(state="done", outcome="No page has walrus.")
    for address in ("missedword/", "crawlrun/", f"crawlrun/{run.id}/change/"):
        assert "walrus" not in staff.get(f"/admin/crawls/{address}").text
    visitor().get("/search", {"q": "walrus"})
    assert texts(staff.get("/admin/crawls/missedword/"), ".field-word") == ["walrus"]
    assert [route for route in routes() if "walrus" in body_of(bob.get(route, {"letter": "w"}))] == []
    assert orbweave.api("suggest", q="walr") == {"suggestions": []}


def test_looking_further_keeps_the_order_and_retries_a_failure_at_once(orbweave):
    store_shore()
    idle_site()
    CrawlRun.objects.create(spider="ondemand", word="otter", state="failed", finished_at=ago(seconds=1))
    fields = elements(visitor().get("/search", {"q": "otter", "sort": "newest"}), "#further [name]")

    page = visitor().post("/lookups", {e.attributes["name"]: e.attributes["value"] for e in fields}, follow=True)

    assert texts(page, "[aria-label=Order] [aria-current]") == ["Newest"]
    assert "Looking for “otter”" in main_text(page)


@pytest.mark.parametrize(
    ("headers", "starts"),
    [
        ({}, True),
        ({"Origin": "http://localhost"}, True),
        ({"Referer": "http://localhost/search?q=otter"}, True),
        ({"Sec-Fetch-Site": "none"}, True),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "null"}, True),
        ({"Sec-Fetch-Site": "cross-site"}, False),
        ({"Sec-Fetch-Site": "same-site"}, False),
        ({"Origin": "null"}, False),
        ({"Origin": "http://localhost:81"}, False),
        ({"Referer": "https://elsewhere.example/http://localhost/"}, False),
    ],
)
def test_another_sites_page_starts_no_lookup(orbweave, headers, starts):
    idle_site()

    page = visitor().get("/search", {"q": "walrus"}, headers=headers)
    answer = visitor().post("/api/lookups", {"word": "beluga"}, headers=headers)

    assert (page.status_code, answer.status_code) == (200, 202 if starts else 403)
    assert words_looked_for() == (["walrus", "beluga"] if starts else [])
