from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from searchsite.corpus.models import Page
from searchsite.corpus.writing import content
from searchsite.text.documents import Block, Document
from searchsite.web.stored_copy import StoredCopy
from tests.support.corpus import store
from tests.web.pages import store_texts
from tests.web.visitors import elements, links, texts, visitor

GUIDE = """<html lang="en"><title>Otters | Guide</title><style>p { color: red }</style><script>track()</script>
<main><h1>Otters</h1><p onclick="track()">An otter writes &lt;script&gt;alert(1)&lt;/script&gt; in the sand.</p>
<h3 id="main">Diet</h3><ul><li>Crabs</li><li>Urchins</li></ul><pre>if hungry:\n    dive()</pre></main>"""


def read(url="https://example.org/guide", query="otter"):
    return visitor().get("/read", {"url": url, "q": query})


def test_the_reader_keeps_the_structure_and_marks_the_words(on_each_database):
    store({"/guide": GUIDE})

    page = read()

    assert [texts(page, f"article {tag}") for tag in ("h1", "h2", "li")] == [["Otters"], ["Diet"], ["Crabs", "Urchins"]]
    assert elements(page, "pre")[0].text() == "if hungry:\n    dive()"
    assert texts(page, "mark") == ["Otters", "otter"]


def test_the_reader_keeps_page_text_as_text(orbweave):
    store({"/guide": GUIDE})

    page = read(query="script alert")

    assert texts(page, "article p") == ["An otter writes <script>alert(1)</script> in the sand."]
    assert elements(page, "article script, article style, [onclick], article #main") == []
    assert "track()" not in page.text


def test_a_result_opens_in_the_reader_at_its_section(orbweave):
    store({"/guide": GUIDE})

    address, _, fragment = links(visitor().get("/search", {"q": "urchins"}), ".facts a")[0].partition("#")

    assert texts(visitor().get(address), f"#{fragment}") == ["Urchins"]


def test_a_page_that_has_gone_can_be_neither_read_nor_compared(orbweave):
    store({"/guide": GUIDE})
    store({"/guide": None})

    assert read().status_code == visitor().get("/similar", {"url": "https://example.org/guide"}).status_code == 404


def test_similar_pages_are_listed_closest_first(on_each_database):
    shared = "otter urchin kelp holdfast raft "
    store_texts({"/a": shared * 4, "/close": shared * 3, "/far": "otter raft", "/other": "tram", "/more": "bus"})

    page = visitor().get("/similar", {"url": "https://example.org/a"})

    assert texts(page, ".target")[:2] == ["close", "far"]
    assert "% alike" in texts(page, ".facts")[0]
    assert on_each_database.api("similar", url="https://example.org/a", limit=1)["results"][0]["title"] == "close"


def test_tables_keep_their_headers_spans_and_empty_cells(orbweave):
    head = "<thead><tr><td rowspan=2>Asked<th colspan=2>Held<tr><th>Read<th>Write</thead>"
    store({"/guide": f"<table><caption>Locks</caption>{head}<tr><td>Read<td><td><p>X<p>always</table>"})

    page = read()

    rows = [[(cell.tag, cell.text()) for cell in row.css("th, td")] for row in elements(page, "article tr")]
    assert rows == [
        [("th", "Asked"), ("th", "Held")],
        [("th", "Read"), ("th", "Write")],
        [("td", "Read"), ("td", ""), ("td", "Xalways")],
    ]
    assert texts(page, "caption, [rowspan='2'], [colspan='2']") == ["Locks", "Asked", "Held"]


def test_a_table_that_only_lays_the_page_out_is_not_shown_as_one(orbweave):
    store({"/guide": "<table><tr><td>Left<td><h2>Otters</h2><table><tr><td>a<td>b</table></table>"})

    assert texts(read(), "article td") == ["a", "b"]


def test_lists_keep_their_numbers_and_depth_and_text_its_lines(orbweave):
    steps = '<ol start=3><li>Unplug<ol type=a><li>Gently</ol><li class="advert">Buy<li>Wait<li value=9>Done</ol>'
    store({"/guide": f"{steps}<p>Ada<br>Leeds, <del>an otter</del><ins>a seal</ins>"})

    page = read()

    assert [item.attributes["value"] for item in elements(page, "article > ol > li")] == ["3", "5", "9"]
    assert texts(page, "li > ol[type=a] > li") == ["Gently"]
    assert (len(elements(page, "article br")), "".join(node.text() for node in elements(page, "del"))) == (
        1,
        "an otter",
    )


def test_a_page_stored_in_version_1_is_shown(orbweave):
    store({"/guide": GUIDE})
    Page.objects.update(content=(Path(__file__).parents[1] / "stored" / "page-version-1.zst").read_bytes())

    assert texts(read(), "article li") == ["Dive", "Prey", "Share", "Crab"]


@pytest.mark.parametrize(
    ("parameters", "paragraph"),
    [
        ({"q": "kelp"}, "Some kelp."),
        ({"q": "kelp raft"}, "A raft of kelp."),
        ({"q": "kelp", "at": "b"}, "A raft of kelp."),
        ({"q": "kelp_raft"}, "Call kelp_raft."),
        ({"q": "otters"}, None),
    ],
)
def test_the_reader_opens_at_the_first_match(orbweave, parameters, paragraph):
    later = "<h2 id=b>Later</h2><p>A raft of kelp.<p>Call kelp_raft."
    store({"/guide": f"<title>Otters</title><p>Otters swim.<p>Some kelp.{later}"})

    page = visitor().get("/read", {"url": "https://example.org/guide", **parameters})

    assert [mark.parent.text() for mark in elements(page, "#match")] == ([paragraph] if paragraph else [])


def test_a_phrase_is_marked_as_a_phrase(orbweave):
    store({"/guide": "<p>The otter is in the kelp, and the seal is not."})

    assert texts(read(query='"in the kelp"'), "mark") == ["in the kelp"]


def test_the_reader_leads_to_similar_pages_and_back_to_the_same_results(orbweave):
    store({"/guide": GUIDE})

    def onward(referrer):
        parameters = {"url": "https://example.org/guide", "q": "otter"}
        return links(
            visitor().get("/read", parameters, headers={"Referer": referrer, "Host": "localhost"}), ".onward a"
        )

    similar = "/similar?url=https%3A%2F%2Fexample.org%2Fguide&q=otter"
    assert onward("http://localhost/search?q=otter&page=2")[:2] == ["/search?q=otter&page=2", similar]
    assert onward("http://elsewhere.example/search?q=seal")[0] == "/search?q=otter"


def test_a_page_marked_noarchive_has_no_copy_to_read(orbweave):
    store({"/guide": GUIDE})
    Page.objects.update(content=content.encode(Document(blocks=[Block("text", "Urchins")], noarchive=True)))

    page = read()

    assert ("Urchins" in page.text, "no stored copy" in page.text) == (False, True)


TOKENS = 'table( thead( tr( th( td,colspan=2( td,rowspan=x( ol,start=-1( ol,type="( li( del,at=0-9-1( script( ) ) 1 2'


@given(st.lists(st.sampled_from(TOKENS.split()), max_size=60), st.sets(st.integers(0, 40)))
def test_any_layout_shows_each_block_once_and_in_order(tokens, dropped):
    blocks = [Block("cell", f"<{n}>") for n in range(sum(int(token) for token in tokens if token.isdigit()))]
    document = Document(blocks=blocks, layout=" ".join(tokens)).keeping(lambda b: int(b.text[1:-1]) not in dropped)

    tree = LexborHTMLParser(StoredCopy(document, {}, None).html())

    assert "".join(tree.body.text().split()) == "".join(block.text for block in document.blocks)
    assert not tree.css("script")


def test_similar_pages_keep_the_query(orbweave):
    store_texts({"/a": "An otter eats a crab.", "/b": "An otter eats a clam.", "/c": "Kelp."})
    client = visitor()
    results = client.get("/search", {"q": "otter & crab"})
    reader = client.get(links(results, ".read")[0])

    for page in (results, reader):
        similar = client.get(links(page, "a[href^='/similar']")[0])
        assert elements(similar, "#q")[0].attributes["value"] == "otter & crab"
        assert links(similar, "main a[href^='/search']") == ["/search?q=otter+%26+crab"]
        assert "q=otter%20%26%20crab" in links(similar, ".read")[0]
        assert "no exact match" not in similar.text
