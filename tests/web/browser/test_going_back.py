import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.web.browser.conftest import QUIET, WHOLE_BROWSER
from tests.web.test_restricted_sites import add_hr, in_group


@pytest.fixture(scope="module")
def chromium(chromium):
    """Playwright turns the back/forward cache off, and people's browsers have it on."""
    browser = chromium.browser_type.launch(
        executable_path=WHOLE_BROWSER,
        args=QUIET.split(),
        ignore_default_args=["--disable-back-forward-cache"],
    )
    yield browser
    browser.close()


@pytest.mark.parametrize("address", ["/search?q=salary", "/api/search?q=salary"])
def test_back_shows_nothing_restricted_once_access_has_ended(orbweave, new_tab, site, address):
    add_hr()
    site.page("/", "Elsewhere.")
    site.page("/favicon.ico")
    orbweave.set(secret_key=settings.SECRET_KEY).serve("--no-crawls")
    tab = new_tab(orbweave, in_group("hr"))
    tab.goto("/help")
    tab.goto(address)
    expect(tab.locator("body")).to_contain_text("Zanzibar")
    tab.goto(site.url())  # a page of our own would set a cookie, which empties that cache

    Session.objects.all().delete()
    with tab.expect_response(f"**{address}") as asked_again:
        tab.evaluate("history.back()")

    assert "Zanzibar" not in asked_again.value.text()
    expect(tab.locator("body")).to_contain_text("salary")
    expect(tab.locator("body")).not_to_contain_text("Zanzibar")
