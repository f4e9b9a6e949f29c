"""What people choose: in the ranking, and in the report."""

import csv
import io
from datetime import timedelta

from django.utils import timezone

from searchsite.operations import takedowns
from searchsite.search import query_counts
from searchsite.search.models import Choice, QueryCount, QueryVisitor
from searchsite.text.ids import stable_id
from tests.search.answers.handbook import HANDBOOK
from tests.support.corpus import ORIGIN, store
from tests.support.web_server import filler
from tests.web.mcp.calls import call
from tests.web.test_restricted_sites import DOCS, HR, add_docs, add_hr
from tests.web.visitors import body_of, different_visitors, elements, links, operator, signed_in, texts, visitor

PAGES = {f"/{n}": f"<title>Page {n}</title><p>{'otter ' * (12 - n)}{filler(n)}" for n in range(1, 7)}


def receipt_of(page):
    return elements(page, "[name=receipt]")[0].attributes["value"] or ""


def choose(client, url, query="otter", **parameters):
    page = client.get("/search", {"q": query} | parameters)
    position = links(page, "a.target").index(url) + 1
    client.post("/search/clicks", {"q": query, "receipt": receipt_of(page), "position": position})


def chosen_by(count, url, position, query="otter", first=0):
    for client in different_visitors(query, first + count)[first:]:
        address = client.defaults["REMOTE_ADDR"]
        query_counts.add(query, visitor=address, searches=1)
        query_counts.add_choice(query, address, stable_id(url), position)
    query_counts.flush()


def factors(client=None, query="otter"):
    results = (client or visitor()).get("/api/search", {"q": query, "record": False}).json()["results"]
    return {each["url"]: each["factors"]["chosen"] for each in results if "chosen" in each["factors"]}


def test_a_page_rises_once_three_visitors_choose_it(on_each_database):
    store(PAGES)
    first_pages = []
    for client in different_visitors("otter", 3):
        choose(client, ORIGIN + "/4", "Otter")
        first_pages += on_each_database.search("otter", record=False)[:1]

    assert first_pages == ["/1", "/1", "/4"]
    assert on_each_database.search("otters")[0] == on_each_database.search("otter", sort="hits")[0] == "/1"
    assert "× chosen 1.64" in on_each_database.manage("search", "otter", "--explain", "--limit=1").out
    assert texts(operator().get("/dashboard/searches"), "#top-queries .chosen li") == ["3 chose Page 4"]


def test_the_quoted_answer_is_chosen_like_a_first_result(orbweave):
    store(HANDBOOK)
    ada, question = visitor(), "when are salaries paid"
    receipt = receipt_of(ada.get("/search", {"q": question}))
    ada.post("/search/clicks", {"q": question, "receipt": receipt, "position": 0})
    assert list(Choice.objects.values_list("url_id", "position")) == [(stable_id(ORIGIN + "/payroll"), 1)]


def test_a_choice_far_down_counts_for_more_but_never_one_alone(orbweave):
    store(PAGES)
    chosen_by(5, ORIGIN + "/1", position=1)
    chosen_by(4, ORIGIN + "/5", position=5, first=5)
    chosen_by(3, ORIGIN + "/2", position=1, first=9)
    chosen_by(1, ORIGIN + "/2", position=10, first=12)
    found = factors()
    assert sorted(found, key=found.get) == [ORIGIN + "/2", ORIGIN + "/1", ORIGIN + "/5"]


def test_one_visitor_has_one_choice(orbweave):
    store(PAGES)
    orbweave.set(signup="on")
    for client in [*(visitor() for _ in range(4)), *(signed_in(f"puppet{n}") for n in range(4))]:
        choose(client, ORIGIN + "/4")
    assert Choice.objects.count() == 1
    Choice.objects.all().delete()
    for network in range(4):
        choose(visitor(f"2001:db8:1:{network}::1"), ORIGIN + "/4")
    assert (Choice.objects.count(), factors()) == (1, {})
    assert not elements(operator().get("/dashboard/searches"), ".queries")


def test_a_choice_needs_the_receipt_of_that_visitor_and_query(orbweave):
    store(PAGES)
    ada = visitor()
    genuine = {"q": "otter", "position": 4, "receipt": receipt_of(ada.get("/search", {"q": "otter"}))}
    forgeries = [
        {"receipt": ""},
        {"receipt": "x" + genuine["receipt"]},
        {"q": "page"},
        {"position": 0},
        {"position": 7},
    ]
    answers = [ada.post("/search/clicks", genuine | each) for each in forgeries]
    answers.append(visitor("192.0.2.1").post("/search/clicks", genuine))
    choose(ada, ORIGIN + "/4", sort="newest")
    assert ({each.status_code for each in answers}, Choice.objects.count()) == ({204}, 0)
    ada.post("/search/clicks", genuine)
    assert list(Choice.objects.values_list("url_id", "position")) == [(stable_id(ORIGIN + "/4"), 4)]


def test_hidden_pages_leave_no_trace_in_scores_or_in_the_report(orbweave):
    add_docs()
    add_hr()
    chosen_by(3, DOCS + "tea", 3, "salary")
    before, admin = factors(query="salary"), operator()
    chosen_by(9, HR + "bands", 2, "salary", first=3)
    assert factors(query="salary") == before != {}
    assert factors(admin, "salary")[DOCS + "tea"] < before[DOCS + "tea"]

    for query in ("zanzibar", "walrus"):
        for client in different_visitors(query, 3):
            client.get("/api/search", {"q": query})
    analyst = signed_in("analyst", "view_querycount", is_staff=True)
    for reader, missing, withheld, pages in (
        (admin, ["walrus"], ["zanzibar"], [HR + "bands", DOCS + "tea"]),
        (analyst, ["walrus", "zanzibar"], [], [DOCS + "tea"]),
    ):
        report = reader.get("/dashboard/searches")
        assert texts(report, "#found-nothing td:first-child") == missing
        assert texts(report, "#found-only-restricted-pages td:first-child") == withheld
        assert links(report, ".chosen a") == pages
        assert (HR in body_of(reader.get("/dashboard/searches/export"))) == (reader is admin)


def test_choices_last_as_long_as_the_log(orbweave):
    store(PAGES)
    chosen_by(3, ORIGIN + "/4", 4)
    for table in (Choice, QueryVisitor):
        table.objects.update(day=timezone.localdate() - timedelta(10))
    assert factors()
    for settings in ({"query_log": "off"}, {"query_log": "on", "query_log_days": 10}):
        orbweave.set(**settings)
        assert not factors()
    query_counts.remove_expired()
    assert [table.objects.count() for table in query_counts.TABLES] == [1, 0, 0]


def test_the_export_sets_audiences_apart_and_is_safe_in_a_spreadsheet(orbweave):
    store(PAGES)
    query, admin = "=otter+1", operator()
    person, program, assistant = different_visitors(query, 3)
    choose(person, ORIGIN + "/2", query)
    program.get("/api/search", {"q": query})
    program.get("/api/search", {"q": query}, headers={"Sec-Fetch-Site": "same-origin"})  # as the box does
    call("search", assistant, query=query)
    for _ in range(5):
        person.get("/search", {"q": "my private worry"})

    exported = body_of(admin.get("/dashboard/searches/export"))
    [row] = csv.DictReader(io.StringIO(exported.removeprefix("\ufeff")))
    names = ("query", "searches", "people", "programs", "assistants", "clicked", "page_1", "choices_1", "page_2")
    assert [row[name] for name in names] == ["'=otter+1", "4", "2", "1", "1", "1", ORIGIN + "/2", "1", ""]
    assert orbweave.manage("searches").out.splitlines() == exported.splitlines()
    assert texts(admin.get("/dashboard/searches", {"by": "assistants"}), ".totals dd") == ["1", "0%"]
    report = admin.get("/dashboard/searches").text
    assert ("worry" in report, "leaves out 5 searches" in report) == (False, True)
    assert signed_in("intern", is_staff=True).get("/dashboard/searches/export").status_code == 403


def test_a_takedown_clears_its_phrase_or_its_page(orbweave):
    store(PAGES)
    for path, query in (("/1", "otter"), ("/2", "who is zoe roe?"), ("/2", "page"), ("/2", "Example.org/1")):
        chosen_by(1, ORIGIN + path, 1, query)
    for what in ({"phrase": "Zoe Roe"}, {"url": ORIGIN + "/1"}):
        takedowns.add(**what, reason="Asked for", made_by="ada")
    left = [set(table.objects.values_list("query", flat=True)) for table in (QueryCount, QueryVisitor, Choice)]
    assert left == [{"otter", "page"}, {"otter", "page"}, {"page"}]
