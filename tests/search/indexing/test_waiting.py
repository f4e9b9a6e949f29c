"""An import is seen whole from its commit on, and no search waits for an index to be written."""

import pytest

from searchsite.corpus.db.locking import writing
from searchsite.corpus.writing import changes
from searchsite.errors import OrbweaveError
from searchsite.search import engine
from searchsite.search.backends import backend
from searchsite.search.backends.embedded import storage
from searchsite.search.indexing import indexer, opening
from tests.support.corpus import store
from tests.support.web_server import page_html

OLD = {f"/{n}": page_html(n, "gazelle") for n in range(10)}
NEW = {"/0": page_html(0, "impala"), "/1": None}


def totals():
    return engine.search("gazelle").total, engine.search("impala", mend=False).total


def test_a_prepared_index_is_seen_at_the_commit_even_while_the_index_is_locked(orbweave):
    store(OLD)
    with writing():
        store(NEW, refresh=False)
        changes.log_barrier()
        indexer.prepare()
        assert backend().reader().size == 10
    with backend().lock():
        assert totals() == (8, 1)


def test_one_whose_transaction_was_rolled_back_is_never_seen(orbweave):
    def fail_to_import():
        with writing():
            store(NEW, refresh=False)
            changes.log_barrier()
            indexer.prepare()
            raise KeyError

    store(OLD)
    with pytest.raises(KeyError):
        fail_to_import()
    store({"/more": page_html("more", "gazelle")})
    assert totals() == (11, 0)
    assert len([path for path in storage.root().iterdir() if path.is_dir()]) == 1


def test_another_machine_answers_from_its_old_index_until_it_has_caught_up(orbweave, monkeypatch):
    monkeypatch.setattr(opening, "SECONDS_FOR_A_SMALL_JOB", 0.01)
    store(OLD)
    with writing():
        store(NEW, refresh=False)
        changes.log_barrier()
    with backend().lock():  # as during a long rebuild
        assert totals() == (9, 0)  # a deletion holds at once
    with opening._catching_up:
        assert totals() == (8, 1)


def test_while_one_search_rebuilds_a_lost_index_the_others_are_told_so(orbweave, monkeypatch):
    monkeypatch.setattr(opening, "SECONDS_FOR_A_SMALL_JOB", 0.01)
    store(OLD)
    (storage.root() / "current.json").unlink()
    with opening._repairing, pytest.raises(OrbweaveError, match="being rebuilt"):
        totals()
    assert totals() == (10, 0)
