import sys
from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone

from benchmarks.services import wait_for
from searchsite.corpus.models import Site
from searchsite.crawls import runs
from searchsite.crawls.models import CrawlRun, Worker
from searchsite.crawls.worker import Dispatcher, IndexFollower
from searchsite.search.signals import index_caught_up
from tests.support.corpus import store
from tests.support.web_server import page_html

SLOW_START = """
import os, sys, time
while "crawl" in sys.orig_argv and not os.path.exists(os.path.dirname(__file__) + "/go"):
    time.sleep(0.05)
"""


def test_a_crawler_that_is_slow_to_start_is_alive_here_and_on_other_machines(orbweave, site, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SLOW_START)
    orbweave.environment["PYTHONPATH"] = str(tmp_path)
    long_ago = timezone.now() - timedelta(hours=1)
    Session.objects.create(session_key="expired", expire_date=long_ago)
    Session.objects.create(session_key="valid", expire_date=timezone.now() + timedelta(hours=1))
    site.page("/", "otter")
    Site.objects.create(seed=site.url())
    orbweave.start(sys.executable, "manage.py", "worker")
    run = wait_for(CrawlRun.objects.filter(state="running").first)

    run.heartbeat_at = long_ago
    assert runs.is_alive(run)
    CrawlRun.objects.update(heartbeat_at=long_ago)
    runs.reap()
    wait_for(CrawlRun.objects.filter(heartbeat_at__gt=long_ago).exists)  # what other machines go by
    (tmp_path / "go").touch()

    wait_for(lambda: not runs.active().exists())
    assert CrawlRun.objects.get().state == "done"
    assert [session.pk for session in Session.objects.all()] == ["valid"]


def test_the_runs_of_a_killed_worker_are_found_dead(orbweave):
    worker = orbweave.start(sys.executable, "manage.py", "worker")
    name = wait_for(Worker.objects.first).name
    run = CrawlRun(state="running", worker=name, heartbeat_at=timezone.now() - timedelta(hours=1))
    assert runs.is_alive(run)

    worker.kill_group()

    assert not runs.is_alive(run)


def test_a_crawler_that_dies_before_its_pass_opens_is_retried_after_ever_longer_waits(orbweave):
    site, dispatcher = Site.objects.create(seed="http://127.0.0.1:9/"), Dispatcher(recrawl=True, crawls=True)

    def is_retried_after(seconds):
        runs.active().update(state="running", worker=dispatcher._name)  # claimed, and no process came of it
        dispatcher._chores()
        site.runs.update(finished_at=timezone.now() - timedelta(seconds=seconds))
        dispatcher._chores()
        return runs.active().exists()

    dispatcher._chores()
    assert [is_retried_after(seconds) for seconds in (0, 50, 70, 70, 130)] == [False, False, True, False, True]


def test_the_follower_announces_each_change_once(orbweave):
    follow, announced = IndexFollower(), []
    follow()

    def listen(**_):
        announced.append(orbweave.search("otter"))

    index_caught_up.connect(listen)
    follow()
    store({"/": page_html(1, "otter")}, refresh=False)
    follow()
    follow()
    index_caught_up.disconnect(listen)

    assert announced == [["/"]]
