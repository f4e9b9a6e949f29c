"""Nothing is lost when OpenSearch fails in the middle of a write, or an indexer does."""

import sys
import threading
import time

import pytest

from benchmarks.services import wait_for
from searchsite.corpus.db.locking import writing
from searchsite.corpus.writing import changes
from searchsite.corpus.writing.changes import Position
from searchsite.errors import OrbweaveError
from searchsite.search import engine, refresh
from searchsite.search.backends import backend
from searchsite.search.backends.interface import IndexUnavailableError
from searchsite.search.backends.opensearch import bulk
from searchsite.search.indexing import indexer
from tests.search.backends.test_contract import ENTRIES, FIRST, SECOND, count, entry, word
from tests.search.indexing.test_waiting import NEW, OLD, totals
from tests.support.corpus import store
from tests.support.opensearch import ONE_SERVER, ask

pytestmark = ONE_SERVER
WALRUSES = [entry(n, "walrus") for n in range(10, 30)]
BUSY = {"status": 429, "error": {"type": "rejected_execution_exception"}}


@pytest.fixture
def index(gateway, in_opensearch, new_installation):
    new_installation(None, **in_opensearch)
    backend().rebuild(ENTRIES, FIRST)
    return backend()


def name_of(environment):
    return environment["OPENSEARCH_URL"].rpartition("/")[2]


def test_what_a_busy_cluster_turns_down_is_sent_again(index, gateway, monkeypatch):
    sizes = []

    def take_few(request):
        if "_bulk" not in request.path:
            return None
        lines = request.body.splitlines(keepends=True)
        sizes.append(len(lines) // 2)
        if len(sizes) <= 2:
            return (429, 503)[len(sizes) - 1], {}
        status, answer = gateway.pass_on(request, b"".join(lines[:16]))
        return status, {"items": answer["items"] + [{"index": BUSY}] * (len(lines[16:]) // 2)}

    monkeypatch.setattr(bulk, "PAUSES", [0] * 9)
    gateway.meddle = take_few
    index.apply([], WALRUSES, SECOND)
    assert (sizes, count(index.reader(), word("walrus"))) == ([20, 20, 20, 12, 4], 20)


def test_a_request_that_is_too_large_is_split(index, gateway):
    gateway.meddle = lambda request: "_bulk" in request.path and request.body.count(b"\n") > 12 and (413, {})
    index.apply([], WALRUSES, SECOND)
    assert (count(index.reader(), word("walrus")), list(index.unsettled())) == (20, [])


def test_if_it_stays_busy_the_position_stays_too(index, gateway, monkeypatch):
    monkeypatch.setattr(bulk, "PAUSES", [0])
    gateway.meddle = lambda request: "_bulk" in request.path and (429, {})
    with pytest.raises(IndexUnavailableError, match="overloaded"):
        index.apply([1], WALRUSES, SECOND)
    assert (index.position(), index.reader().size) == (FIRST, 7)


def test_a_refused_page_keeps_no_other_out_and_is_tried_again(index, caplog):
    index.apply([8], [entry(8, "walrus", depth="deep"), *WALRUSES], SECOND)
    assert (index.position(), count(index.reader(), word("walrus")), list(index.unsettled())) == (SECOND, 20, [8])
    assert "refuses the page with the id 8" in caplog.text
    index.apply([8], [entry(8, "walrus")], SECOND)
    assert (count(index.reader(), word("walrus")), list(index.unsettled())) == (21, [])


@pytest.mark.parametrize("whole", [False, True])
def test_an_indexer_that_lost_its_lock_undoes_nothing(index, opensearch, in_opensearch, whole):
    def overtaken():
        index.apply([1], [entry(1, "newer")], Position(3, 33))
        yield entry(1, "older")

    with pytest.raises(IndexUnavailableError):
        index.rebuild(overtaken(), SECOND) if whole else index.apply([1], overtaken(), SECOND)
    assert (index.position(), index.reader().has(word("newer"))) == (Position(3, 33), True)
    assert len(ask(opensearch, "GET", f"/{name_of(in_opensearch)}*")) == 1


def test_a_late_indexer_brings_back_no_page_whose_deletion_is_forgotten(index, opensearch, in_opensearch):
    def overtaken():
        index.apply([1], [], Position(3, 33))
        ask(opensearch, "PUT", f"/{name_of(in_opensearch)}/_settings", {"gc_deletes": "0s"})
        time.sleep(0.5)  # OpenSearch's clock moves in steps of 0.2 seconds
        yield entry(1, "older")

    with pytest.raises(IndexUnavailableError):
        index.apply([1], overtaken(), SECOND)
    index.apply([], [], Position(4, 44))
    assert not index.reader().has(word("older"))


def test_an_index_that_is_already_there_comes_to_remember_deletions(index, opensearch, in_opensearch):
    settings = f"/{name_of(in_opensearch)}/_settings"
    ask(opensearch, "PUT", settings, {"gc_deletes": None})
    bulk._remember_deletions.cache_clear()  # as in a new process
    index.apply([1], [], SECOND)
    assert [each["settings"]["index"]["gc_deletes"] for each in ask(opensearch, "GET", settings).values()] == ["1h"]


def test_searches_go_on_through_a_rebuild_which_leaves_one_index(index, opensearch, in_opensearch, monkeypatch):
    def entries():
        yield from WALRUSES
        assert (count(index.reader(), word("otter")), count(index.reader(), word("walrus"))) == (2, 0)

    monkeypatch.setattr(bulk, "BYTES_A_REQUEST", 5000)
    before, name = index.reader(), name_of(in_opensearch)
    index.rebuild(entries(), SECOND)
    assert (count(before, word("walrus")), index.reader().size) == (20, 20)
    [only] = ask(opensearch, "GET", f"/{name}*").values()
    assert (name in only["aliases"], only["settings"]["index"]["number_of_shards"]) == (True, "2")


@pytest.mark.parametrize("status", [404, 503])
def test_a_search_that_meets_the_switch_of_the_alias_is_answered(index, gateway, status):
    answers = [(status, {"error": {"type": "index_not_found_exception"}})] * (2 if status == 503 else 1)
    gateway.meddle = lambda request: answers and answers.pop()  # the client itself tries a 503 twice
    assert index.reader().size == 7


def test_another_programs_index_is_left_alone(opensearch, in_opensearch, new_installation):
    name = name_of(in_opensearch)
    ask(opensearch, "PUT", f"/{name}.theirs", {"aliases": {name: {}}})
    new_installation(None, **in_opensearch)
    with pytest.raises(OrbweaveError, match="another index by the name"):
        backend().rebuild(ENTRIES, FIRST)
    assert list(ask(opensearch, "GET", f"/{name}*")) == [f"{name}.theirs"]


def test_an_import_is_seen_at_its_commit_and_never_if_it_is_rolled_back(in_opensearch, new_installation):
    def import_pages(then=lambda: None):
        with writing():
            store(NEW, refresh=False)
            changes.log_barrier()
            indexer.prepare()
            then()

    new_installation(**in_opensearch)
    store(OLD)
    with pytest.raises(ZeroDivisionError):
        import_pages(then=lambda: 1 / 0)
    assert totals() == (10, 0)
    store({"/other": "<p>zebra"})
    assert totals() == (10, 0)
    import_pages()
    with backend().lock():
        assert totals() == (8, 1)


def test_a_deleted_index_is_rebuilt_and_reindex_replaces_one_without_its_shards(
    opensearch, in_opensearch, new_installation
):
    new_installation(**in_opensearch)
    store(OLD)
    name = name_of(in_opensearch)
    ask(opensearch, "DELETE", f"/{name}.*")
    assert totals() == (10, 0)
    # A shard that has files on a node is started again whatever the settings, so this index never gets any.
    ask(opensearch, "DELETE", f"/{name}.*")
    without_shards = {"settings": {"routing.allocation.enable": "none"}, "aliases": {name: {}}}
    ask(opensearch, "PUT", f"/{name}.0123456789ab?wait_for_active_shards=0", without_shards)
    with pytest.raises(IndexUnavailableError):
        engine.search("gazelle")
    refresh.rebuild_all()
    assert totals() == (10, 0)
    assert f"{name}.0123456789ab" not in ask(opensearch, "GET", f"/{name}*")


def test_one_machine_indexes_at_a_time_and_a_killed_one_lets_go(in_opensearch, new_installation):
    one = new_installation("postgresql", **in_opensearch)
    holds = "with backend().lock(): print('held', flush=True); time.sleep(600)"
    start = "from searchsite.startup import load_django; load_django(); from searchsite.search.backends import backend"
    holder = one.start(sys.executable, "-c", f"import time\n{start}\n{holds}")
    wait_for(lambda: "held" in holder.output()[0])
    new_installation(None, DATABASE_URL=one.environment["DATABASE_URL"], **in_opensearch)
    store(OLD, refresh=False)
    other = threading.Thread(target=indexer.catch_up)
    other.start()
    other.join(2)
    assert (other.is_alive(), backend().position()) == (True, None)
    holder.kill_group()
    other.join(60)
    assert totals() == (10, 0)


def test_a_server_that_is_killed_during_a_rebuild_loses_nothing(
    opensearch, in_opensearch, new_installation, monkeypatch
):
    def entries():
        yield from WALRUSES[:10]
        opensearch.kill()
        opensearch.start(wait=False)
        yield from WALRUSES[10:]

    monkeypatch.setattr(bulk, "BYTES_A_REQUEST", 1)
    monkeypatch.setattr(bulk, "PAUSES", [0.5] * 600)
    new_installation(None, **in_opensearch)
    try:
        backend().rebuild(entries(), FIRST)
    finally:
        opensearch.wait_until_ready()
    assert count(backend().reader(), word("walrus")) == 20
