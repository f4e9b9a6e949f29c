"""Turns the safetensors of a BERT, RoBERTa or XLM-R model into an ONNX graph with 8-bit weights.

The graph reads one text at a time, so it needs no padding and no mask.
"""

import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx  # also teaches numpy the bfloat16 that many weights are stored in
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")
FUSED = "com.microsoft"  # the domain of onnxruntime's own operators
ALIGNMENT = 65_536  # onnxruntime maps a tensor into memory if it starts at a page, on any system
ROWS_AT_ONCE = 8192
LARGEST_FACTOR = 63  # with all 8 bits, sums overflow on processors that have AVX2 and no VNNI


def write_graph(config_file: Path, weights_file: Path, target: Path) -> None:
    """The large tensors go into a file beside `target`, which all processes map into memory and share."""
    config = json.loads(config_file.read_bytes())
    for key, known in (("model_type", FAMILIES), ("hidden_act", ("gelu",)), ("position_embedding_type", ("absolute",))):
        if config.get(key, known[0]) not in known:
            raise ValueError(f"its {key} is {config[key]}, so it needs ONNX weights")
    with safe_open(weights_file, "numpy") as weights, target.with_suffix(".data").open("wb") as data:
        onnx.save(_Builder(config, weights, data).model(), target)


class _Builder:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, config: dict[str, Any], weights: Any, data: BinaryIO) -> None:
        self._config, self._weights, self._data = config, weights, data
        self._names = {_plain_name(name): name for name in weights.keys()}  # noqa: SIM118
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        states, layers = self._embeddings(), self._config["num_hidden_layers"]
        for number in range(layers):
            states = self._layer(f"encoder.layer.{number}", states, is_last=number == layers - 1)
        outputs = {"last_hidden_state": states}
        if any(name.endswith("ForSequenceClassification") for name in self._config.get("architectures") or ()):
            outputs["logits"] = self._classifier(states)
        self._nodes += [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        inputs = {"input_ids": [1, "tokens"], "token_type_ids": [1, "tokens"], "states_wanted": [1]}
        graph = helper.make_graph(
            self._nodes,
            "bert",
            [helper.make_tensor_value_info(name, TensorProto.INT64, shape) for name, shape in inputs.items()],  # type: ignore[arg-type]
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _embeddings(self) -> str:
        table, scales = _quantized(self._stored("embeddings.word_embeddings.weight"), 127)
        words = self._node("Cast", self._node("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        words = self._node("Mul", words, self._node("Gather", scales[:, None], "input_ids"))
        types = self._node("Gather", self._floats("embeddings.token_type_embeddings.weight"), "token_type_ids")
        # RoBERTa's positions start after the id of its padding.
        first = 0 if self._config["model_type"] == "bert" else self._config.get("pad_token_id", 1) + 1
        places = self._floats("embeddings.position_embeddings.weight")[None, first:]
        positions = self._leading(places, self._node("Shape", "input_ids", start=1))
        return self._normalized_sum("embeddings", self._node("Add", words, types), positions)

    def _layer(self, name: str, states: str, *, is_last: bool) -> str:
        projected = (self._dense(f"{name}.attention.self.{part}", states) for part in ("query", "key", "value"))
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *projected, domain=FUSED, num_heads=heads)
        if is_last:  # whoever reads only the first token's state saves most of this layer
            attended, states = self._leading(attended, "states_wanted"), self._leading(states, "states_wanted")
        attended = self._dense(f"{name}.attention.output.dense", attended)
        states = self._normalized_sum(f"{name}.attention.output", attended, states)
        # This norm makes a few numbers far larger than the rest, which would leave those no precision in 8 bits.
        gains = np.abs(self._floats(f"{name}.attention.output.LayerNorm.weight"))
        gains = np.maximum(gains / np.median(gains), 1)
        wide = self._dense(f"{name}.intermediate.dense", self._node("Mul", states, 1 / gains), gains)
        wide = self._node("Gelu", wide, domain=FUSED)
        return self._normalized_sum(f"{name}.output", self._dense(f"{name}.output.dense", wide), states)

    def _classifier(self, states: str) -> str:
        is_bert = self._config["model_type"] == "bert"
        pooler, last = ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
        first_token = self._node("Gather", states, np.array(0), axis=1)
        return self._exact_dense(last, self._node("Tanh", self._exact_dense(pooler, first_token)))

    def _dense(self, name: str, given: str, gains: NDArray[Any] | float = 1) -> str:
        weights, scales = _quantized(self._floats(f"{name}.weight") * gains, LARGEST_FACTOR)
        bias = self._floats(f"{name}.bias")
        return self._node("DynamicQuantizeMatMul", given, weights.T, scales, "", bias, domain=FUSED)

    def _exact_dense(self, name: str, given: str) -> str:
        return self._node("Gemm", given, self._floats(f"{name}.weight"), self._floats(f"{name}.bias"), transB=1)

    def _normalized_sum(self, name: str, one: str, other: str) -> str:
        scale, bias = self._floats(f"{name}.LayerNorm.weight"), self._floats(f"{name}.LayerNorm.bias")
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._node("LayerNormalization", self._node("Add", one, other), scale, bias, epsilon=epsilon)

    def _leading(self, states: str | NDArray[Any], tokens: str) -> str:
        return self._node("Slice", states, np.array([0]), tokens, np.array([1]))

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"value{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        if array.nbytes < ALIGNMENT:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        offset = self._data.seek(-self._data.tell() % ALIGNMENT, 1)
        self._data.write(np.ascontiguousarray(array).data)
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        for key, value in (("location", Path(self._data.name).name), ("offset", offset), ("length", array.nbytes)):
            tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return name

    def _stored(self, name: str) -> Any:
        if name not in self._names:
            raise ValueError(f"its weights lack {name}")
        return self._weights.get_tensor(self._names[name])

    def _floats(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._stored(name), np.float32)


def _plain_name(name: str) -> str:
    """A model with a head puts its family before each name, and old ones say gamma and beta."""
    return name.removeprefix("bert.").removeprefix("roberta.").replace(".gamma", ".weight").replace(".beta", ".bias")


def _quantized(matrix: NDArray[Any], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and a scale for each row. A large vocabulary is never held as floats all at once."""
    numbers, scales = np.empty(matrix.shape, np.int8), np.empty(len(matrix), np.float32)
    for start in range(0, len(matrix), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        floats = matrix[rows].astype(np.float32)
        scales[rows] = np.maximum(np.abs(floats).max(axis=1), 1e-9) / largest
        numbers[rows] = np.round(floats / scales[rows, None])
    return numbers, scales
