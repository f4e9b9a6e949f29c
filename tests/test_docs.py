"""The docs name only what is there."""

import re
from functools import cache
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from searchsite.config import ROOT
from searchsite.web.server import sample
from tests.support.corpus import store
from tests.web.visitors import body_of, operator

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@cache
def rendered(page):
    return LexborHTMLParser(MarkdownIt("commonmark").enable("table").render(page.read_text()))


def own_links(html):
    """Those to other hosts are never requested."""
    found = (each.attributes.get("href") or each.attributes["src"] for each in html.css("[href], [src]"))
    return [link for link in found if urlsplit(link)[:2] == ("", "")]


def anchors_of(page):
    headings = (each.text() for each in rendered(page).css("h1, h2, h3, h4, h5, h6"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_source_files_exist(page):
    text = page.read_text()
    for target, _, anchor in (unquote(link).partition("#") for link in own_links(rendered(page))):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors_of(linked), f"{target}#{anchor}"
    for path in re.findall(r"`(\w[\w/]*/\w+\.py)`", text):
        assert any(
            (ROOT / folder / path).exists() for folder in ("", "searchsite", "searchsite/search", "searchsite/corpus")
        ), path


def test_every_link_of_the_sample_leads_to_a_page_and_its_anchor(orbweave):
    client, pages = operator(), sorted(sample.folder().rglob("*.html"))

    @cache
    def opened(address):
        answer = client.get(address, follow=True)
        assert answer.status_code == 200, address
        return LexborHTMLParser(body_of(answer))

    assert pages
    for address in (sample.PREFIX + page.relative_to(sample.folder()).as_posix() for page in pages):
        for target, _, anchor in (urljoin(address, link).partition("#") for link in own_links(opened(address))):
            anchors = {each.id for each in opened(target).css("[id]")}
            assert anchor in {"", *anchors}, f"{address}: {target}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()] == []


def test_the_python_example_runs(orbweave, capsys):
    store({"/leave": "<title>Annual leave</title><p>Staff get 28 vacation days.</p>"})
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "reference.md").read_text(), re.DOTALL)[1], {})
    assert "Annual leave https://example.org/leave" in capsys.readouterr().out
