"""On PostgreSQL, runs write side by side, and end with what one run would."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection

from searchsite.corpus.db import locking
from searchsite.corpus.frontier.database import PassFrontier
from searchsite.corpus.frontier.protocol import Capacity
from searchsite.corpus.models import Backlog, Url, Word
from searchsite.corpus.wordlists import dictionary
from searchsite.corpus.writing import backlog_worker, changes, content
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.corpus.writing.ingest import ingest
from searchsite.search.refresh import refresh_all
from searchsite.text.ids import stable_id
from tests.corpus.frontier.by_hand import HandFedSite, exchange
from tests.crawler.disturbing import ANIMALS, stored_rows
from tests.support.corpus import ORIGIN, outcome_of, store
from tests.support.web_server import page_html


def version_of_a_site(seed, version, pages=45):
    """Between versions, a fifth of the pages are edited, go, or become or stop being copies."""
    answers = {}
    for number in range(pages):
        is_edited = random.Random(f"{seed} {number} {version}").random() < 0.2
        chance = random.Random(f"{seed} {number} {is_edited and version}")
        links = [f"/{each}" for each in (*range(3 * number + 1, min(3 * number + 4, pages)), chance.randrange(pages))]
        links += [f"https://{chance.choice(ANIMALS)}.example/{chance.randrange(3)}"]
        words = " ".join(chance.choices(ANIMALS, k=12))
        answers[f"/{number}"] = page_html(number, words, links)
        if number >= pages // 3 and (fate := chance.random()) < 0.5:
            answers[f"/{number}"] = page_html(f"copy {chance.randrange(3)}", "otter " * 9) if fate < 0.4 else None
    return answers | {"/": page_html("/", links=["/0"])}


def crawl(site, runs):
    def run(run_id):
        frontier, visits, chance = PassFrontier(run_id, [site.row.id], {}), [], random.Random(run_id)
        worker = BacklogWorker()
        while not (batch := exchange(frontier, visits, Capacity(chance.randint(1, 4), Counter()))).finished:
            visits = [site.visit(ticket) for ticket in batch.tickets]
            if visits and chance.random() < 0.4:
                worker.elect_and_log(wait=False)
                worker.merge(chance.randrange(16), wait=False)
        refresh_all()
        connection.close()

    site.begin()
    site.frontier.lease(Capacity(0, Counter()))  # gives `visit` the site's plan
    with ThreadPoolExecutor(runs) as pool:
        list(pool.map(run, range(1, runs + 1)))
    return stored_rows()


@pytest.mark.parametrize("seed", range(2))
def test_four_runs_end_each_pass_as_one_does(new_installation, seed):
    ends = []
    for database, runs in (("sqlite", 1), ("postgresql", 4)):
        orbweave = new_installation(database).set(pages_per_word=3)
        site = HandFedSite(0)
        for version in range(3):
            site.answers = version_of_a_site(seed, version)
            ends.append(crawl(site, runs) | {"found": set(orbweave.search("otter", limit=50))})
    assert ends[0]["copies"] != ends[1]["copies"] != ends[2]["copies"]
    assert ends[3:] == ends[:3]
    assert not Backlog.objects.exists()


def write_beside_others(pages):
    with locking.sharing():
        ingest([outcome_of(path, html) for path, html in pages.items()])


@contextmanager
def left_open(write):
    """The write is made in another connection, and commits when the block ends."""
    has_written, may_commit = threading.Event(), threading.Event()

    def hold():
        with locking.sharing():
            write()
            has_written.set()
            may_commit.wait(60)
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(hold)
        assert has_written.wait(60), held.exception()
        try:
            yield
        finally:
            may_commit.set()
    held.result()


def test_a_write_waits_for_no_other_and_copies_written_at_once_still_meet(new_installation):
    orbweave, copy = new_installation("postgresql"), page_html(1, "otter")
    store({"/first": page_html(2, "otter")})
    connection.cursor().execute("SET lock_timeout = '1s'")

    with left_open(lambda: write_beside_others({"/a": copy})):
        write_beside_others({"/a-copy": copy})
        refresh_all()
        assert set(orbweave.search("otter")) == {"/first", "/a-copy"}

    refresh_all()
    assert set(orbweave.search("otter")) == {"/first", "/a"}
    assert {each.url.address for each in Word.objects.get(text="otter").ranks.all()} == {
        ORIGIN + "/first",
        ORIGIN + "/a",
    }


def test_one_run_holds_the_elections_and_another_takes_over_when_it_stops(new_installation, monkeypatch):
    new_installation("postgresql")
    monkeypatch.setattr(backlog_worker, "SECONDS_BETWEEN_ELECTIONS", 0)
    one, other, paths = BacklogWorker(), BacklogWorker(), iter(range(9))

    def elects(run):
        write_beside_others({f"/{(number := next(paths))}": page_html(number, "otter")})
        before = changes.head()
        run.keep_up()
        return changes.head() != before

    assert elects(other)
    assert [elects(run) for run in (one, other, one, other)] == [True, False, True, False]
    assert elects(other)


def test_the_only_writer_does_not_overtake_the_backlog(new_installation):
    new_installation("postgresql")
    write_beside_others({"/a": page_html(1, "otter")})
    store({"/a": page_html(1, "walrus")})
    assert list(Word.objects.filter(text__in=ANIMALS).values_list("text", "ranks__matches")) == [("walrus", 1)]


def test_a_phrase_that_is_listed_while_its_page_is_in_the_backlog_is_ranked(new_installation):
    new_installation("postgresql")
    write_beside_others({"/a": page_html(1, "sea otter")})
    dictionary.add_words(["sea otter"])
    refresh_all()
    assert Word.objects.get(text="sea otter").ranks.get().matches == 1


def test_a_refresh_leaves_nothing_in_the_backlog_though_it_rewrites_pages(new_installation):
    new_installation("postgresql")
    site = HandFedSite(12)
    site.answers |= {path: page_html(path, "<p>Printed on recycled otters since long ago.</p>") for path in site.paths}
    site.crawl()
    refresh_all()
    assert any(document.repeated for _, document in content.documents_of(set(Url.objects.values_list("id", flat=True))))
    assert not Backlog.objects.exists()


def test_an_edit_logs_only_the_pages_whose_link_text_it_changes(on_each_database):
    store({"/a": page_html("a"), "/b": page_html("b"), "/": page_html(1, links=[("/a", "otter"), ("/b", "seal")])})
    before = changes.head()
    store({"/": page_html(1, "<p>Moves the links down.</p>", links=[("/a", "otter"), ("/b", "walrus")])})
    assert set(changes.urls_between(before, changes.head())) == {stable_id(ORIGIN + path) for path in ("/", "/b")}
    assert not Url.objects.filter(links_pending=True).exists()
