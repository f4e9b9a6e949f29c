"""What the dashboard says of a site is what goes on."""

from datetime import timedelta

import pytest
from django.utils import timezone

from searchsite.corpus.frontier import removals
from searchsite.corpus.states import State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.crawls.models import CrawlRun
from searchsite.operations.diagnosis.link_check import check_links
from searchsite.reasons import Reason
from tests.corpus.frontier.by_hand import HandFedSite, redirect, refusal
from tests.sources.passes import add, run_pass
from tests.support.corpus import ORIGIN
from tests.support.web_server import Answer, page_html
from tests.web.dashboard.test_admin import SITE_FORM, SITES
from tests.web.pages import idle_site
from tests.web.visitors import edit, operator, texts


def ban(ticket):
    return Outcome(ticket.url, State.BLOCKED, "robots.txt disallows it", code=Reason.ROBOTS_BAN)


def being_crawled(site):
    run = CrawlRun.objects.create(spider="dictionary", state="running", heartbeat_at=timezone.now() + timedelta(days=1))
    run.sites.add(site)


def test_paused_in_the_admin_stops_the_crawl(on_each_database):
    being_crawled(site := idle_site(pass_open=True))
    client = operator()

    edit(client, f"{SITES}{site.id}/change/", SITE_FORM | {"paused": "on"})

    assert CrawlRun.objects.get().stop_requested
    assert texts(client.get("/dashboard"), ".entry .tag") == ["Stopping"]


def test_one_of_many_sites_is_found_by_its_address_its_name_or_its_problem(on_each_database):
    client, read = operator(), {"seed_read": True}
    idle_site("https://wiki.example.org/", name="Handbook", problem="one that has passed", **read)
    assert not texts(client.get("/dashboard"), "#find")
    idle_site("https://down.example.org/", problem="it timed out", outages=1, **read)
    many = [idle_site(f"https://{number}.example.org/", **read) for number in range(21)]
    CrawlRun.objects.create(spider="dictionary", state="done").sites.set(many)

    def found(query):
        return texts(client.get(f"/dashboard?{query}"), ".entry h3 > a, #sites .empty")

    page = client.get("/dashboard")
    assert (len(texts(page, "#find")), texts(page, "#sites > p")) == (1, ["23 sites"])
    assert "0.example.org/ and 20 more" in texts(page, "#tables td")
    assert found("find=WIKI") == found("find=handbook") == ["https://wiki.example.org/"]
    assert found("troubled=yes") == ["https://down.example.org/"]
    assert found("troubled=yes&find=wiki") == found("find=%25") == ["No site matches."]
    assert len(found("find=example&page=2")) == 3


def test_a_stopped_site_that_someone_crawls_from_a_terminal_is_not_stopping(orbweave):
    being_crawled(idle_site(pass_open=True, paused=True))

    assert texts(operator().get("/dashboard"), ".entry .tag, .entry button") == ["Crawling", "Stop"]


@pytest.mark.parametrize("had_pages", [False, True])
@pytest.mark.parametrize(
    ("answer", "state"), [(ban, "Banned by robots.txt"), (refusal(403), "Access refused"), (refusal(500), "Down")]
)
def test_only_a_site_that_does_not_answer_is_down(orbweave, answer, state, had_pages):
    site, client = HandFedSite(8), operator()
    if had_pages:
        site.crawl()
    site.answers, site.otherwise = {}, answer

    for step in (site.crawl, lambda: removals.confirm(site.row)):
        step()
        [entry], tags = texts(page := client.get("/dashboard"), ".entry"), texts(page, ".entry .facts .tag")
        assert tags == [state]
        assert state == "Down" or "down" not in entry


def test_a_source_that_refuses_its_token_is_not_down_and_an_empty_one_is_no_success(orbweave, site, tmp_path):
    site.otherwise = lambda asked: Answer("{}", 401, "application/json")
    refusing, empty, client = add(f"github+{site.url('/acme')}", auth="ann:stale"), add(str(tmp_path)), operator()

    for source, state in ((refusing, "Access refused"), (empty, "Nothing is indexed")):
        run_pass(source)
        page = client.get(f"/dashboard/sites/{source.id}")
        assert (texts(page, "#status .tag"), "last success never" in texts(page, "#status")[0]) == ([state], True)


def test_links_to_pages_whose_removal_is_held_back_are_broken(on_each_database):
    site = HandFedSite(8)
    site.crawl()
    site.answers |= dict.fromkeys(site.paths[1:], refusal(404))

    site.crawl()

    assert site.row.status.held_back == 7
    assert [(link.state, link.status) for link in check_links()] == [("active", 200)] + [("broken", 404)] * 7
    assert [len(list(check_links(state=state))) for state in ("broken", "unchecked")] == [7, 0]


def test_a_dead_url_is_an_error_only_while_a_link_leads_to_it(orbweave):
    site, client = HandFedSite(1), operator()
    site.answers["/old"] = redirect("/void", 301)

    def errors_with(*links):
        site.answers["/"] = page_html("/", links=links)
        site.crawl()
        listed = texts(client.get(f"/dashboard/sites/{site.row.id}"), ".kept a")
        return sorted(f"https://{each}".removeprefix(ORIGIN) for each in listed)

    assert errors_with("/0", "/tpyo", "/lost", "/old") == ["/lost", "/tpyo", "/void"]
    assert errors_with("/0", "/lost") == ["/lost"]
