import re
import threading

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
