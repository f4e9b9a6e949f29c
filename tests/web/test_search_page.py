from dataclasses import replace

import pytest

from searchsite.search import engine
from tests.support.corpus import store
from tests.support.web_server import page_html
from tests.web.pages import idle_site, store_shore, store_texts
from tests.web.visitors import elements, links, main_text, texts, visitor


def search(query, **parameters):
    return visitor().get("/search", {"q": query, **parameters})


def targets(page):
    """Without their text fragments."""
    return [link.partition("#:~:")[0] for link in links(page, ".target")]


def test_the_front_page_says_what_there_is_to_search(orbweave):
    assert "Nothing is indexed yet" in main_text(visitor().get("/"))

    store_shore()
    idle_site()

    assert "2 pages from 127.0.0.1:9" in main_text(visitor().get("/"))


def test_a_result_shows_its_title_address_snippet_matches_and_children(on_each_database):
    store_shore()

    page = search("otter")

    assert targets(page) == ["https://example.org/otter", "https://example.org/kelp"]
    assert set(texts(page, ".result p mark")) == {"otter"}
    assert texts(page, ".address")[0] == "example.org/otter"
    assert texts(page, ".facts")[0].startswith("3 matches 0 child links")
    assert texts(search("crabs"), ".facts")[0].startswith("no exact match")


def test_turning_the_pages_shows_each_result_once(orbweave):
    store_texts({f"/{number}": "otter" for number in range(13)})

    first = search("otter", sort="hits")
    second = visitor().get("/search" + links(first, "[rel=next]")[0])

    assert len({*links(first, ".target"), *links(second, ".target")}) == 13
    assert (texts(second, "[aria-current]"), links(second, "[rel=next]")) == (["Most hits"], [])
    assert "There are no more results" in main_text(search("otter", page=9))


def test_a_typo_shows_the_corrected_results_and_offers_the_word_as_typed(orbweave):
    store_shore()

    page = search("foresst")
    as_typed = visitor().get("/search" + links(page, ".correction .quiet a")[0])

    assert (texts(page, ".correction strong"), texts(page, ".target")) == (["forest"], ["kelp"])
    assert "No page has “foresst”" in main_text(as_typed)
    assert texts(as_typed, ".target") == []


def test_a_facet_narrows_the_results_and_can_be_lifted(orbweave):
    store_texts({"https://one.example/a": "otter", "https://two.example/b": "otter"})

    narrowed = visitor().get("/search" + next(link for link in links(search("otter"), ".facets a") if "two" in link))

    assert targets(narrowed) == ["https://two.example/b"]
    assert links(narrowed, ".facets [aria-current]") == ["?q=otter"]


def test_markup_in_a_query_or_a_page_stays_text(orbweave):
    markup = "&lt;img src=x&gt; otter"
    store({"/a": page_html("a", markup, title=markup)})

    page = search('otter "><img src=x>')

    assert elements(page, "img[src=x]") == []
    assert texts(page, ".target") == ["<img src=x> otter"]


def test_a_query_of_nothing_visible_is_the_front_page_and_a_long_one_is_refused(orbweave):
    assert texts(search("\u200b \u200b"), "h1") == ["Orbweave"]
    assert (search("a" * 2001).status_code, texts(search("a" * 2001), "h1")) == (400, ["That query is too long"])


@pytest.mark.parametrize("exclusion", ["-forest", '-"kelp forest"', "-“kelp forest”", "-title:kelp", "-fore*"])
def test_the_page_says_what_an_exclusion_left_out_and_can_lift_it(orbweave, exclusion):
    store_shore()

    page = search(f"otter {exclusion} lang:en")

    assert texts(page, ".target") == ["otter"]
    assert texts(page, ".excluded")[0].startswith("Pages with “")
    assert links(page, ".excluded a") == ["?q=otter+lang%3Aen"]


def test_a_real_word_is_kept_and_its_near_spelling_is_offered(orbweave):
    store_texts({"/bonds": "The maturity of a bond."})

    page = search("maternity")

    assert (texts(page, ".target"), links(page, ".suggestion a")) == ([], ["?q=maturity"])


def test_of_two_copies_the_one_in_the_browsers_language_is_shown(orbweave):
    store({f"/{code}/otter": page_html("otter", "The otter swims.", lang=code) for code in ("da", "en")})

    shown = [
        visitor().get("/search?q=otter", headers={"Accept-Language": code}) for code in ("da-DK", "en-GB,da;q=0.5")
    ]

    assert [targets(each) for each in shown] == [[f"https://example.org/{code}/otter"] for code in ("da", "en")]


def test_a_file_is_labelled_and_a_page_that_forbids_copies_has_no_reader_link(orbweave, monkeypatch):
    store_shore()
    otter, kelp = engine.search("otter").results
    results = [replace(otter, kind="sheet"), replace(kelp, noarchive=True)]
    monkeypatch.setattr(engine, "search", lambda query, **_: engine.Answer(query, total=2, results=results))

    page = search("otter")

    assert (texts(page, ".address .tag"), texts(page, ".facts > a")) == (
        ["Spreadsheet"],
        ["Read", "Similar", "Similar"],
    )


def test_meaning_can_be_switched_off_and_a_miss_shows_related_pages(orbweave, monkeypatch):
    store_shore()
    near = [replace(engine.search("kelp").results[0], matches=0, parts={"meaning": 0.5, "passage": 0.2})]
    answers = {
        ("brown seaweed", "auto"): {"total": 1, "results": near, "by_meaning": True},
        ("brown seaweed", "words"): {},
        ("seaweed", "auto"): {"related": near, "missing": ["seaweed"], "to_look_for": ["seaweed"]},
    }
    monkeypatch.setattr(engine, "search", lambda query, mode, **_: engine.Answer(query, **answers[query, mode]))

    page, miss = search("brown seaweed"), search("seaweed")
    by_words = visitor().get("/search" + links(page, ".mode a")[0])

    assert texts(page, ".score th")[:2] == ["nearness in meaning", "best passage"]
    assert (texts(by_words, ".target"), links(by_words, ".mode a")) == ([], ["?q=brown+seaweed"])
    assert (texts(miss, ".related .target"), texts(miss, ".notice")) == (["kelp"], ["No page has “seaweed”."])
