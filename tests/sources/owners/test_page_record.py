import io
from datetime import UTC, datetime

import pytest

from searchsite.errors import InputError
from searchsite.extract.html.page import read_html
from searchsite.sources.owners.site_file import SiteFile, last_line, page_line
from searchsite.text.documents import Document, Mention

ROOT = "https://example.org/"
HTML = """<title>Tides</title><main><h1>Tides</h1><p>High<br>and low <span data-nosnippet>at the quay</span></p>
<table><tr><th>Port<th>Height<tr><td>Quay<td></table><ol start=3><li>Wade</ol></main>"""


def lines_of(pages):
    return b"".join(page_line(url, document) for url, document in pages.items()) + last_line(ROOT, len(pages))


def read(data):
    return {each.url: each.document for each in SiteFile.check(io.BytesIO(data), "f").outcomes()}


def test_a_page_keeps_its_structure_and_its_robots_directives():
    page = read_html(HTML, ROOT, datetime.now(UTC)).document
    page.max_snippet, page.noarchive, page.unavailable_after = 0, True, datetime(2090, 1, 1, tzinfo=UTC)
    assert page.layout
    assert page.quotable
    assert read(lines_of({ROOT: page})) == {ROOT: page}


def test_a_route_is_a_links_target_only_if_the_file_has_that_page():
    front = Document(links={f"{ROOT}#/guide": [Mention()], f"{ROOT}shop": [Mention("/cart")]})
    assert read(lines_of({ROOT: front, f"{ROOT}#/guide": Document()}))[ROOT].links == front.links


def test_each_line_may_have_its_own_encoding():
    one, two, end = lines_of({ROOT: Document("café"), f"{ROOT}b": Document("crème")}).splitlines(keepends=True)
    pages = read(one + two.decode().encode("cp1252") + end)
    assert [page.title for page in pages.values()] == ["café", "crème"]
    with pytest.raises(InputError, match="f, line 2 is not text"):
        read(one + two.replace("è".encode(), b"\x81") + end)
