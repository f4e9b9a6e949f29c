from datetime import timedelta

from django.utils import timezone

from benchmarks.services import wait_for
from searchsite.corpus.frontier.revisits import next_interval, retry_at
from searchsite.corpus.models import SiteStatus
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.crawls.models import CrawlRun
from searchsite.crawls.worker import REST_AFTER_A_FAILURE
from tests.crawler.scenarios import sitemap
from tests.support.web_server import Answer, plain


def test_a_page_is_due_sooner_if_it_changes_and_later_if_not():
    day = 24 * 3600
    assert next_interval(day, changed=True, hub=False) < day < next_interval(day, changed=False, hub=False)
    assert next_interval(1, changed=True, hub=False) == 15 * 60
    assert next_interval(365 * day, changed=False, hub=False) == 30 * day
    assert next_interval(365 * day, changed=False, hub=True) == day


def test_a_site_that_stays_down_is_tried_less_often_but_never_dropped():
    now = timezone.now()
    assert [retry_at(now, failures) - now for failures in (1, 2, 10**6)] == [timedelta(minutes=m) for m in (1, 2, 360)]


def test_a_continuous_crawl_revisits_what_is_due_or_what_the_sitemap_says_has_changed(orbweave, site):
    site.tree(3)
    crawl = orbweave.set(revisit_min_seconds=2).start_crawl(seeds=site.url(), continuous=1)
    site.answers["/sitemap.xml"] = sitemap(site.url("/n/1"), lastmod="2020-01-01")
    wait_for(lambda: orbweave.api("stats")["pages"] == 3)

    site.page("/", links=["/n/1", "/n/2", "/new"])
    site.page("/new", "otter")
    site.page("/n/1", "otter")
    site.answers["/sitemap.xml"] = sitemap(site.url("/n/1"), lastmod=timezone.now().isoformat())

    wait_for(lambda: sorted(orbweave.search("otter")) == ["/n/1", "/new"])
    assert (site.paths().count("/n/2"), crawl.poll()) == (1, None)
    wait_for(lambda: len(site.requests("/robots.txt")) > 1)


def test_a_continuous_crawl_refills_the_lists_that_a_page_leaves(orbweave, site):
    site.page("/", "otter otter", ["/second"])
    site.page("/second", "otter")
    orbweave.set(revisit_min_seconds=0.5, pages_per_word=1).start_crawl(seeds=site.url(), continuous=1)

    def best_pages():
        return [page["url"] for page in orbweave.api("words/otter")["pages"]]

    wait_for(lambda: best_pages() == [site.url()] and orbweave.api("stats")["pages"] == 2)
    site.page("/", links=["/second"])
    wait_for(lambda: best_pages() == [site.url("/second")])


def test_a_slow_site_does_not_keep_another_in_its_run_from_being_revisited(orbweave, new_site):
    quick, slow = new_site(), new_site()
    quick.page("/", "otter")
    slow.tree(5)
    slow.answers["/robots.txt"] = plain("User-agent: *\nCrawl-delay: 600")
    orbweave.set(revisit_min_seconds=0.5).serve(quick.url(), slow.url())
    wait_for(lambda: orbweave.search("otter"))
    quick.page("/", "walrus")
    wait_for(lambda: orbweave.search("walrus"))


def test_serve_tries_a_site_again_until_it_is_up_and_then_keeps_it_fresh(orbweave, site):
    site.answers["/"] = Answer(status=503)
    orbweave.set(revisit_min_seconds=0.5).serve(site.url())
    wait_for(lambda: orbweave.page(site.url())["state"] == "failed")
    for word in ("otter", "walrus"):
        site.page("/", word)
        wait_for(lambda word=word: orbweave.search(word), seconds=90)
    assert orbweave.search("otter") == []


def test_a_new_worker_takes_up_at_once_a_pass_that_died_with_the_last(orbweave, site):
    [known] = registry.remember([parse_seed(site.url())], None, {})
    SiteStatus.objects.update(pass_open=True)
    died = CrawlRun.objects.create(spider="dictionary", worker="old:1", state="failed", finished_at=timezone.now())
    died.sites.add(known)
    orbweave.start_command("worker")
    wait_for(lambda: CrawlRun.objects.count() == 2)
    assert CrawlRun.objects.latest("id").created_at - died.finished_at < REST_AFTER_A_FAILURE
