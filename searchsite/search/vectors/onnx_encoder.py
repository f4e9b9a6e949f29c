"""A sentence model in ONNX, on one core."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers

from searchsite.search.vectors.encoders import NoModelError
from searchsite.search.vectors.model_files import POOLING, PROMPTS, TOKENIZER, weights_in
from searchsite.search.vectors.storage import Vectors, normalized
from searchsite.search.vectors.texts import SECTION_LENGTH

TOKENS_A_SECTION = 80  # the time goes by tokens, and code has many for its length


class OnnxEncoder:
    def __init__(self, folder: Path) -> None:
        onnxruntime.disable_telemetry_events()
        tokenizers.set_max_threads(1)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(folder / TOKENIZER).compile()
            self._session = onnxruntime.InferenceSession(weights_in(folder), options, ["CPUExecutionProvider"])
            self._takes_first_token = _settings(folder / POOLING).get("pooling_mode_cls_token", False)
            prompts = _settings(folder / PROMPTS).get("prompts") or {}
            self._query_prompt = prompts.get("query", "")
            self._passage_prompt = prompts.get("passage", prompts.get("document", ""))
            self._inputs = [each.name for each in self._session.get_inputs()]
            outputs = [each.name for each in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            self._encode("a first try")
        except Exception as error:  # onnxruntime's errors share no other base
            raise NoModelError(f"the model in {folder} cannot be run: {' '.join(str(error).split())[:200]}") from None

    def encode_passages(self, texts: Sequence[str]) -> Vectors:
        """One at a time. A batch is hardly faster on a CPU, and changes a quantized model's results."""
        return normalized(np.array([self._encode(self._passage_prompt + text) for text in texts]))

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        return normalized(np.array([self._encode(self._query_prompt + text) for text in texts]))

    def _encode(self, text: str) -> Any:
        most = TOKENS_A_SECTION * (1 if len(text) <= SECTION_LENGTH + len(self._passage_prompt) else 2)
        tokens = self._tokenizer.encode(text, padding=None, truncation=tokenizers.Truncation(most))
        ids = np.array([tokens.ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [[output]] = self._session.run([self._output], {name: given[name] for name in self._inputs})
        if output.ndim == 1:  # the model pools by itself
            return output
        return output[0] if self._takes_first_token else output.mean(axis=0)


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}
