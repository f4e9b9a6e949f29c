import feedparser
import pytest

from tests.web.pages import store_news, store_shore
from tests.web.visitors import main_text, texts, visitor


def first_words(titles):
    return [title.split()[0] for title in titles]


@pytest.mark.parametrize(
    ("filters", "stories"),
    [
        ({}, ["Seal", "Ferry", "Storm"]),
        ({"source": "courier.example"}, ["Seal", "Storm"]),
        ({"q": "harbour"}, ["Ferry", "Storm"]),
        ({"q": "kind:html"}, ["Seal", "Ferry", "Storm"]),
        ({"q": "harbour site:herald.example"}, ["Ferry"]),
        ({"q": "harbour site:herald.example", "source": "courier.example"}, ["Storm"]),
        ({"after": "2025-03-02", "before": "2025-03-02"}, ["Ferry"]),
        ({"before": "9999-12-31", "after": "0001-01-01"}, ["Seal", "Ferry", "Storm"]),
    ],
)
def test_the_page_and_the_feed_list_the_latest_stories_that_pass_the_filters(orbweave, filters, stories):
    store_shore()
    store_news()

    feed = feedparser.parse(visitor().get("/news/feed", filters).content)

    assert first_words(texts(visitor().get("/news", filters), ".target")) == stories
    assert (feed.bozo, first_words(entry.title for entry in feed.entries)) == (False, stories)


def test_a_wrong_date_is_named_and_filters_nothing(orbweave):
    store_news()

    page = visitor().get("/news", {"after": "yesterday"})

    assert (texts(page, ".error"), len(texts(page, ".target"))) == (["From: Enter a valid date."], 3)


def test_with_no_stories_the_page_says_how_to_get_some(orbweave):
    assert "add a site of the kind “News”" in main_text(visitor().get("/news"))
