import json
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks.services import wait_for
from searchsite.corpus.models import Site
from searchsite.crawls.models import CrawlRun
from searchsite.operations import monitoring
from searchsite.process.encryption import decrypted
from searchsite.search.refresh import refresh_all
from tests.corpus.frontier.by_hand import HandFedHost, HandFedSite
from tests.crawler.middlewares.test_sign_in import Members
from tests.support.web_server import Answer, moved
from tests.web.pages import idle_site, store_shore
from tests.web.visitors import body_of, confirming, elements, links, main_text, operator, signed_in, texts

FORM = {"seed": "http://127.0.0.1:9/", "kind": "news", "scope": "host", "depth": 2, "pages": 50, "concurrency": 3}


def test_the_form_stores_the_site_and_asks_for_a_crawl(on_each_database):
    page = operator().post("/dashboard", FORM, follow=True)

    assert CrawlRun.objects.get().sites.values(*FORM).get() == FORM
    assert texts(page, "#status .tag") == ["Waiting: no worker is running"]


@pytest.mark.parametrize(
    "wrong", [{"seed": "ftp://127.0.0.1/"}, {"seed": "http://["}, {"depth": -1}, {"pages": 10**20}]
)
def test_a_wrong_value_is_refused_at_its_field(orbweave, wrong):
    page = operator().post("/dashboard", FORM | wrong)

    assert (page.status_code, Site.objects.count()) == (400, 0)
    assert texts(page, f"#id_{next(iter(wrong))}_error")


def test_the_form_stores_its_folded_options_and_never_shows_a_stored_password(orbweave):
    more = {"login": "http://127.0.0.1:9/in", "login_as": "ann:hush", "render": "never", "content": "main"}
    client = operator()

    refused = client.post("/dashboard", FORM | more | {"login_as": "hush"})
    taken = client.post("/dashboard", FORM | more, follow=True)

    assert texts(refused, "details[open] #id_login_as_error")
    assert "hush" not in taken.text + client.get("/dashboard").text
    assert {name: decrypted(value) for name, value in Site.objects.values(*more).get().items()} == more


def test_a_known_site_keeps_every_option_that_was_not_changed_in_the_form(orbweave):
    own = {"kind": "news", "scope": "host", "depth": 50, "pages": 7, "concurrency": 2, "login_as": "ann:hush"}
    own["login_as"] = idle_site(landing="http://127.0.0.1:9/start", **own).login_as  # as it is stored
    client = operator()
    fields = elements(client.get("/dashboard"), "form.panel [name]")
    untouched = {each.attributes["name"]: each.attributes.get("value") or "" for each in fields}
    assert not any(option.attributes["value"] for option in elements(client.get("/dashboard"), "option[selected]"))

    page = client.post("/dashboard", untouched | {"seed": "http://127.0.0.1:9/start"}, follow=True)
    assert "keeps its settings, such as Scope (host), Depth (50), Most pages (7)." in main_text(page)
    assert CrawlRun.objects.get().sites.values(*own).get() == own

    defaults = {"kind": "general", "pages": 100_000}
    page = client.post("/dashboard", untouched | defaults | {"seed": "http://127.0.0.1:9/"}, follow=True)
    assert Site.objects.values(*own).get() == own | defaults
    assert "Changed: Kind, Most pages." in main_text(page)


def test_staff_may_look_but_act_only_with_the_permissions_of_the_admin(orbweave):
    site = idle_site(id=1)
    onlooker, adder = (
        signed_in("ann", "view_site", is_staff=True),
        signed_in("bob", "view_site", "add_site", is_staff=True),
    )
    actions = [("/dashboard", FORM), ("/dashboard/why", {"url": site.seed})]
    actions += [(f"/dashboard/sites/1/{action}", {}) for action in ("crawl", "stop", "confirm")]
    new = FORM | {"seed": "http://127.0.0.1:9/new/"}

    assert texts(onlooker.get("/dashboard"), "main button") == []
    assert {client.post(*action).status_code for client in (onlooker, adder) for action in actions} == {403}
    assert (Site.objects.get().kind, CrawlRun.objects.count()) == ("general", 0)
    assert [client.post("/dashboard", new).status_code for client in (onlooker, adder)] == [403, 302]


def test_a_crawler_that_fell_silent_is_not_shown_as_alive(orbweave):
    site = idle_site(pass_open=True)
    run = CrawlRun.objects.create(
        spider="dictionary", state="running", heartbeat_at=timezone.now() - timedelta(hours=1)
    )
    run.sites.add(site)
    client = operator()

    assert texts(client.get("/dashboard"), ".entry .tag, .entry button") == ["Its crawler died", "Resume"]
    client.post(f"/dashboard/sites/{site.id}/crawl")
    assert CrawlRun.objects.filter(state="queued", sites=site).exists()


def test_a_run_that_has_not_opened_its_pass_yet_is_starting(orbweave):
    run = CrawlRun.objects.create(spider="dictionary", state="running", worker="here:1")
    run.sites.add(idle_site(due_at=timezone.now()))
    CrawlRun.objects.update(heartbeat_at=timezone.now() + timedelta(hours=1))  # alive however slow this test is

    page = operator().get("/dashboard")

    assert (texts(page, ".entry .tag"), "next visit is due" in main_text(page)) == (["Starting"], True)


def test_a_page_that_is_being_asked_for_is_not_counted_as_fetched(orbweave, site):
    may_answer = threading.Event()
    site.page("/", links=["/slow"])
    site.answers["/slow"] = lambda asked: may_answer.wait(60) and Answer("No", 404)
    orbweave.start_crawl(seeds=site.url())
    wait_for(lambda: site.requests("/slow"))

    told = main_text(operator().get("/dashboard"))
    may_answer.set()

    assert "1 of 2 fetched" in told


def test_a_site_with_no_page_in_the_index_is_marked_and_its_commonest_reason_comes_first(orbweave, site):
    broken = {f"/{status}": Answer("No", status) for status in (400, 401, 403, 404, 405, 406, 410, 418)}
    site.answers |= broken
    site.page("/", links=[*broken, "/x/1", "/x/2"], head='<meta name="robots" content="noindex">')
    orbweave.crawl(seeds=site.url(), exclude="/x/*")

    page = (client := operator()).get("/dashboard")

    reasons = texts(page, ".entry .quiet")[0].split(" · ")
    assert texts(page, ".entry .tag.bad") == ["Nothing is indexed"]
    assert (reasons[0].partition(":")[0], len(reasons), reasons[-1]) == ("2 skipped", 7, "4 more")
    assert "are marked noindex" in main_text(page)
    assert "last success never" in main_text(page)
    assert f"Nothing is indexed from {site.url()}" in texts(page, "[aria-label='Latest runs']")[0]
    form = {"seed": site.url(), "kind": "general", "scope": "path", "depth": 20, "pages": 100_000}
    client.post("/dashboard", form | {"noindex": "ignore"})
    assert (Site.objects.get().noindex, Site.objects.get().status.changes_pending) == ("ignore", True)


def test_a_crawled_site_shows_its_states_depths_and_links(on_each_database, site):
    site.page("/", links=[("/otter", "Otters"), ("/gone", "=Lost")])
    site.page("/otter")
    on_each_database.crawl(seeds=site.url())
    client, site_id = operator(), Site.objects.get().id

    details = client.get(f"/dashboard/sites/{site_id}")
    broken = {"site": site_id, "state": "broken"}

    assert "1 gone: it answered 404" in main_text(client.get("/dashboard"))
    assert (texts(details, "#status .tag"), texts(details, ".bars td:last-child")) == (["Up to date"], ["1", "1"])
    assert "404 Not Found" in texts(client.get(links(details, ".kept a")[0]), "#explanation")[0]
    assert links(client.get("/dashboard/links", broken), "td a") == [site.url("/gone"), site.url()]
    [exported] = json.loads(body_of(client.get("/dashboard/links", broken | {"format": "json"})))
    assert (exported["url"], exported["status"]) == (site.url("/gone"), 404)
    assert "'=Lost" in body_of(client.get("/dashboard/links", {"format": "csv"}))
    assert client.get("/similar", {"site": site_id}).status_code == 200


def test_the_explanation_of_a_redirect_leads_on_to_its_target(orbweave, site):
    site.page("/", links=["/otter", "/old"])
    site.page("/otter", "otter")
    site.answers["/old"] = moved("/otter")
    orbweave.crawl(seeds=site.url())
    client = operator()

    [onward] = links(client.get("/dashboard/why", {"url": site.url("/old"), "q": "otter"}), "#explanation p a")

    assert "It is result 1 of 1" in main_text(client.get("/dashboard/why" + onward))


def test_a_mass_removal_is_shown_and_waits_until_it_is_confirmed(orbweave, new_site):
    by_button, by_command = sites = new_site(), new_site()
    for site in sites:
        site.tree(12, "otter")
    orbweave.crawl(seeds=f"{by_button.url()},{by_command.url()}")
    for site in sites:
        site.answers = {"/": site.answers["/"], "/n/1": site.answers["/n/1"]}
    orbweave.crawl()
    client, address = operator(), f"/dashboard/sites/{Site.objects.get(seed=by_button.url()).id}"

    page = client.get(address)
    assert texts(page, "#status .tag, #status button") == ["Removal held back", "Crawl now", "Confirm the removal"]
    assert by_button.url("/n/2") in links(page, "#held-back + ul a")
    assert f"sites confirm {by_command.url()}" in orbweave.manage("sites", "list").out
    client.post(address + "/confirm", {"pages": 3})  # from a page that was loaded before the last crawl
    assert orbweave.api("search", q="otter")["total"] == 24

    page = client.post(address + "/confirm", {"pages": 10}, follow=True)
    assert "10 pages" in orbweave.manage("sites", "confirm", by_command.url()).out

    assert (texts(page, "#status .tag"), orbweave.api("search", q="otter")["total"]) == (["Up to date"], 4)


def test_a_site_behind_a_form_says_what_it_needs_and_its_remedies_sign_in_too(orbweave, site):
    Members(site, {"/": [], "/unlinked": []})
    del site.answers["/robots.txt"]
    client = operator()
    form = {"seed": site.url(), "kind": "general", "scope": "path", "depth": 20, "pages": 100_000}

    def state_after_a_crawl(**more):
        client.post("/dashboard", form | more)
        orbweave.start_crawl(run=CrawlRun.objects.get(state="queued").id).ended()
        return texts(client.get("/dashboard"), ".entry .tag")

    assert state_after_a_crawl() == ["Needs sign-in"]
    assert "give the site “Sign-in form” and “Sign in as”" in main_text(client.get("/dashboard"))
    assert "needs sign-in" in orbweave.manage("sites", "list").out
    assert state_after_a_crawl(login=site.url("/login"), login_as="ann:wrong", visible="public") == ["Sign-in failed"]
    assert "password" in texts(client.get("/dashboard/why", {"url": site.url()}), ".steps dd")[-1]
    assert state_after_a_crawl(login_as="ann:a&b c") == ["Up to date"]

    client.post("/dashboard/why", {"url": site.url("/unlinked")})
    orbweave.crawl()

    assert sorted(orbweave.search("otter")) == ["/", "/unlinked"]


def test_it_says_how_many_pages_are_embedded(orbweave, site):
    store_shore()
    client = operator()
    assert "Search by meaning Off" in main_text(client.get("/dashboard"))

    orbweave.set(embeddings=site.url("/v1"))
    monitoring._remembered.clear()

    assert "0 of 2 pages embedded" in main_text(client.get("/dashboard"))


def test_a_site_that_its_page_limit_cut_short_is_not_up_to_date(orbweave):
    site = HandFedSite(4)
    Site.objects.update(pages=3)
    site.crawl()
    assert texts(operator().get("/dashboard"), ".entry .tag") == ["Page limit reached"]


def test_a_new_restricted_site_takes_public_pages_only_after_a_preview(orbweave):
    host = HandFedHost()
    host.folder("/hr/", 2)
    host.folder("/", 2, ["/hr/"])
    host.crawl(host.add("/"))
    refresh_all()
    client, form = operator(), FORM | {"seed": "https://example.org/hr/", "visible": "hr", "scope": "path"}

    assert "This hides 3 pages of https://example.org/ from" in client.post("/dashboard", form).text
    assert (Site.objects.count(), len(orbweave.search("wombat"))) == (1, 6)
    confirming(client, "/dashboard", form)
    assert (Site.objects.count(), len(orbweave.search("wombat"))) == (2, 3)
