"""A query in another language, a typo on a page, and a quantity with or without its space."""

import pytest

from searchsite.search import engine
from searchsite.search.indexing.opening import with_index
from searchsite.search.query import matching
from searchsite.search.query.language import is_english_on_english_pages
from searchsite.search.query.parser import parse

PAGES = {
    "/office": {"body": "The main laptop, a camera with a defect, a printer, the server address, and max_connections."},
    "/de": {"lang": "de", "body": "Die Rechnung für das Fahrrad."},
    **{f"/git{n}": {"body": f"Commit what you receive from branch b{n}, and sell it to Ann."} for n in range(5)},
    "/typos": {"body": "Then committ, or recieve it. A sel, or the tomorrow of it."},
    "/bottle": {"body": "A bottle of 750 ml."},
    "/flask": {"body": "A flask of 500ml."},
    "/jug": {"body": "A jug for 750 grams, marked in ml."},
}


@pytest.mark.parametrize(
    ("query", "corrected"),
    [
        ("Mein Laptop", None),
        ("wo ist die Kamera", None),
        ("Kamera defekt", None),
        ("mijn printer adres", None),
        ("dónde está el defecto", None),
        ("meine Rechnugn", "meine rechnung"),
        ("server adress", "server address"),
        ("printr adress", "printer address"),
        ("where is the printr der", "where is the printer der"),
        ("comitt", "commit"),
        ("recievd", "receive"),
        ("tommorow", "tomorrow"),
        ("seell", "sell"),
    ],
)
def test_a_correction_is_a_word_of_the_querys_language(library, query, corrected):
    assert engine.search(query).corrected == corrected


@pytest.mark.parametrize(
    ("query", "is_english"),
    [
        ("my notebook is broken", True),
        ("wifi password", True),
        ("raise max_connections 200", True),
        ("how do I install zxqv on the server", True),
        ("Laptop funktioniert", False),
        ("Rechnung Fahrrad", False),
        ("где принтер", False),
        ("打印机在哪里", False),
        ("bicycle invoice lang:de", False),
    ],
)
def test_which_queries_are_english(library, query, is_english):
    assert with_index(lambda r: is_english_on_english_pages(matching.read(parse(query), r), r)) is is_english


@pytest.mark.parametrize(("query", "path"), [("750ml", "/bottle"), ("+750ML", "/bottle"), ("500 ml", "/flask")])
def test_a_quantity_is_found_with_or_without_its_space(library, query, path):
    answer = engine.search(query)
    assert (answer.results[0].url.endswith(path), answer.missing, answer.corrected) == (True, [], None)
    assert answer.results[0].highlights


def test_a_quantity_needs_its_number_and_its_unit_in_a_row(library):
    assert engine.search("750ml").total == 1
    assert engine.search("330ml").missing == ["330ml"]
