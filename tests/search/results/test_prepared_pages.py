import pytest

from searchsite.search import engine, instant
from searchsite.search.results.prepared_pages import PreparedPage
from searchsite.text.analysis.counting import Phrases, tally
from searchsite.text.documents import Block, Document
from tests.support.corpus import store
from tests.support.web_server import page_html


def test_a_page_that_has_changed_is_quoted_from_its_new_text_even_before_the_index_has_it(orbweave):
    store({"/a": page_html("/a", body="The otter sleeps.")})
    assert "sleeps" in engine.search("otter").results[0].snippet

    store({"/a": page_html("/a", body="The otter wakes an otter.")}, refresh=False)

    [result] = engine.search("otter").results
    assert ("wakes" in result.snippet, result.matches) == (True, 2)


@pytest.mark.parametrize("key", ["c", "c++", "c#", "otter", "sea_otter", "sea otter", "otter otter", "café", "图 书"])
def test_a_results_matches_are_those_that_the_crawl_counts(key):
    texts = ["C, C++ and C#.", "Otter otter OTTER's otters; sea", "otter (sea-otter) sea_otter c", "Café—otter 图书馆"]
    document = Document("Sea otter", [*(Block("text", text) for text in texts), Block("alt", "otter")])

    counted = tally(document, Phrases([key])).matches[key]
    assert PreparedPage(document).matches([key, "otte", "tter"]) == counted > 0


def test_landmarks_lead_up_to_the_pages_own_heading():
    kinds = [("h2", ""), ("h1", "top"), ("h2", ""), ("text", ""), ("text", "note"), ("term", ""), ("text", "")]
    page = PreparedPage(Document("", [Block(kind, str(n), anchor) for n, (kind, anchor) in enumerate(kinds)]))

    above = {place: "".join(block.text for block in page.landmarks_above(place)) for place in (0, 1, 3, 4, 6)}

    assert above == {0: "0", 1: "", 3: "2", 4: "42", 6: "542"}


def test_further_sections_come_from_a_changed_pages_new_text(orbweave):
    def headings(second, **options):
        body = f'<h2 id="a">Otter dens</h2><p>Otter, otter.</p><h2 id="b">{second}</h2><p>Fish.</p>'
        store({"/a": f"<title>River</title><main><h1>River</h1>{body}</main>"}, **options)
        [(_, sections)] = instant.search("otter ").results
        return {section.heading for section in sections}

    assert headings("Otter meals") == {"Otter dens", "Otter meals"}
    assert headings("Otter games", refresh=False) == {"Otter dens", "Otter games"}
