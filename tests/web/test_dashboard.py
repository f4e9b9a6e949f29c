import json
from datetime import timedelta

import pytest
from django.utils import timezone

from searchsite.corpus.models import Site
from searchsite.crawls.models import CrawlRun
from tests.web.pages import idle_site
from tests.web.visitors import body_of, links, main_text, operator, texts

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
