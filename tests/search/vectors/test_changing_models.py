"""What a model's own files say, and what searches go by while another takes its place."""

import json

import pytest

from searchsite.search import engine
from searchsite.search.models import EmbeddedPage, EmbeddingModel
from searchsite.search.vectors import embedding
from searchsite.search.vectors.availability import current_space
from searchsite.search.vectors.encoders import ENGLISH_MODEL, Model, NoModelError, Prefixes
from searchsite.search.vectors.onnx_encoder import pooling_in, prefixes_in
from searchsite.search.vectors.progress import progress
from tests.support.corpus import ORIGIN, store
from tests.support.embeddings import embed, with_models

PAGES = {"/car": "<title>car</title>mend car", "/bike": "<title>Bicycles</title>Lock your bike in the shed."}


def write(folder, name, settings):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(settings))


@pytest.mark.parametrize(
    ("settings", "mode"),
    [
        ({}, "mean"),
        ({"pooling_mode": "cls"}, "cls"),
        ({"pooling_mode": ["max"]}, "max"),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "cls"),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, "mean"),
        ({"pooling_mode_lasttoken": True}, "lasttoken"),
    ],
)
def test_pooling_is_read_in_both_spellings(tmp_path, settings, mode):
    write(tmp_path, "1_Pooling/config.json", settings)
    assert pooling_in(tmp_path) == mode


@pytest.mark.parametrize(
    ("settings", "prefixes"),
    [
        ({"prompts": {"query": "q: ", "document": "d: "}}, ("q: ", "d: ")),
        ({"prompts": {"query": "q: "}, "default_prompt_name": None}, ("q: ", "")),
        ({"prompts": {"any": "a: "}, "default_prompt_name": "any"}, ("a: ", "a: ")),
    ],
)
def test_a_models_own_prompts_are_read(tmp_path, settings, prefixes):
    write(tmp_path, "config_sentence_transformers.json", settings)
    assert prefixes_in(tmp_path) == prefixes


@pytest.fixture
def folder(orbweave, shared_models):
    [english] = with_models(orbweave, shared_models, ENGLISH_MODEL)
    (orbweave.folder / "own").mkdir()
    for name in ("onnx", "tokenizer.json"):
        (orbweave.folder / "own" / name).symlink_to(english / name)
    return orbweave.folder / "own"


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("1_Pooling/config.json", {"pooling_mode": "weightedmean"}, "its pooling is weightedmean"),
        ("1_Pooling/config.json", {"pooling_mode_cls_token": True, "pooling_mode_max_tokens": True}, "cls and max"),
        ("modules.json", [{"type": "sentence_transformers.models.Dense"}], "a Dense module"),
    ],
)
def test_what_would_give_wrong_vectors_is_refused(folder, name, settings, cause):
    write(folder, name, settings)
    with pytest.raises(NoModelError, match=cause):
        Model(str(folder)).load()


def test_a_prefix_that_is_set_replaces_the_models_own(folder):
    expected = Model(str(folder)).load().encode_passages(["ask: otter", "own: otter"]).tolist()
    write(folder, "config_sentence_transformers.json", {"prompts": {"query": "own: ", "passage": "own: "}})
    encoder = Model(str(folder), prefixes=Prefixes(query="ask: ")).load()
    assert [*encoder.encode_queries(["otter"]).tolist(), *encoder.encode_passages(["otter"]).tolist()] == expected


def found(query):
    return [result.url.removeprefix(ORIGIN) for result in engine.search(query, mend=False).results]


def change_the_model(orbweave, shared_models, server, monkeypatch):
    """Only the real model knows what cycle parking is."""
    with_models(orbweave.set(embeddings=ENGLISH_MODEL), shared_models, ENGLISH_MODEL)
    store(PAGES)
    embed()
    orbweave.set(embeddings=server.url)
    assert found("cycle parking")[0] == "/bike"

    monkeypatch.setattr(embedding, "PAGES_AT_ONCE", 1)
    next(next(embedding.embedders()).embed())
    assert (progress().embedded, found("cycle parking")[0]) == (1, "/bike")

    assert (embed(), found("cycle parking"), found("automobile repair")) == (1, [], ["/car"])
    assert (EmbeddingModel.objects.count(), EmbeddedPage.objects.count()) == (1, 2)


def test_searches_go_by_the_old_model_until_the_new_vectors_are_made(
    orbweave, shared_models, embedding_server, monkeypatch
):
    change_the_model(orbweave, shared_models, embedding_server, monkeypatch)


def test_an_old_model_that_is_gone_gives_way_at_once(orbweave, folder, embedding_server):
    orbweave.set(embeddings=folder)
    store(PAGES)
    embed()
    (folder / "onnx").unlink()
    orbweave.set(embeddings=embedding_server.url)
    sum(next(embedding.embedders()).embed())
    assert (current_space().calibration.size, found("automobile repair")) == (embedding_server.size, ["/car"])
