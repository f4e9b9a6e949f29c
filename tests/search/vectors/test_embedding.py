"""Making and keeping vectors, against an OpenAI-compatible server."""

import gc

import numpy as np
import pytest

from searchsite.corpus.models import Page
from searchsite.operations.backups import back_up, restore
from searchsite.search import engine, refresh
from searchsite.search.indexing import indexer
from searchsite.search.models import EmbeddedPage, Vector
from searchsite.search.vectors import embedding, server_encoder, space, storage
from searchsite.search.vectors.calibration import SENTENCES
from searchsite.search.vectors.encoders import NoModelError
from searchsite.search.vectors.progress import progress
from tests.support.corpus import ORIGIN, store
from tests.support.embeddings import embed

PAGES = {"/car": "<title>car</title>mend car", "/doctor": "<title>doctor</title>ask doctor", "/x": "<p>zebra quartz"}


@pytest.fixture
def server(embedding_server, orbweave):
    orbweave.set(embeddings=embedding_server.url, embeddings_model="tiny", embeddings_key="s3cret")
    store(PAGES)
    return embedding_server


def found(query="automobile repair"):
    return [result.url.removeprefix(ORIGIN) for result in engine.search(query, mend=False).results]


def pages_sent(server):
    texts, server.requests = [text for text in server.texts if text not in SENTENCES], []
    return texts


@pytest.mark.parametrize("job", [indexer.rebuild, embed])
def test_a_job_over_all_pages_leaves_none_to_the_garbage_collector(server, job):
    def pages_in_memory():
        return sum(type(each) is Page for each in gc.get_objects())

    gc.collect()
    before = pages_in_memory()
    gc.disable()
    try:
        job()
        assert pages_in_memory() == before
    finally:
        gc.enable()


def test_pages_are_found_by_words_at_once_and_by_meaning_once_embedded(on_each_database, embedding_server):
    on_each_database.set(embeddings=embedding_server.url, embeddings_model="tiny", embeddings_key="s3cret")
    store(PAGES)
    assert (found("mend car"), found(), embedding_server.requests) == (["/car"], [], [])
    assert (embed(), progress().embedded, found()) == (3, 3, ["/car"])
    path, key, body = embedding_server.requests[0]
    assert (path, key, body["model"]) == ("/v1/embeddings", "Bearer s3cret", "tiny")


def test_an_unchanged_passage_is_never_embedded_again(server, orbweave):
    def manual(last):
        return f"<title>Manual</title><h2>One</h2><p>first</p><h2>Two</h2><p>{last}</p>"

    store({"/manual": manual("second")})
    embed()
    pages_sent(server)
    refresh.rebuild_all()
    store({"/manual": manual("changed"), "/moved": PAGES["/car"], "/car": None})
    assert (embed(), pages_sent(server), found()) == (2, ["Manual. Two\nchanged"], ["/moved"])

    back_up(orbweave.folder / "backup")
    store({"/moved": None})
    embed()
    restore(orbweave.folder / "backup")
    assert (embed(), found()) == (0, ["/moved"])


def test_a_kill_loses_only_the_batch_that_was_under_way(server, monkeypatch):
    monkeypatch.setattr(embedding, "PAGES_AT_ONCE", 1)
    next(next(embedding.embedders()).embed())
    assert (progress().embedded, embed(), len(pages_sent(server))) == (1, 2, 3)


@pytest.mark.parametrize("change", [{"seed": 1}, {"size": 130}, {"seed": 2, "offset": 2.0}])
def test_another_model_under_the_same_name_embeds_anew(server, change):
    embed()
    assert found() == ["/car"]
    vars(server).update(change)
    assert (embed(), EmbeddedPage.objects.count()) == (3, 3)
    assert (found(), found("unrelated question")) == (["/car"], [])


def test_a_hidden_page_is_sent_to_no_model_until_it_is_shown_again(server, orbweave):
    orbweave.manage("takedowns", "add", ORIGIN + "/x", "--reason", "case 12")
    assert (embed(), [text for text in pages_sent(server) if "zebra" in text]) == (2, [])
    orbweave.manage("takedowns", "remove", "1")
    assert (embed(), ["zebra" in text for text in pages_sent(server)]) == (1, [True])


def test_the_vectors_of_a_server_that_is_no_longer_named_are_not_used_and_then_removed(server, orbweave, monkeypatch):
    embed()
    orbweave.set(embeddings_model="other")
    assert (progress().embedded, found()) == (0, [])
    monkeypatch.setattr(embedding, "UNUSED_ALWAYS_KEPT", 0)
    assert (embed(), Vector.objects.count(), found()) == (3, 3, ["/car"])


def test_a_server_gets_the_prefixes_and_a_new_one_for_passages_embeds_anew(server, orbweave):
    embed()
    orbweave.set(embeddings_query_prefix="query:", embeddings_passage_prefix="passage: ")
    server.requests = []
    assert embed() == 3
    assert all(text.startswith("passage: ") for text in server.texts)
    assert (found(), server.texts[-1]) == (["/car"], "query: automobile repair")


def test_requests_are_batched_and_tried_again(server, monkeypatch):
    monkeypatch.setattr(server_encoder, "TEXTS_A_REQUEST", 2)
    server.answers = [(503, {})]
    assert embed() == 3
    assert max(len(body["input"]) for *_, body in server.requests) == 2


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ((401, {"error": "s3cret is wrong"}), "answered 401: check its URL and ORBWEAVE_EMBEDDINGS_KEY"),
        ((200, {"data": []}), "a vector for each text"),
        ((200, {"data": [{"embedding": ["x"]}] * len(SENTENCES)}), "a vector for each text"),
        ((200, "a sign-in page"), "a vector for each text"),
    ],
)
def test_a_refusal_is_noted_for_the_dashboard_until_embedding_works(server, answer, problem):
    server.answers = [answer]
    with pytest.raises(NoModelError, match=problem):
        embed()
    assert (problem in progress().problem, "s3cret" in progress().problem) == (True, False)
    assert (embed(), progress().problem) == (3, "")


@pytest.mark.parametrize(
    "refusal", [(400, {}), (403, {}), (413, {}), (500, {}), (200, {"data": [{"embedding": None}]})]
)
def test_a_text_that_the_server_refuses_is_tried_shorter_and_else_lost_alone(server, refusal, caplog):
    server.refusal = lambda text: ("poison" in text or len(text) > 100) and refusal
    store({
        "/long": f"<p>{'mend car ' * 80}",
        "/part": "<title>car</title><h2>poison</h2><p>ivy</p><h2>mend</h2><p>car</p>",
        "/whole": "<title>poison</title>mend car",
    })  # fmt: skip
    assert (embed(), sorted(found()), progress().problem) == (6, ["/car", "/long", "/part"], "")
    assert found("poison ivy")[0] == "/part"
    assert "/whole" in found("mend car")
    assert f"refuses 1 of the 1 passages of {ORIGIN}/whole" in caplog.text
    pages_sent(server)
    assert (embed(), pages_sent(server)) == (0, [])


@pytest.mark.parametrize("status", [400, 429])
def test_a_server_that_comes_to_refuse_everything_or_is_busy_costs_no_page(server, status, monkeypatch):
    monkeypatch.setattr("urllib3.Retry.sleep", lambda *_: None)
    server.refusal = lambda text: (pages_are_sent() if status == 400 else text not in SENTENCES) and (status, {})

    def pages_are_sent():
        return not set(server.texts) <= set(SENTENCES)

    with pytest.raises(NoModelError, match=f"answered {status}"):
        embed()
    server.refusal = lambda text: None
    assert (embed(), found()) == (3, ["/car"])


def test_while_the_server_is_away_search_goes_on_by_words_and_leaves_it_alone(server, monkeypatch):
    embed()
    server.answers, server.requests = [(500, {})], []
    assert (found("mend automobile"), found(), len(server.requests)) == (["/car"], [], 1)
    monkeypatch.setattr(space, "SECONDS_AFTER_A_FAILURE", 0)
    assert found() == ["/car"]


def test_a_model_that_cannot_be_had_is_named(orbweave):
    (orbweave.folder / "broken").mkdir()
    for name in ("model.onnx", "tokenizer.json"):
        (orbweave.folder / "broken" / name).write_text("junk")
    for name, cause in (("absent", "there is no model at"), ("home", "needs the files"), ("broken", "cannot be run")):
        orbweave.set(embeddings=orbweave.folder / name)
        with pytest.raises(NoModelError, match=cause):
            embed()
    assert "broken cannot be run" in orbweave.manage("embed", status=1).last_line


def test_a_filter_finds_its_page_behind_many_nearer_ones(server, monkeypatch):
    monkeypatch.setattr("searchsite.search.vectors.meaning.ROUGHLY_NEAR", 5)
    store({f"/near/{n}": f"<title>car</title>mend car mend n{n}" for n in range(60)})
    store({"/far/away": "<title>car</title>mend it with some tape"})
    embed()
    assert found(f"automobile repair site:{ORIGIN}/far/") == ["/far/away"]


def test_storing_a_vector_hardly_changes_its_cosines():
    vectors = storage.normalized(np.random.default_rng(0).normal(size=(50, 384)))
    stored = storage.unpacked(list(map(storage.packed, vectors)))
    assert np.abs(stored @ vectors.T - vectors @ vectors.T).max() < 0.005
