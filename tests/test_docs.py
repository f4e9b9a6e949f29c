"""The docs name only what is there."""

import re

import pytest

from searchsite.config import ROOT
from tests.support.corpus import store

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_source_files_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors_of(linked), f"{target}#{anchor}"
    for path in re.findall(r"`(\w[\w/]*/\w+\.py)`", text):
        assert any(
            (ROOT / folder / path).exists() for folder in ("", "searchsite", "searchsite/search", "searchsite/corpus")
        ), path


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_python_example_runs(orbweave, capsys):
    store({"/leave": "<title>Annual leave</title><p>Staff get 28 vacation days.</p>"})
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "reference.md").read_text(), re.DOTALL)[1], {})
    assert "Annual leave https://example.org/leave" in capsys.readouterr().out
