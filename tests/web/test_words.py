from tests.support.corpus import store
from tests.web.pages import store_shore, store_texts
from tests.web.visitors import links, main_text, texts, visitor


def listed(**parameters):
    return texts(visitor().get("/words/", parameters), ".words a")


def test_the_dictionary_is_browsed_by_letter(on_each_database):
    store({"/a": '<html lang="en"><title>Otter</title><p>oyster kelp 1984 ålegræs orca'})

    assert listed() == ["kelp"]
    assert listed(letter="O") == ["orca", "otter", "oyster"]
    assert (listed(letter="0–9"), listed(letter="other"), listed(letter="z")) == (["1984"], ["ålegræs"], [])


def test_a_long_letter_is_paged(orbweave):
    store_texts({"/a": " ".join(f"q{number}" for number in range(250))})

    assert len({*listed(letter="q"), *listed(letter="q", page=2)}) == 250
    assert links(visitor().get("/words/", {"letter": "q"}), "[rel=next]") == ["?letter=q&page=2"]


def test_a_words_page_shows_its_best_pages_with_a_sentence(on_each_database):
    store_shore()

    page = visitor().get("/words/Otter")

    assert texts(page, ".target") == ["otter", "kelp"]
    assert "An otter sleeps in the kelp forest." in texts(page, ".result p")[1]
    assert "None" not in main_text(page)
    assert "No page is ranked" in main_text(visitor().get("/words/walrus"))
