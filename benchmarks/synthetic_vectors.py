"""Gives the stored pages vectors without running the model on them. Each lies near one of the generated questions, so
that every search has its full share of near pages to score."""

from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import generated
from searchsite.search.vectors.encoders import Model, chosen_models
from searchsite.startup import load_django

QUESTIONS = 450


class SyntheticPassages:
    def __init__(self, model: Model, queries: list[str]) -> None:
        self._model, self._chance = model.load(fetch=True), np.random.default_rng(0)
        self._topics = self.encode_queries(queries)

    def encode_queries(self, texts: Sequence[str]) -> Any:
        return self._model.encode_queries(texts)

    def spells_out(self, text: str) -> bool:
        return self._model.spells_out(text)

    def encode_passages(self, texts: Sequence[str]) -> Any:
        from searchsite.search.vectors.calibration import SENTENCES
        from searchsite.search.vectors.storage import normalized

        if texts == SENTENCES:
            return self._model.encode_passages(texts)
        topics = self._topics[self._chance.integers(len(self._topics), size=len(texts))]
        return normalized(topics + 1.7 * normalized(self._chance.normal(size=topics.shape)))


def embed() -> None:
    from searchsite.search.vectors import embedding

    model = chosen_models()[0]
    with patch.object(embedding, "PAGES_AT_ONCE", 1000):  # the usual few suit a real model
        sum(embedding.Embedder(model, SyntheticPassages(model, generated.questions(QUESTIONS))).embed())


if __name__ == "__main__":
    load_django()
    embed()
