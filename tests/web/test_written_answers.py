"""Written answers, from a stand-in for the language model."""

import json
import threading
from dataclasses import replace

import pytest
from selectolax.lexbor import LexborHTMLParser

from searchsite.config import read_config
from searchsite.corpus.db.locking import writing
from searchsite.corpus.writing.ingest import ingest
from searchsite.errors import InputError
from searchsite.search.refresh import refresh_all
from searchsite.web.written_answers import MOST_AT_ONCE
from tests.accounts.test_tokens import program_of
from tests.support.chat_server import ROUTE, event, saying, slowly, use_model
from tests.support.corpus import ORIGIN, outcome_of, store
from tests.support.web_server import Answer, filler, moved
from tests.web.test_restricted_sites import add_docs, add_hr, in_group
from tests.web.visitors import body_of, elements, signed_in, visitor

QUESTION = "when are salaries paid"
PAGES = {
    "/payroll": "<title>Payroll &lt;b&gt;</title><p>Salaries are paid on the 25th.",
    "/bonus": "<title>Bonus</title><p>A bonus is paid in March, if the year was good.",
}


@pytest.fixture
def model(orbweave, site):
    store(PAGES)
    use_model(orbweave, site, saying("On the 25th [1]."), llm_key="sesame")
    return site


def ask(client=None, q=QUESTION, **headers):
    return (client or visitor()).get("/api/answer", {"q": q}, headers=headers)


def sent_to(model):
    return " ".join(message["content"] for message in json.loads(model.asked[-1].body)["messages"])


def test_without_a_model_there_is_no_button_and_no_route(orbweave):
    store(PAGES)
    assert not elements(visitor().get("/search", {"q": QUESTION}), "#write")
    assert ask().status_code == visitor().post("/search/answer", {"q": QUESTION}).status_code == 404
    with pytest.raises(InputError, match="ORBWEAVE_LLM must be a server's URL"):
        read_config({"ORBWEAVE_LLM": "localhost:11434"})


def test_sources_are_numbered_as_they_are_cited(model, orbweave):
    assert elements(visitor().get("/search", {"q": QUESTION}), "#write")
    assert (ask(q=" ").status_code, model.asked) == (400, [])
    model.answers[ROUTE] = saying("\nIn March [", "2]. On the 25th [1][9]", ", both [1, 2].\n")

    answer = ask().json()

    assert answer["text"] == "In March [1]. On the 25th [2], both [2][1]."
    assert [each["url"] for each in answer["sources"]] == [ORIGIN + "/bonus", ORIGIN + "/payroll"]
    [asked] = model.asked
    assert (asked.headers["Authorization"], "tools" in json.loads(asked.body)) == ("Bearer sesame", False)
    assert orbweave.manage("answer", QUESTION).out.splitlines() == [
        answer["text"], "", f"[1] Bonus  {ORIGIN}/bonus", f"[2] Payroll <b>  {ORIGIN}/payroll",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("NOT_FOUND", "Not found in these pages."),
        ("NOT_FOUND: Auf diesen Seiten nicht gefunden. [1]", "Auf diesen Seiten nicht gefunden."),
        ("On Fridays [7].", "Not found in these pages: the language model named no source for what it wrote."),
    ],
)
def test_a_reply_with_no_source_is_no_answer(model, reply, shown):
    model.answers[ROUTE] = saying(*reply)
    assert ask().json() == {"text": shown, "sources": []}


def test_the_model_reads_only_what_the_viewer_sees_and_may_be_quoted(orbweave, site):
    use_model(orbweave, site, saying("So [1]."))
    assert (ask(q="salary").json()["text"], site.asked) == ("Not found in these pages.", [])
    add_docs()
    add_hr()
    for word, directive in {"walrus": {"noarchive": True}, "narwhal": {"max_snippet": 0}}.items():
        page = outcome_of(f"/{word}", f"<title>{word}</title><p>The salary of a {word}. {filler(word)}")
        with writing():
            ingest([replace(page, document=replace(page.document, **directive))])
    store({"/seal": "<p>The salary of a seal is <span data-nosnippet>herring</span> a day."}, refresh=False)
    refresh_all()
    words = ("oolong", "seal", "zanzibar", "walrus", "narwhal", "herring")

    for client, expected in ((visitor(), words[:2]), (in_group("hr"), words[:3])):
        ask(client, "salary")
        assert tuple(word for word in words if word in sent_to(site).lower()) == expected


def test_the_page_streams_and_what_the_model_writes_stays_text(model):
    may_go_on = threading.Event()

    def parts():
        yield event("On the 25th [1].")
        yield event(" <img src=x> [link](javascript:x)" if may_go_on.wait(30) else "", "length")

    model.answers[ROUTE] = slowly(parts)
    stream, html = iter(visitor().post("/search/answer", {"q": QUESTION + " <!-- the answer -->"})), b""
    while b"[1]" not in html:
        html += next(stream)
    may_go_on.set()
    panel = LexborHTMLParser(html + b"".join(stream)).css_first("#written-answer")

    assert panel.css_first(".written-text").text() == "On the 25th [1]. <img src=x> [link](javascript:x)…"
    assert [link.attributes["href"] for link in panel.css("a")] == [ORIGIN + "/payroll"] * 2
    assert not panel.css("img, b")


def test_a_failure_costs_only_its_answer(model, orbweave):
    def trickle():
        while not threading.Event().wait(0.05):
            yield ": still here\n"

    failures = [
        (Answer("Wrong key: sesame", 401), "check ORBWEAVE_LLM_KEY"),
        (Answer("", 500), "answered 500"),
        (moved(model.url("/elsewhere"), 307), "answered 307"),
        (Answer("<html>"), "no whole answer"),
        (Answer(event("On the 25th [1] of")), "no whole answer"),
        (Answer('data: {"error": {"message": "sesame"}}\n\n'), "no whole answer"),
        (Answer(event(["a list"])), "no whole answer"),
        (saying(" "), "wrote nothing"),
        (slowly(trickle), "within 1 seconds"),
        (Answer(delay=3), "within 1 seconds"),
    ]
    for model.answers[ROUTE], reason in failures:
        orbweave.set(llm_seconds=1 if "within" in reason else 30)
        response = ask()
        assert (response.status_code, reason in response.text, "sesame" in response.text) == (502, True, False), reason
    model.close()
    assert "no whole answer" in body_of(visitor().post("/search/answer", {"q": QUESTION}))
    assert orbweave.search("salaries") == ["/payroll"]


def test_a_model_may_refuse_the_sampling_settings_or_never_stop(model):
    endless = slowly(lambda: iter(lambda: event("Again [1]. "), None))
    model.answers[ROUTE] = lambda asked: Answer(status=400) if b"temperature" in asked.body else endless(asked)
    text = ask().json()["text"]
    assert (len(text), text[-1]) == (4001, "…")


def test_limits_for_each_visitor_and_for_all(model, limited):
    assert [ask().status_code for _ in range(11)] == [200] * 10 + [429]
    assert "many written answers" in body_of(visitor().post("/search/answer", {"q": QUESTION}))
    assert len(model.asked) == 10

    other = visitor("192.0.2.1")
    unread = [other.post("/search/answer", {"q": QUESTION}) for _ in range(MOST_AT_ONCE)]
    for response in unread:
        assert any(b"25th" in part for part in response)
    assert (ask(other).status_code, limited.search("salaries")) == (503, ["/payroll"])
    for response in unread:
        response.close()  # as when its visitor leaves
    assert ask(other).status_code == 200


def test_another_sites_page_cannot_spend_tokens(model, orbweave):
    orbweave.set(embed_origins="*")
    browser = {"User-Agent": "Mozilla/5.0"}
    elsewhere = [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "none", "Sec-Purpose": "prefetch"},
        {"Origin": "https://elsewhere.example"},
        {"Referer": "https://elsewhere.example/"},
        {},
    ]
    assert {ask(**browser, **headers).status_code for headers in elsewhere} == {403}
    assert visitor(enforce_csrf_checks=True).post("/search/answer", {"q": QUESTION}).status_code == 403
    assert (visitor().get("/search/answer", {"q": QUESTION}).status_code, model.asked) == (405, [])

    own = [ask(**browser, **{"Sec-Fetch-Site": "same-origin"}), ask(**browser, Referer="http://localhost/search")]
    assert {each.status_code for each in (*own, ask(program_of(signed_in().user), **browser))} == {200}
