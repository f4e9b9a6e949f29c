"""With OpenSearch, the rough search by meaning runs in PostgreSQL if that has pgvector."""

import pytest
from django.db import connection

from searchsite.operations.backups import back_up, restore
from searchsite.search import refresh
from searchsite.search.vectors import pgvector_index
from searchsite.search.vectors.availability import current_space
from searchsite.search.vectors.sign_index import SignIndex
from searchsite.text.ids import stable_id
from tests.search.vectors.test_changing_models import change_the_model
from tests.search.vectors.test_embedding import PAGES, found
from tests.support.corpus import ORIGIN, store
from tests.support.embeddings import embed
from tests.support.opensearch import ONE_SERVER

pytestmark = ONE_SERVER


def tables():
    return [name for name in connection.introspection.table_names() if name.startswith(pgvector_index.PREFIX)]


def nearest(text, among=None):
    space = current_space()
    return space.roughly_near(space.encode(text)[0], 300, among)


def ids(*paths):
    return [stable_id(ORIGIN + path) for path in paths]


def test_it_follows_the_vectors_through_changes_a_restore_and_another_model(
    pgvector, in_opensearch, new_installation, embedding_server, monkeypatch
):
    orbweave = new_installation(None, DATABASE_URL=pgvector.url()).set(
        embeddings=embedding_server.url, embeddings_model="tiny"
    )
    orbweave.manage("migrate")
    store(PAGES | {"/manual": "<title>Manual</title><h2>One</h2><p>first</p><h2>Two</h2><p>violin cello</p>"})
    embed()
    in_memory = nearest("violin cello"), nearest("automobile repair")
    assert tables() == []

    orbweave.environment |= in_opensearch
    orbweave.activate()
    refresh.rebuild_all()
    monkeypatch.delattr(SignIndex, "follow")
    assert (nearest("violin cello")[0], nearest("automobile repair")[0]) == (in_memory[0][0], in_memory[1][0])
    assert (sorted(nearest("violin")), found()) == (sorted(in_memory[0]), ["/car"])
    assert nearest("physician", ids("/x", "/doctor")) == ids("/doctor", "/x")

    back_up(orbweave.folder / "backup")
    store({"/car": None, "/x": "<title>car</title>mend the car"})
    embed()
    assert (len(nearest("automobile repair")), found()) == (3, ["/x"])
    restore(orbweave.folder / "backup")
    assert (embed(), len(nearest("automobile repair")), found()) == (0, 4, ["/car"])

    before, embedding_server.size = tables(), 130
    assert (embed(), found(), len(tables()), tables() == before) == (4, ["/car"], 1, False)


def test_the_old_models_table_serves_until_the_new_vectors_are_made(
    pgvector, in_opensearch, new_installation, shared_models, embedding_server, monkeypatch
):
    orbweave = new_installation(None, DATABASE_URL=pgvector.url(), **in_opensearch)
    orbweave.manage("migrate")
    monkeypatch.delattr(SignIndex, "follow")
    change_the_model(orbweave, shared_models, embedding_server, monkeypatch)
    assert len(tables()) == 1


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_without_it_they_stay_in_memory(database, in_opensearch, new_installation, embedding_server, monkeypatch):
    monkeypatch.setattr(pgvector_index, "OLDEST_VERSION", [99])  # in case this machine's PostgreSQL has the extension
    new_installation(database, **in_opensearch).set(embeddings=embedding_server.url, embeddings_model="tiny")
    store(PAGES)
    assert (embed(), found(), tables()) == (3, ["/car"], [])
