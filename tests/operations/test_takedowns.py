import io

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from searchsite.accounts.models import KeptResult, Search, Sighting, Watch
from searchsite.corpus.models import Site, Takedown, Word
from searchsite.corpus.sites import registry
from searchsite.corpus.states import SHOWN
from searchsite.corpus.viewers import OPERATOR
from searchsite.corpus.wordlists import dictionary
from searchsite.crawls.models import CrawlRun, MissedWord, PushToken
from searchsite.errors import InputError
from searchsite.operations import takedowns
from searchsite.operations.diagnosis.why import explain
from searchsite.search.models import QueryCount, QueryVisitor
from searchsite.search.refresh import refresh_all
from searchsite.sources.owners.site_file import SiteFile
from searchsite.sources.owners.site_import import import_site
from tests.corpus.frontier.by_hand import HandFedHost, stored
from tests.support.corpus import ORIGIN
from tests.support.web_server import page_html
from tests.web.pages import owners_file
from tests.web.visitors import confirming, operator, signed_in, texts, visitor

NAME = "Zoë Quillfeather"


def add(**asked):
    return takedowns.add(reason="case 12", made_by="ann", **asked)


def crawled():
    host = HandFedHost()
    host.folder("/old/", 2)
    host.folder("/", 8, ["/old/", "/older"])
    host.answers |= {"/older": page_html("older"), "/1": page_html("minutes", f"Present: {NAME}.", ["/behind"])}
    host.answers["/behind"] = page_html("behind", "Zoë met a quillfeather.")
    host.add("/")
    host.crawl()
    refresh_all()
    return host


def supply(root, pages):
    return import_site(SiteFile.check(io.BytesIO(owners_file(root, pages)), "a file"))


def test_takedowns_hold_through_crawls_and_changes_and_end_when_removed(on_each_database):
    host = crawled()
    everything = stored()
    made = [add(url="http://www.example.org/0/"), add(url=ORIGIN + "/old/*"), add(phrase="zoe QUILLFEATHER")]
    gone = {"/0", "/old/", "/old/0", "/old/1", "/1"}
    assert ([each.pages for each in made], stored(*SHOWN)) == ([1, 3, 1], everything - gone)

    host.answers["/2"] = page_html("new", "<table><tr><td>Zoë<td>Quillfeather</table>")
    registry.change(host.sites[0], {"exclude": "*.zip"})
    for _ in range(2):
        host.crawl()
        refresh_all()
        assert stored(*SHOWN) == everything - gone - {"/2"}
    assert on_each_database.search("quillfeather") == ["/behind"]
    assert "by ann on" in explain(ORIGIN + "/2", viewer=OPERATOR).steps[0].text
    assert "case 12" not in str(on_each_database.page(ORIGIN + "/2"))

    twice = add(url=ORIGIN + "/1")
    for each in made:
        takedowns.remove(each.takedown)
    assert (stored(*SHOWN), len(on_each_database.search("wombat", limit=50))) == (everything - {"/1"}, 10)
    takedowns.remove(twice.takedown)
    assert stored(*SHOWN) == everything


def test_a_phrase_is_cleared_from_all_that_quotes_it(orbweave):
    host = crawled()
    del host.answers["/behind"]
    host.crawl()
    dictionary.add_words([NAME, "quillfeather"])
    ann, now = User.objects.create_user("ann"), timezone.now()
    ann.searches.create(query="who is zoe quillfeather", at=now)
    ann.searches.create(query="minutes", at=now).results.create(url=ORIGIN + "/1", title="Minutes", position=1)
    ann.watches.create(query=f'"{NAME}"')
    ann.watches.create(query="wombat").sightings.create(url="https://gone.example/", snippet=NAME, found_at=now)
    QueryCount.objects.create(id=1, day=now.date(), query="zoe quillfeather salary")
    MissedWord.objects.create(word="zoë quillfeather", last_missed=now.date())

    add(phrase=NAME)

    assert [each.query for each in (*Search.objects.all(), *Watch.objects.all())] == ["minutes", "wombat"]
    assert [model.objects.count() for model in (KeptResult, Sighting, QueryCount, MissedWord)] == [0] * 4
    assert (
        orbweave.api("suggest", q="quillf")["suggestions"],
        Word.objects.filter(text__icontains="quill").count(),
    ) == ([], 0)


def test_an_import_brings_nothing_back_and_the_author_counts(orbweave):
    pages = {"a": {"text": "otter", "author": NAME}, "b": {"text": "otter one"}, "c": {"text": "otter two"}}
    supply("https://docs.example/", pages)
    assert (add(phrase=NAME).pages, add(url="docs.example/b").pages) == (1, 1)
    supply("https://docs.example/", pages | {"d": {"text": f"otter by {NAME}"}})
    assert orbweave.search("otter") == ["/c"]


def test_a_copy_that_stays_is_named(orbweave):
    host = crawled()
    host.answers["/3"] = host.answers["/2"]
    host.crawl()
    assert f"still shown at {ORIGIN}/3" in str(add(url=ORIGIN + "/2"))


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({}, "either a URL or a phrase"),
        ({"url": ORIGIN, "phrase": "otter"}, "either a URL or a phrase"),
        ({"url": "https://*.example.org/"}, "only at the end"),
        ({"url": "not a url"}, "not an http"),
        ({"phrase": "of the"}, "stop word"),
        ({"phrase": "?!"}, "stop word"),
        ({"phrase": "wombat"}, "more than half"),
    ],
)
def test_a_doubtful_takedown_changes_nothing(orbweave, asked, cause):
    crawled()
    with pytest.raises(InputError, match=cause):
        add(**asked)
    assert (Takedown.objects.count(), stored(*SHOWN)) == (0, stored())


def test_the_terminal_adds_lists_and_removes(orbweave):
    crawled()
    assert "needs a reason" in orbweave.manage("takedowns", "add", ORIGIN + "/0", status=2).last_line
    assert "hides 1 page" in orbweave.manage("takedowns", "add", ORIGIN + "/0", "--reason", "case 12").out
    assert "(terminal)  case 12" in orbweave.manage("takedowns", "list").out
    orbweave.manage("takedowns", "remove", "1")
    assert stored(*SHOWN) == stored()


def test_the_dashboard_asks_before_it_takes_most_pages_down_and_needs_the_permissions(orbweave):
    crawled()
    client, clerk = operator(), signed_in("clerk", "view_takedown", is_staff=True)
    page = confirming(client, "/dashboard/takedowns", {"phrase": "wombat", "reason": "<b>case</b>"})
    assert texts(page, "tbody td")[1:3] == ["“wombat”", "<b>case</b>"]
    assert orbweave.search("wombat") == []

    assert clerk.post("/dashboard/takedowns", {"phrase": "otter", "reason": "x"}).status_code == 403
    assert clerk.post("/dashboard/takedowns/1/remove").status_code == 403
    client.post("/dashboard/takedowns/1/remove")
    assert stored(*SHOWN) == stored()


def test_the_api_takes_staff_and_a_sites_token_for_that_site_alone(orbweave):
    for root in ("https://a.example/", "https://b.example/"):
        supply(root, {"x": {"text": f"otter {NAME} {root}"}, "y": {"text": f"otter {root}"}})
    token = PushToken(site=Site.objects.get(seed="https://a.example/"))
    owner = visitor(headers={"Authorization": f"Bearer {token.new_secret()}"})
    token.save()

    def post(client, **asked):
        return client.post("/api/takedowns", asked | {"reason": "case 12"}, "application/json")

    assert [post(client, phrase=NAME).status_code for client in (visitor(), signed_in())] == [401, 401]
    assert post(signed_in("clerk", is_staff=True), phrase=NAME).status_code == 403
    assert [post(owner, **each).json()["pages"] for each in ({"phrase": NAME}, {"url": "https://b.example/y"})] == [
        1,
        0,
    ]
    assert post(staff := operator(), url="https://a.example/y").status_code == 201
    assert (len(orbweave.search("otter")), orbweave.search("otter site:a.example")) == (2, [])
    assert [len(client.get("/api/takedowns").json()) for client in (owner, staff)] == [2, 3]
    assert [owner.delete(f"/api/takedowns/{pk}").status_code for pk in (3, 1)] == [404, 204]
    assert len(orbweave.search("otter")) == 3


def test_a_query_with_the_phrase_is_kept_nowhere_afterwards(orbweave):
    crawled()
    ada, query = signed_in(), "minutes PROJECT kingfisher"
    ada.post("/lookups", {"q": query})
    assert CrawlRun.objects.filter(word__icontains="kingfisher", state="queued").exists()
    add(phrase="project kingfisher")
    add(phrase="walrus")
    exported = f'<history><search query="{query}" at="2025-03-04"/></history>'

    def rows():
        tables = (Search, Watch, MissedWord, QueryCount, QueryVisitor)
        return [*(table.objects.count() for table in tables), CrawlRun.objects.exclude(word="").count()]

    ada.get("/search", {"q": query})
    ada.get("/search", {"q": "walrus"})
    ada.get("/api/search", {"q": query})
    refusals = [
        ada.post("/lookups", {"q": query}, follow=True),
        ada.post("/watches", {"q": query}, follow=True),
        ada.post("/history/save", {"q": query, "url": ORIGIN + "/0"}, follow=True),
        ada.post("/history/import", exported, "application/xml", follow=True),
        ada.post("/api/lookups", {"word": "Project Kingfisher"}, "application/json"),
    ]
    assert ["taken down" in answer.text for answer in refusals] == [True] * 5
    assert "taken down" in orbweave.crawl("ondemand", word="walrus", status=2).err
    assert rows() == [0] * 6

    ada.get("/search", {"q": "kingfisher"})
    assert rows() == [1, 0, 1, 1, 1, 1]
