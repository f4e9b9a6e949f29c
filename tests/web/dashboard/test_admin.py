import pytest
from django.contrib import admin
from django.contrib.auth.models import Group

from benchmarks.services import wait_for
from searchsite.accounts.models import Identity
from searchsite.corpus.models import Installation, Site, Word
from searchsite.corpus.sites import registry
from searchsite.crawls.models import CrawlRun, PushToken
from searchsite.process.encryption import decrypted
from searchsite.search.models import Pin, SynonymGroup
from tests.sources.owners.owner_files import write
from tests.support.web_server import Answer
from tests.web.pages import idle_site, store_news, store_shore
from tests.web.visitors import (
    body_of,
    confirming,
    edit,
    elements,
    links,
    opened,
    operator,
    routes,
    signed_in,
    texts,
    visitor,
)

SITES, WORDS = "/admin/corpus/site/", "/admin/corpus/word/"
SITE_FORM = {"kind": "general", "scope": "path", "depth": 3, "pages": 100}
SECRETS = {"auth": "ada:hush1", "header": "X-Key: hush2", "cookie": "id=hush3", "proxy": "http://a:hush4@127.0.0.1:9"}
SECRETS["login_as"] = "ada:hush5"


def test_every_list_opens_with_its_search_its_filters_and_its_first_row(on_each_database):
    store_shore()
    store_news()
    PushToken.objects.create(site=idle_site(), digest="0")
    for _ in range(3):
        visitor().get("/search", {"q": "walrus"})
    Pin.objects.create(query="otter", key="otter", url="https://example.org/otter")
    SynonymGroup.objects.create(terms="otter, lutra")
    client = operator()
    Identity.objects.create(user=signed_in().user, issuer="proxy", subject="ada")

    for model in admin.site._registry:
        address = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        page = client.get(address)
        rows = links(page, "#result_list tbody th a")[:1]
        filters = [address + link for link in links(page, "#changelist-filter a")]

        assert rows or not model.objects.exists(), address
        for link in [*rows, *filters, f"{address}?q=otter"]:
            assert client.get(link).status_code == 200, link


@pytest.mark.parametrize(
    ("model", "term", "column", "found"),
    [
        ("url", "https://EXAMPLE.org/kelp", "title", ["kelp"]),
        ("url", "crab", "title", ["otter"]),
        ("url", "org/ke", "title", ["kelp"]),
        ("word", "OTT", "text", ["otter"]),
        ("wordurl", "Otter", "matches", ["3", "1"]),
    ],
)
def test_a_lists_search_finds_its_rows(orbweave, model, term, column, found):
    store_shore()

    assert texts(operator().get(f"/admin/corpus/{model}/", {"q": term}), f".field-{column}") == found


def test_a_phrase_that_is_added_edited_and_deleted_has_its_ranks_follow(on_each_database):
    store_shore()
    client = operator()

    def ranked():
        return [phrase for phrase in ("kelp forest", "otter swims") if on_each_database.api(f"words/{phrase}")["pages"]]

    client.post(WORDS + "add/", {"text": "Kelp  Forest"})
    assert ranked() == ["kelp forest"]
    client.post(f"{WORDS}{Word.objects.get(listed=True).id}/change/", {"text": "otter swims"})
    assert ranked() == ["otter swims"]
    client.post(f"{WORDS}{Word.objects.get(listed=True).id}/delete/", {"post": "yes"})
    assert ranked() == []
    assert "no letter or digit" in client.post(WORDS + "add/", {"text": "?!"}).text


def test_the_dictionarys_mode_can_be_changed_and_changed_back(orbweave):
    store_shore()
    client, address = operator(), f"/admin/corpus/installation/{Installation.objects.get().pk}/change/"

    client.post(address, {"dictionary_mode": "listed"})
    assert orbweave.api("words/otter")["pages"] == []
    client.post(address, {"dictionary_mode": "all"})
    assert len(orbweave.api("words/otter")["pages"]) == 2


def test_a_site_is_added_edited_and_crawled(on_each_database, site):
    client = operator()

    client.post(SITES + "add/", SITE_FORM | {"seed": site.url("/docs/#top")})
    added = Site.objects.get()
    edit(client, f"{SITES}{added.id}/change/", SITE_FORM | {"depth": 1})
    client.post(SITES, {"action": "crawl_now", "_selected_action": added.id})

    assert list(CrawlRun.objects.get(state="queued").sites.values_list("seed", "depth")) == [(site.url("/docs/"), 1)]


@pytest.mark.parametrize(
    "wrong", [{"seed": "ftp://127.0.0.1/"}, {"seed": "http://127.0.0.1:9"}, {"auth": "no colon"}, {"depth": 10**12}]
)
def test_a_wrong_or_doubled_site_is_refused_at_its_field(orbweave, wrong):
    idle_site()

    page = operator().post(SITES + "add/", SITE_FORM | {"seed": "http://127.0.0.1:9/new/"} | wrong)

    assert texts(page, f"#id_{next(iter(wrong))}_error")
    assert Site.objects.count() == 1


def test_a_change_is_shown_as_pending_until_the_crawl_that_it_makes_due(orbweave, new_site):
    sites = {name: new_site() for name in ("kind", "pages", "ignore")}
    for name, site in sites.items():
        site.page("/", links=[f"/{name}"])
        site.answers[f"/{name}"] = Answer(
            f'<title>{name}</title><main><p>An otter, {name}.</p><p id="ad">Walrus</p></main>'
        )
        Site.objects.create(
            seed=site.url(), **SITE_FORM | {"kind": {"kind": "news"}, "pages": {"pages": 1}}.get(name, {})
        )
    orbweave.crawl()
    client = operator()
    assert orbweave.search("otter") == orbweave.search("walrus") == ["/ignore"]

    for name, site in sites.items():
        form = SITE_FORM | ({"ignore": "#ad"} if name == "ignore" else {})
        page = edit(client, f"{SITES}{Site.objects.get(seed=site.url()).id}/change/", form)
        assert "The change is pending" in page.text
    assert texts(client.get("/dashboard"), ".entry .tag") == ["Changes pending"] * 3
    orbweave.start_command("worker")
    wait_for(lambda: CrawlRun.objects.filter(state="done").count() == 2)

    assert texts(client.get("/dashboard"), ".entry .tag") == ["Up to date"] * 3
    assert sorted(orbweave.search("otter")) == ["/ignore", "/kind", "/pages"]
    assert sorted(orbweave.search("walrus")) == ["/kind", "/pages"]


def test_exclude_on_an_owners_site_holds_at_once_and_through_imports(orbweave):
    file = write(orbweave.folder, {"/": "otter", "/hr/pay": "otter"})
    orbweave.manage("import_site", file)
    client, address = operator(), f"{SITES}{Site.objects.get().id}/change/"

    assert "This takes 1 page of" in edit(client, address, {"kind": "owner", "exclude": "/hr/*"}).text
    assert len(orbweave.search("otter")) == 2
    confirming(client, address, {"kind": "owner", "exclude": "/hr/*"} | opened(client, address))
    assert orbweave.search("otter") == ["/"]
    assert "now has 1 page" in orbweave.manage("import_site", file).out
    assert orbweave.search("otter") == ["/"]

    assert "come back with the owner" in edit(client, address, {"kind": "owner"}).text
    assert texts(client.get("/dashboard"), ".entry .tag") == ["Waiting for its owner's next file"]
    orbweave.manage("import_site", file)
    assert texts(client.get("/dashboard"), ".entry .tag") == ["Supplied by its owner"]
    assert len(orbweave.search("otter")) == 2


def test_deleting_a_site_removes_its_pages(on_each_database):
    store_news()

    operator().post(f"{SITES}{Site.objects.get(seed__contains='courier').id}/delete/", {"post": "yes"})

    assert on_each_database.search("harbour") == ["/ferry"]


def test_credentials_are_never_shown_and_outlive_an_edit(orbweave):
    idle_site(id=1, visible="users", **SECRETS)
    client, onlooker = operator(), signed_in("onlooker", "view_site", is_staff=True)

    edit(client, f"{SITES}1/change/", SITE_FORM | dict.fromkeys(SECRETS, "(kept)") | {"cookie": ""})

    assert {name: decrypted(value) for name, value in Site.objects.values(*SECRETS).get().items()} == SECRETS | {
        "cookie": ""
    }
    for route in routes():
        if "site" in route or "dashboard" in route:
            assert "hush" not in body_of(client.get(route)) + body_of(onlooker.get(route)), route
    assert onlooker.get(SITES, {"auth__startswith": "ada:h"}).status_code == 400


@pytest.mark.parametrize("since", [{"visible": "hr"}, {"exclude": "/hr/*"}, {"blocked": True}, {"cookie": "a=b"}])
def test_a_form_that_was_opened_earlier_undoes_nothing(orbweave, since):
    site, client, address = idle_site(id=1), operator(), f"{SITES}1/change/"
    form = SITE_FORM | {"visible": "public"} | opened(client, address)
    registry.change(site, since)
    changed = Site.objects.values().get()

    refusal = client.post(address, form)
    client.post(address, form | {"opened_as": elements(refusal, "[name=opened_as]")[0].attributes["value"]})
    client.post(address, SITE_FORM)

    assert "changed since you opened the form. Open it again" in texts(refusal, ".errorlist")[0]
    assert Site.objects.values().get() == changed


def test_an_earlier_form_gives_back_no_group_no_permission_and_no_token(orbweave):
    client, ada, hr = operator(), signed_in().user, Group.objects.create(name="hr")
    token = PushToken.objects.create(site=idle_site(), digest="0")
    ada.groups.add(hr)
    hr.permissions.add(1)
    user = {"username": "ada", "is_active": "on", "date_joined_0": "2025-01-01", "date_joined_1": "08:00"}
    user |= {"reader_name-TOTAL_FORMS": 0, "reader_name-INITIAL_FORMS": 0}
    forms = {
        f"/admin/auth/user/{ada.id}/change/": user | {"groups": hr.id},
        f"/admin/auth/group/{hr.id}/change/": {"name": "hr", "permissions": 1},
        f"/admin/crawls/pushtoken/{token.id}/change/": {"label": "docs"},
    }
    earlier = {address: form | opened(client, address) for address, form in forms.items()}
    ada.groups.clear()
    hr.permissions.clear()
    PushToken.objects.update(revoked=True)

    def granted():
        return [rows.exists() for rows in (ada.groups, hr.permissions, PushToken.objects.filter(revoked=False))]

    for address, form in earlier.items():
        client.post(address, form)
    assert granted() == [False] * 3
    for address, form in forms.items():
        edit(client, address, form)
    assert granted() == [True] * 3


def test_a_token_is_shown_once_and_can_be_revoked(orbweave):
    client, tokens = operator(), "/admin/crawls/pushtoken/"

    [secret] = texts(client.post(tokens + "add/", {"site": idle_site().id}, follow=True), ".messagelist code")
    token = PushToken.objects.get()
    client.post(tokens, {"action": "revoke", "_selected_action": token.id})

    assert secret not in client.get(tokens).text + client.get(f"{tokens}{token.id}/change/").text
    assert PushToken.objects.get().revoked
