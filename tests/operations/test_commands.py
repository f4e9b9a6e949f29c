import json
import re
import shutil

import pytest
from django.db import OperationalError, connection

from searchsite.config import ROOT
from searchsite.corpus.models import WordUrl
from searchsite.startup import as_fault
from tests.support.corpus import store
from tests.support.web_server import page_html


def test_search_answers_as_the_api_does(orbweave):
    store({"/a": page_html(1, "An otter \x1b[31m swims.", title="Otters"), "/b": page_html(2, "otter")})
    orbweave.environment["PYTHONIOENCODING"] = "ascii"

    answer = json.loads(orbweave.manage("search", "otter", "--json", "--limit", 1).out)
    told = orbweave.manage("search", "ottre", "narwhal", "--explain").out

    [from_api] = orbweave.api("search", q="otter", limit=1)["results"]
    assert answer["total"] == 2
    assert [{name: result[name] for name in from_api} for result in answer["results"]] == [from_api]
    assert "Showing results for: otter narwhal\n1. Otters" in told
    assert "No page has “narwhal”" in told
    assert "\x1b" not in told
    assert "sort" in orbweave.manage("search", "otter", "--sort", "loudest", status=2).last_line
    assert "limit" in orbweave.manage("search", "otter", "--limit=-1", status=2).last_line


def test_removing_a_site_removes_the_pages_that_no_other_holds(on_each_database, site):
    orbweave = on_each_database
    site.page("/", "otter", ["/docs/"])
    site.page("/docs/", "otter")
    orbweave.crawl(seeds=f"{site.url()},{site.url('/docs/')}")

    assert f"{site.url()}  general, 2 pages" in orbweave.manage("sites", "list").out
    assert "and 1 page." in orbweave.manage("sites", "remove", site.url()).out
    assert orbweave.search("otter") == ["/docs/"]
    assert "not a known site" in orbweave.manage("sites", "remove", site.url(), status=2).last_line


def test_the_list_of_sites_says_that_a_page_limit_was_reached(orbweave, site):
    site.tree(5)
    orbweave.crawl(seeds=site.url(), pages=2)
    assert "stopped at its limit of 2 pages" in orbweave.manage("sites", "list").out
    orbweave.crawl(seeds=site.url(), pages=5)
    assert "limit" not in orbweave.manage("sites", "list").out


def test_words_are_counted_from_the_stored_pages_with_no_crawl(orbweave, tmp_path):
    def counted():
        return [word for word in ("otter", "sea lion", "walrus") if orbweave.api(f"words/{word}")["pages"]]

    store({"/": page_html(1, "An otter, a sea lion and a walrus.")})
    (tmp_path / "words").write_text("Otter; sea lion  # the two")

    orbweave.manage("words", "load", tmp_path / "words")
    assert counted() == ["otter", "sea lion"]
    orbweave.manage("words", "add", "Walrus")
    orbweave.manage("words", "remove", "OTTER")
    assert counted() == orbweave.manage("words", "list").out.splitlines() == ["sea lion", "walrus"]
    orbweave.manage("words", "all")
    assert counted() == ["otter", "sea lion", "walrus"]
    assert "none" in orbweave.manage("words", "load", tmp_path / "none", status=2).last_line


def test_reindex_rebuilds_the_index_and_the_ranks(orbweave):
    store({"/": page_html(1, "otter otter"), "/b": page_html(2, "otter")})
    ranks = orbweave.api("words/otter")
    shutil.rmtree(orbweave.home / "index")
    WordUrl.objects.all().delete()

    assert "Indexed 2 pages" in orbweave.manage("reindex").out

    assert orbweave.search("otter") == ["/", "/b"]
    assert orbweave.api("words/otter") == ranks


def test_a_terminal_with_an_ascii_locale_gets_utf_8(orbweave):
    orbweave.environment |= {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "No page has “xylophone”" in orbweave.manage("search", "xylophone").out


def test_help_lists_orbweaves_commands_and_none_of_djangos_tools(orbweave):
    listed = set(re.findall(r"^  (\w+) +\w", orbweave.manage("--help").out, re.MULTILINE))

    own = {file.stem for file in ROOT.glob("searchsite/*/management/commands/[a-z]*.py")}
    assert listed == own | {"migrate", "changepassword"}


def test_a_write_that_fails_on_a_full_disk_says_so(orbweave, monkeypatch):
    connection.cursor().execute("PRAGMA max_page_count=1")
    with pytest.raises(OperationalError) as raised:
        connection.cursor().execute("CREATE TABLE large AS SELECT zeroblob(10000000)")
    assert str(orbweave.home) not in str(as_fault(raised.value))

    full = shutil.disk_usage(orbweave.home)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)

    assert f"the disk of {orbweave.home} is full" in str(as_fault(raised.value))
