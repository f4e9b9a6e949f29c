"""What is written is read back with a real Markdown parser."""

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from searchsite.extract.html.page import read_html
from searchsite.text.documents import Block, Document
from searchsite.text.documents.excerpts import MainText, tokens_in

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>#+-=|:~!&;.1a \n\r\té", "```", "    ", "<b>", "&amp;", "1. ", "---", "[a](b)", "<http://a.b>"]
MARKUP = st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join).filter(str.strip)


def text_of(html):
    return MainText(read_html(f"<main>{html}</main>", "https://example.org/", timezone.now()).document)


def markdown_of(html):
    text = text_of(html)
    return text.markdown(text.whole)


def parsed(markdown):
    return LexborHTMLParser(PARSER.render(markdown)).body


def rows_of(markdown):
    return [[cell.text() for cell in row.css("th, td")] for row in parsed(markdown).css("tr")]


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize(
    ("kind", "layout", "tags"),
    [
        ("text", "", "p p"),
        ("h2", "", "h2 h2"),
        ("term", "", "p strong p strong"),
        ("item", "ol( li( 1 ) li( 1 ) )", "ol li li"),
        ("code", "blockquote( ul( li( 2 ) ) )", "blockquote ul li pre code pre code"),
        ("text", "pre( 2 )", "pre code"),
        ("cell", "table( tr( th( 1 ) th( 1 ) ) )", "table thead tr th th"),
    ],
)
@settings(max_examples=60)
@given(first=MARKUP, second=MARKUP)
def test_text_stays_text(kind, layout, tags, first, second):
    text = MainText(Document(blocks=[Block(kind, first), Block(kind, second)], layout=layout))

    body = parsed(text.markdown(text.whole))

    assert [node.tag for node in body.traverse() if node.tag not in ("body", "br")] == tags.split()
    assert squeezed(body.text()) == squeezed(first + second)


def test_names_and_comparisons_are_not_escaped():
    assert markdown_of("<p>Keep max_wal_size &lt; 1.5 GB & C# fast.") == "Keep max_wal_size < 1.5 GB & C# fast."


def test_lists_keep_their_numbers_their_nesting_and_their_code():
    html = "<ol start=9><li>Open<ul><li>left<li>right</ul><li>Run<pre>a = 1\n  b = 2</pre><li value=20>Close</ol>"

    assert markdown_of(html) == (
        "9. Open\n\n   - left\n   - right\n10. Run\n\n    ```\n    a = 1\n      b = 2\n    ```\n20. Close"
    )


def test_a_table_keeps_empty_cells_and_repeats_those_that_span():
    html = """<table><tr><th>Role<th>Read<th>Delete<tr><td rowspan=2>Guest<td>yes<td><tr><td><td>no
        <tr><td>Owner<td colspan=2>all</table>"""

    assert rows_of(markdown_of(html)) == [
        ["Role", "Read", "Delete"], ["Guest", "yes", ""], ["Guest", "", "no"], ["Owner", "all", "all"],
    ]  # fmt: skip


def test_a_table_with_no_header_does_not_make_one_of_its_first_row():
    assert rows_of(markdown_of("<table><tr><td>a<td>b<tr><td>c<td>d</table>")) == [["", ""], ["a", "b"], ["c", "d"]]


def test_struck_text_stays_struck():
    assert markdown_of("<p>It costs <del>ten</del> five pounds.") == "It costs ~~ten~~ five pounds."


def test_a_section_has_its_subsections_and_a_term_its_definition():
    text = text_of(
        "<h2 id=a>Kilns</h2><p>Hot.<h3 id=b>Doors</h3><dl><dt id=open>open()<dt>unlock()<dd>Opens."
        "<dl><dt id=wide>wide<dd>Fully.</dl><dt id=shut>shut()<dd>Shuts.</dl><h2 id=c>Wheels</h2><p>Round."
    )

    def words(name):
        stretch = text.section(name)
        return text.text[stretch.start : stretch.stop].split()

    assert (words("a")[0], words("a")[-1]) == ("Kilns", "Shuts.")
    assert words("open") == ["open()", "unlock()", "Opens.", "wide", "Fully."]
    assert words(" WHEELS") == ["Wheels", "Round."]
    assert text.section("glazes") is None


def test_the_pages_own_heading_stands_for_all_of_it():
    text = MainText(Document("INSERT", [Block("h2", "INSERT", "top"), Block("h2", "Synopsis"), Block("text", "Adds.")]))

    assert text.section("top") == text.whole


def test_a_short_passage_takes_in_what_follows_but_ends_with_no_heading():
    text = text_of(f"<h2>Kilns</h2><p>Hot.<h2>Doors</h2><p>Shut.<h2>Wheels</h2><p>{'Round. ' * 200}")

    assert text.markdown(text.find("Kilns\nHot.")) == "## Kilns\n\nHot.\n\n## Doors\n\nShut."
    assert text.find("Cold.") is None


def test_each_part_of_a_long_table_has_the_header_and_whole_rows():
    rows = [[f"role {n}", "", f"right {n}"] for n in range(200)]
    text = text_of("<table><tr><th>A<th>B<th>C" + "".join("<tr><td>" + "<td>".join(row) for row in rows) + "</table>")

    tables = [rows_of(text.markdown(part)) for part in text.parts(text.whole, 200)]

    assert len(tables) > 5
    assert {tuple(table[0]) for table in tables} == {("A", "B", "C")}
    assert [row for table in tables for row in table[1:]] == rows


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(["text", "code", "h2"]), MARKUP, st.integers(1, 150)), max_size=8))
def test_parts_lose_nothing_and_stay_near_their_size(blocks):
    text = MainText(Document(blocks=[Block(kind, f"{piece}x" * times) for kind, piece, times in blocks]))

    parts = [parsed(text.markdown(part)).text() for part in text.parts(text.whole, 200)]

    assert squeezed("".join(parts)) == squeezed(text.text)
    assert max(map(tokens_in, parts)) <= 210
