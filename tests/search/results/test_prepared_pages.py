import pytest

from searchsite.search import engine
from searchsite.text.counting import Phrases, matches_of, tally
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

    assert matches_of([key], document) == tally(document, Phrases([key])).matches[key] > 0
