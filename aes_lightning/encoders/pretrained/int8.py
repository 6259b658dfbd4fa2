"""A BERT or RoBERTa run on ONNX Runtime, with its matrix products in 8-bit integers.

Rounding to 8 bits turns a difference in the last bit of a float into one that shows in a score. So
the graph has only operators that give the same bits on any x86 processor with AVX2. Saved scorers
depend on this arithmetic staying as it is. To change it, add a new `precision`.
"""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor

from aes_lightning.encoders.pretrained.loading import (
    COUNTS_FROM_PADDING,
    PretrainedSettings,
    check_window,
    layers_to_use,
)
from aes_lightning.errors import InputError

INPUT = "embeddings"
Weights = Callable[[str], NDArray[np.float32]]

# Without VNNI, a processor adds two products in 16 bits, which 2 * 255 * 127 would overflow.
_LARGEST_WEIGHT = 63
# A few channels of each state are 50 times the rest, and would leave those only 3 or 4 levels. They
# stay in floats, as in Dettmers et al.'s LLM.int8().
_OUTLIERS = 8
_LOWEST_GELU = np.float32(-0.17)
_LAST_AXIS = np.array([-1])
_MICROSOFT = "com.microsoft"
_OF_MICROSOFT = ("FusedMatMul", "Gelu", "MatMulIntegerToFloat")


def weights_in(tensors: Mapping[str, Tensor], model: str) -> Weights:
    def weights(name: str) -> NDArray[np.float32]:
        if name not in tensors:
            raise InputError(f"The pretrained model {model} has no weights for {name}.")
        return tensors[name].cpu().float().numpy()

    return weights


class Int8Model:
    def __init__(
        self, settings: PretrainedSettings, config: Mapping[str, Any], tensors: Mapping[str, Tensor]
    ) -> None:
        weights = weights_in(tensors, settings.model)
        self._words, positions, kinds = (
            weights(f"embeddings.{part}_embeddings.weight")
            for part in ("word", "position", "token_type")
        )
        counts_from_padding = COUNTS_FROM_PADDING[config["model_type"]]
        first = config.get("pad_token_id", 1) + 1 if counts_from_padding else 0
        self._positions = positions[first:] + kinds[0]
        check_window(settings, len(self._positions))
        graph = Graph(config, weights, layers_to_use(settings, config["num_hidden_layers"]))
        self._session = session_of(graph.model(graph.states))

    def states(self, windows: Sequence[list[int]]) -> Iterator[NDArray[np.float32]]:
        """Yield each window's `[tokens, width]` states in the last layer.

        No window meets another, so its states are the same in any batch and on any number of
        threads. And no thread waits for another, so a busy core costs only its share.
        """
        pool = ThreadPoolExecutor(torch.get_num_threads())
        try:
            yield from pool.map(self._of_window, windows)
        finally:
            pool.shutdown(cancel_futures=True)

    def _of_window(self, ids: list[int]) -> NDArray[np.float32]:
        return self._session.run(None, {INPUT: self._words[ids] + self._positions[: len(ids)]})[0]


class Graph:
    """The model's layers as an ONNX graph, from a window's `[tokens, width]` summed embeddings.

    Each private method adds nodes, and returns the name of its result.
    """

    _PROJECTIONS = ("query", "key", "value")
    _INDEX_INPUTS: tuple[str, ...] = ()

    def __init__(self, config: Mapping[str, Any], weights: Weights, layers: int) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._weights, self._epsilon = weights, config.get("layer_norm_eps", 1e-12)
        self._width, self._heads = config["hidden_size"], config["num_attention_heads"]
        names = [f"encoder.layer.{number}" for number in range(layers)]
        # The outliers are the channels that the layer norms amplify most.
        norms = [f"{name}.{part}output.LayerNorm" for name in names for part in ("", "attention.")]
        gains = np.sum([abs(weights(f"{norm}.weight")) for norm in norms], axis=0)
        self._outliers = np.argsort(-gains, kind="stable")[:_OUTLIERS]
        self.states = self._norm(INPUT, "embeddings.LayerNorm")
        for name in names:
            self.states = self._feed_forward(self._attention(self.states, name), name)

    def model(self, *outputs: str) -> bytes:
        inputs = [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["tokens", self._width])]
        for name in self._INDEX_INPUTS:
            inputs.append(helper.make_tensor_value_info(name, TensorProto.INT64, None))
        ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "layers", inputs, ends, self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()

    def _attention(self, states: str, layer: str) -> str:
        """Add attention. The softmax is written out: the fused one adds otherwise with AVX-512."""
        size = self._width // self._heads
        names = [f"{layer}.attention.self.{part}" for part in self._PROJECTIONS]
        by_head = np.array([-1, self._heads, size])
        queries, keys, values = (
            self._op("Transpose", self._op("Reshape", projected, by_head), perm=[1, 0, 2])
            for projected in self._linear_of_states(states, *names)
        )
        logits = self._logits(queries, keys, layer)
        shares = self._op("Exp", self._op("Sub", logits, self._op("ReduceMax", logits, _LAST_AXIS)))
        sums = self._op("MatMul", shares, values)
        means = self._op("Div", sums, self._op("ReduceSum", shares, _LAST_AXIS))
        by_token = self._op("Transpose", means, perm=[1, 0, 2])
        joined = self._op("Reshape", by_token, np.array([-1, self._width]))
        weight, bias = self._parameters(f"{layer}.attention.output.dense")
        change = self._product(self._rounded(joined), weight, bias)
        return self._norm(self._op("Add", change, states), f"{layer}.attention.output.LayerNorm")

    def _logits(self, queries: str, keys: str, layer: str) -> str:
        size = self._width // self._heads
        return self._op("FusedMatMul", queries, keys, transB=1, alpha=size**-0.5)

    def _feed_forward(self, states: str, layer: str) -> str:
        [inner] = self._linear_of_states(states, f"{layer}.intermediate.dense")
        neurons = self._op("Gelu", inner)
        # Here the outliers are whole tokens, so each token is first brought to the same range.
        ranges = self._op("Sub", self._op("ReduceMax", neurons, _LAST_AXIS), _LOWEST_GELU)
        weight, bias = self._parameters(f"{layer}.output.dense")
        scaled = self._product(self._rounded(self._op("Div", neurons, ranges)), weight)
        change = self._op("Add", self._op("Mul", scaled, ranges), bias)
        return self._norm(self._op("Add", change, states), f"{layer}.output.LayerNorm")

    def _linear_of_states(self, states: str, *names: str) -> list[str]:
        is_ordinary = np.ones(self._width, np.float32)
        is_ordinary[self._outliers] = 0
        rounded = self._rounded(self._op("Mul", states, is_ordinary))
        outliers, results = self._op("Gather", states, self._outliers, axis=1), []
        for weight, bias in map(self._parameters, names):
            of_ordinary = self._product(rounded, weight * is_ordinary, bias)
            results.append(self._op("Gemm", outliers, weight[:, self._outliers].T, of_ordinary))
        return results

    def _rounded(self, values: str) -> list[str]:
        """Quantise values by this window's range, and name the integers, scale and zero."""
        names = [f"{values}.{part}" for part in ("integers", "scale", "zero")]
        self._nodes.append(helper.make_node("DynamicQuantizeLinear", [values], names))
        return names

    def _product(self, rounded: list[str], weight: NDArray, bias: NDArray | str = "") -> str:
        """Add a product in integers, in which each output has its own scale for its weights."""
        integers, scale, zero = rounded
        scales = abs(weight).max(1).clip(min=1e-12) / _LARGEST_WEIGHT
        whole = np.rint(weight / scales[:, None]).astype(np.int8).T
        return self._op("MatMulIntegerToFloat", integers, whole, scale, scales, zero, "", bias)

    def _norm(self, values: str, name: str) -> str:
        parameters = self._parameters(name)
        return self._op("LayerNormalization", values, *parameters, epsilon=self._epsilon)

    def _parameters(self, name: str) -> tuple[NDArray, NDArray]:
        return self._weights(f"{name}.weight"), self._weights(f"{name}.bias")

    def _op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add one node. Each input is an earlier result's name, or a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        result = f"{kind}{len(self._nodes)}"
        domain = _MICROSOFT if kind in _OF_MICROSOFT else ""
        self._nodes.append(helper.make_node(kind, names, [result], domain=domain, **attributes))
        return result

    def _constant(self, values: NDArray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name


@cache
def arithmetic() -> str:
    """Hash what a small made-up model gives here. Computers that round alike agree on it."""
    random, width = np.random.RandomState(0), 128

    def weights(name: str) -> NDArray[np.float32]:
        is_matrix = name.endswith(".weight") and "LayerNorm" not in name
        values = random.uniform(-0.2, 0.2, (width, width) if is_matrix else width)
        return (values + name.endswith("LayerNorm.weight")).astype(np.float32)

    graph = Graph({"hidden_size": width, "num_attention_heads": 2}, weights, layers=1)
    tokens = random.uniform(-1, 1, (77, width)).astype(np.float32)
    [states] = session_of(graph.model(graph.states)).run(None, {INPUT: tokens})
    return hashlib.sha256(states.tobytes()).hexdigest()[:16]


def session_of(model: bytes) -> Any:
    # Unless told not to before it starts, ONNX Runtime reports on its use to its makers.
    os.putenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Its rewrites of a graph differ by release and processor, and would change the rounding.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # A plan of memory is kept for each length of input, and windows have hundreds of lengths.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
