"""The quoted answer wherever results are shown, and what becomes of a question's and a command's words."""

import json

from searchsite.crawls.models import CrawlRun
from tests.search.answers.handbook import HANDBOOK, page
from tests.support.corpus import ORIGIN, store
from tests.web.mcp.calls import call, text_of
from tests.web.pages import idle_site
from tests.web.visitors import elements, links, main_text, texts, visitor

QUESTION = "whom do I call if my laptop is stolen"
TEXT = "If a laptop is stolen, call the <b>help desk on 4471 at once."
LINK = f"{ORIGIN}/laptops#:~:text=If%20a%20laptop%20is%20stolen%2C"


def test_the_answer_is_on_the_page_in_the_api_the_box_the_terminal_and_mcp(orbweave):
    store(HANDBOOK)

    shown = visitor().get("/search", {"q": QUESTION})
    assert (texts(shown, ".quoted-answer blockquote"), links(shown, ".quoted-answer a")) == ([TEXT], [LINK])
    assert TEXT not in texts(shown, ".result p")  # not twice
    for route in ("search", "instant"):
        answer = orbweave.api(route, q=QUESTION)["answer"]
        assert (answer["text"], answer["link"], answer["title"]) == (TEXT, LINK, "Laptops")
        assert [TEXT[start:end] for start, end in answer["highlights"]] == ["laptop", "stolen", "call"]
    assert orbweave.manage("search", QUESTION).out.startswith(f"Answer, quoted from Laptops:\n   {TEXT}\n   {LINK}")
    assert json.loads(orbweave.manage("search", QUESTION, "--json").out)["answer"]["link"] == LINK
    assert call("search", query=QUESTION)["structuredContent"]["answer"]["link"] == LINK
    assert "4471" in text_of(call("read", url=LINK))


def test_read_opens_at_the_snippet_and_the_title_links_to_its_words(orbweave):
    store(HANDBOOK)

    shown = visitor().get("/search", {"q": "stolen"})

    assert (links(shown, ".target"), orbweave.api("search", q="stolen")["results"][0]["link"]) == (
        [LINK],
        f"{ORIGIN}/laptops",
    )
    address = links(shown, ".read")[0].partition("#")[0]
    for query in ("stolen", "theft"):  # the second is marked nowhere
        [match] = elements(visitor().get(address.replace("stolen", query)), "#match")
        assert match.parent.text() == TEXT


def test_a_commands_quoted_argument_is_not_required_and_the_reader_marks_its_flags(orbweave):
    manual = page("kite-commit", "<dl><dt>-m<dd>Gives the message.</dl>")
    store({"/commit": manual, "/tour": page("Tour", "<p>Make a first draft with kite.")})
    idle_site()

    for query in ('kite commit -m "fix typo"', 'kite commit -m "first draft"', 'kite commit "a b" --amend'):
        assert orbweave.search(query)[0] == "/commit"
    assert orbweave.search('kite commit -m +"first draft"') == orbweave.search('kite "first draft"') == ["/tour"]
    visitor().get("/search", {"q": 'kite commit -m "mend walrus"'})
    assert not CrawlRun.objects.exists()
    assert texts(visitor().get("/read", {"url": f"{ORIGIN}/commit", "q": "kite commit -m"}), ".term mark") == ["-m"]


def test_a_questions_filler_is_neither_looked_for_nor_called_missing(orbweave):
    store(HANDBOOK)
    idle_site()
    question = "how do I turn everything off in the Zyxel printer"

    assert "everything" not in main_text(visitor().get("/search", {"q": question})).replace(question, "")
    visitor().get("/search", {"q": "Wann wird das Gehalt bezahlt?"})
    assert list(CrawlRun.objects.values_list("word", flat=True)) == ["zyxel"]
    assert "No page has “zyxel”;" in text_of(call("search", query=question))
    assert orbweave.api("instant", q=question)["look_for"] == "zyxel"
    assert orbweave.api("instant", q="everything")["look_for"] == "everything"
