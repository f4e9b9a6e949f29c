import pytest

from searchsite.search import engine
from searchsite.search.results.snippets import MOST
from tests.support.web_server import filler

MANUAL = f"""
<h1 id="top-heading">Kettles</h1><p>A kettle boils water for any number of people.</p>
<h2 id="start">Start</h2><p>Plug it in. Then wait for the whistle, e.g. by the door. Pour with care.</p>
<section id="care"><h2>Care</h2><p>Descale it.</p><h3>Filters</h3><p>Rinse the mesh.</p></section>
<dl><dt id="boil">kettle.boil(litres)</dt><dd>Heats the water until it bubbles.</dd></dl>
<section id="bare"><p id="p7">A quokka.</p></section><h2>Nameless</h2><p>A numbat.</p>
<h2 id="tips">Tips</h2><nav>Back</nav><p id="p8">A wallaby.</p>
<a name="legal"></a><h2>Warranty</h2><p>{filler("a", 200)[:-1]} zygote {filler("b", 200)}</p>
"""
PAGES = {
    "/manual": {"body": MANUAL, "title": "Kettles"},
    "/menu": {"body": "<nav>Newsletter: kumquat offers.</nav><p>🍊 The kumquats ripen late.</p>"},
    "/zh": {"body": "地图很旧。我们的图书馆很大。", "lang": "zh"},
}


def first(query):
    return engine.search(query).results[0]


def marked(result):
    return [result.snippet[start:end] for start, end in result.highlights]


@pytest.mark.parametrize(
    ("query", "fragment", "section"),
    [
        ("whistle", "start", "Start"),
        ("descale", "care", "Care"),
        ("mesh", "care", "Filters"),
        ("kettle.boil", "boil", "kettle.boil(litres)"),
        ("bubbles", "boil", "kettle.boil(litres)"),
        ("warranty", "legal", "Warranty"),
        ("quokka", "bare", ""),
        ("numbat", "", "Nameless"),
        ("wallaby", "tips", "Tips"),
        ("kettles", "", ""),
    ],
)
def test_a_result_links_to_the_section_that_matches(library, query, fragment, section):
    result = first(query)
    assert (result.link.partition("#")[2], result.section) == (fragment, section)


def test_a_snippet_is_whole_sentences(library):
    assert first("whistle").snippet == "Then wait for the whistle, e.g. by the door. Pour with care."


def test_a_sentence_that_is_too_long_is_cut_around_the_word(library):
    result = first("zygote")
    assert (result.snippet[0], result.snippet[-1], marked(result)) == ("…", "…", ["zygote"])
    assert len(result.snippet) <= MOST + 2


def test_a_snippet_is_the_pages_own_text_with_every_form_marked(library):
    result = first("the kumquat")
    assert (result.snippet, marked(result)) == ("🍊 The kumquats ripen late.", ["kumquats"])


def test_a_menu_stays_out_of_the_snippet_even_if_only_it_has_the_word(library):
    assert "Newsletter" not in first("newsletter").snippet


def test_a_heading_that_matches_is_shown_with_its_text(library):
    assert "warranty" in first("warranty").snippet.lower()


def test_a_word_with_no_spaces_is_marked_whole(library):
    assert marked(first("图书馆")) == ["图书馆"]
