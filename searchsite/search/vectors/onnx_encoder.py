"""A sentence model that runs in this process."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from searchsite.search.vectors.inference.model_files import POOLING, PROMPTS, settings_in
from searchsite.search.vectors.inference.transformer import Transformer, naming_failures
from searchsite.search.vectors.storage import Vectors, normalized
from searchsite.search.vectors.texts import SECTION_LENGTH

TOKENS_A_SECTION = 80  # the time goes by tokens, and code has many for its length


class OnnxEncoder:
    def __init__(self, folder: Path) -> None:
        self._model = Transformer(folder)
        with naming_failures(folder):
            self._takes_first_token = settings_in(folder / POOLING).get("pooling_mode_cls_token", False)
            prompts = settings_in(folder / PROMPTS).get("prompts") or {}
            self._query_prompt = prompts.get("query", "")
            self._passage_prompt = prompts.get("passage", prompts.get("document", ""))
            self._encode("a first try")

    def encode_passages(self, texts: Sequence[str]) -> Vectors:
        return normalized(np.array([self._encode(self._passage_prompt + text) for text in texts]))

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        return normalized(np.array([self._encode(self._query_prompt + text) for text in texts]))

    def _encode(self, text: str) -> Vectors:
        most = TOKENS_A_SECTION * (1 if len(text) <= SECTION_LENGTH + len(self._passage_prompt) else 2)
        return np.asarray(self._model.states(text, most, first_only=self._takes_first_token).mean(axis=0))
