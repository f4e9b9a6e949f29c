import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.accounts.history_import import MAX_HISTORY_BYTES
from searchsite.accounts.models import KeptResult, Search
from tests.web.pages import store_shore
from tests.web.visitors import body_of, signed_in, texts

HISTORY = """<?xml version="1.0" encoding="UTF-8"?>
<history version="1">
  <search query="café “otter”" at="2025-03-04T08:00:00Z">
    <result url="https://example.org/seals?a=1&amp;b=2" title="=Seals &lt;3" position="1" saved="true"/>
  </search>
  <search query="-walrus" at="2025-03-05T09:00:00Z">
  </search>
</history>
"""
SEALS = "https://example.org/seals?a=1&b=2"


def upload(client, content):
    file = SimpleUploadedFile("history.xml", content.encode() if isinstance(content, str) else content)
    return client.post("/history/import", {"file": file}, follow=True)


def export(client, name="xml"):
    return body_of(client.get("/history/export", {"format": name}))


def test_a_history_is_imported_and_exported_in_three_formats(on_each_database):
    ada = signed_in()

    assert texts(upload(ada, HISTORY), ".notice") == ["Imported 2 searches."]

    assert export(ada) == HISTORY
    assert json.loads(export(ada, "json"))["searches"][0] == {
        "query": "café “otter”",
        "at": "2025-03-04T08:00:00Z",
        "results": [{"url": SEALS, "title": "=Seals <3", "position": 1, "saved": True}],
    }
    assert list(csv.reader(io.StringIO(export(ada, "csv").removeprefix("\ufeff")))) == [
        ["query", "at", "position", "url", "title", "saved"],
        ["café “otter”", "2025-03-04T08:00:00Z", "1", SEALS, "'=Seals <3", "true"],  # no cell is a formula
        ["'-walrus", "2025-03-05T09:00:00Z", "", "", "", ""],
    ]
    assert ada.get("/history/export", {"format": "pdf"}).status_code == 400


@pytest.mark.parametrize(
    "saved_again",
    [
        *(HISTORY.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")),
        HISTORY.replace("UTF-8", "UTF-16").encode(),
        HISTORY.replace("UTF-8", "macintosh").encode("mac-roman"),
        HISTORY.replace("é", "e\u0301").replace("\n", "\r\n").encode(),
        HISTORY.replace("08:00:00Z", "09:00:00+01:00").encode(),
    ],
    ids=["BOM", "UTF-16", "UTF-16 LE", "UTF-16 BE", "Windows", "misdeclared", "declared", "decomposed", "time zone"],
)
def test_a_file_that_an_editor_saved_doubles_nothing(orbweave, saved_again):
    ada = signed_in()
    upload(ada, HISTORY)

    assert texts(upload(ada, saved_again), ".notice") == ["Imported 0 searches. You already had the other 2."]
    assert export(ada) == HISTORY


BAD_FILES = {
    "DOCTYPE": HISTORY.replace("<history", '<!DOCTYPE history [<!ENTITY a "b">]><history'),
    "not well-formed": HISTORY[:-12],
    "version 1": HISTORY.replace('history version="1"', 'history version="2"'),
    "is empty": "",
    "<html>": "<html></html>",
    "search 2 has the time": HISTORY.replace("2025-03-05T09:00:00Z", "05/03/2025"),
    "search 2 needs a query": HISTORY.replace("-walrus", ""),
    "not http or https": HISTORY.replace("https://example.org", "javascript:alert(1)//"),
    "position must be a number": HISTORY.replace('position="1"', f'position="{10**12}"'),
    "only an XML export": '{"version": 1}',
    "is not text in UTF-8, UTF-16 or rot13": HISTORY.replace("UTF-8", "rot13").encode("cp1252"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_changes_nothing_and_says_why(orbweave, cause):
    page = upload(signed_in(), BAD_FILES[cause])

    assert (page.status_code, Search.objects.count()) == (400, 0)
    assert cause in texts(page, "[role=alert]")[0]


def test_a_file_over_the_size_limit_is_refused(orbweave):
    page = signed_in().post("/history/import", HISTORY + " " * MAX_HISTORY_BYTES, content_type="application/xml")

    assert texts(page, "[role=alert]") == ["Nothing was imported: the file is larger than 20 MB."]


def test_the_links_on_a_refusal_lead_back_to_the_history(orbweave):
    assert signed_in().get("/history/import?page=2").url == "/history?page=2"


def test_whatever_was_searched_for_survives_an_export_and_an_import(on_each_database):
    store_shore()
    ada, bob = signed_in("ada"), signed_in("bob")
    awkward = st.sampled_from(["otter", " ", "\"'<&>", "\0", "\x1b", "\u200b", "\u0301", "\ufffe", "\uffff", "\x85"])

    @settings(max_examples=25)
    @given(st.lists(st.lists(awkward | st.text(max_size=4), max_size=6).map("".join), max_size=3))
    def round_trip(queries):
        Search.objects.all().delete()
        for query in queries:
            ada.get("/search", {"q": query})
        KeptResult.objects.filter(position=2).update(saved=True)
        exported = export(ada)

        assert upload(ada, exported).status_code == upload(bob, exported).status_code == 200
        assert export(ada) == export(bob) == exported

    round_trip()


def test_after_an_import_a_page_is_saved_under_all_its_searches_or_none(orbweave):
    def history(query, **saved):
        results = (f'<result url="https://example.org/{name}" saved="{flag}"/>' for name, flag in saved.items())
        return f'<history><search query="{query}" at="2025-03-04">{"".join(results)}</search></history>'

    ada, bob = signed_in(), signed_in("bob")
    upload(bob, history("his", a=False))
    upload(ada, history("first", a=True, b=False, c=False))
    upload(ada, history("second", a=False, b=True, c=False))

    saved = KeptResult.objects.filter(saved=True).values_list("search__query", "url")
    assert sorted((query, url[-1]) for query, url in saved) == [(q, name) for q in ("first", "second") for name in "ab"]
