"""Many sites share their queries, and each still comes out as it would alone."""

import io
from collections import Counter

from django.core.management import call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from searchsite.corpus.access.directory import directory
from searchsite.corpus.frontier import database
from searchsite.corpus.frontier.protocol import Capacity
from searchsite.corpus.models import Site
from searchsite.crawls.models import CrawlRun
from searchsite.crawls.worker import Dispatcher
from tests.corpus.frontier.by_hand import HandFedHost, login_wall, redirect, refusal, stored


def host_with(sites, first=0):
    host = HandFedHost()
    for number in range(first, first + sites):
        host.folder(f"/{number}/", 0)
        host.add(f"/{number}/")
    return host


def queries_of(work, *arguments, **options):
    with CaptureQueriesContext(connection) as queries:
        work(*arguments, **options)
    return len(queries)


def test_a_pass_that_ends_beside_others_adds_one_query(on_each_database):
    def queries_with(sites):
        host = host_with(sites, first=Site.objects.count())
        host.begin()
        while not (batch := host.frontier.lease(Capacity(100, Counter()))).pass_ended:
            host.frontier.store([host.visit(ticket) for ticket in batch.tickets])
        queries = queries_of(host.frontier._finish, [site.id for site in host.sites])
        assert not Site.objects.filter(status__last_success_at=None).exists()
        return queries - sites

    assert queries_with(2) == queries_with(8)


def test_passes_that_end_together_end_each_in_its_own_way(on_each_database):
    host = HandFedHost()
    for name in ("well", "down", "walled", "emptied", "moved"):
        host.folder(f"/{name}/", 8)
        host.add(f"/{name}/")
    host.crawl()
    succeeded_at = [site.status.last_success_at for site in host.sites]
    host.answers |= {"/well/0": refusal(404), "/down/": refusal(500), "/walled/3": login_wall}
    host.answers |= {f"/emptied/{number}": refusal(404) for number in range(8)}
    host.answers |= {"/moved/": redirect("/moved/1")}

    host.crawl()

    statuses = [site.status for site in host.sites]
    assert [(each.outages, each.needs_sign_in, each.held_back) for each in statuses] == [
        (0, False, 0), (1, False, 0), (0, True, 0), (0, False, 8), (0, False, 0),
    ]  # fmt: skip
    is_later = [each.last_success_at > before for each, before in zip(statuses, succeeded_at, strict=True)]
    assert is_later == [True, False, True, False, True]
    assert "/walled/3: " in statuses[2].problem
    assert {"/well/0", "/well/1", "/emptied/0"} & stored() == {"/well/1", "/emptied/0"}


def test_sites_that_have_yet_to_begin_count_as_queued(orbweave, monkeypatch):
    monkeypatch.setattr(database, "SITES_BEGUN_A_LEASE", 1)
    (host := host_with(4)).begin()

    assert host.frontier.queue_length() == 4 + 1  # the seeds, and the first site's sitemap


def test_more_sites_take_no_more_queries_to_schedule_and_one_each_to_list(orbweave):
    def queries_with(sites):
        host_with(sites, first=Site.objects.count())
        CrawlRun.objects.all().delete()
        listing = queries_of(call_command, "sites", "list", stdout=io.StringIO()) - Site.objects.count()
        scheduling = queries_of(Dispatcher(recrawl=True, crawls=True)._schedule)
        assert CrawlRun.objects.get().sites.count() == Site.objects.count()
        return listing, scheduling

    assert queries_with(2) == queries_with(8)


def test_the_sites_are_read_again_only_when_one_has_changed(on_each_database):
    first, second = host_with(2).sites
    before = directory()
    assert queries_of(directory) == 1

    Site.objects.update(delay=2)  # which the directory does not hold
    assert directory() is before
    with transaction.atomic():
        Site.objects.filter(id=first.id).update(visible="hr")
        assert directory().restricted == {first.id}
        transaction.set_rollback(True)
    assert not directory().restricted
    second.visible = "hr"
    second.save(update_fields=["visible"])
    assert directory().restricted == {second.id}
    with connection.cursor() as cursor:
        cursor.execute("UPDATE corpus_site SET visible = 'hr'")
    assert directory().restricted == {first.id, second.id}
    Site.objects.filter(id=second.id).delete()
    assert list(directory().sites) == [first.id]
