"""Answers with no model at all."""

import pytest

from searchsite.corpus.db.locking import writing
from searchsite.corpus.viewers import OPERATOR
from searchsite.corpus.writing.ingest import ingest
from searchsite.search import engine
from searchsite.search.query.parser import parse
from searchsite.search.query.questions import is_english, is_question
from tests.search.answers.handbook import HANDBOOK, page
from tests.support.corpus import outcome_of, store
from tests.support.installation import path_of

ROW = "Resource: Maximum number of snapshots · Default: 7,500 · Adjustable: No"
PAYDAY = "<p>Salaries are paid on the 25th of each month."


def test_an_answer_is_a_sentence_a_row_a_list_or_a_command(orbweave):
    store(HANDBOOK)
    for question, text in {
        "when are salaries paid": "Tax forms are in the portal. Salaries are paid on the 25th of each month.",
        "what is the maximum number of snapshots": ROW,
        "how do I clear a paper jam": "To clear a paper jam:\n• Open the tray.\n• Pull the sheet out.",
        "how do I restore a backup": "Restore a backup with this command:\nvault restore \\\n  --latest",
    }.items():
        found = engine.search(question)
        assert (found.quoted.text, found.results[0].snippet) == (text, " ".join(text.split()))


def test_there_is_none_for_a_name_for_what_no_page_says_or_past_the_first_results(orbweave):
    store(HANDBOOK)
    for query in (
        "payroll",
        "maximum number of snapshots",
        "how do I renew my parking permit",
        "when are bonuses paid",
    ):
        assert engine.search(query).quoted is None, query
    for options in ({"offset": 1}, {"sort": "newest"}, {"limit": 0}):
        assert engine.search("when are salaries paid", **options).quoted is None, options
    assert engine.search("when are salaries paid -portal").quoted is None


@pytest.mark.parametrize(
    ("limit", "body", "is_quoted"),
    [
        (0, PAYDAY, False),
        (25, PAYDAY, False),
        (100, PAYDAY, True),
        (None, "<p>Salaries are paid <span data-nosnippet>on the 25th</span>.", False),
        (None, f"<div data-nosnippet>{PAYDAY}</div><p>Ask us.", False),
        (None, "<table><tr><th>Sum<th data-nosnippet>25th<tr><td>Salaries paid<td>Always</table>", False),
    ],
)
def test_what_a_page_forbids_is_never_quoted(orbweave, limit, body, is_quoted):
    outcome = outcome_of("/payroll", page("Payroll", f"<p>{'Forms. ' * 60}</p><h2>Dates</h2>{body}"))
    outcome.document.max_snippet = limit
    with writing():
        ingest([outcome])
    store({"/leave": HANDBOOK["/leave"]})
    found = engine.search("when are salaries paid")
    assert path_of(found.results[0].url) == "/payroll"
    assert ("25th" in repr(found), "25th" in repr(found.quoted)) == (is_quoted, is_quoted)


def test_only_those_who_see_a_page_get_its_answer(orbweave):
    store(HANDBOOK | {"https://hr.example.org/": page("Board", "<p>The board's bonus is paid in Zanzibar.")})
    orbweave.manage("sites", "add", "https://hr.example.org/", "--visible", "hr")
    question = "where is the board's bonus paid"
    assert "Zanzibar" in engine.search(question, viewer=OPERATOR).quoted.text
    assert "Zanzibar" not in repr(engine.search(question))


@pytest.mark.parametrize(
    ("lang", "text", "question"),
    [
        ("de", "Das Gehalt wird am 25. jedes Monats bezahlt.", "Wann wird das Gehalt bezahlt"),
        ("ru", "Зарплата выплачивается 25 числа.", "когда выплачивается зарплата"),
        ("zh", "工资每月25日发放。", "工资什么时候发放"),
    ],
)
def test_questions_in_other_languages_are_answered(orbweave, lang, text, question):
    store(HANDBOOK | {"/own": page("Info", f"<p>{text}", lang=lang)})
    assert engine.search(question).quoted.text == text
    assert not is_english(parse(question))


def test_the_best_sentence_lifts_its_page_and_paging_keeps_that_order(orbweave):
    apart = "<p>Deleted, green tea.<p>Tables, white sugar.<p>Restore, black coffee."
    together = "<p>Deleted, green tables, white restore.<p>Cold sugar.<p>Black coffee here."
    store({"/a": page("Notes", apart), "/b": page("Hints", together)})

    def paths(**options):
        return [
            path_of(each.url) for each in engine.search("how do I restore my deleted big tables", **options).results
        ]

    assert (paths()[0], paths(weights=engine.SearchWeights(sentence=0))[0]) == ("/b", "/a")
    assert [path for offset in range(3) for path in paths(limit=1, offset=offset)] == paths()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("in which version was it added", True),
        ("can I bring my dog", True),
        ("dogs allowed inside?", True),
        ("¿Cuándo se paga", True),
        ("給料はいつですか", True),
        ("WHERE clause syntax", False),
        ("IS NOT DISTINCT FROM", False),
        ("do while loop", False),
        ("jsonb ? operator", False),
        ("who", False),
    ],
)
def test_a_question_is_told_by_its_form(query, expected):
    assert is_question(parse(query)) == expected


def test_a_line_of_a_table_of_contents_does_not_count_for_its_pages_rank(orbweave):
    lines = "".join(f"<li><a href=/{n}>Part {n}</a>" for n in range(9))
    contents = page("Contents", f"<ul><li><a href=/payroll>When salaries are paid</a>{lines}</ul>")
    store(HANDBOOK | {"/contents": contents})
    parts = {result.title: result.parts for result in engine.search("when are salaries paid").results}
    assert ("sentence" in parts["Payroll"], "sentence" in parts["Contents"]) == (True, False)


def test_a_label_above_the_pages_heading_is_never_quoted(orbweave):
    store({"/pay": "<html lang=en><title>Pay</title><p>skip to salaries<h1>Pay</h1><p>It comes on the 25th."})
    assert engine.search("when do I get my salaries").results[0].snippet == "It comes on the 25th."


def test_a_question_about_a_name_is_answered_by_its_own_definition(orbweave):
    settings = (
        "<dl><dt>max_guests<dd>The most that may come, by default 100, or any value."
        "<dt>spare_seats<dd>The default value is three. It must be less than the value of max_guests.</dl>"
    )
    others = {f"/{number}": page(f"Note {number}", f"<p>The default value of {number} is odd.") for number in range(9)}
    store(HANDBOOK | others | {"/settings": page("Settings", settings)})

    assert "by default 100" in engine.search("what is the default value of max_guests").quoted.text
    assert "three" in engine.search("how many spare seats must be less than max_guests").quoted.text
