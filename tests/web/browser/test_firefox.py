"""Searching, the answer and the box, in Debian's Firefox. Playwright drives it by WebDriver BiDi."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.corpus import store
from tests.support.web_server import Answer, page_html
from tests.web.browser.conftest import PATIENCE_MS
from tests.web.browser.tabs import serve
from tests.web.browser.test_box import HOST, KILNS, POLICY, type_in_box

QUESTION = "when do I lift the lid?"


@pytest.fixture
def firefox_tab(new_site):
    """Firefox calls its maker's servers by itself, so all but loopback goes to a proxy that passes nothing on."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    host, port = new_site().host.split(":")
    proxy = {"type": 1, "http": host, "http_port": int(port), "ssl": host, "ssl_port": int(port)}
    proxy |= {"failover_direct": False, "allow_bypass": False}
    preferences = {f"network.proxy.{name}": value for name, value in proxy.items()}
    preferences |= {"network.dns.disabled": True, "network.trr.mode": 5, "network.connectivity-service.enabled": False}
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.firefox.launch(
            channel="moz-firefox", executable_path=program, firefox_user_prefs=preferences
        )
        tab = browser.new_page()
        tab.set_default_timeout(PATIENCE_MS)
        yield tab
        browser.close()


def test_searching_the_answer_and_the_box(orbweave, site, firefox_tab):
    tab, errors = firefox_tab, []
    tab.on("pageerror", errors.append)
    site.answers["/kilns"] = Answer(page_html(2, KILNS, title="Pottery"))
    store({site.url("/kilns"): site.answers["/kilns"].body})
    origin = serve(orbweave.set(embed_origins=site.origin)).origin
    page = HOST.format(origin).replace(' source="docs"', "")
    site.answers["/host"] = Answer(page, headers={"Content-Security-Policy": POLICY.format(origin)})

    tab.goto(origin)
    tab.locator("#q").fill("morn")
    expect(tab.get_by_role("option")).to_contain_text(["morning", "Pottery"])
    tab.locator("#q").fill(QUESTION)
    tab.keyboard.press("Enter")
    expect(tab.locator(".quoted-answer blockquote")).to_contain_text("Wait until the morning")
    expect(tab.locator(".result h2")).to_contain_text("Pottery")

    tab.goto(site.url("/host"))
    type_in_box(tab, QUESTION)
    expect(tab.get_by_role("group", name="Answer")).to_contain_text("Wait until the morning")
    tab.keyboard.press("Enter")
    tab.wait_for_url(f"{site.url('/kilns')}#cooling*")
    assert errors == []
