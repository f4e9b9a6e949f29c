"""Each page, full of content, in both themes and on a phone. The tab's fixture watches the console."""

import shutil
from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe

from searchsite.accounts import first_admin
from searchsite.corpus.models import Site
from tests.support.installation import Installation
from tests.support.web_server import WebSite
from tests.web.browser.tabs import serve
from tests.web.pages import store_news
from tests.web.visitors import routes, signed_in

pytestmark = pytest.mark.xdist_group("every page")  # furnished once

LONG = "unbreakable" * 8
GUIDE = f"""<h2 id="diet">Diet</h2><p>An otter eats {LONG}.</p><ul><li>Crabs</li></ul><pre>{LONG * 2}</pre>
<table><tr><td>Weight</td><td>9 kg</td></tr></table>"""
PHONE = {"width": 340, "height": 700}
CONTRAST_VIOLATIONS = """axe.run({ runOnly: ["color-contrast", "link-in-text-block"], resultTypes: ["violations"] })
  .then((results) => results.violations)"""
LINES_OF_WORDS = """cells => cells.flatMap(({ firstChild: text }) => [...text.data.matchAll(/\\w+/g)].map((word) => {
  const range = new Range();
  range.setStart(text, word.index);
  range.setEnd(text, word.index + word[0].length);
  return [word[0], range.getClientRects().length];
}))"""


@pytest.fixture(scope="module")
def furnished(chromium, migrated_sqlite, tmp_path_factory):
    """A served installation, and the pages to open: for a visitor, and for a member of staff."""
    installation, site = Installation(tmp_path_factory.mktemp("furnished"), ORBWEAVE_SIGNUP="on"), WebSite()
    installation.home.mkdir()
    shutil.copy(migrated_sqlite, installation.home)
    site.page("/", "An otter by the harbour.", [f"/{LONG}", "/gone"])
    site.page(f"/{LONG}", GUIDE, ["/deeper"], title=f"Otter {LONG}")
    try:
        installation.activate().crawl(seeds=site.url(), depth=1)
        staff = signed_in("ada", "view_site", is_staff=True)
        staff.post("/watches", {"q": "harbour"})
        store_news()
        staff.get("/search", {"q": f"otter {LONG}"})
        staff.post("/history/save", {"q": "otter", "url": site.url(f"/{LONG}")})
        serve(installation)
        guide, site_id = quote(site.url(f"/{LONG}")), Site.objects.get(seed=site.url()).id
        public = ["/", "/accounts/login/", "/accounts/signup/", f"/setup/{first_admin.issue()}", "/nothing"]
        private = [
            "/search?q=otter+harbour", f"/search?q=harbuor+{'z' * 40}", f"/read?url={guide}&q=otter",
            f"/similar?url={guide}", "/words/?letter=u", "/words/otter", "/news", "/help", "/api/docs", "/preferences",
            "/history", "/watches", "/accounts/password/", "/dashboard", f"/dashboard/sites/{site_id}",
            f"/dashboard/why?url={site.url('/deeper')}", "/dashboard/links", "/dashboard/box",
        ]  # fmt: skip
        yield installation, {None: public, staff: private}
    finally:
        installation.close()
        site.close()


def faults_of(tab):
    """Only colours differ between the themes."""
    violations = Axe().run(tab).response["violations"]
    tab.emulate_media(color_scheme="dark")
    violations += tab.evaluate(CONTRAST_VIOLATIONS)
    faults = [(each["id"], each["nodes"][0]["html"]) for each in violations]
    desktop = tab.viewport_size
    tab.set_viewport_size(PHONE)
    faults += ["overflow"] * (tab.evaluate("document.documentElement.scrollWidth") > PHONE["width"])
    tab.set_viewport_size(desktop)
    tab.emulate_media(color_scheme="light")
    return faults


def test_axe_finds_nothing_in_either_theme_and_nothing_overflows_on_a_phone(furnished, new_tab):
    (installation, pages), found = furnished, []
    for client, addresses in pages.items():
        tab = new_tab(installation, client, color_scheme="light")
        for address in addresses:
            assert tab.goto(address).status == (404 if address == "/nothing" else 200), address
            found += ((address, fault) for fault in faults_of(tab))

    assert found == []


def test_the_latest_runs_break_no_word_on_a_phone(furnished, new_tab):
    tab = new_tab(furnished[0], list(furnished[1])[-1], viewport=PHONE)
    tab.goto("/dashboard")

    words = tab.get_by_role("region", name="Latest runs").locator("td").evaluate_all(LINES_OF_WORDS)

    assert ["Fetched", 1] in words
    assert [word for word, lines in words if lines > 1] == []


def test_the_admin_works_under_the_content_security_policy(furnished, new_tab):
    installation = furnished[0].activate()
    admin = signed_in("operator", is_staff=True, is_superuser=True)
    try:
        tab = new_tab(installation, admin)
        lists = [route for route in routes() if route.startswith("/admin/") and route.count("/") == 4]
        forms = [f"/admin/{form}/" for form in ("corpus/site/1/change", "corpus/site/1/delete", "auth/user/1/change")]
        additions = [f"/admin/{model}/add/" for model in ("corpus/word", "crawls/pushtoken", "auth/user")]

        for address in ["/admin/", "/admin/password_change/", *lists, *forms, *additions]:
            if "password_change/done" not in address:
                assert tab.goto(address).ok, address
    finally:
        admin.user.delete()  # or the link that makes the first admin would no longer open
