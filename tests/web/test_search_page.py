from tests.support.corpus import store
from tests.support.web_server import page_html
from tests.web.pages import idle_site, store_shore, store_texts
from tests.web.visitors import elements, links, main_text, texts, visitor


def search(query, **parameters):
    return visitor().get("/search", {"q": query, **parameters})


def test_the_front_page_says_what_there_is_to_search(orbweave):
    assert "Nothing is indexed yet" in main_text(visitor().get("/"))

    store_shore()
    idle_site()

    assert "2 pages from 127.0.0.1:9" in main_text(visitor().get("/"))


def test_a_result_shows_its_title_address_snippet_matches_and_children(on_each_database):
    store_shore()

    page = search("otter")

    assert links(page, ".target") == ["https://example.org/otter", "https://example.org/kelp"]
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

    page = search("forrest")
    as_typed = visitor().get("/search" + links(page, ".correction .quiet a")[0])

    assert (texts(page, ".correction strong"), texts(page, ".target")) == (["forest"], ["kelp"])
    assert "No page has “forrest”" in main_text(as_typed)
    assert texts(as_typed, ".target") == []


def test_a_facet_narrows_the_results_and_can_be_lifted(orbweave):
    store_texts({"https://one.example/a": "otter", "https://two.example/b": "otter"})

    narrowed = visitor().get("/search" + next(link for link in links(search("otter"), ".facets a") if "two" in link))

    assert links(narrowed, ".target") == ["https://two.example/b"]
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
