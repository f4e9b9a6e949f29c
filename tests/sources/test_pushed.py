import json

import pytest

from searchsite.accounts.models import KeptResult, Preferences
from searchsite.corpus.access.visibility import sources
from searchsite.corpus.sites import registry
from searchsite.corpus.viewers import OPERATOR, STRANGER
from searchsite.crawls.models import PushToken
from searchsite.operations.diagnosis.why import explain
from searchsite.search import engine
from searchsite.search.models import Pin
from searchsite.search.refresh import refresh_all
from searchsite.sources import pushed
from searchsite.text.inputs.curation import key_of
from tests.search.backends.test_contract import BACKENDS
from tests.sources.passes import add, results, titles, user
from tests.support.web_server import filler
from tests.web import test_restricted_sites as walk
from tests.web.mcp.calls import call, text_of
from tests.web.visitors import links, operator, routes, texts, visitor

DOCUMENTS = "/api/sources/desk/documents"
ANN, BOB = user("ann", "it"), user("bob", "hr")


class Desk:
    def __init__(self):
        self.site = add("push:desk", visible="public")
        self.client = visitor(headers={"Authorization": f"Bearer {PushToken.issue(self.site)[1]}"})

    def put(self, key, **fields):
        usual = {"title": key, "url": f"https://desk.example/?id={key}&a=1", "text": f"printer jam{key} {filler(key)}"}
        return self.client.put(f"{DOCUMENTS}/{key}", usual | fields, "application/json")

    def fill(self, **documents):
        assert {self.put(key, **fields).status_code for key, fields in documents.items()} == {200}
        refresh_all()


@pytest.fixture
def desk(orbweave):
    return Desk()


@pytest.fixture(params=BACKENDS)
def desk_on_each_back_end(request, new_installation):
    shared = request.param == "opensearch"
    new_installation(*["postgresql"] * shared, **request.getfixturevalue("in_opensearch") if shared else {})
    return Desk()


def found(viewer):
    seen = titles("printer", viewer)
    assert len(seen) == sum(source.pages for source in sources(viewer))
    return seen


def test_site_and_readers_both_decide_and_a_narrowing_holds_before_the_index_has_it(desk_on_each_back_end):
    desk = desk_on_each_back_end
    desk.fill(open={}, it={"readers": ["group:it"]}, both={"readers": ["group:it", "user:bob"]}, nobody={"readers": []})
    assert list(map(found, (STRANGER, ANN, BOB))) == [["open"], ["both", "it", "open"], ["both", "open"]]

    desk.put("open", readers=["user:ann"])
    assert desk.client.delete(f"{DOCUMENTS}/it").status_code == 204
    assert list(map(found, (STRANGER, ANN, OPERATOR))) == [[], ["both", "open"], ["both", "nobody", "open"]]
    assert (engine.suggest("jami", ANN), engine.suggest("jamb", BOB)) == ([], ["jamboth"])
    registry.change(desk.site, {"visible": "hr"})
    assert list(map(found, (ANN, BOB))) == [[], ["both"]]


def test_fields_are_filters_and_facets_only_for_those_who_see_them(desk_on_each_back_end):
    desk_on_each_back_end.fill(
        one={"author": "Help Desk", "tags": ["second floor"], "fields": {"status": "In progress", "due_in": 3}},
        two={"fields": {"Status": ["open"], "paid": True}, "text": f"printer and case:7 {filler(2)}"},
        three={"fields": {"case": 7}, "readers": ["group:hr"]},
    )
    for query in ('author:"help desk"', 'tag:"second floor"', 'status:"in progress"', "-status:open", "due_in:3"):
        assert titles(f"printer {query}", ANN) == ["one"], query
    assert titles("status:open OR due_in:3", ANN) == ["one", "two"]
    assert (titles("case:7", ANN), titles("case:7", BOB)) == (["two"], ["three"])
    facets = engine.search("printer", facets=True, viewer=ANN).facets
    assert (facets["status"], facets["paid"], "case" in facets) == ({"In progress": 1, "open": 1}, {"true": 1}, False)
    [narrowing] = [each for each in links(visitor().get("/search", {"q": "printer"}), "a") if "progress" in each]
    assert texts(visitor().get(f"/search{narrowing.removeprefix('/search')}"), ".result .facts .tag") == [
        "In progress",
        "second floor",
    ]


def test_the_box_and_mcp_offer_the_filters_that_would_narrow_a_search(desk):
    desk.fill(
        one={"tags": ["second floor"]}, hidden={"tags": ["pay"], "readers": []}, **{f"n{n}": {} for n in range(30)}
    )

    assert visitor().get("/api/instant", {"q": "printer "}).json()["filters"] == {'tag:"second floor"': 1}
    assert 'To narrow: tag:"second floor" (1).' in text_of(call("search", query="printer", max_tokens=500))


def test_no_route_gives_a_document_away_to_one_who_is_no_reader(desk_on_each_back_end):
    desk, former, member = desk_on_each_back_end, walk.in_group("board"), walk.in_group("hr")
    walk.add_docs()
    former.post("/watches", {"q": "salary"})
    secret = {"title": "Zanzibar bands", "url": walk.HR + "bands", "author": "Personnel", "tags": ["zanzibar"]}
    secret |= {
        "text": None,
        "markdown": f"Salary zanzibar oolong. [timbuktu]({walk.DOCS}tea)",
        "fields": {"a": "timbuktu"},
    }
    copy = walk.NOTICE | {"url": walk.HR + "n", "readers": ["group:hr"]}
    desk.fill(zanzibar=secret | {"readers": ["group:board", "group:hr"]}, personnel=copy, open={})
    Pin.objects.create(query="salary", key=key_of("salary"), url=walk.HR + "bands")
    former.get("/search", {"q": "salary"})
    feed = f"/watches/feed/{Preferences.objects.get(user=former.user).feed_secret}"
    own = ["/history", "/history/export", "/watches", feed]
    reading = ["/search", "/api/search", "/api/suggest", "/read", "/api/read", "/api/words/salary", "/api/page"]
    assert {address for address, _ in walk.leaks(former, own) | walk.leaks(member, reading)} == {*own, *reading}

    desk.put("zanzibar", **secret, readers=["group:hr"])
    staff = walk.staff_with("sales", "view")
    addresses = [*routes(), "/words/salary", "/api/words/salary", "/api/words/office", feed]
    assert walk.leaks(former, [each for each in addresses if not each.startswith(("/admin/", "/dashboard"))]) == set()
    of_staff = [
        each
        for each in addresses
        if each.startswith("/dashboard") or (each.startswith("/admin/") and each.count("/") == 4)
    ]
    assert walk.leaks(staff, of_staff) == set()
    desk.client.delete(f"{DOCUMENTS}/zanzibar")
    assert not KeptResult.objects.filter(url__startswith=walk.HR).exists()


def test_a_bulk_is_stored_in_order_and_names_each_line_that_was_refused(desk):
    lines = [
        {"key": "a", "text": "printer one"}, {"key": 7, "html": "<title>Seven</title>printer"},
        {"key": "a", "delete": True},
        {"key": "b", "text": "x", "reader": []}, [], {"text": "no key"}, {"key": "c", "delete": True, "text": "x"},
        {"key": "d", "text": " "}, {"key": "e", "delete": True}, {"key": "e", "markdown": "# Back\n\nprinter"},
    ]  # fmt: skip
    body = "\ufeff" + "\r\n".join(map(json.dumps, lines)) + "\r\n\r\n{broken"
    reply = desk.client.post(DOCUMENTS, body, "application/x-ndjson").json()
    refresh_all()

    assert (reply["stored"], reply["deleted"], [each["line"] for each in reply["refused"]]) == (
        3,
        2,
        [4, 5, 6, 7, 8, 12],
    )
    assert titles("printer") == ["Back", "Seven"]
    assert visitor().get(results("printer")[0].url, follow=True).request["PATH_INFO"] == "/read"


@pytest.mark.parametrize(("option", "on", "off", "left"), [("exclude", "/b", "", ["a"]), ("blocked", True, False, [])])
def test_an_option_hides_pushed_documents_and_deletes_none(desk, option, on, off, left):
    desk.fill(a={}, b={"readers": ["group:it"]})
    registry.change(desk.site, {option: on}, confirmed=True)
    assert titles("printer", ANN) == left

    registry.change(desk.site, {option: off})
    refresh_all()
    assert (found(ANN), found(BOB)) == (["a", "b"], ["a"])
    assert explain("push:desk/b", viewer=OPERATOR).page.state == "indexed"


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r"), ("utf-16", "\r\n")])
def test_json_lines_may_be_saved_by_any_editor(desk, encoding, line_end):
    documents = ({"key": key, "title": key, "text": f"printer {filler(key)}", "tags": None} for key in "éz")
    lines = line_end.join(json.dumps(each, ensure_ascii=False) for each in documents)
    desk.client.generic("POST", DOCUMENTS, lines.encode(encoding), "application/x-ndjson")
    refresh_all()
    assert found(ANN) == ["z", "é"]


def test_a_file_has_its_fields_in_the_query(desk):
    query = "readers=group:it&readers=user:bob&tags=a&fields.status=open&published=2026-05-06"
    assert desk.client.put(f"{DOCUMENTS}/dir/x.csv?{query}", "name\nprinter", "text/csv").status_code == 200
    assert desk.client.put(f"{DOCUMENTS}/y?readers=", "printer", "text/plain").status_code == 200
    refresh_all()

    [result] = results("printer tag:a status:open", BOB)
    assert (result.kind, result.published.day, found(STRANGER), len(found(ANN))) == ("sheet", 6, [], 1)
    sent = [("x?reader=group:it", "text/plain"), ("x", "application/zip"), ("x", "application/pdf")]
    assert [desk.client.put(f"{DOCUMENTS}/{key}", "x", kind).status_code for key, kind in sent] == [400, 415, 422]


@pytest.mark.parametrize(
    "fields",
    [
        {"url": "javascript:alert(1)"}, {"url": "https://ann:secret@desk.example/"}, {"html": "two bodies"},
        {"readers": ["hr"]}, {"readers": ["site:1"]}, {"readers": "group:hr"}, {"published": "soon"},
        {"readers": ["user:x"] * (pushed.MAX_READERS + 1)}, {"fields": {"site": "x"}}, {"fields": {"a b": "x"}},
        {"fields": {f"f{n}": "x" for n in range(pushed.MAX_FIELDS + 1)}}, {"fields": {"readers": "group:hr"}},
        {"published": "2024"}, {"published": "0001-01-01T00:00:00+01:00"}, {"readers": ["group:it,group:hr"]},
        {"fields": {"Status": "a", "status": "b"}},
    ],
    ids=lambda fields: str(fields)[:40],
)  # fmt: skip
def test_a_bad_field_is_refused_by_name_and_changes_nothing(desk, fields):
    answer = desk.put("a", **fields)
    assert (answer.status_code, next(iter(fields)) in answer.json()["detail"], sources(OPERATOR)[0].pages) == (
        400,
        True,
        0,
    )


def test_a_token_from_the_dashboard_writes_its_site_alone_until_it_is_revoked(desk):
    other, client = add("push:other"), operator()
    page = client.post(f"/dashboard/sites/{other.id}/tokens", {"label": "CI"}, follow=True)
    desk.client = visitor(headers={"Authorization": f"Bearer {texts(page, '[role=status], .notice')[0].split()[-1]}"})

    assert (desk.put("a").status_code, desk.client.delete("/api/sources/other/documents/a").status_code) == (403, 204)
    client.post(f"/dashboard/sites/{other.id}/tokens/{other.tokens.get().id}/revoke")
    assert desk.client.delete("/api/sources/other/documents/a").status_code == 401
