"""Running the graph, with a window to each thread."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from aes_lightning.encoders.pretrained.int8.files import COUNTS_FROM_PADDING
from aes_lightning.encoders.pretrained.int8.graph import INPUT, Graph
from aes_lightning.encoders.pretrained.loading import (
    PretrainedSettings,
    check_window,
    layers_to_use,
)
from aes_lightning.errors import InputError


class Int8Model:
    def __init__(
        self,
        settings: PretrainedSettings,
        config: Mapping[str, Any],
        tensors: Mapping[str, Tensor],
        tokenizer: Any,
    ) -> None:
        def weights(name: str) -> NDArray[np.float32]:
            if name not in tensors:
                raise InputError(
                    f"The pretrained model {settings.model} has no weights for {name}."
                )
            return tensors[name].cpu().float().numpy()

        self.tokenizer = tokenizer
        self._words, positions, kinds = (
            weights(f"embeddings.{own}_embeddings.weight")
            for own in ("word", "position", "token_type")
        )
        first = (
            config.get("pad_token_id", 1) + 1 if COUNTS_FROM_PADDING[config["model_type"]] else 0
        )
        self._positions = positions[first:] + kinds[0]
        check_window(settings, len(self._positions))
        graph = Graph(config, weights, layers_to_use(settings, config["num_hidden_layers"]))
        self._session = _session(graph.model(graph.states))

    def states(self, windows: Sequence[list[int]]) -> Iterator[NDArray[np.float32]]:
        """Each window's `[tokens, width]` states in the last layer.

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


def _session(model: bytes) -> Any:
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
