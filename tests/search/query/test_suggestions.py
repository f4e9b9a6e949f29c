import pytest

from searchsite.search import engine

PAGES = {
    "/parental": {"title": "Parental leave | Handbook", "body": "<h2>3.1. Parental leave for fathers</h2>"},
    "/cafe": {"title": "Café menu (today)", "body": "A late lunch, on a long list, and more lemon tart."},
    "/list": {"title": "Lists", "body": "The last line of a long list. A lemon. Ten tables, parental links."},
    "/tables": {"title": "Tables", "body": "A lemon on the tables."},
    "/zh": {"title": "圖書館開放時間", "lang": "zh"},
}


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("parental l", ["parental leave", "parental leave for fathers", "parental links"]),
        ("parental leave ", ["parental leave for fathers"]),
        ("paren", ["parental", "parental leave"]),
        ("how long is parental lea", ["how long is parental leave"]),
        ("cafe m", ["café menu"]),
        ("lemon ta", ["lemon tart", "lemon tables"]),
        ("site:example.org/list parental l", ["site:example.org/list parental links"]),
        ("图书", ["圖書館開放時間"]),
    ],
)
def test_a_query_is_completed_from_titles_headings_and_words(library, typed, first):
    assert engine.suggest(typed)[: len(first)] == first
