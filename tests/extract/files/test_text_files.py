import pytest

from searchsite.extract import UnreadableError
from searchsite.extract.files import MAX_CHARACTERS
from tests.extract.files.making import read

GUIDE = """---
title: "Your first week"
date: 2024-05-06
---
# Welcome

Ask your **buddy**, or see [the map](../map.md).

## Keys & `badges`

## Keys & `badges`

| Door | Key |
| --- | --- |
| Cellar | brass |
"""


def test_markdown_has_its_front_matter_headings_tables_and_links():
    document = read(GUIDE)
    assert (document.kind, document.title, str(document.published.date())) == ("text", "Your first week", "2024-05-06")
    assert [block.anchor for block in document.blocks if block.kind == "h2"] == ["keys--badges", "keys--badges-1"]
    assert [block.text for block in document.blocks if block.kind == "cell"] == ["Door", "Key", "Cellar", "brass"]
    assert document.blocks[1].text == "Ask your buddy, or see the map."
    assert list(document.links) == ["http://intranet.test/map.md"]


def test_a_rule_at_the_top_of_markdown_is_no_front_matter():
    assert "Otters swim." in read("---\n\nOtters swim.\n\n---\n\nMinks too.", "a.md").main_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_csv_is_a_table(delimiter, encoding):
    text = f'room{delimiter}note\ncafé{delimiter}"crème, <b>brûlée</b>"\n'
    document = read(text.encode(encoding))
    assert [block.text for block in document.blocks] == ["room", "note", "café", "crème, <b>brûlée</b>"]
    assert document.kind == "sheet"


def test_a_file_with_no_date_of_its_own_takes_the_servers():
    document = read("a,b\n1,2\n", "rooms.csv", last_modified="Mon, 06 May 2024 10:00:00 GMT")
    assert (document.title, str(document.published.date())) == ("rooms", "2024-05-06")


def test_text_past_the_limit_is_refused():
    with pytest.raises(UnreadableError, match="10,000,000 characters"):
        read("a" * (MAX_CHARACTERS + 1), "long.md")
