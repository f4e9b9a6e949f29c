"""A sentence model or a cross-encoder, on one core. Threads may share it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from filelock import FileLock
from numpy.typing import NDArray

from searchsite.process import home
from searchsite.search.vectors.encoders import NoModelError
from searchsite.search.vectors.inference.model_files import CONFIG, SAFETENSORS, weights_in
from searchsite.search.vectors.inference.tokenizing import tokenizer_in
from searchsite.text.ids import stable_id

GRAPH_VERSION = 2  # raise it when bert_graph writes something else


class Transformer:
    """It reads one text at a time. A batch is hardly faster on a CPU, and changes a quantized model's results."""

    def __init__(self, folder: Path, *, may_build: bool = True) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        with naming_failures(folder):
            weights = weights_in(folder)
            graph = _graph_of(weights, may_build) if weights and weights.name == SAFETENSORS else weights
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            self._tokenize = tokenizer_in(folder)
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self.pools_by_itself = "sentence_embedding" in outputs
        self._states = "sentence_embedding" if self.pools_by_itself else outputs[0]

    def states(self, text: str, most_tokens: int, *, first_only: bool = False) -> NDArray[np.float32]:
        """A row for each token, or a single row from a model that pools by itself."""
        wanted = 1 if first_only else most_tokens
        return np.atleast_2d(self._run(self._states, [text], most_tokens, wanted))[:wanted]

    def logits(self, query: str, passage: str, most_tokens: int = 256) -> NDArray[np.float32]:
        """A number for each of a classifier's labels. A cross-encoder has one: how well the passage answers."""
        return np.asarray(self._run("logits", [query, passage], most_tokens, 1))

    def token_count(self, text: str, most_tokens: int) -> int:
        """Without those that mark the start and the end."""
        return len(self._tokenize([text], most_tokens).ids) - len(self._tokenize([""], most_tokens).ids)

    def _run(self, output: str, texts: Sequence[str], most_tokens: int, states_wanted: int) -> Any:
        ids, types = self._tokenize(texts, most_tokens)
        given = {
            "input_ids": [ids],
            "token_type_ids": [types],
            "attention_mask": [[1] * len(ids)],
            "states_wanted": [states_wanted],
        }
        [[result]] = self._session.run([output], {name: np.array(given[name], np.int64) for name in self._inputs})
        return result


@contextmanager
def naming_failures(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime's errors share no other base
        raise NoModelError(f"the model in {folder} cannot be run: {' '.join(str(error).split())[:200]}") from None


def _graph_of(weights: Path, may_build: bool) -> Path:
    """Built once for each file of weights. It gets its name only when it is whole."""
    stat, graphs = weights.stat(), home.folder("models") / "graphs"
    folder = graphs / f"{stable_id(f'{GRAPH_VERSION} {stat.st_size} {stat.st_mtime_ns} {weights.parent.name}'):x}"
    if may_build and not folder.exists():
        graphs.mkdir(exist_ok=True)
        with FileLock(graphs / "building.lock"):
            if not folder.exists():
                from searchsite.search.vectors.inference.bert_graph import write_graph  # onnx is slow to import

                unfinished = graphs / "unfinished"
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                write_graph(weights.with_name(CONFIG), weights, unfinished / "model.onnx")
                unfinished.rename(folder)
    return folder / "model.onnx"
