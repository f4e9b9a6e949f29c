import threading

import pytest
from playwright.sync_api import expect

from benchmarks.services import wait_for
from searchsite.search.models import Choice
from tests.support.chat_server import event, slowly, use_model
from tests.support.corpus import store
from tests.web.browser.tabs import press, serve
from tests.web.test_written_answers import PAGES


@pytest.mark.parametrize("has_scripts", [True, False])
def test_an_answer_is_shown_while_it_is_written(new_tab, orbweave, site, has_scripts):
    may_go_on = threading.Event()

    def parts():
        yield event("On the 25th [1].")
        may_go_on.wait(120)
        yield event(" <img src=x>", "stop")

    store(PAGES)
    tab = new_tab(serve(use_model(orbweave, site, slowly(parts))), java_script_enabled=has_scripts)
    tab.goto("/search?q=salaries")
    press(tab, "Write an answer from these pages")

    expect(tab.locator(".written-text")).to_have_text("On the 25th [1].")
    may_go_on.set()
    expect(tab.locator(".written-text")).to_have_text("On the 25th [1]. <img src=x>")
    expect(tab.locator(".written-sources a")).to_have_text("Payroll <b>")
    expect(tab.locator(".result")).to_have_count(int(has_scripts))


def test_opening_a_result_is_a_choice(new_tab, orbweave):
    store(PAGES)
    tab = new_tab(serve(orbweave))
    tab.goto("/search?q=paid")
    tab.locator("#result-2 a.read").click()
    wait_for(lambda: Choice.objects.filter(query="paid", position=2).exists())
