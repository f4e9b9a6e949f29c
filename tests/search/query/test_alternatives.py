import pytest

from searchsite.search.query.parser import parse

PAGES = {
    "/one/a": {"body": "manatee in sea grass"},
    "/two/a": {"body": "manatee in warm water"},
    "/three/a": {"body": "manatee im Fluss", "lang": "de"},
}
ONE, TWO, THREE = PAGES
A, B = "site:example.org/one/", "site:example.org/two/"


@pytest.mark.parametrize(
    ("query", "paths"),
    [
        (f"manatee ({A} OR {B})", {ONE, TWO}),
        (f"( {A} OR {B} ) AND manatee", {ONE, TWO}),
        (f"manatee (({A} OR {B}) OR lang:de)", {ONE, TWO, THREE}),
        (f"{A} OR {B}", {ONE, TWO}),
        (f"({A}) manatee", {ONE}),
        (f"manatee ({A} OR {B}", {ONE, TWO}),
        (f"-({A} OR {B}) manatee", {THREE}),
        (f"manatee {A} OR lang:de", {ONE, THREE}),
        ('"sea grass" OR "warm water"', {ONE, TWO}),
        ('("sea grass" OR fluss) manatee', {ONE, THREE}),
        ("manatee -(grass OR water)", {THREE}),
        ("manatee +(grass OR water)", {ONE, TWO}),
    ],
)
def test_or_joins_filters_and_phrases(library, query, paths):
    assert set(library.search(query)) == paths


@pytest.mark.parametrize("query", ["CREATE OR REPLACE", "OR", "print (x) f(a, b)", "(std::vector)"])
def test_among_plain_words_it_is_a_word_and_so_is_a_bracket(query):
    assert [text.text for text in parse(query).texts] == query.split()


@pytest.mark.parametrize(
    ("query", "length"),
    [("otter -sea lang:en", 1), ('"sea otter"', 2), ("图书馆", 1), ("图书馆在哪里", 3), ("พนักงาน", 1), ("lang:en", 0)],
)
def test_a_query_has_a_length_in_words(query, length):
    assert (parse(query).length, parse(query).is_one_word) == (length, length == 1)
