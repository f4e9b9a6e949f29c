import threading

import pytest
from playwright.sync_api import expect

from tests.support.web_server import Answer, page_html
from tests.web.browser.tabs import press, serve
from tests.web.pages import store_news, store_texts
from tests.web.visitors import PASSWORD


@pytest.fixture
def let_walrus_answer(orbweave, site):
    """A served installation whose one site has a page beyond the depth limit, which answers when the test says."""
    allowed = threading.Event()

    def walrus(asked):
        allowed.wait(60)
        return Answer(page_html("walrus", "The walrus basks on the ice.", title="Tusks"))

    site.page("/", links=["/deeper"])
    site.answers["/deeper"] = walrus
    orbweave.crawl(seeds=site.url(), depth=0)
    serve(orbweave.set(signup="on"))
    yield allowed.set
    allowed.set()


def test_the_whole_way_from_a_miss_to_an_imported_history(new_tab, orbweave, let_walrus_answer, tmp_path):
    tab = new_tab(orbweave)
    tab.goto("/accounts/signup/")
    for name, value in {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}.items():
        tab.fill(f"[name={name}]", value)
    press(tab, "Sign up")
    tab.wait_for_url("/")

    tab.fill("#q", "walrus")
    press(tab, "Search")
    expect(tab.locator("#lookups")).to_contain_text("Looking for “walrus”")
    let_walrus_answer()
    expect(tab.locator("#lookups")).to_contain_text("found “walrus” on 1")
    expect(tab.locator(".target")).to_have_text("Tusks")
    assert tab.url.endswith("/search?q=walrus")  # it came in with no reload

    press(tab, "☆ Save")
    expect(tab.locator(".result button")).to_have_text("★ Saved")
    tab.get_by_role("link", name="History").click()
    with tab.expect_download() as download:
        tab.get_by_role("link", name="XML").click()
    download.value.save_as(tmp_path / "history.xml")
    tab.get_by_text("Delete all…").click()
    press(tab, "Delete every search and saved result")
    expect(tab.locator(".empty")).to_be_visible()

    tab.set_input_files("#file", tmp_path / "history.xml")
    press(tab, "Import")
    expect(tab.locator(".notice")).to_have_text("Imported 1 search.")
    expect(tab.locator(".entry > .kept li")).to_have_text("Tusks ★ Saved")


def test_with_javascript_off_a_frame_follows_the_lookup_and_the_search_box_is_left_alone(
    new_tab, orbweave, let_walrus_answer
):
    tab = new_tab(orbweave, java_script_enabled=False)
    frame = tab.frame_locator("iframe")

    tab.goto("/search?q=walrus")
    tab.fill("#q", "half a query")
    expect(frame.locator(".notice")).to_contain_text("Looking for “walrus”")
    let_walrus_answer()
    expect(frame.locator(".notice")).to_contain_text("found “walrus” on 1")

    expect(tab.locator("#q")).to_have_value("half a query")
    frame.get_by_role("link", name="Show the results").click()
    expect(tab.locator(".target")).to_have_text("Tusks")


def test_the_keyboard_alone_completes_searches_and_opens_a_result(new_tab, orbweave, site):
    site.page("/second", title="Arrived")
    site.answers["/favicon.ico"] = Answer(status=204)
    store_texts({site.url("/first"): "walrus " * 9, site.url("/second"): "walrus"})
    tab = new_tab(serve(orbweave))
    tab.goto("/help")

    tab.keyboard.press("/")
    tab.keyboard.type("walr")
    expect(tab.get_by_role("option")).to_contain_text(["walrus", "/first", "/second"])
    tab.keyboard.press("ArrowDown")
    expect(tab.locator("#q")).to_have_value("walrus")
    tab.keyboard.press("Enter")
    tab.wait_for_url("/search?q=walrus")

    for key, focused in [("Down", "#result-1 .target"), ("Up", "#q"), ("Down", "#result-1 .target")]:
        tab.keyboard.press(f"Arrow{key}")
        expect(tab.locator(focused)).to_be_focused()
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab).to_have_title("Arrived")


def test_the_news_are_filtered_and_a_story_is_read(new_tab, orbweave):
    store_news()
    tab = new_tab(serve(orbweave))
    tab.goto("/news")
    expect(tab.locator(".target")).to_contain_text(["Seal pups", "Ferry", "Storm"])

    tab.get_by_label("Source").select_option("courier.example")
    tab.get_by_label("To", exact=True).fill("2025-03-02")
    press(tab, "Filter")

    expect(tab.locator(".target")).to_have_text(["Storm closes the harbour"])
    expect(tab.locator("time")).to_have_text("1 Mar 2025, 08:30 UTC")
    expect(tab.get_by_label("Source")).to_have_value("courier.example")
    tab.get_by_role("link", name="Read", exact=True).click()
    expect(tab.locator("article h1")).to_have_text("Storm closes the harbour")
