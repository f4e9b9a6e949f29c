"""The box on another origin's page, which has a strict content security policy and styles that reach for everything."""

import shutil
import ssl

import pytest
import requests
import trustme
from axe_playwright_python.sync_playwright import Axe
from django.utils import timezone
from playwright.sync_api import expect

from searchsite.accounts import tokens
from searchsite.crawls.models import CrawlRun
from tests.support.installation import Installation
from tests.support.web_server import Answer, WebSite, page_html
from tests.web.browser.tabs import press, serve
from tests.web.visitors import signed_in

pytestmark = pytest.mark.xdist_group("box")  # served once

MARKUP = "<img src=x onerror=alert(1)>"
KILNS = f"""<h2 id="firing">Firing a kiln</h2><p>🔥🔥 A kiln reads {MARKUP.replace("<", "&lt;")} as text.</p>
<h2 id="cooling">Cooling the kiln slowly</h2><p>Wait until the morning before you lift the lid.</p>"""
BY_ADA = '<meta name="author" content="Ada">'
HOST = """<!doctype html><html lang="en"><title>Host</title><meta name="viewport" content="width=device-width">
<link rel="stylesheet" href="/host.css"><script src="{}/embed.js" defer></script>
<main><h1>Host</h1><input aria-label="Notes"><orbweave-search source="docs"></orbweave-search></main>"""
POLICY = "default-src 'none'; script-src {0}; connect-src {0}; style-src 'self'; require-trusted-types-for 'script'"


@pytest.fixture(scope="module")
def served(chromium, migrated_sqlite, tmp_path_factory):
    site = WebSite()
    installation = Installation(tmp_path_factory.mktemp("box"), ORBWEAVE_EMBED_ORIGINS=site.origin)
    installation.home.mkdir()
    shutil.copy(migrated_sqlite, installation.home)
    # Fixed seeds: site.page() makes up other words on each port, and one might begin like a typed one.
    site.answers["/docs/"] = Answer(page_html(1, "Glazes.", ["/docs/kilns"], title="Start"))
    site.answers["/docs/kilns"] = Answer(BY_ADA + page_html(2, KILNS, ["/docs/deeper"], title="Pottery"))
    site.answers["/docs/deeper"] = Answer(page_html(3, "The walrus basks on the ice.", title="Tusks"))
    site.answers["/favicon.ico"] = Answer(status=204)
    site.answers["/host.css"] = Answer("* { text-transform: uppercase } mark { display: none }", type="text/css")
    try:
        installation.activate().crawl(seeds=site.url("/docs/"), depth=1, name="docs")
        origin = serve(installation).origin
        site.answers["/host"] = Answer(HOST.format(origin), headers={"Content-Security-Policy": POLICY.format(origin)})
        yield installation, site
    finally:
        installation.close()
        site.close()


@pytest.fixture
def host_page(served, new_tab):
    def opened(**options):
        tab = new_tab(served[0].activate(), **options)
        tab.goto(served[1].url("/host"))
        return tab

    return opened


def type_in_box(tab, text):
    tab.keyboard.press("Control+k")
    tab.keyboard.type(text)


def test_the_keyboard_alone_lands_on_a_section_and_page_text_stays_text(host_page, served):
    tab = host_page()
    tab.get_by_label("Notes").press("/")
    expect(tab.get_by_label("Notes")).to_have_value("/")
    tab.keyboard.press("Tab")
    tab.keyboard.press("/")
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("button", name="Search")).to_be_focused()

    type_in_box(tab, "kil")

    options = tab.get_by_role("group", name="Pottery").get_by_role("option")
    expect(options).to_contain_text([MARKUP, "Cooling the kiln"])
    assert set(tab.locator("mark").all_inner_texts()) == {"kiln"}  # in place after the emoji, and in lower case
    tab.keyboard.press("ArrowDown")
    expect(tab.get_by_role("combobox")).to_have_attribute("aria-activedescendant", options.nth(1).get_attribute("id"))
    tab.keyboard.press("Enter")
    tab.wait_for_url(served[1].url("/docs/kilns#cooling"))


def test_a_late_answer_is_dropped_and_enter_waits_for_the_current_one(host_page, served):
    tab, held = host_page(), []
    tab.route("**/instant?q=glaze&*", lambda route: held.append(route))  # noqa: PLW0108 (Playwright takes no builtin)
    with tab.expect_request("**/instant?q=glaze&*"):
        type_in_box(tab, "glaze")
    type_in_box(tab, "kiln")
    expect(tab.get_by_role("group", name="Pottery")).to_be_visible()

    with tab.expect_request_finished(lambda request: "q=glaze&" in request.url):
        held[0].continue_()
    tab.wait_for_timeout(100)
    assert tab.locator(".title").all_inner_texts() == ["Pottery"]

    type_in_box(tab, "glazes\n")
    tab.wait_for_url(served[1].url("/docs/#:~:text=Glazes."))


def test_a_filter_narrows_the_results(host_page):
    tab = host_page()
    type_in_box(tab, "lang:en ")
    expect(tab.locator(".title")).to_have_count(2)

    press(tab, "author:Ada (1)")

    expect(tab.locator(".title")).to_have_text(["Pottery"])


def test_a_miss_offers_a_crawl_and_starts_none_by_itself(host_page):
    tab = host_page()
    type_in_box(tab, "walrus")
    expect(tab.get_by_role("status")).to_have_text("No results for “walrus”.")
    assert not CrawlRun.objects.filter(spider=CrawlRun.LOOKUP).exists()

    press(tab, "Look for “walrus” on the site")

    expect(tab.get_by_role("option")).to_contain_text("Tusks")
    expect(tab.get_by_role("combobox")).to_be_focused()

    type_in_box(tab, "narwhal")
    CrawlRun.objects.create(spider=CrawlRun.LOOKUP, word="narwhal", state="done", fetched=6, finished_at=timezone.now())
    press(tab, "Look for “narwhal” on the site")
    expect(tab.get_by_role("status")).to_contain_text("No new crawl was started.")


def test_it_says_so_when_something_else_answers_in_the_servers_place(host_page):
    tab = host_page()
    tab.route("**/instant?*", lambda route: route.fulfill(body="<h1>Back soon</h1>"))
    type_in_box(tab, "kiln")
    expect(tab.get_by_role("status")).to_have_text("The search server cannot be reached.")

    tab.unroute("**/instant?*")
    press(tab, "Try again")

    expect(tab.get_by_role("group", name="Pottery")).to_be_visible()


@pytest.mark.parametrize(("theme", "width"), [("light", 1000), ("dark", 340)])
def test_axe_finds_nothing_and_nothing_overflows(host_page, theme, width):
    tab = host_page(color_scheme=theme, viewport={"width": width, "height": 700}, bypass_csp=True)
    press(tab, "Search")
    tab.keyboard.type("kiln zzzzzz")
    expect(tab.get_by_role("button", name="Look for “zzzzzz”")).to_be_visible()

    assert [violation["id"] for violation in Axe().run(tab).response["violations"]] == []
    assert tab.locator("dialog").evaluate("dialog => dialog.scrollWidth <= innerWidth")


def test_orbweaves_own_field_shows_the_same_results(served, new_tab):
    tab = new_tab(served[0].activate())
    tab.goto("/")
    tab.keyboard.type("morn")
    expect(tab.get_by_role("option")).to_contain_text(["morning", "Pottery"])
    assert [violation["id"] for violation in Axe().run(tab).response["violations"]] == []

    for key in ("ArrowUp", "Enter"):
        tab.keyboard.press(key)

    tab.wait_for_url(served[1].url("/docs/kilns#cooling"))


def test_a_questions_answer_is_the_first_option(host_page):
    tab = host_page()
    type_in_box(tab, "when do I lift the lid?")

    answer = tab.get_by_role("group", name="Answer").get_by_role("option")
    expect(answer).to_contain_text("Wait until the morning")
    expect(answer).to_have_attribute("aria-selected", "true")


def test_between_two_https_origins_with_a_token_and_a_crawl(new_tab, orbweave, new_site, tmp_path):
    def pass_on(asked):
        """As a proxy that ends TLS does."""
        answer = requests.request(
            asked.method, orbweave.origin + asked.path, headers=dict(asked.headers), data=asked.body,
            allow_redirects=False, stream=True, timeout=60,
        )  # fmt: skip
        return Answer(answer.raw.read(), answer.status_code, headers=dict(answer.headers))

    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "127.0.0.2").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site, proxy = new_site("127.0.0.2", tls=tls), new_site(tls=tls)
    proxy.otherwise = pass_on
    site.answers["/"] = Answer(page_html(2, KILNS, ["/deeper"], title="Pottery"))
    site.answers["/deeper"] = Answer(page_html(3, "The walrus basks on the ice.", title="Tusks"))
    site.answers |= dict.fromkeys(["/favicon.ico", "/host.css"], Answer(type="text/css"))
    orbweave.crawl(seeds=site.url(), depth=0, name="docs", ca=tmp_path / "ca.pem", visible="users")
    token, secret = tokens.prepare(signed_in().user)
    token.save()
    page = HOST.format(proxy.origin).replace(" source=", f' token="{secret}" source=')
    site.answers["/host"] = Answer(page, headers={"Content-Security-Policy": POLICY.format(proxy.origin)})
    serve(orbweave.set(public_url=proxy.origin, embed_origins=site.origin, login_required="on"))
    tab = new_tab(orbweave, ignore_https_errors=True)

    tab.goto(site.url("/host"))
    type_in_box(tab, "kiln")
    expect(tab.get_by_role("group", name="Pottery")).to_be_visible()
    type_in_box(tab, "walrus")
    press(tab, "Look for “walrus” on the site")
    tab.get_by_role("group", name="Tusks").get_by_role("option").click()

    tab.wait_for_url(site.url("/deeper*"))
