"""Models from safetensors, against an ONNX export that PyTorch made."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tokenizers

from searchsite.search.vectors.encoders import NoModelError
from searchsite.search.vectors.inference import bert_graph
from searchsite.search.vectors.inference.tokenizing import tokenizer_in
from searchsite.search.vectors.inference.transformer import Transformer
from searchsite.search.vectors.storage import normalized
from tests.support.embeddings import with_models

pytestmark = pytest.mark.xdist_group("model")

MINILM, EXPORTED = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
CROSS_ENCODER, XLMR = "cross-encoder/ms-marco-MiniLM-L6-v2", "ibm-granite/granite-embedding-107m-multilingual"
TEXTS = ["Hot meals are served from noon until two.", "VACUUM reclaims storage. " * 30, "Wo ist das Café? 食堂在哪里 ꙮ"]


def test_a_built_graph_gives_the_states_of_an_export(orbweave, shared_models):
    built, exported = map(Transformer, with_models(orbweave, shared_models, MINILM, EXPORTED))
    for text in TEXTS:
        ours, theirs = built.states(text, 64), exported.states(text, 64)
        assert ours.shape == theirs.shape
        assert normalized(ours.mean(axis=0)) @ normalized(theirs.mean(axis=0)) > 0.97
        [first] = built.states(text, 64, first_only=True)
        assert normalized(first) @ normalized(ours[0]) > 0.995


def test_a_cross_encoder_gives_the_logits_that_its_makers_state(orbweave, shared_models):
    [model] = map(Transformer, with_models(orbweave, shared_models, CROSS_ENCODER))
    passages = (
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    )
    logits = np.concatenate([model.logits("How many people live in Berlin?", each) for each in passages])
    assert logits == pytest.approx([8.61, -4.32], abs=0.4)


def test_sentencepiece_gives_the_ids_of_the_tokenizer_file(orbweave, shared_models):
    [folder] = with_models(orbweave, shared_models, XLMR)
    tokenize, reference = tokenizer_in(folder), tokenizers.Tokenizer.from_file(folder / "tokenizer.json").compile()
    for texts in ([TEXTS[0]], [TEXTS[1]], [TEXTS[2]], TEXTS[:2], TEXTS[1:]):
        expected = reference.encode(texts if texts[1:] else texts[0], truncation=tokenizers.Truncation(64))
        assert tokenize(texts, 64).ids == list(expected.ids)


@pytest.fixture
def own_copy(orbweave, shared_models):
    """A model in a folder, and a home that has no graph of it."""
    [folder] = with_models(orbweave, shared_models, MINILM)
    shutil.copytree(folder, orbweave.folder / "copy", ignore=shutil.ignore_patterns("*.safetensors"))
    (orbweave.folder / "copy/model.safetensors").symlink_to(folder.resolve() / "model.safetensors")
    (orbweave.home / "models").unlink()
    return orbweave.folder / "copy"


def test_a_graph_is_built_once_and_one_that_was_cut_off_is_not_used(own_copy, monkeypatch):
    builds, write_graph = [], bert_graph.write_graph

    def write(config, weights, target):
        builds.append(target)
        if len(builds) == 1:
            target.write_text("half")
            raise OSError("No space left on device")
        write_graph(config, weights, target)

    monkeypatch.setattr(bert_graph, "write_graph", write)
    with pytest.raises(NoModelError, match="No space left"):
        Transformer(own_copy)
    with ThreadPoolExecutor() as pool:
        assert [model.states("a", 8).shape for model in pool.map(Transformer, [own_copy] * 3)] == [(3, 384)] * 3
    assert len(builds) == 2


@pytest.mark.parametrize("change", [{"model_type": "mpnet"}, {"hidden_act": "silu"}])
def test_another_architecture_is_refused(own_copy, change):
    (own_copy / "config.json").write_text(json.dumps(json.loads((own_copy / "config.json").read_text()) | change))
    with pytest.raises(NoModelError, match=r"is (mpnet|silu), so it needs ONNX weights"):
        Transformer(own_copy)
