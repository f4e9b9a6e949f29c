import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --disable-gpu"
WHOLE_BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_MS = 90_000


@pytest.fixture(scope="module")
def chromium():
    """Not for the whole session: while Playwright runs, no other test could start an event loop."""
    if not (program := shutil.which("chromium-headless-shell") or WHOLE_BROWSER):  # the shell takes far less CPU
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET.split())
        yield browser
        browser.close()


@pytest.fixture
def new_tab(chromium, new_site, new_installation):
    """Opens a tab on an installation, signed in as a test client is. An error in its console fails the test, and
    that is also where Chromium reports what the Content-Security-Policy refused.

    It asks for the servers' fixtures so that they outlive the tabs, whose last requests would otherwise fail."""
    errors = []

    def note(message):
        if message.type == "error" and not ("404" in message.text and message.location["url"].endswith("/nothing")):
            errors.append(f"{message.location['url']}: {message.text}")

    with ExitStack() as cleanup:

        def make(installation, client=None, **options):
            context = cleanup.enter_context(chromium.new_context(base_url=installation.origin, **options))
            context.set_default_timeout(PATIENCE_MS)
            if client:
                session = client.cookies["sessionid"]
                context.add_cookies([{"name": session.key, "value": session.value, "url": installation.origin}])
            tab = context.new_page()
            tab.on("console", note)
            tab.on("pageerror", errors.append)
            return tab

        yield make
    assert errors == []
