import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.errors import InputError
from searchsite.search import engine
from searchsite.search.query.parser import Filter, Occur, Text, parse


def dated(day):
    return f'<meta property="article:published_time" content="{day}">'


PAGES = {
    "/tea/green": {"body": "green tea from a porcelain cup", "title": "Brewing", "head": dated("2025-04-01")},
    "/tea/black": {"body": "black tea, never green, with milk", "title": "Porcelain pots", "head": dated("2025-03-31")},
    "/coffee": {"body": "espresso with milk<p>green</p><p>tea</p> set max_wal_size", "title": "Coffee"},
    "https://shop.example.net/de": {"body": "Milch oder milk, Otter oder Meter, Kaffee Mühle", "lang": "de"},
}
TEAS = {"/tea/green", "/tea/black"}


@pytest.mark.parametrize(
    ("query", "paths"),
    [
        ('"green tea"', {"/tea/green"}),
        ("“green tea”", {"/tea/green"}),
        ("„green tea“ milk", {"/tea/green"}),
        ('tea -"green tea"', {"/tea/black", "/coffee"}),
        ("tea -milk", {"/tea/green"}),
        ("+espresso milk", {"/coffee"}),
        ("title:pot", {"/tea/black"}),
        ('title:"porcelain pots"', {"/tea/black"}),
        ("title:porcel*", {"/tea/black"}),
        ("tea -title:coffee", TEAS),
        ("title:brewi*", {"/tea/green"}),
        ("site:example.org -milk", {"/tea/green"}),
        ("tea -_wal_", TEAS),
        ('tea -note:"porcelain cup"', {"/tea/black", "/coffee"}),
        ("espre*", {"/coffee"}),
        ("max_wal*", {"/coffee"}),
        ("milk site:example.net", {"/de"}),
        ("milk site:shop.example.net", {"/de"}),
        ("milk -site:example.net", {"/tea/black", "/coffee"}),
        ("milk site:https://example.org/tea/", {"/tea/black"}),
        ("site:example.org/tea", TEAS),
        ("milk lang:de-AT", {"/de"}),
        ("milk kind:pdf", set()),
        ("tea after:2025-04-01", {"/tea/green"}),
        ("tea before:2025-04-01", {"/tea/black"}),
        ("tea after:2025 before:2026", TEAS),
        ("how do I make espresso with it", {"/coffee"}),
        ('"espresso', {"/coffee"}),
        ("-espresso", {"/coffee"}),
        ("flavour:espresso", {"/coffee"}),
    ],
)
def test_the_language(library, query, paths):
    assert set(library.search(query)) == paths
    assert library.api("search", q=query, mend=False)["total"] == len(paths)


def test_a_query_becomes_a_tree():
    tree = parse('a +b -"c d" e* lang:de after:soon')
    assert tree.filters == (Filter("lang", "de"),)
    assert tree.texts == (
        Text("a"),
        Text("b", Occur.MUST, start=3),
        Text("c d", Occur.NOT, is_phrase=True, start=7),
        Text("e", is_prefix=True, start=12),
        Text("after:soon", start=23),
    )


@pytest.mark.parametrize(
    ("query", "corrected", "missing"),
    [
        ("Milk esspreso", "Milk espresso", []),
        ("+porcelian -mlik lang:en", "+porcelain -mlik lang:en", []),
        ("xspresso", "espresso", []),
        ("spresso", "espresso", []),
        ("sepresso", "espresso", []),
        ("xspreso", "espresso", []),
        ("ezbresso", "espresso", []),
        ("mlik", "milk", []),
        ("gren", "green", []),
        ("oter", "otter", []),
        ("max_wall_size", "max_wal_size", []),
        ("Kafee mühlle", "kaffee mühle", []),
        ("3мерный", None, ["3мерный"]),
        ("mxlx", None, ["mxlx"]),
        ("cups Xylophone xylophone", None, ["xylophone"]),
        ("milk_cup", None, ["milk_cup"]),
    ],
)
def test_typos_are_corrected_and_other_unknown_words_are_missing(library, query, corrected, missing):
    answer = library.api("search", q=query)
    assert (answer["corrected"], answer["missing"]) == (corrected, missing)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [("Espr", ["espresso"]), ("muh", ["mühle"]), ("black +porc", ["black +porcelain"]), ("max_w", ["max_wal_size"])],
)
def test_the_last_word_is_completed(library, typed, completed):
    assert engine.suggest(typed) == completed


def test_facets_count_the_matches(library):
    assert engine.search("milk", facets=True).facets == {
        "site": {"example.org": 2, "shop.example.net": 1},
        "lang": {"en": 2, "de": 1},
        "kind": {"html": 3},
        **{name: {} for name in ("source", "author", "tag", "version")},
    }


PIECES = [
    *'+-"*:\\(._#图\0é ',
    " ",
    "tea",
    "mlik",
    "title:",
    "x:",
    '"a"',
    "3ж",
    *("v1.2", "🦔", "ـ", "ー", "ทำ", "བོད་", " OR ", ")", " -f", "->"),
    "site:",
    "lang:",
    "after:",
    "2025",
    "http://",
    "x" * 300,
]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=20),
    st.sampled_from(["best", "hits", "tfidf", "newest"]),
)
def test_nothing_typed_is_an_error(library, query, sort):
    answer = engine.search(query, sort=sort)
    assert len(answer.results) == answer.total
    assert all(0 <= a < b <= len(result.snippet) for result in answer.results for a, b in result.highlights)
    assert all(isinstance(suggestion, str) for suggestion in engine.suggest(query))
    tree = parse(query)
    assert all(tree.source[text.start :].startswith(text.text) for text in tree.texts)


def test_an_endless_query_is_refused():
    with pytest.raises(InputError, match="2,000 characters"):
        parse("tea " * 501)
