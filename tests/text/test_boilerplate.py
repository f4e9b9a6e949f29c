import pytest

from searchsite.text.documents import Block, Document
from searchsite.text.documents.boilerplate import as_extracted, boilerplate_keys, with_boilerplate
from tests.support.web_server import filler

LICENCE = Block("text", "All content of this wiki is for internal use only.")
NAMES = ("ada", "bob", "cy", "dee", "eve", "flo")


def pages(blocks_of, count=6):
    return [Document(blocks=blocks_of(number, Block("text", filler(number)))) for number in range(count)]


def boilerplate_of_the_first(documents):
    marked = with_boilerplate(documents[0], boilerplate_keys(documents, 1), 1)
    assert as_extracted(marked) == documents[0]
    return [block.text for block in marked.blocks if not block.main]


@pytest.mark.parametrize(
    "stamp",
    [
        "{name}.txt · Last modified: 2025/03/0{n} 10:1{n} by {name}",
        "Page edited by {name} on {n} March 2025",
        "{name}.txt · Zuletzt geändert: 0{n}.03.2025",
        "Updated {n} days ago",
    ],
)
def test_a_stamp_is_boilerplate_though_it_differs_on_every_page(stamp):
    documents = pages(lambda n, own: [own, Block("text", stamp.format(name=NAMES[n], n=n + 1)), Block("item", "Top")])
    assert boilerplate_of_the_first(documents) == [stamp.format(name="ada", n=1), "Top"]


def test_what_stands_above_a_pages_own_heading_is_boilerplate():
    documents = pages(lambda n, own: [Block("h1", "Wiki"), Block("text", f"Trail {n}"), Block("h1", NAMES[n]), own])
    assert boilerplate_of_the_first(documents) == ["Wiki"]


@pytest.mark.parametrize(
    "blocks_of",
    [
        lambda n, own: [Block("h2", "Description"), own],
        lambda n, own: [own, LICENCE, Block("text", filler(f"more {n}"))],
        lambda n, own: [own, Block("text", "In stock")],
        lambda n, own: [own, Block("item", "Close the ticket and tell the person on call.")],
        lambda n, own: [own, Block("text", f"The price of this one is {n} euros.")],
        lambda n, own: [Block("h1", NAMES[n]), LICENCE],
        lambda n, own: [own, LICENCE][: 2 if n < 3 else 1],
    ],
    ids=["a heading", "in the middle", "a label", "a step", "a number", "all there is", "on half of the pages"],
)
def test_other_repeated_text_stays(blocks_of):
    assert boilerplate_of_the_first(pages(blocks_of)) == []


def test_three_pages_are_too_few_to_tell():
    assert [boilerplate_of_the_first(pages(lambda n, own: [own, LICENCE], count)) for count in (3, 4)] == [
        [],
        [LICENCE.text],
    ]
