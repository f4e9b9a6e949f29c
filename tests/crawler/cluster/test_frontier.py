"""Runs that share a queue, stepped by hand against a real PostgreSQL and Redis."""

import pickle
import time
from collections import Counter
from contextlib import closing

import psycopg2
import pytest
from redis import Redis
from scrapy import Spider

from crawler.cluster import queue, serializer
from crawler.cluster.frontier import SharedFrontier
from crawler.cluster.queue import TicketQueue
from searchsite.corpus.db.locking import sharing
from searchsite.corpus.frontier.leases import leasing
from searchsite.corpus.frontier.protocol import Capacity, Ticket
from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import Seed
from tests.corpus.frontier.by_hand import HandFedSite

PAGES = 20


class Cluster:
    """Run 1 has read the front page, has taken four of its links and has left four more in the queue."""

    def __init__(self, installation, redis):
        self.database_url, self.redis = installation.environment["DATABASE_URL"], Redis.from_url(redis.url)
        self.queue = TicketQueue(redis.url, Spider("test"))
        self.site = HandFedSite(PAGES)
        self.site.begin()
        self.first = self.site.frontier = self.run(1)
        while "/" not in self.site.asked:
            self.store(self.first, self.lease(self.first, 4))
        self.held = self.lease(self.first, 4)

    def run(self, run_id, site=None):
        return SharedFrontier(run_id, [(site or self.site.row).id], {}, queue=self.queue)

    def lease(self, run, tickets):
        return run.lease(Capacity(tickets, Counter())).tickets

    def store(self, run, tickets):
        run.store([self.site.visit(ticket) for ticket in tickets])

    def finish(self, run):
        """Returns the pages that were fetched in the whole pass."""
        self.store(self.first, self.held)
        while tickets := self.lease(run, 4):
            self.store(run, tickets)
        run.end_passes()
        return sorted(path for path in self.site.asked if path in self.site.paths)

    def in_queue(self):
        return [serializer.loads(each)["meta"]["ticket"] for each in self.redis.zrange(self.queue.key, 0, -1)]

    def put(self, ticket, age=0):
        meta = {"ticket": ticket, "queued_at": time.time() - age}
        self.redis.zadd(self.queue.key, {serializer.dumps({"url": ticket.url, "method": "GET", "meta": meta}): -9})


@pytest.fixture
def cluster(new_installation, redis):
    return Cluster(new_installation("postgresql"), redis)


def on_offer():
    return SiteUrl.objects.filter(offered_until__isnull=False)


def test_a_run_that_joins_takes_what_another_queued_without_the_sites_lock(cluster):
    queued = cluster.in_queue()
    with closing(psycopg2.connect(cluster.database_url)) as writer:
        writer.cursor().execute("SET idle_in_transaction_session_timeout = '20s'")
        writer.cursor().execute(f"SELECT 1 FROM {Site._meta.db_table} FOR NO KEY UPDATE")
        taken = cluster.lease(cluster.run(2), 4)
        writer.commit()  # fails if the run has waited for the timeout

    assert len(taken) == 4
    assert set(taken) == set(queued)
    assert cluster.in_queue() == []
    assert set(SiteUrl.objects.filter(lease=2).values_list("id", flat=True)) == {each.row_id for each in taken}


def test_the_most_urgent_ticket_is_taken_first(cluster):
    last = max(cluster.in_queue(), key=lambda ticket: ticket.row_id)
    cluster.queue.push([(last, 0)])
    assert cluster.lease(cluster.run(2), 1) == [last]


def test_a_ticket_whose_row_is_being_written_stays_in_the_queue(cluster):
    busy = min(cluster.in_queue(), key=lambda ticket: ticket.row_id)
    with closing(psycopg2.connect(cluster.database_url)) as writer:
        writer.cursor().execute(f"UPDATE {SiteUrl._meta.db_table} SET depth = depth WHERE id = %s", [busy.row_id])
        assert len(cluster.lease(cluster.run(2), 3)) == 3
    assert cluster.in_queue() == [busy]


def test_a_run_leaves_other_sites_tickets_alone(cluster):
    queued = cluster.in_queue()
    [other] = registry.remember([Seed("http://127.0.0.9/")], None, {"delay": 0})
    run = cluster.run(2, other)
    run.begin(full=True)
    assert {ticket.site_id for ticket in cluster.lease(run, 10)} == {other.id}
    assert cluster.in_queue() == queued


def test_the_database_decides_what_is_fetched_whatever_redis_holds(cluster):
    queued, site_id = cluster.in_queue(), cluster.site.row.id
    cluster.put(queued[0]._replace(url="http://127.0.0.9/forged"))
    cluster.put(cluster.held[0])
    cluster.put(Ticket("http://127.0.0.9/", site_id, 10**6))
    cluster.put(Ticket("http://127.0.0.9/", site_id, 2**63))
    cluster.put(Ticket("http://127.0.0.9/", site_id + 1, 1), age=3600)
    cluster.redis.zadd(cluster.queue.key, dict.fromkeys([b"", b"[]", b"[1,2,3,4]", pickle.dumps({"url": "/"})], 0))

    assert sorted(cluster.lease(cluster.run(2), 4)) == sorted(queued)
    assert [each for each in cluster.in_queue() if each not in queued] == []


def test_tickets_that_redis_lost_are_leased_again_when_their_offer_runs_out(cluster):
    lost, second = cluster.in_queue(), cluster.run(2)
    cluster.redis.flushall()
    assert len(cluster.finish(second)) == PAGES - len(lost)
    assert Site.objects.get().status.pass_open

    on_offer().update(offered_until=0)
    cluster.held = []
    assert cluster.finish(second) == sorted(cluster.site.paths)
    assert Site.objects.values_list("status__pass_open", "status__fetched").get() == (False, PAGES + 1)


def test_a_run_takes_its_offers_back_while_redis_is_away_and_shares_again_when_it_is_back(cluster, redis, monkeypatch):
    queued = cluster.in_queue()
    redis.close()
    cluster.held += (kept := cluster.lease(cluster.first, 4))
    assert set(kept) == set(queued)
    assert not on_offer().exists()

    redis.start()
    monkeypatch.setattr(queue, "SECONDS_BEFORE_ANOTHER_TRY", 0)
    cluster.held += cluster.lease(cluster.first, 4)
    assert len(cluster.in_queue()) == 4
    assert cluster.finish(cluster.run(2)) == sorted(cluster.site.paths)


def test_a_redis_that_is_full_holds_up_no_page(cluster, monkeypatch):
    monkeypatch.setattr(queue, "SECONDS_BEFORE_ANOTHER_TRY", 0)
    cluster.redis.config_set("maxmemory", 1)
    assert cluster.finish(cluster.first) == sorted(cluster.site.paths)


def test_a_death_counts_only_against_the_pages_that_the_run_had_taken(cluster):
    with sharing():
        leasing.release([1], died=True)
    assert set(SiteUrl.objects.filter(crashes=1).values_list("id", flat=True)) == {each.row_id for each in cluster.held}

    cluster.held = []
    assert cluster.finish(cluster.run(2)) == sorted(cluster.site.paths)


def test_the_queue_counts_against_the_sites_budget(cluster):
    Site.objects.update(pages=12)
    assert len(cluster.finish(cluster.run(2))) == 12 - 1
    assert not Site.objects.get().status.pass_open
