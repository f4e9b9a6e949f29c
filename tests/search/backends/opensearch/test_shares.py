"""Processes that catch up at the same time share the pages, and nothing depends on any one of them."""

import sys
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress

import pytest
from django.db import connection

from benchmarks.services import wait_for
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Change
from searchsite.corpus.writing import changes
from searchsite.search import engine
from searchsite.search.backends import backend
from searchsite.search.backends.interface import IndexUnavailableError, Search
from searchsite.search.backends.opensearch import shares
from searchsite.search.backends.opensearch.indexes import Indexes
from searchsite.search.indexing import indexer
from searchsite.search.indexing.entries import entries_of
from searchsite.text.ids import stable_id
from tests.search.backends.opensearch.test_writing import name_of
from tests.search.backends.test_contract import count, word
from tests.support.corpus import ORIGIN, store
from tests.support.opensearch import ONE_SERVER, ask
from tests.support.web_server import page_html

pytestmark = ONE_SERVER
PAGES_A_SHARE = 4
OLD = {f"/{n}": page_html(n, "otter") for n in range(40)}
NEW = {f"/{n}": page_html(n, "walrus " * n) for n in range(1, 16)} | {"/0": None}
KEPT = {stable_id(ORIGIN + path) for path in OLD if path != "/0"}
STALLING_INDEXER = f"""
import time
from searchsite.startup import load_django
load_django()
from searchsite.search.backends.opensearch import shares
from searchsite.search.indexing import indexer
shares.PAGES_A_SHARE = {PAGES_A_SHARE}
indexer.entries_of = lambda url_ids: (print("stalled", flush=True), time.sleep(600))
indexer.catch_up()
"""


@pytest.fixture
def behind(in_opensearch, new_installation, monkeypatch):
    """Makes an installation whose index has OLD and lacks NEW."""

    def make(database="postgresql", *, rebuild=False):
        installation = new_installation(database, **in_opensearch)
        store(OLD)
        store(NEW, refresh=False)
        monkeypatch.setattr(shares, "PAGES_A_SHARE", PAGES_A_SHARE)
        if rebuild:
            monkeypatch.setattr(indexer, "SHARE_WORTH_A_REBUILD", 0)
        return installation

    return make


def ids_of(pages):
    return {stable_id(ORIGIN + path) for path in pages}


def catch_up_in_a_thread():
    def run():
        try:
            indexer.catch_up()
        finally:
            connection.close()

    return ThreadPoolExecutor(1).submit(run)


def unwritten():
    with suppress(IndexUnavailableError):  # while a new index starts
        if state := Indexes(backend()._client).state_with_unwritten_shares():
            return state.job.unwritten
    return ()


def pages_with(*queries):
    return [set(each.ids) for each in backend().reader().search(*(Search(query, 100) for query in queries))]


def assert_is_current():
    assert (backend().position(), backend().reader().size) == (changes.head(), len(KEPT))
    assert pages_with(word("otter"), word("walrus")) == [KEPT - ids_of(NEW), KEPT & ids_of(NEW)]


@pytest.mark.parametrize(("database", "rebuild"), [("postgresql", False), ("postgresql", True), ("sqlite", False)])
def test_two_indexers_write_each_page_once(behind, monkeypatch, database, rebuild):
    def noting(url_ids):
        if threading.get_ident() not in read:
            both_have_a_share.wait(60)
        read[threading.get_ident()] += url_ids
        return entries_of(url_ids)

    behind(database, rebuild=rebuild)
    read, both_have_a_share = defaultdict(list), threading.Barrier(2)
    with monkeypatch.context() as patch:
        patch.setattr(indexer, "entries_of", noting)
        for each in [catch_up_in_a_thread(), catch_up_in_a_thread()]:
            each.result(60)
    one, other = read.values()
    assert sorted(one + other) == sorted(KEPT if rebuild else ids_of(NEW))
    assert_is_current()
    if rebuild:
        shared = backend().reader().scores(word("walrus"), 100), backend().reader().features(KEPT, [])
        with writing():  # nothing is shared from inside a transaction
            indexer.rebuild()
        assert (backend().reader().scores(word("walrus"), 100), backend().reader().features(KEPT, [])) == shared


@pytest.mark.parametrize(("killed", "rebuild"), [("holder", False), ("helper", True)])
def test_a_killed_process_loses_nothing_and_nothing_shows_before_its_share_is_written(
    behind, monkeypatch, killed, rebuild
):
    def once_the_other_has_stalled(url_ids):
        stalled.wait(60)
        return entries_of(url_ids)

    installation, stalled = behind(rebuild=rebuild), threading.Event()
    before = backend().position()
    monkeypatch.setattr(indexer, "entries_of", once_the_other_has_stalled)
    if killed == "helper":
        survivor = catch_up_in_a_thread()
        wait_for(unwritten)
    victim = installation.start(sys.executable, "-c", STALLING_INDEXER)
    wait_for(lambda: "stalled" in victim.output()[0])
    stalled.set()
    if killed == "holder":
        survivor = catch_up_in_a_thread()
    wait_for(lambda: len(unwritten()) == 1)

    assert (survivor.done(), backend().position(), backend().reader().size) == (False, before, 40)
    assert engine.search("otter").total == 39  # the deletion is urgent, so it holds already
    victim.kill_group()
    survivor.result(60)
    assert_is_current()


def test_one_that_lost_a_shares_lock_overwrites_nothing_newer(behind, monkeypatch, opensearch, in_opensearch):
    def overtaken(url_ids):
        older = list(entries_of(url_ids))
        monkeypatch.setattr(indexer, "entries_of", entries_of)
        store({entry.address: page_html("newer", "narwhal") for entry in older}, refresh=False)
        changed.extend(older)
        assert backend()._writer.help(indexer._pending_between)
        return older

    behind("sqlite")
    changed = []
    monkeypatch.setattr(shares, "tried_share_lock", lambda share: nullcontext(True))
    monkeypatch.setattr(indexer, "entries_of", overtaken)
    with pytest.raises(IndexUnavailableError):
        indexer.catch_up()
    ask(opensearch, "POST", f"/{name_of(in_opensearch)}/_refresh")
    assert ask(opensearch, "GET", f"/{name_of(in_opensearch)}/_count?q=text:narwhal")["count"] == len(changed) > 0


def test_nobody_helps_from_a_transaction_a_pruned_log_or_after_a_failure(gateway, behind, monkeypatch):
    def asking_for_help(url_ids):
        monkeypatch.setattr(indexer, "entries_of", entries_of)
        with writing():
            helped.append(backend()._writer.help(indexer._pending_between))
        helped.append(backend()._writer.help(indexer._pending_between))
        failing = backend()._writer
        gateway.meddle = lambda request: "_bulk" in request.path and (403, {})
        helped.append(failing.help(indexer._pending_between))
        gateway.meddle = lambda request: None
        helped.append(failing.help(indexer._pending_between))
        Change.objects.filter(id__lt=changes.head().id).delete()
        helped.append(backend()._writer.help(indexer._pending_between))
        return entries_of(url_ids)

    behind("sqlite")
    helped = []
    monkeypatch.setattr(indexer, "entries_of", asking_for_help)
    indexer.catch_up()
    assert helped == [False, True, False, False, False]
    assert_is_current()


def test_alone_a_share_costs_two_more_requests_and_its_refused_pages_are_kept(gateway, behind, monkeypatch):
    behind("sqlite")
    requests = []
    gateway.meddle = lambda request: requests.append((request.command, "_bulk" in request.path))
    with monkeypatch.context() as patch:
        patch.setattr(indexer, "entries_of", lambda url_ids: [e._replace(depth="deep") for e in entries_of(url_ids)])
        indexer.catch_up()
    assert (requests.count(("POST", True)), requests.count(("PUT", False))) == (4, 2 + 2 * 4)
    assert set(backend().unsettled()) == KEPT & ids_of(NEW)
    indexer.catch_up(verify=True)
    assert (count(backend().reader(), word("walrus")), list(backend().unsettled())) == (15, [])


@pytest.mark.parametrize("has_other_fields", [False, True])
def test_an_index_from_before_there_were_shares_is_carried_on_or_rebuilt(
    behind, opensearch, in_opensearch, has_other_fields
):
    behind("sqlite")
    path = f"/{name_of(in_opensearch)}/_doc/state"
    found = ask(opensearch, "GET", path)
    del (state := found["_source"]["state"])["job"]
    state["version"][0] += has_other_fields
    ask(opensearch, "PUT", path, {"state": state})
    indexer.catch_up()
    assert (ask(opensearch, "GET", path)["_index"] != found["_index"]) == has_other_fields
    assert_is_current()
