import json
import threading

from django.contrib.auth.models import Group, User

from searchsite.corpus.models import Site
from searchsite.crawls.models import CrawlRun
from searchsite.search.models import QueryCount
from searchsite.text.documents.excerpts import tokens_in
from searchsite.web.mcp import searching
from tests.accounts.test_tokens import program_of
from tests.support.corpus import ORIGIN, store
from tests.support.web_server import filler, page_html
from tests.web.mcp.calls import call, links_of, post, request, text_of
from tests.web.pages import idle_site, store_news, store_shore
from tests.web.test_api_reading import store_kiln

STEPS = '<h2 id="s">Steps</h2><ol><li>Unplug the kiln<li>Wait *an hour*</ol><pre>a = 1\n  b = 2</pre>'


def test_search_gives_a_passage_in_markdown_with_its_title_section_and_link(orbweave):
    store({"/kiln": page_html("kiln", STEPS, title="Kilns")})

    result = call("search", query="unplug kiln")

    [passage] = result["structuredContent"]["results"]
    assert (passage["title"], passage["section"], passage["link"]) == ("Kilns", "Steps", ORIGIN + "/kiln#s")
    assert passage["text"] == "## Steps\n\n1. Unplug the kiln\n2. Wait \\*an hour\\*\n\n```\na = 1\n  b = 2\n```"
    assert all(part in text_of(result) for part in ("Kilns › Steps", passage["link"], passage["text"]))


def test_search_keeps_to_its_size_gives_the_best_passages_whole_and_goes_on_from_an_offset(orbweave):
    body = "<h2>Care</h2><p>Dust the kiln. {}<p>{}"
    store({f"/{n}": page_html(n, body.format(filler(f"a{n}"), filler(f"b{n}"))) for n in range(12)})

    results = {size: call("search", query="kiln", max_tokens=size) for size in (200, 700, 2000, 20_000)}

    for size, result in results.items():
        as_json = json.dumps(result["structuredContent"], separators=",:", ensure_ascii=False)
        assert max(tokens_in(text_of(result)), tokens_in(as_json)) <= size
    shortened = [each.get("shortened", False) for each in results[2000]["structuredContent"]["results"]]
    assert (shortened[0], shortened[-1]) == (False, True)
    assert f"offset={len(shortened)}." in text_of(results[2000])
    assert links_of(results[2000]) + links_of(call("search", query="kiln", offset=len(shortened))) == links_of(
        results[20_000]
    )


def test_search_obeys_a_pages_directives(orbweave):
    body = f"<p>The kiln is hot. {filler(1)}<p>The last words."
    store_kiln(body, "/noarchive", noarchive=True)
    store_kiln(body.replace(filler(1), filler(2)), "/nosnippet", max_snippet=0)

    texts = {each["link"]: each["text"] for each in call("search", query="kiln")["structuredContent"]["results"]}

    assert texts[ORIGIN + "/nosnippet"] == ""
    assert ("kiln is hot" in texts[ORIGIN + "/noarchive"], "last words" in texts[ORIGIN + "/noarchive"]) == (
        True,
        False,
    )
    assert call("read", url=ORIGIN + "/noarchive")["isError"]


def test_a_miss_or_a_wrong_call_says_what_to_do_next_and_starts_no_crawl(orbweave):
    store_shore()
    idle_site(name="shore")

    assert "`look_for`" in text_of(call("search", query="walrus"))
    for tool, arguments, advice in [
        ("search", {"q": "otter"}, "The arguments are: query, source"),
        ("search", {"query": "otter", "max_tokens": 5}, "max_tokens"),
        ("search", {"query": "otter", "source": "sea"}, "one of: shore"),
        ("read", {"url": "https://example.org/\0"}, "Search for it"),
        ("look_for", {"word": "https://example.org/"}, "not a URL"),
        ("look_for", {"word": "otter", "seeds": "https://example.org/"}, "seeds"),
    ]:
        result = call(tool, **arguments)
        assert (result["isError"], advice in text_of(result)) == (True, True), result
    assert not CrawlRun.objects.exists()


def test_a_token_decides_what_is_seen(orbweave):
    store_news()
    herald = Site.objects.get(seed="https://herald.example/")
    herald.name, herald.visible = "the herald", "press"
    herald.save()
    ada = User.objects.create_user("ada")
    ada.groups.add(Group.objects.create(name="press"))
    ferry, storm = "https://herald.example/ferry", "https://courier.example/storm"

    def seen(client):
        sources = call("sources", client)["structuredContent"]["sources"]
        assert all(source["updated"] for source in sources)
        found = sorted(links_of(call("search", client, query="harbour")))
        return found, [(each["name"], each["pages"]) for each in sources], call("read", client, url=ferry)["isError"]

    assert seen(None) == ([storm], [("courier.example", 2)], True)
    assert seen(program_of(ada)) == ([storm, ferry], [("courier.example", 2), ("the herald", 1)], False)
    assert links_of(call("search", program_of(ada), query="harbour", source="The Herald")) == [ferry]
    assert call("read", url=ferry) == call("read", url=ferry + "-that-never-was")
    assert [each["name"] for each in orbweave.api("sources")["sources"]] == ["courier.example"]
    orbweave.set(login_required="on")
    assert [post(request("ping"), client).status_code for client in (None, program_of(ada))] == [401, 200]


def test_look_for_answers_at_once_while_too_many_wait_and_keeps_to_the_rate_limit(limited, monkeypatch):
    store_shore()
    idle_site()
    monkeypatch.setattr(searching, "_waiting", threading.Semaphore(0))

    results = [call("look_for", word=f"walrus{n}") for n in range(11)]

    assert results[0]["structuredContent"]["state"] == "queued"
    assert "again with the same word" in text_of(results[0])
    assert [each["isError"] for each in results] == [False] * 10 + [True]
    assert not call("look_for", word="walrus0")["isError"]
    assert CrawlRun.objects.count() == 10


def test_look_for_visits_only_the_sites_that_the_caller_sees(orbweave, monkeypatch):
    store_shore()
    shore, staff = idle_site(), idle_site("http://127.0.0.2:9/", visible="users")
    monkeypatch.setattr(searching, "SECONDS_TO_WAIT", 0)

    for client in (None, program_of(User.objects.create_user("ada"))):
        call("look_for", client, word="walrus")

    assert [set(run.sites.all()) for run in CrawlRun.objects.order_by("id")] == [{shore}, {shore, staff}]


def test_a_search_is_counted_once_for_the_dashboard(orbweave):
    store_shore()

    for offset in (0, 1):
        call("search", query="otter", offset=offset)

    assert list(QueryCount.objects.values_list("query", "searches")) == [("otter", 1)]
