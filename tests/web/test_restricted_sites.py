"""A word is planted in a restricted site. No route may give it, or the site, away."""

import io
import json

import pytest
from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import Group, Permission
from django.urls import reverse
from django.utils import timezone

from searchsite.accounts.models import KeptResult, Preferences, Sighting
from searchsite.corpus.access.visibility import sources as visible_sources
from searchsite.corpus.models import Site, Url
from searchsite.corpus.sites import registry
from searchsite.crawls.models import CrawlRun, MissedWord, PushToken
from searchsite.search import refresh
from searchsite.search.models import Pin, QueryCount, QueryVisitor
from searchsite.sources.owners.site_file import SiteFile
from searchsite.sources.owners.site_import import import_site
from searchsite.text.inputs.curation import key_of
from tests.support.web_server import filler
from tests.web.pages import idle_site, owners_file
from tests.web.visitors import body_of, edit, links, main_text, operator, routes, signed_in, texts, visitor

DOCS, HR = "https://docs.example/", "https://hr.example/"
SECRETS = ("zanzibar", "timbuktu", "hr.example", "personnel")
NOTICE = {"title": "Notice", "text": "The office closes early. " + filler("notice")}
NEWS = {"kind": "news", "published": "2025-03-01T08:30:00Z"}


def supply(root, pages):
    return import_site(SiteFile.check(io.BytesIO(owners_file(root, pages)), "a file"))


def add_docs():
    pages = {"tea": {"text": "Salary talks go better with oolong."}, "notice-for-all": NOTICE, "story": NEWS}
    supply(DOCS, pages | {"perks": {"text": "Perks come on top of the salary."}})


def add_hr(visible="board,hr"):
    Site.objects.create(seed=HR, name="Personnel", visible=visible)
    to_docs = [{"url": DOCS + "tea", "text": "timbuktu"}, {"url": DOCS + "unlinked", "text": "timbuktu"}]
    bands = {"title": "Zanzibar bands", "text": "Salary zanzibar oolong. " * 5, "links": to_docs}
    return supply(HR, {"bands": bands, "n": NOTICE, "raise": NEWS | {"title": "Zanzibar salary rises"}})


def in_group(name, *permissions, **flags):
    client = signed_in(f"from-{name}", *permissions, **flags)
    client.user.groups.add(Group.objects.get_or_create(name=name)[0])
    return client


def found(client, query, **parameters):
    return [each["url"] for each in client.get("/api/search", {"q": query} | parameters).json()["results"]]


ASKED = [
    {"q": "salary", "url": DOCS + "tea", "facets": "true", "letter": "z", "site": "2"},
    {"q": "zanzibr", "url": HR + "bands", "letter": "t"},
    {"q": "zanz", "url": HR + "n"},
    {"q": "zanz* timb*", "url": DOCS + "unlinked", "sort": "tfidf"},
    {"q": "office closes", "url": DOCS + "notice-for-all", "sort": "hits", "format": "json"},
]


def leaks(client, addresses):
    """An answer may repeat the URL that was asked for."""
    leaked = set()
    for address in addresses:
        for asked in ASKED if not address.startswith("/admin/") else [{}]:
            body = body_of(client.get(address, asked)).lower()
            secrets = [word for word in SECRETS if word not in asked.get("url", "")]
            leaked |= {(address, word) for word in secrets if word in body}
    return leaked


def test_no_route_gives_a_restricted_site_away(orbweave):
    add_docs()
    former, member = in_group("board"), in_group("hr")
    former.post("/watches", {"q": "salary"})
    add_hr()
    Pin.objects.create(query="salary", key=key_of("salary"), url=HR + "bands")
    former.get("/search", {"q": "salary"})
    former.post("/history/save", {"q": "salary", "url": HR + "bands"})
    feed = f"/watches/feed/{Preferences.objects.get(user=former.user).feed_secret}"
    addresses = [*routes(), "/words/salary", "/api/words/salary", "/api/words/office", feed]
    own = ["/history", "/history/export", "/watches", "/watches/1", feed]
    assert {address for address, _ in leaks(former, own)} == set(own)
    reading = ["/", "/search", "/api/search", "/api/suggest", "/read", "/similar", "/news", "/words/", "/api/page"]
    assert {address for address, _ in leaks(member, reading)} == set(reading)

    former.user.groups.set([Group.objects.create(name="sales")])
    former.user.is_staff = True
    former.user.save()

    assert leaks(visitor(), [each for each in addresses if not each.startswith("/admin/")]) == set()
    assert leaks(former, addresses) == set()
    assert "new" not in texts(former.get("/"), "header")[0].split()
    assert former.post("/history/save", {"q": "x", "url": HR + "raise"}).status_code == 404


def staff_with(group, *actions):
    codenames = Permission.objects.filter(codename__regex=f"^({'|'.join(actions)})_").values_list("codename", flat=True)
    return in_group(group, *codenames, is_staff=True)


@pytest.mark.parametrize("actions", [["view"], ["view", "add", "change", "delete"]])
def test_no_permission_shows_staff_a_restricted_site(orbweave, actions):
    add_docs()
    hr, member, outsider = add_hr(), staff_with("hr", *actions), staff_with("sales", *actions)
    Pin.objects.create(query="salary", key=key_of("salary"), url=HR + "bands")
    PushToken.objects.create(site=hr, digest="0")
    CrawlRun.objects.create(spider="dictionary", state="done", outcome=f"Problem: {HR}").sites.set(Site.objects.all())
    QueryCount.objects.create(id=1, day=timezone.localdate(), query="zanzibar", searches=1, shown=1)
    QueryVisitor.objects.bulk_create(QueryVisitor(id=n, day=timezone.localdate(), query="zanzibar") for n in range(3))
    MissedWord.objects.create(word="zanzibari", last_missed=timezone.localdate())
    LogEntry.objects.log_actions(outsider.user.id, [hr], CHANGE)
    member.post("/history/save", {"q": "zanzibar", "url": HR + "bands"})
    lists = {f"/admin/{each._meta.app_label}/{each._meta.model_name}/": each for each in admin.site._registry}
    rows = [
        f"{address}{pk}/{view}/"
        for address, model in lists.items()
        for pk in model.objects.filter(**{"text__in": SECRETS} if "/word/" in address else {}).values_list(
            "pk", flat=True
        )[:12]
        for view in ("change", "history", "delete")
    ]
    addresses = [*routes(), *routes(str(hr.id)), *rows, "/admin/corpus/word/?q=z", "/admin/corpus/wordurl/?q=salary"]
    addresses += ["/admin/autocomplete/?app_label=crawls&model_name=pushtoken&field_name=site"]
    addresses = sorted({each for each in addresses if "logout" not in each})

    def listed(client, table, **asked):
        return len(texts(client.get(f"/admin/corpus/{table}/", asked), "#result_list tbody tr"))

    assert leaks(outsider, addresses) == set()
    telling = [f"/admin/corpus/{table}/" for table in ("site", "url", "host")] + ["/dashboard", "/metrics"]
    telling += ["/admin/search/pin/", "/admin/crawls/pushtoken/", "/dashboard/searches", "/admin/corpus/word/?q=z"]
    assert {address for address, _ in leaks(member, telling)} == set(telling)
    for table, asked in (("url", {"q": "zanzibar"}), ("url", {"site": hr.id}), ("wordurl", {"q": "zanzibar"})):
        assert listed(member, table, **asked) > listed(outsider, table, **asked) == 0
    assert outsider.get("/admin/corpus/url/", {"target": Url.objects.get(address=HR + "n").id}).status_code == 400


def test_staff_cannot_change_a_site_that_is_hidden_from_them(orbweave):
    hr, outsider = idle_site(visible="hr", paused=True), staff_with("sales", "view", "add", "change", "delete")
    form = {"seed": hr.seed, "kind": "general", "scope": "path", "depth": 20, "pages": 100, "visible": "public"}
    before = Site.objects.values().get()

    for address in ("/dashboard", f"/admin/corpus/site/{hr.id}/change/", "/admin/corpus/site/add/"):
        outsider.post(address, form)
    outsider.post("/dashboard/why", {"url": hr.seed})
    outsider.post("/admin/corpus/site/", {"action": "delete_selected", "_selected_action": hr.id, "post": "yes"})

    assert outsider.post(reverse("dashboard-crawl", args=[hr.id])).status_code == 404
    assert Site.objects.values().get() == before


def test_a_stranger_gets_the_answers_of_an_installation_without_the_site(on_each_database):
    on_each_database.set(pages_per_word=2)

    def answers():
        api, kept = on_each_database.api, ("url", "also", "source", "highlights")
        searches = [
            api("search", q=q, facets=True, sort=sort)
            for q in ("salary", "office closes", "timbuktu", "zanzibr", "oolong zanzibar", "source:personnel")
            for sort in ("best", "hits", "tfidf", "newest")
        ]
        for answer in searches:
            answer["results"] = sorted([each[name] for name in kept] for each in answer["results"])
        return [
            *searches,
            *(api(f"words/{word}") for word in ("salary", "office", "zanzibar")),
            *(api("page", url=url) for url in (HR + "bands", HR + "n/", DOCS + "notice-for-all", DOCS + "unlinked")),
            visible_sources(),
            *(api("suggest", q=q) for q in ("zanz", "salary ", "sal")),
            [each["url"] for each in api("similar", url=DOCS + "notice-for-all")["results"]],
            {name: count for name, count in api("stats").items() if name != "words"},
            *(main_text(visitor().get("/words/", {"letter": letter})) for letter in "osz"),
        ]

    add_docs()
    before = answers()
    add_hr()

    assert answers() == before


def test_a_change_of_visibility_or_groups_holds_from_the_next_request(orbweave):
    add_docs()
    hr, clerk = add_hr("public"), in_group("sales")

    def who_finds(word):
        return [bool(found(client, word)) for client in (visitor(), clerk)]

    assert who_finds("zanzibar") == who_finds("timbuktu") == [True, True]
    registry.change(hr, {"visible": "users"})
    assert who_finds("zanzibar") == [False, True]
    refresh.refresh_all()
    assert DOCS + "tea" not in found(visitor(), "timbuktu")
    Site.objects.filter(id=hr.id).update(visible="hr")
    assert who_finds("zanzibar") == [False, False]
    clerk.user.groups.add(Group.objects.create(name="hr"))
    assert who_finds("zanzibar") == [False, True]
    assert found(operator(), "zanzibar")


def test_a_removed_site_leaves_no_text_in_finds_or_history(orbweave):
    member = in_group("hr")
    member.post("/watches", {"q": "zanzibar"})
    hr = add_hr()
    member.get("/search", {"q": "zanzibar"})
    member.post("/history/save", {"q": "zanzibar", "url": HR + "bands"})
    assert Sighting.objects.count() == 2

    registry.remove(hr)

    assert visitor().get("/api/search", {"q": "zanzibar"}).json()["total"] == 0  # though the index lags
    assert not Sighting.objects.exists()
    assert list(KeptResult.objects.values_list("url", "title")) == [(HR + "bands", "")]


def test_a_lookup_visits_only_the_viewers_sites_and_is_shared_only_with_their_like(orbweave):
    public, hidden = idle_site(), idle_site("http://127.0.0.2:9/", visible="hr")

    def start(client):
        return client.post("/api/lookups", json.dumps({"word": "otter"}), "application/json").json()["id"]

    member = in_group("hr")
    members, strangers, colleagues = start(member), start(visitor()), start(in_group("sales"))

    assert strangers == colleagues != members
    assert [set(run.sites.all()) for run in CrawlRun.objects.order_by("id")] == [{public, hidden}, {public}]
    assert [client.get(f"/api/lookups/{members}").status_code for client in (member, visitor())] == [200, 404]
    assert orbweave.api("stats")["runs"] == 1


@pytest.mark.parametrize("address", ["/dashboard/links", f"/dashboard/why?url={HR}bands"])
def test_staff_need_one_permission_for_the_dashboard_and_a_group_for_restricted_pages(orbweave, address):
    add_docs()
    add_hr()
    staff = signed_in("ann", is_staff=True)

    def shows_a_secret_with(permission):
        staff.user.user_permissions.add(Permission.objects.get(codename=permission))
        page = main_text(staff.get(address)).lower()
        return "zanzibar" in page or "timbuktu" in page

    assert staff.get(address).status_code == 403
    assert [shows_a_secret_with(each) for each in ("view_site", "view_url")] == [False, False]
    staff.user.groups.create(name="hr")
    assert shows_a_secret_with("view_site")


def test_the_forms_take_a_name_groups_and_a_boost_and_make_a_site_with_credentials_private(orbweave):
    client, form = operator(), {"kind": "general", "scope": "path", "depth": 20, "pages": 100}

    def is_private(address, **fields):
        return "is private, because" in client.post(address, form | fields, follow=True).text

    assert is_private("/dashboard", seed="http://ada:pw@127.0.0.1:9/a/")
    assert not is_private("/dashboard", seed="http://ada:pw@127.0.0.1:9/b/", name="HR", visible="hr, board", boost="2")
    assert is_private("/admin/corpus/site/add/", seed="http://127.0.0.1:9/c/", cookie="a=b")
    assert not is_private(
        "/admin/corpus/site/add/", seed="http://127.0.0.1:9/d/", cookie="a=b", visible="users", boost=3
    )
    assert "“Visible to” must be" in client.post("/dashboard", form | {"seed": DOCS, "visible": "public,hr"}).text
    assert texts(client.get("/dashboard"), "h3 span") == [
        "Private",
        "HR",
        "Only for board,hr",
        "Private",
        "Only for those signed in",
    ]
    assert list(Site.objects.order_by("seed").values_list("name", "visible", "boost")) == [
        ("", "private", 1), ("HR", "board,hr", 2), ("", "private", 1), ("", "users", 3),
    ]  # fmt: skip


@pytest.mark.parametrize(("typed", "visible"), [("", "private"), ("public", "public")])
def test_credentials_that_the_admin_adds_make_a_site_private_unless_public_is_typed(orbweave, typed, visible):
    idle_site(id=1)
    client, address = operator(), "/admin/corpus/site/1/change/"
    form = {"kind": "general", "scope": "path", "depth": 20, "pages": 100, "cookie": "a=b", "visible": typed}
    assert 'value="public" selected' not in client.get(address).text

    edit(client, address, form)

    assert Site.objects.get().visible == visible
    assert ("Private until you say" in client.get("/dashboard").text) == (visible == "private")


def test_sources_narrow_a_search_and_a_boost_decides_order_and_copies(orbweave):
    for team, times in (("team1", 3), ("team2", 2), ("team3", 1)):
        supply(f"{DOCS}{team}/", {"keys": {"text": f"{team} " + "Rotate the key. " * times}, "notice": NOTICE})
    team1, team2, team3 = (Site.objects.filter(seed=f"{DOCS}{team}/") for team in ("team1", "team2", "team3"))
    (team1 | team2).update(name="Old Docs")
    client = visitor()

    def facet(query):
        return orbweave.api("search", q=query, facets=True)["facets"]["source"]

    assert (facet("rotate"), facet("office")) == (
        {"Old Docs": 2, "docs.example/team3": 1},
        {"Old Docs": 1, "docs.example/team3": 1},
    )
    page = client.get("/search", {"q": "rotate"})
    assert texts(page, "#facets a") == ["Old Docs 2", "docs.example/team3 1"]
    narrowed = client.get("/search" + links(page, "#facets a")[0])
    assert texts(narrowed, "#facets a") == ["Old Docs ✕ remove"]
    assert links(narrowed, "#facets a") == ["?q=rotate"]
    assert orbweave.search('rotate source:"old docs"') == ["/team1/keys", "/team2/keys"]
    assert orbweave.search('rotate -source:"OLD docs"') == orbweave.search("rotate source:docs.example/team3")
    assert orbweave.search("office") == ["/team1/notice"]
    plain = orbweave.api("search", q="rotate")["results"][-1]

    team3.update(boost=3)

    boosted = orbweave.api("search", q="rotate")["results"][0]
    assert (boosted["url"], boosted["source"]) == (plain["url"], "docs.example/team3")
    assert boosted["score"] == pytest.approx(3 * plain["score"])
    assert orbweave.search("office") == ["/team3/notice"]


def test_the_front_page_offers_signing_in_and_reads_the_same_whether_or_not_there_are_hidden_sites(orbweave):
    clients = visitor(), signed_in()
    empty = [main_text(client.get("/")) for client in clients]

    add_hr()

    assert [main_text(client.get("/")) for client in clients] == empty
    assert [links(client.get("/"), "#state a") for client in clients] == [["/accounts/login/"], []]


@pytest.mark.parametrize(
    ("permission", "address"),
    [
        ("", None),
        ("change_site", "/dashboard"),
        ("view_querycount", "/dashboard/searches"),
        ("view_takedown", "/dashboard/takedowns"),
        ("view_user", "/admin/"),
    ],
)
def test_staff_get_only_links_that_open(orbweave, permission, address):
    staff = signed_in("ann", permission, is_staff=True)
    to_staff_pages = "a[href^='/dashboard'], a[href^='/admin']"

    assert links(staff.get("/"), "header a[href^='/dashboard'], header a[href^='/admin']") == [address] * bool(address)
    for page in filter(None, ("/", "/news", address)):
        assert {staff.get(link).status_code for link in links(staff.get(page), to_staff_pages)} <= {200}
