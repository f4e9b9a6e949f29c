from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from searchsite.corpus.writing import content
from searchsite.text.documents import Block, Document

STORED = Path(__file__).parents[1] / "stored"
VERSION_1 = Document(
    title="Otters",
    blocks=[
        Block("text", "Menu", main=False),
        Block("h1", "Otters", "top"),
        Block("item", "Dive"),
        *(Block("cell", text) for text in ("Prey", "Share", "Crab")),
        Block("text", "Café secret"),
        Block("alt", "An otter"),
        Block("text", "Edited by Ada"),
    ],
    description="About otters",
    keywords=["otter", "holt"],
    anchors=["top"],
    images={"https://example.org/o.png": "An otter"},
)
VERSION_2 = replace(
    VERSION_1,
    blocks=[*VERSION_1.blocks[:-1], Block("text", "Edited by Ada", main=False)],
    layout="2 ol,start=3( li( 1 ) ) table( tr( th( 1 ) th( 1 ) ) tr( td( 1 ) td( ) ) ) 3",
    quotable={"Café secret": "Café"},
    repeated=[8],
    max_snippet=50,
    noarchive=True,
    unavailable_after=datetime(2031, 1, 2, tzinfo=UTC),
)
VERSION_3 = replace(
    VERSION_2, tags=["river"], version="2.0", fields={"status": ["open"]}, translations=["https://example.org/de/"]
)


def test_a_page_stored_in_version_1_opens_whole():
    assert content.decode("Otters", (STORED / "page-version-1.zst").read_bytes()) == VERSION_1


def test_a_page_stored_in_version_2_opens_whole():
    assert content.decode("Otters", (STORED / "page-version-2.zst").read_bytes()) == VERSION_2


@pytest.mark.parametrize("name", ["page-version-3.zst", "page-version-3.zip"])
def test_a_page_stored_in_version_3_opens_whole_also_from_its_parts(name):
    assert content.decode("Otters", (STORED / name).read_bytes()) == VERSION_3


def test_what_is_encoded_is_decoded():
    for document in (VERSION_1, VERSION_2, VERSION_3, Document("Empty"), Document("No snippet", max_snippet=0)):
        assert content.decode(document.title, content.encode(document)) == document
