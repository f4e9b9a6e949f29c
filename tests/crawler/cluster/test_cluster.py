import json
import time

import pytest
from redis import Redis

from benchmarks.services import wait_for
from searchsite.corpus.sites import registry, seeds
from searchsite.crawls import runs
from searchsite.crawls.models import CrawlRun
from tests.crawler.disturbing import Gate, contents_of, tangle, undisturbed


@pytest.fixture
def machines(new_installation, redis):
    """Two homes with one database and one Redis."""
    first = new_installation("postgresql", REDIS_URL=redis.url)
    return first, new_installation(None, REDIS_URL=redis.url, DATABASE_URL=first.environment["DATABASE_URL"])


def start_both(machines, site, **arguments):
    """Returns the crawls and their gate, once each of them has a request waiting there."""
    gate = Gate(site, after=12)
    crawls = [machine.start_crawl(seeds=site.url(), concurrency=1, **arguments) for machine in machines]
    gate.wait_until_holding(2)
    return crawls, gate


def test_two_workers_share_a_host_at_one_pace_and_rank_as_one_would(new_installation, machines, site):
    tangle(site)
    expected = undisturbed(new_installation, site)
    crawls, gate = start_both(machines, site, delay=0.1)
    opened_at, before = time.monotonic(), len(site.asked)
    gate.open()
    assert [crawl.ended().status for crawl in crawls] == [0, 0]
    assert len(site.paths()) == len(set(site.paths()))
    assert site.asked[-1].at - opened_at >= 0.1 * (len(site.asked) - before - 1)
    assert [contents_of(machine) for machine in machines] == [expected] * 2


def test_a_killed_workers_pages_go_to_the_other(new_installation, machines, site):
    tangle(site, 120)
    expected = undisturbed(new_installation, site)
    (killed, survivor), gate = start_both(machines, site)
    killed.kill_group()
    gate.open()
    assert survivor.ended().status == 0
    assert contents_of(machines[1]) == expected


def test_losing_redis_loses_no_page_and_keeps_the_pace(machines, redis, site):
    site.tree(40)
    crawls, gate = start_both(machines, site, delay=0.1)
    redis.close()
    opened_at, before = time.monotonic(), len(site.asked)
    gate.open()
    ended = [crawl.ended() for crawl in crawls]
    assert [(each.status, each.err.count("Redis does not answer")) for each in ended] == [(0, 1)] * 2
    assert len(site.paths()) == machines[1].api("stats")["pages"] == 40
    assert site.asked[-1].at - opened_at >= 0.1 * (len(site.asked) - before - 1)


def test_a_slow_worker_keeps_few_pages_from_one_that_joins_late(machines, site):
    site.tree(80, fanout=79)
    pages, gate = dict(site.answers), Gate(site, after=1)
    slow = machines[0].start_crawl("dictionary", "--set=CONCURRENT_DOWNLOADS=1", seeds=site.url(), concurrency=50)
    gate.wait_until_holding(1)
    site.answers |= pages  # only the request that is waiting already is held
    late = machines[1].start_crawl(seeds=site.url())
    wait_for(lambda: len(site.paths()) >= 70)
    gate.open()
    assert [slow.ended().status, late.ended().status] == [0, 0]
    assert len(site.paths()) == machines[1].api("stats")["pages"] == 80


def test_requests_go_through_redis_as_json(machines, redis, site):
    site.tree(3)
    with Redis.from_url(redis.url) as client, client.monitor() as monitor:
        machines[0].crawl(seeds=site.url())
        client.echo("done")
        commands = list(iter(lambda: monitor.next_command()["command"], "ECHO done"))
    pushed = [json.loads(command.split(" ", 3)[3]) for command in commands if command.startswith("ZADD")]
    assert {site.url(path) for path in site.answers} <= {request[0] for request in pushed}


@pytest.mark.parametrize("with_redis", [True, False])
def test_workers_on_two_machines_join_a_run_that_the_site_asked_for(machines, site, with_redis):
    site.tree(60, "otter", fanout=59)
    gate = Gate(site, after=1)
    for machine in machines:
        if not with_redis:
            del machine.environment["REDIS_URL"]
        machine.start_command("worker", "--no-recrawl")
    runs.request_pass(registry.remember([seeds.parse_seed(site.url())], None, {"delay": 0, "concurrency": 1}))
    gate.wait_until_holding(2)
    gate.open()
    wait_for(lambda: not runs.active().exists())
    assert list(CrawlRun.objects.values_list("state", flat=True)) == ["done", "done"]
    assert len(site.paths()) == machines[1].api("search", q="otter")["total"] == 60
