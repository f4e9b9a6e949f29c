import pytest

from searchsite.search import engine
from searchsite.search.answers import cross_encoder
from searchsite.search.vectors.inference import model_files
from tests.search.answers.handbook import HANDBOOK
from tests.support.corpus import store
from tests.support.embeddings import with_models

pytestmark = pytest.mark.xdist_group("model")


def test_the_models_answer_in_other_words_than_the_pages(orbweave, shared_models):
    orbweave.set(embeddings="")
    with_models(orbweave, shared_models, cross_encoder.DEFAULT_MODEL)
    store(HANDBOOK)
    orbweave.manage("embed")

    assert "28 working days" in engine.search("how many vacation days do I get").quoted.text
    assert "4471" in engine.search("whom do I phone about a theft of my computer").quoted.text
    assert engine.search("how do I renew my parking permit").quoted is None
    assert engine.search("how many vacation days do I get", mode="words").quoted is None


def test_a_search_neither_fetches_nor_builds_the_cross_encoder(orbweave, shared_models, new_installation, monkeypatch):
    [folder] = with_models(orbweave, shared_models, cross_encoder.DEFAULT_MODEL)
    monkeypatch.setattr(model_files, "_download", lambda *_: pytest.fail("a search began a download"))
    for name in ("", str(folder)):
        installation = new_installation()
        installation.set(embeddings="", cross_encoder=name)
        store(HANDBOOK)

        assert "25th" in engine.search("when are salaries paid").quoted.text
        assert (cross_encoder.ready_model(), list(installation.home.glob("models/graphs/*"))) == (None, [])


def test_a_cross_encoder_that_cannot_be_had_costs_one_line(orbweave, embedding_server):
    orbweave.set(embeddings=embedding_server.url, cross_encoder="/no/such/folder")
    store(HANDBOOK)

    assert "check ORBWEAVE_CROSS_ENCODER" in orbweave.manage("embed").err
    assert "25th" in engine.search("when are salaries paid").quoted.text
