"""A DeBERTa-v3 in 8-bit integers, by the graph of `int8.py` with attention to relative positions.

Saved scorers depend on this arithmetic staying as it is.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from aes_lightning.encoders.pretrained.int8 import (
    INPUT,
    Graph,
    Int8Model,
    Weights,
    session_of,
    weights_in,
)
from aes_lightning.encoders.pretrained.loading import (
    PretrainedSettings,
    check_window,
    layers_to_use,
)

# The rows of the table of distances that a window uses, and which of those each two tokens have.
_ROWS, _DISTANCES = "rows", "distances"
_WORDS = "embeddings.word_embeddings.weight"
OF_V3 = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "relative_attention": True,
    "share_att_key": True,
    "type_vocab_size": 0,
}


def is_deberta_v3(config: Mapping[str, Any]) -> bool:
    has_our_parts = config.get("position_buckets", 0) > 0 and not config.get("conv_kernel_size")
    return has_our_parts and all(config.get(key) == value for key, value in OF_V3.items())


class Int8Deberta(Int8Model):
    def __init__(
        self, settings: PretrainedSettings, config: Mapping[str, Any], tensors: Mapping[str, Tensor]
    ) -> None:
        self._config = config
        check_window(settings, config["max_position_embeddings"])
        layers = layers_to_use(settings, config["num_hidden_layers"])
        graph = DebertaGraph(config, weights_in(tensors, settings.model), layers)
        self._session = session_of(graph.model(graph.states))
        # These are half of the weights. Left in their file, they are read only as words occur.
        self._table = tensors[_WORDS]

    def _of_window(self, ids: list[int]) -> NDArray[np.float32]:
        places, heads = np.arange(len(ids)), self._config["num_attention_heads"]
        rows = self._rows_of(np.arange(1 - len(ids), len(ids)))
        distances = np.tile(places[:, None] - places + len(ids) - 1, (heads, 1, 1))
        inputs = {INPUT: self._table[ids].float().numpy(), _ROWS: rows, _DISTANCES: distances}
        return self._session.run(None, inputs)[0]

    def _rows_of(self, distances: NDArray[np.int64]) -> NDArray[np.int64]:
        """Give a near distance a row to itself. Far ones share rows, on a log scale."""
        buckets = self._config["position_buckets"]
        near, furthest = buckets // 2, self._config["max_position_embeddings"] - 1
        share = np.log(abs(distances).clip(min=near) / near) / math.log(furthest / near)
        far = np.sign(distances) * (near + np.ceil(share * (near - 1)).astype(np.int64))
        return np.where(abs(distances) <= near, distances, far) + buckets


class DebertaGraph(Graph):
    _PROJECTIONS = ("query_proj", "key_proj", "value_proj")
    _INDEX_INPUTS = (_ROWS, _DISTANCES)

    def __init__(self, config: Mapping[str, Any], weights: Weights, layers: int) -> None:
        # In float64, so that the order in which a processor adds is lost in rounding to float32.
        table = weights("encoder.rel_embeddings.weight").astype(np.float64)
        spreads = np.sqrt(table.var(1, keepdims=True) + config["layer_norm_eps"])
        gain, shift = (weights(f"encoder.LayerNorm.{part}") for part in ("weight", "bias"))
        self._of_distances = (table - table.mean(1, keepdims=True)) / spreads * gain + shift
        super().__init__(config, weights, layers)

    def _logits(self, queries: str, keys: str, layer: str) -> str:
        """Add up how a token attends to another's content, to its distance, and from a distance."""
        far_queries, far_keys = (self._projected(layer, part) for part in self._PROJECTIONS[:2])
        scale = (3 * self._width / self._heads) ** -0.5
        logits = self._op("FusedMatMul", queries, keys, transB=1, alpha=scale)
        for left, right, axis in ((queries, far_keys, 2), (far_queries, keys, 1)):
            products = self._op("FusedMatMul", left, right, transB=1, alpha=scale)
            by_pair = self._op("GatherElements", products, _DISTANCES, axis=axis)
            logits = self._op("Add", logits, by_pair)
        return logits

    def _projected(self, layer: str, part: str) -> str:
        """Add the `[heads, distances, size]` queries or keys of a window's distances."""
        weight, bias = self._parameters(f"{layer}.attention.self.{part}")
        table = (self._of_distances @ weight.T.astype(np.float64) + bias).astype(np.float32)
        by_head = table.reshape(len(table), self._heads, -1).transpose(1, 0, 2)
        return self._op("Gather", np.ascontiguousarray(by_head), _ROWS, axis=1)
