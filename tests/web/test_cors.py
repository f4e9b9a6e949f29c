import gzip
import io

import pytest

from searchsite.accounts import tokens
from searchsite.accounts.models import Search
from searchsite.config import read_config
from searchsite.corpus.models import Site
from searchsite.crawls.models import CrawlRun, MissedWord
from searchsite.errors import InputError
from searchsite.sources.owners.site_file import SiteFile
from searchsite.sources.owners.site_import import import_site
from tests.web.pages import idle_site, owners_file, store_shore
from tests.web.visitors import operator, signed_in, texts, visitor

DOCS = "https://docs.example.org"
FROM_DOCS = {"Origin": DOCS, "Sec-Fetch-Site": "same-site"}
ALLOWED = "Access-Control-Allow-Origin"


@pytest.fixture
def embeddable(orbweave):
    return orbweave.set(embed_origins="https://blog.example.org, HTTPS://Docs.example.org:443/")


def test_only_listed_origins_are_answered(embeddable):
    others = ["https://other.example", "http://docs.example.org", DOCS + ":8443", DOCS + ".other.example", "null", "*"]

    answered = visitor().get("/api/instant", headers=FROM_DOCS)
    refused = [visitor().get("/api/instant", headers={"Origin": origin}) for origin in others]

    assert (answered.status_code, answered[ALLOWED]) == (200, DOCS)
    assert "Access-Control-Allow-Credentials" not in answered
    assert {(each.status_code, each.get(ALLOWED)) for each in refused} == {(403, None)}
    assert all("origin" in each["Vary"] for each in (answered, *refused, visitor().get("/api/instant")))
    assert ALLOWED not in visitor().get("/search?q=otter", headers=FROM_DOCS)


def test_no_origin_is_answered_by_default_and_any_with_a_star(orbweave):
    assert visitor().get("/api/stats", headers=FROM_DOCS).status_code == 403
    assert visitor().get("/api/stats", headers={"Origin": "http://localhost"}).status_code == 200  # its own
    orbweave.set(embed_origins="*")
    assert visitor().get("/api/stats", headers=FROM_DOCS)[ALLOWED] == DOCS


def test_an_origin_with_a_path_is_refused_by_name():
    with pytest.raises(InputError, match="ORBWEAVE_EMBED_ORIGINS"):
        read_config({"ORBWEAVE_EMBED_ORIGINS": DOCS + "/v2/"})


def test_neither_a_session_nor_a_proxys_header_counts_but_a_token_does(embeddable):
    embeddable.set(login_required="on", trusted_proxy="127.0.0.1", user_header="X-User")
    ada = signed_in()
    token, secret = tokens.prepare(ada.user)
    token.save()
    bearer = {"Authorization": f"Bearer {secret}"}

    for client, headers in ((ada, {}), (visitor(), {"X-User": "grace"})):
        assert client.get("/api/instant", headers=headers).status_code == 200
        refusal = client.get("/api/instant", headers=headers | FROM_DOCS)
        assert (refusal.status_code, refusal[ALLOWED], dict(refusal.cookies)) == (401, DOCS, {})
    assert visitor().get("/api/instant", headers=bearer | FROM_DOCS).status_code == 200
    preflight = visitor().options("/api/instant", headers=FROM_DOCS | {"Access-Control-Request-Method": "GET"})
    assert (preflight.status_code, preflight[ALLOWED]) == (200, DOCS)
    assert "Authorization" in preflight["Access-Control-Allow-Headers"]


def test_a_listed_origin_may_ask_for_a_crawl_and_post_nothing_else(embeddable):
    idle_site()

    def post(route, headers):
        return visitor().post(route, {"word": "walrus"}, headers=headers).status_code

    assert post("/api/lookups", {"Origin": "https://other.example"}) == 403
    assert post("/api/lookups", {"Sec-Fetch-Site": "cross-site"}) == 403
    assert post("/api/sites/push", FROM_DOCS) == 403
    assert post("/api/lookups", FROM_DOCS) == 202


def test_typing_leaves_no_trace(orbweave):
    store_shore()
    idle_site()

    assert signed_in().get("/api/instant", {"q": "walrus"}).json()["look_for"] == "walrus"

    assert [model.objects.count() for model in (CrawlRun, MissedWord, Search)] == [0, 0, 0]


def test_the_script_is_small_and_is_not_sent_twice(orbweave):
    response = visitor().get("/embed.js", headers={"Accept-Encoding": "gzip"})

    assert len(response.content) < 15_000
    assert b'customElements.define("orbweave-search"' in gzip.decompress(response.content)
    assert visitor().get("/embed.js", headers={"If-None-Match": response["ETag"]}).status_code == 304


def test_the_dashboard_gives_each_sources_snippet_and_says_what_it_still_needs(embeddable):
    idle_site(DOCS + "/", name="docs")
    idle_site("https://wiki.example.org/", name="wiki", visible="users")

    page = operator().get("/dashboard/box")

    script = '<script src="http://localhost/embed.js" defer></script>'
    assert texts(page, "pre") == [
        f'{script} <orbweave-search source="{n}"></orbweave-search>' for n in ("docs", "wiki")
    ]
    docs, wiki = texts(page, ".snippet")
    assert [("ORBWEAVE_EMBED_ORIGINS" in text, "token" in text) for text in (docs, wiki)] == [(False,) * 2, (True,) * 2]


def test_a_box_finds_and_completes_within_its_sources_and_what_its_viewer_may_see(embeddable):
    for site, word in ((DOCS, "kiln"), ("https://wiki.example.org", "kilobyte")):
        file = owners_file(site + "/", {"page": {"text": f"All about the {word}."}})
        import_site(SiteFile.check(io.BytesIO(file), "the file"))
    Site.objects.filter(seed__contains="wiki").update(visible="users", name="Staff wiki")
    ada = signed_in()

    def asked(source, headers=None):
        answer = ada.get("/api/instant", {"q": "kil", "source": source}, headers=headers).json()
        return answer["query"].split()[-1], sorted(page["url"].split("/")[2][:4] for page in answer["pages"])

    assert asked("Staff wiki") == ("kilobyte", ["wiki"])
    assert asked("docs.example.org, Staff wiki")[1] == ["docs", "wiki"]
    assert asked("Staff wiki", FROM_DOCS) == ("kil", [])
    assert asked("", FROM_DOCS) == ("kiln", ["docs"])
