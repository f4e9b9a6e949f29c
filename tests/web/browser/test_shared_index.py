"""The results page on PostgreSQL with OpenSearch."""

import pytest
from playwright.sync_api import expect

from tests.support.corpus import ORIGIN
from tests.support.opensearch import ONE_SERVER
from tests.web import test_restricted_sites as restricted
from tests.web.browser.tabs import serve
from tests.web.pages import store_texts

pytestmark = ONE_SERVER


@pytest.fixture
def shared(in_opensearch, new_installation):
    return new_installation("postgresql", **in_opensearch)


def test_paging_shows_each_visible_page_once_in_every_order(shared, new_tab):
    paths = [f"/{number}" for number in range(23)]
    store_texts({path: "salary " * (1 + place % 3) for place, path in enumerate(paths)})  # many ties, in two shards
    restricted.add_hr()
    tab = new_tab(serve(shared))

    def shown_on(page, count):
        expect(tab.locator(".result").first).to_have_id(f"result-{10 * page - 9}")
        expect(tab.locator(".result")).to_have_count(count)
        expect(tab.locator("h1")).to_contain_text("23 results")
        return tab.locator(".result .target").evaluate_all("links => links.map(link => link.href.split('#')[0])")

    tab.goto("/search?q=salary")
    for order in ("Best", "Newest", "Most hits"):
        tab.get_by_role("link", name=order).click()
        pages = [shown_on(1, 10)]
        for page, count in ((2, 10), (3, 3)):
            tab.locator("[rel=next]").click()
            pages.append(shown_on(page, count))
        assert sorted(url for page in pages for url in page) == sorted(ORIGIN + path for path in paths)
        expect(tab.locator("[rel=next]")).to_have_count(0)
        tab.locator("[rel=prev]").click()
        assert shown_on(2, 10) == pages[1]
