from django.utils import timezone

from searchsite.corpus.frontier.leases import leasing
from searchsite.reasons import Reason
from tests.corpus.frontier.by_hand import HandFedSite
from tests.support.corpus import ORIGIN


def run(site, dies):
    """One run, which dies with the first batch that `dies` is true of. Returns that batch's paths."""
    site.begin()
    for tickets in site.batches():
        if dies(paths := [ticket.url.removeprefix(ORIGIN) for ticket in tickets]):
            leasing.release([1], died=True)
            return paths
    return None


def test_a_page_that_kills_runs_is_tried_alone_and_then_set_aside(on_each_database):
    site = HandFedSite(10)
    deaths = [run(site, lambda paths: "/3" in paths) for _ in range(6)]
    assert deaths == [site.paths, site.paths, ["/3"], ["/3"], None, None]
    url = site.site_url("/3").get().url
    assert (site.indexed(), url.state, url.reason_code) == (10, "failed", Reason.CRASHES_THE_CRAWLER)

    site.site_url("/3").update(due_at=timezone.now())
    site.crawl(full=False)
    assert (site.indexed(), site.row.urls.filter(crashes__gt=0).count()) == (11, 0)


def test_a_stored_page_keeps_its_text_when_it_is_set_aside(orbweave):
    site = HandFedSite(3)
    site.crawl()
    while run(site, lambda paths: "/1" in paths):
        pass
    assert (site.indexed(), "/1" in site.asked) == (4, False)


def test_kills_from_outside_condemn_no_page(orbweave):
    site = HandFedSite(10)
    for _ in range(12):
        run(site, lambda paths: set(paths) & set(site.paths))
    site.crawl()
    assert site.indexed() == 11
