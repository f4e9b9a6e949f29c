import random
import resource
import shutil
import signal
import time

import pytest

from benchmarks.services import wait_for
from searchsite.crawls.models import CrawlRun
from tests.crawler.disturbing import Gate, contents_of, forced_deadlocks, tangle, undisturbed


def test_three_crawls_under_kills_and_deadlocks_end_as_an_undisturbed_one(new_installation, site):
    tangle(site, 240)
    expected, orbweave, chance = undisturbed(new_installation, site), new_installation("postgresql"), random.Random(1)
    gate = Gate(site, after=5)
    crawls = [orbweave.start_crawl(seeds=site.url(), concurrency=2) for _ in range(3)]
    with forced_deadlocks(orbweave.environment["DATABASE_URL"], at_most=3) as victims:
        for number in range(2):
            gate.wait_until_holding(4)
            gate.open(chance.randint(30, 60))
            gate.wait_until_holding()
            time.sleep(chance.uniform(0, 0.3))  # to land before, in or after a write
            crawls[number].kill_group()
            crawls[number] = orbweave.start_crawl(seeds=site.url(), concurrency=2)
        gate.wait_until_holding(6)
        gate.open()
        assert [crawl.ended().status for crawl in crawls] == [0, 0, 0]
    assert victims
    assert contents_of(orbweave) == expected


def test_a_crawl_that_is_killed_again_and_again_ends_as_an_undisturbed_one(new_installation, site):
    tangle(site, 150)
    expected, orbweave, chance = undisturbed(new_installation, site), new_installation(), random.Random("sqlite")
    gate = Gate(site, after=0)
    for _ in range(4):
        gate.open(gate.holding + chance.randint(5, 35))
        crawl = orbweave.start_crawl(seeds=site.url())
        gate.wait_until_holding()
        time.sleep(chance.uniform(0, 0.3))  # to land before, in or after a write
        crawl.kill_group()
    gate.open()
    orbweave.crawl()
    assert contents_of(orbweave) == expected
    assert len(site.paths()) < 2 * 150


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_crawl_cleanly_and_the_next_run_goes_on(orbweave, site, stop):
    site.tree(30)
    gate = Gate(site, after=5)
    crawl = orbweave.start_crawl(seeds=site.url())
    gate.wait_until_holding()
    crawl.send_signal(stop)
    assert "The next run goes on from here" in crawl.ended().out
    assert CrawlRun.objects.get().state == "stopped"
    gate.open()
    orbweave.crawl()
    assert (orbweave.api("stats")["pages"], site.paths().count("/")) == (30, 1)


def test_a_failed_write_fails_the_run_loudly_and_damages_nothing(new_installation, site):
    tangle(site)
    expected, orbweave = undisturbed(new_installation, site), new_installation()
    gate = Gate(site, after=10)
    crawl = orbweave.start_crawl(seeds=site.url())
    gate.wait_until_holding()
    limit = (orbweave.home / "orbweave.sqlite3-wal").stat().st_size
    resource.prlimit(crawl.pid, resource.RLIMIT_FSIZE, (limit, limit))
    gate.open()
    ended = crawl.ended()
    assert (ended.status, ended.last_line.startswith("Failed: the database failed")) == (1, True), ended
    orbweave.crawl()
    assert contents_of(orbweave) == expected


def test_a_restart_of_postgresql_fails_the_run_loudly_and_loses_nothing(new_installation, postgres, site):
    tangle(site)
    expected, orbweave = undisturbed(new_installation, site), new_installation("postgresql")
    gate = Gate(site, after=20)
    crawl = orbweave.start_crawl(seeds=site.url())
    gate.wait_until_holding()
    postgres.stop()
    try:
        gate.open()
        ended = crawl.ended()
    finally:
        postgres.start()
    assert (ended.status, ended.last_line.startswith("Failed: the database failed")) == (1, True), ended
    orbweave.crawl()
    assert contents_of(orbweave) == expected


def test_a_second_crawl_joins_the_pass_and_the_two_keep_one_pace(orbweave, site):
    site.tree(20, fanout=19)
    gate = Gate(site, after=1)
    crawls = [orbweave.start_crawl(seeds=site.url(), delay=0.2, concurrency=1) for _ in range(2)]
    gate.wait_until_holding(2)
    opened_at, before = time.monotonic(), len(site.asked)
    gate.open()
    assert [crawl.ended().status for crawl in crawls] == [0, 0]
    assert len(site.paths()) == len(set(site.paths())) == 20
    assert site.asked[-1].at - opened_at >= 0.2 * (len(site.asked) - before - 1)


def test_an_unchanged_recrawl_changes_nothing_and_rebuilds_a_lost_index(orbweave, site):
    tangle(site)
    orbweave.crawl(seeds=site.url())
    expected = contents_of(orbweave)
    assert "unchanged" in orbweave.crawl().out
    assert contents_of(orbweave) == expected
    shutil.rmtree(orbweave.home / "index")
    orbweave.crawl()
    assert contents_of(orbweave) == expected


def test_a_site_that_is_removed_while_it_is_crawled_leaves_no_page(orbweave, site):
    site.tree(30)
    gate = Gate(site, after=5)
    crawl = orbweave.start_crawl(seeds=site.url())
    gate.wait_until_holding()
    wait_for(lambda: orbweave.api("stats")["pages"])
    orbweave.manage("sites", "remove", site.url())
    gate.open()
    assert (crawl.ended().status, orbweave.api("stats")["pages"]) == (0, 0)
