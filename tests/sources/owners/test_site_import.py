import gzip
import io
import json
import sys
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from django.core.management import call_command

from benchmarks.services import wait_for
from searchsite.corpus.models import Site
from searchsite.corpus.writing.writer import PageWriter
from searchsite.crawls.models import PushToken
from searchsite.errors import InputError, OrbweaveError
from searchsite.sources.owners import site_file, site_import
from searchsite.sources.owners.site_file import SiteFile
from tests.sources.owners.owner_files import ROOT, lines_of, write

STORED = Path(__file__).parents[2] / "stored" / "version-1.jsonl"
A, B, END = lines_of({"/a": "walrus", "/b": "walrus"})


def checked(data):
    return SiteFile.check(io.BytesIO(data), "f")


def take(pages, root=ROOT):
    return site_import.import_site(checked(b"".join(lines_of(pages, root))))


def token_for(site):
    token = PushToken(site=site)
    secret = token.new_secret()
    token.save()
    return secret


def test_an_import_replaces_the_sites_pages_and_no_others(on_each_database):
    orbweave = on_each_database
    take({"/other": "otter"}, "https://example.net/")
    take({"/": "otter", "/left-out": "otter"})
    zipped = orbweave.folder / "site.gz"
    zipped.write_bytes(gzip.compress(b"".join(lines_of({"/": "walrus walrus", "/new": "walrus"}))))

    assert "now has 2 pages" in orbweave.manage("import_site", zipped).out

    assert orbweave.search("otter") == ["/other"]
    assert [page["matches"] for page in orbweave.api("words/walrus")["pages"]] == [2, 1]
    assert orbweave.api("stats")["pages"] == 3
    assert orbweave.page(ROOT + "left-out")["state"] == "unknown"


def test_during_an_import_searchers_see_the_old_site_or_the_new(on_each_database):
    orbweave = on_each_database
    take({f"/{number}": "otter" for number in range(50)})
    pages = 2 * site_import.PAGES_AT_ONCE + 50
    file = write(orbweave.folder, {f"/{number}": "otter" for number in range(25, 25 + pages)})

    seen, importing = set(), orbweave.start(sys.executable, "manage.py", "import_site", file)
    wait_for(lambda: seen.add(orbweave.api("search", q="otter")["total"]) or pages in seen or importing.poll())

    assert seen == {50, pages}


def test_an_import_that_fails_half_way_changes_nothing(on_each_database, monkeypatch):
    take({"/": "otter"})
    write_pages = PageWriter.write

    def fail_at_the_second_page(self, urls, outcomes):
        if any(url.address.endswith("/b") for url in urls):
            raise OSError("No space left on device")
        return write_pages(self, urls, outcomes)

    monkeypatch.setattr(site_import, "PAGES_AT_ONCE", 1)
    monkeypatch.setattr(PageWriter, "write", fail_at_the_second_page)
    with pytest.raises(OSError, match="No space"):
        take({"/": "walrus", "/b": "walrus"})
    monkeypatch.undo()
    take({"/other": "seal"}, "https://example.net/")

    assert (on_each_database.search("otter"), on_each_database.search("walrus")) == (["/"], [])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "cut short after line 0"),
        (A + B, "cut short after line 2"),
        (A + B[:40], "line 2: it is cut short or not JSON"),
        (gzip.compress(A + B + END, mtime=0)[:-20], "cut short or damaged"),
        (A + END, "line 2: it says that the file has 2 pages"),
        (A + A + END, "line 2: .* is on line 1 already"),
        (A + B + END + A, "line 4: there is more"),
        (b"[\n" + A, "line 1: it begins a JSON array"),
        (A + B + END.replace(b'"pages": 2', b'"pages": null'), 'line 3: "pages" must be a whole number'),
        (A + b"[]\n" + END, "line 2: it is not a JSON object"),
        (A + b'{"url": "javascript:x"}\n' + END, 'line 2: "url"'),
        (A + B.replace(b'"title"', b'"links": [1], "title"') + END, 'line 2: each of "links"'),
        (A + B.replace(b"example.org", b"example.org.example.net") + END, "line 2: .* is not part of the site"),
        (A + B + END.replace(b'"version": 1', b'"version": 2'), "line 3: this release reads version 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_cut_or_malformed_file_is_refused_with_its_line(data, message):
    with pytest.raises(InputError, match=message):
        checked(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("newline", "two"), [("\r\n\r\n", "2.0"), ("\r", '"2"')])
def test_a_file_that_another_tool_has_saved_is_read_the_same(encoding, newline, two):
    text = (A + B + END).decode().replace("walrus", "café").replace("\n", newline).replace(": 2}", f": {two}}}")
    assert [each.document.main_text()[:4] for each in checked(text.encode(encoding)).outcomes()] == ["café", "café"]


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_LINE_BYTES"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_size_limits_count_what_gzip_unpacks(monkeypatch, limit, encoding):
    monkeypatch.setattr(site_file, limit, 2**20)
    with pytest.raises(InputError, match=r"line 2: a \w+ may have 1 MB"):
        checked(gzip.compress((A + b" " * 2**21 + B + END).decode().encode(encoding)))


def test_the_size_limit_counts_bytes_as_the_server_does(monkeypatch):
    monkeypatch.setattr(site_file, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="line 1: a file may have 1 MB"):
        checked(A.replace(b"walrus", "海".encode() * 2**19) + B + END)


def test_a_push_needs_that_sites_token_and_shows_at_once(on_each_database, new_installation):
    orbweave = on_each_database
    secret = token_for(take({"/": "otter"}))
    foreign = token_for(take({"/": "seal"}, "https://example.net/"))
    orbweave.serve()
    owner = new_installation(None)
    orbweave.activate()
    file = write(owner.folder, {"/new": "walrus"})

    def push(token, status):
        return owner.manage("push_site", file, "--to", orbweave.origin, "--token", token, status=status).last_line

    def post(data, token=secret, length=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Length": length or len(data)}
        with pytest.raises(urllib.error.HTTPError) as refused:
            urllib.request.urlopen(urllib.request.Request(f"{orbweave.origin}/api/sites/push", data, headers))
        with refused.value as answer:
            return answer.code, json.load(answer)["detail"]

    assert "this token is for https://example.net/" in push(foreign, 1)
    status, detail = post(A + B + END, "ow_wrong")
    assert (status, "wrong or revoked" in detail) == (401, True)
    status, detail = post(b"", length=site_file.MAX_FILE_BYTES + 1)
    assert (status, "500 MB" in detail) == (413, True)
    assert "line 2" in post(A + B[:40])[1]
    assert (orbweave.search("otter"), orbweave.search("walrus")) == (["/"], [])

    assert "now has 1 page" in push(secret, 0)
    with urllib.request.urlopen(f"{orbweave.origin}/api/search?q=otter+walrus") as answer:
        assert [result["url"] for result in json.load(answer)["results"]] == [ROOT + "new"]
    assert not owner.home.exists()

    assert secret not in str(list(PushToken.objects.values()))
    PushToken.objects.update(revoked=True)
    assert post(A + B + END)[0] == 401


def test_a_push_to_something_else_says_so(orbweave, site):
    def push():
        file = write(orbweave.folder, {"/": "otter"})
        return orbweave.manage("push_site", file, "--to", site.url(), "--token", "t", status=1).last_line

    assert "refused the push with 404" in push()
    site.close()
    assert "cannot reach" in push()


@pytest.mark.parametrize("reads_the_file", [True, False])
def test_a_push_that_a_proxy_finds_too_large_says_what_to_do(orbweave, reads_the_file):
    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]) if reads_the_file else 0)
            self.send_error(413)

    file = orbweave.folder / "site.jsonl"
    file.write_bytes(A + B + END + (b" " * 2**20 + b"\n") * 20)  # more than a socket's buffers hold
    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=lambda: [proxy.handle_request() for _ in range(2)], daemon=True).start()
        with pytest.raises(OrbweaveError, match="gzip the file"):
            call_command("push_site", file, to=f"http://127.0.0.1:{proxy.server_port}", token="t")


def test_an_owner_cannot_write_into_a_folder_that_another_owner_supplies(orbweave):
    take({"/": "otter"}, ROOT + "team/")
    with pytest.raises(InputError, match="which its own owner supplies"):
        take({"/": "walrus", "/team/": "walrus"})
    take({"/": "walrus"})
    assert orbweave.search("otter") == ["/team/"]


def test_no_spider_crawls_what_an_owner_supplies_though_a_crawled_site_overlaps_it(on_each_database, site):
    orbweave = on_each_database
    site.page("/", "otter", [("/docs/", "narwhal"), "/docs/old", "/docs/kept"])
    for path in ("/docs/", "/docs/old", "/docs/kept"):
        site.page(path, "otter")
    orbweave.crawl(seeds=site.url())

    take({"/": "walrus", "/kept": "walrus"}, site.url("/docs/"))

    assert orbweave.search("otter") == ["/"]
    site.asked.clear()
    orbweave.crawl()
    orbweave.crawl("ondemand", word="narwhal")
    assert "supplied by its owner" in orbweave.crawl(seeds=site.url("/docs/old"), status=2).last_line
    assert site.requests("/docs") == []
    assert sorted(orbweave.search("walrus")) == ["/docs/", "/docs/kept"]

    orbweave.manage("sites", "remove", site.url("/docs/"))
    assert orbweave.search("walrus") == []
    orbweave.crawl()
    assert len(orbweave.search("otter")) == 4


def test_a_crawled_site_becomes_its_owners(orbweave, site):
    site.page("/", "otter", ["/old"])
    site.page("/old", "otter")
    orbweave.crawl(seeds=site.url())

    take({"/new": "walrus"}, site.url())

    assert (orbweave.search("otter"), Site.objects.get().kind) == ([], "owner")
    site.asked.clear()
    assert "did not find" in orbweave.crawl("ondemand", word="narwhal").out
    assert site.asked == []


def test_a_file_of_version_1_opens_whole(orbweave):
    orbweave.manage("import_site", STORED)

    with STORED.open("rb") as file:
        pages = {each.url: each.document for each in SiteFile.check(file, "f").outcomes()}
    front, story = pages[ROOT], pages[ROOT + "news/otter"]
    assert (front.title, front.description, front.keywords) == ("Tide pools", "Life on the shore", ["shore", "tide"])
    assert front.images == {ROOT + "pool.png": "A pool at dusk"}
    assert front.nofollow == {"https://example.org/login"}
    assert [(block.kind, block.anchor) for block in story.blocks] == [("h2", "holt"), ("text", "")]
    assert story.author == "Ann Reed"
    [result] = orbweave.api("search", q="kind:news whiskers")["results"]
    assert (result["link"], result["published"][:16]) == (ROOT + "news/otter#holt", "2025-03-04T08:00")
    assert orbweave.search("lang:de Küste") == ["/de/"]
    assert orbweave.page(ROOT + "de/")["depth"] == 2
