import re
import threading

from django.contrib.auth.models import Group
from playwright.sync_api import expect

from tests.support.web_server import Answer, page_html
from tests.web.browser.tabs import press, serve
from tests.web.visitors import operator


def test_a_crawl_is_started_watched_stopped_and_resumed(new_tab, orbweave, site):
    may_end = threading.Event()

    def chain(asked):
        """Each page leads to one more, for as long as the test needs a crawl that is under way."""
        if not (number := re.fullmatch(r"/(\d*)", asked.path)):
            return Answer(status=404)
        onward = [] if may_end.is_set() else [f"/{int(number[1] or 0) + 1}"]
        return Answer(page_html(asked.path, links=onward), delay=0.2)

    site.otherwise = chain
    tab = new_tab(serve(orbweave), operator())
    tab.goto("/dashboard")
    activity = tab.locator("#status .tag")

    tab.get_by_label("Seed URL").fill(site.url())
    tab.get_by_label("Depth").fill("10000")
    press(tab, "Start a crawl")
    expect(activity).to_have_text("Crawling")
    expect(tab.locator("#status")).to_contain_text(re.compile(r"[1-9]\d* indexed"))

    press(tab, "Stop")
    expect(activity).to_have_text("Stopped")
    may_end.set()
    press(tab, "Resume")
    expect(activity).to_have_text("Up to date")
    assert site.paths().count("/") == 1


def test_why_names_the_rule_and_one_click_mends_it(new_tab, orbweave, site):
    site.page("/", links=["/deeper"])
    site.page("/deeper", "A walrus.")
    orbweave.crawl(seeds=site.url(), depth=0)
    tab = new_tab(serve(orbweave), operator())
    tab.goto("/dashboard/why")

    tab.get_by_label("The page's URL").fill(site.url("/deeper"))
    press(tab, "Explain")
    expect(tab.locator("#explanation")).to_contain_text("the limit is 0")
    press(tab, "Raise the depth limit to 1")

    expect(tab.locator("#explanation h2 .tag")).to_have_text("indexed")


def test_groups_are_ticked_in_the_dashboard_and_in_the_admin(orbweave, new_tab):
    Group.objects.bulk_create([Group(name="hr"), Group(name="Users")])
    tab = new_tab(serve(orbweave), operator())
    tab.goto("/dashboard")
    expect(tab.get_by_label("hr", exact=True)).to_be_hidden()

    tab.get_by_label("Seed URL").fill("push:desk")
    tab.get_by_label("Visible to").select_option(label="Chosen groups")
    tab.get_by_label("hr", exact=True).check()
    tab.get_by_label("has not brought yet").fill("legal")
    press(tab, "Start a crawl")
    expect(tab.locator("main")).to_contain_text("There is no group “legal”.")

    tab.get_by_role("link", name="Settings").first.click()
    tab.get_by_label("legal (no such group yet)").uncheck()
    tab.get_by_label("Users", exact=True).check()
    press(tab, "Save")
    expect(tab.locator(".field-visible")).to_have_text('"Users",hr')
