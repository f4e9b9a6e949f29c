import shutil

import pytest

from searchsite.corpus.models import Change
from searchsite.corpus.writing import changes
from searchsite.search.backends.embedded import backend, storage, writer
from searchsite.search.indexing import indexer
from tests.support.corpus import store
from tests.support.web_server import page_html

PAGES = {f"/{n}": page_html(n, "gazelle") for n in range(10)}


def test_the_index_follows_changes_and_deletions_without_a_rebuild(on_each_database):
    store(PAGES)
    folder = storage.read_pointer().folder
    store({"/0": None, "/1": page_html(1, "impala", [("/2", "samovar")])})

    assert storage.read_pointer().folder == folder
    assert (on_each_database.search("impala"), on_each_database.api("search", q="gazelle")["total"]) == (["/1"], 8)
    assert set(on_each_database.search("samovar")) == {"/1", "/2"}

    store({"/1": page_html(1)})
    assert on_each_database.api("search", q="samovar impala")["missing"] == ["samovar", "impala"]
    assert on_each_database.api("suggest", q="impa")["suggestions"] == []


def test_a_rebuild_in_many_segments_has_every_page_once(orbweave, monkeypatch):
    monkeypatch.setattr(indexer, "PAGES_AT_ONCE", 1)
    monkeypatch.setattr(writer, "WORDS_A_SEGMENT", 1)
    store(PAGES)
    assert 1 < backend.EmbeddedBackend().reader().searcher.num_segments < len(PAGES)  # some were merged
    assert sorted(orbweave.search("gazelle")) == sorted(PAGES)


def test_storing_the_same_pages_again_changes_nothing(orbweave):
    store(PAGES)
    before = changes.head()
    store(PAGES)
    assert changes.head() == before


def flip_bytes(path, start=20):
    data = bytearray(path.read_bytes())
    data[start:60] = bytes(byte ^ 0x55 for byte in data[start:60])
    path.write_bytes(data)


DAMAGES = {
    "lost": lambda folder: shutil.rmtree(storage.root()),
    "no pointer": lambda folder: (storage.root() / "current.json").write_text("{"),
    "no list of segments": lambda folder: (folder / "meta.json").write_text("junk"),
    "cut short": lambda folder: [path.write_bytes(b"junk") for path in folder.glob("*.term")],
    "wrong lengths": lambda folder: [flip_bytes(path, 0) for path in folder.glob("*.fieldnorm")],
    "a file missing": lambda folder: [path.unlink() for path in folder.glob("*.idx")],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_search_rebuilds_an_index_that_is_damaged(orbweave, monkeypatch, damage):
    store(PAGES)
    monkeypatch.setattr(backend, "_opened", None)  # as in a process that has just started
    DAMAGES[damage](folder := storage.read_pointer().folder)
    assert orbweave.api("search", q="gazelle")["total"] == 10
    assert storage.read_pointer().folder != folder


def test_bytes_that_have_rotted_are_found_by_their_checksum(orbweave):
    store(PAGES)
    folder = storage.read_pointer().folder
    indexer.catch_up(verify=True)
    assert storage.read_pointer().folder == folder

    flip_bytes(next(folder.glob("*.pos")))
    indexer.catch_up(verify=True)
    assert storage.read_pointer().folder != folder


def test_an_index_from_another_database_is_rebuilt(new_installation):
    first = new_installation()
    store({"/first": "<p>gazelle</p>"})
    second = new_installation()
    store({"/second": "<p>gazelle</p>"})
    shutil.rmtree(second.home / "index")
    shutil.copytree(first.home / "index", second.home / "index")

    indexer.catch_up()
    assert second.search("gazelle") == ["/second"]


def test_an_index_that_is_behind_the_pruned_log_misses_no_page(orbweave):
    store(PAGES)
    store({"/missed": "<p>impala</p>"}, refresh=False)
    store({"/last": "<p>impala too</p>"}, refresh=False)
    Change.objects.exclude(id=changes.head().id).delete()

    indexer.catch_up()
    assert set(orbweave.search("impala")) == {"/missed", "/last"}
