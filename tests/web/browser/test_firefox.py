import pytest

from tests.support.corpus import store
from tests.support.firefox import ENTER, FIREFOX, firefox_tab
from tests.support.web_server import Answer, page_html
from tests.web.browser.tabs import serve
from tests.web.browser.test_box import HOST, KILNS, POLICY

QUESTION, ANSWER = "when do I lift the lid?", "Wait until the morning"
BOX = "document.querySelector('orbweave-search').shadowRoot"


def text_of(selector, root="document"):
    return f"{root}.querySelector({selector!r}).innerText"


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
def test_searching_the_answer_and_the_box(orbweave, site, new_site, tmp_path):
    site.answers["/kilns"] = Answer(page_html(2, KILNS, title="Pottery"))
    store({site.url("/kilns"): site.answers["/kilns"].body})
    origin = serve(orbweave.set(embed_origins=site.origin)).origin
    page = HOST.format(origin).replace(' source="docs"', "")
    policy = f"{POLICY.format(origin)}; img-src 'self'"  # Firefox asks for the page's icon
    site.answers["/host"] = Answer(page, headers={"Content-Security-Policy": policy})

    with firefox_tab(tmp_path, new_site().host) as tab:
        tab.open(origin)
        tab.wait_for("document.activeElement.localName", "input")
        tab.type(QUESTION)
        tab.wait_for(text_of("#suggestions"), "Pottery")
        tab.type(ENTER)
        tab.wait_for(text_of(".quoted-answer blockquote"), ANSWER)
        tab.wait_for(text_of(".result h2"), "Pottery")

        tab.open(site.url("/host"))
        tab.type("/" + QUESTION)
        tab.wait_for(text_of("[aria-label=Answer] [aria-selected=true]", BOX), ANSWER)
        tab.type(ENTER)
        tab.wait_for("location.href", site.url("/kilns#cooling"))

        assert tab.errors == []
