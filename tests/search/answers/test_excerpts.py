from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.search import engine
from searchsite.search.page_texts.excerpts import Position, excerpt_at, sentence_starts
from searchsite.search.page_texts.prepared_pages import PreparedPage
from searchsite.search.results.text_fragments import text_directive
from searchsite.text.documents import Block, Document
from tests.search.answers.handbook import HANDBOOK, page
from tests.support.corpus import outcome_of, store
from tests.support.web_server import filler

LONG = "It is kept. " * 40


def found_in(body, words):
    prepared = PreparedPage(outcome_of("/a", page("Title", body)).document)
    place = next(place for place, block in enumerate(prepared.blocks) if block.text.endswith(words))
    return prepared, Position(place, prepared.blocks[place].text.index(words))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<table><tr><td>Tea<td>Here.<tr><td>Milk<td>There.</table>", "Tea · Here."),
        ("<table><tr><th>Tea:<td>Here.<tr><th>Milk<td>There.</table>", "Tea: Here.\nMilk: There."),
        (
            "<table><tr><th>Plan<th>Size<th>Note<tr><td rowspan=2>Pro<td>S<td>No<tr><td><td>Here.</table>",
            "Plan: Pro · Note: Here.",
        ),
        (
            "<table><thead><tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>EU<th>US</thead>"
            "<tr><td>Pro<td>5<td>Here.</table>",
            "Plan: Pro · Price EU: 5 · Price US: Here.",
        ),
        ("<dl><dt>-q<dt>--quiet<dd>Here.<dt>-v<dd>Loud.</dl>", "-q, --quiet\nHere."),
        ("<p>Other. Type this:<pre>Here.</pre>", "Type this:\nHere."),
        (f"<p>Before. Here.<p>{'x' * 394}", "Before. Here.\n" + "x" * 385 + "…"),
        ("<p>Here.<p>More. It has these parts:<h2>Parts</h2>", "Here.\nMore."),
    ],
)
def test_an_excerpt_makes_sense_alone(body, expected):
    assert excerpt_at(*found_in(body, "Here.")) == expected


def test_a_row_too_long_to_quote_keeps_its_label():
    text = excerpt_at(*found_in(f"<table><tr><th>Key<th>Use<tr><td>ttl<td>{LONG}Here.</table>", "Here."))
    assert (text.startswith("Key: ttl · Use: It is kept."), text.endswith("Here.")) == (True, True)


TEXTS = st.lists(st.sampled_from(["Word ", "end. ", "字。", "\n", "x" * 90]), max_size=60).map(
    lambda parts: "A" + "".join(parts).rstrip()
)
BLOCKS = st.builds(Block, st.sampled_from(["h2", "term", "text", "code", "item", "cell"]), TEXTS, main=st.just(True))


@given(st.lists(BLOCKS, min_size=4, max_size=4), st.booleans(), st.integers(1, 400))
def test_an_excerpt_is_never_empty_or_too_long(blocks, is_a_table, length):
    layout = "table( tr( th( 1 ) th( 1 ) ) tr( td( 1 ) td( 1 ) ) )" if is_a_table else ""
    prepared = PreparedPage(Document("", blocks, layout=layout))
    for place in range(4):
        for offset, sentence in list(sentence_starts(prepared, place))[:4]:
            if sentence.strip():
                assert 0 < len(excerpt_at(prepared, Position(place, offset), length)) <= length


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<p>core.eol", ""),
        (f"<p>{LONG}<h2 id=near>Near</h2><p>core.eol", ""),
        (f"<p>{LONG}<p>core.eol", "text=core.eol"),
        (f"<p>{LONG}<p id=tab>In a closed tab.<p>core.eol", "text=core.eol"),
        (
            f"<p>See core.eol. {LONG}<dl><dt>core.eol<dd>Sets the line's end.</dl>",
            "text=core.eol,-Sets the line's end.",
        ),
    ],
)
def test_a_text_fragment_is_added_far_from_an_anchor_and_matches_nothing_earlier(body, expected):
    assert unquote(text_directive(*found_in(body, "core.eol"))) == expected


def test_a_names_snippet_is_a_whole_row_and_no_table_of_contents(orbweave):
    contents = "<dl><dt><a href=#w>1. Watering ferns</a><dt><a href=#p>2. Pruning</a></dl>"
    sections = f"<p>{filler(1)}<h2 id=w>1. Watering ferns</h2><p>Once a week.<h2 id=p>2. Pruning</h2><p>Never."
    store(HANDBOOK | {"/plants": page("Plants", contents + sections)})
    assert engine.search("buckets").results[0].snippet.endswith("buckets · Default: 120 · Adjustable: Yes")
    assert "Once a week." in engine.search("watering ferns").results[0].snippet
