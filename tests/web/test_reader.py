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
