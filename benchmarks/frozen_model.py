"""`hybrid`'s frozen model alone, for `hybrid_speed.py`. FILE has a column `essay`.

python benchmarks/frozen_model.py sentence-transformers FILE    its essays a second
python benchmarks/frozen_model.py profile FILE RATE             where our time goes
"""

import json
import os
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from onnx import TensorProto, helper, numpy_helper

from aes_lightning.encoders.pretrained.frozen import FrozenSettings
from aes_lightning.encoders.pretrained.int8 import INPUT, Graph
from aes_lightning.encoders.pretrained.loading import (
    exact_revision,
    folder_of,
    load_tokenizer,
    read_config,
    read_weights,
    window_encodings,
)
from aes_lightning.text.readings import READINGS
from aes_lightning.training.settings.composition import compose_settings

_KEYS = dict(compose_settings(["model=hybrid"]).encoder["parts"]["frozen"])
SETTINGS = FrozenSettings(**{key: value for key, value in _KEYS.items() if key != "name"})
FOLDER = folder_of(SETTINGS, exact_revision(SETTINGS))
TOKENIZER, CONFIG, LAYERS = load_tokenizer(FOLDER), read_config(FOLDER), SETTINGS.layers or 0
PARTS = {
    "int8 products": ("MatMulIntegerToFloat",),
    "attention": ("FusedMatMul", "MatMul", "Exp", "Transpose", "Reshape", "ReduceSum"),
    "outlier channels": ("Gather", "Gemm"),
    "GELU": ("Gelu",),
}


def sentence_transformers(essays: int, windows: list[list[int]]) -> None:
    """Time sentence-transformers on our windows, since it would cut a whole essay short."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    model = SentenceTransformer(
        str(FOLDER), device="cpu", config_kwargs={"num_hidden_layers": LAYERS}
    )
    texts = TOKENIZER.decode_batch(windows)
    model.encode(texts[:2])
    started = time.perf_counter()
    model.encode(texts)
    print(essays / (time.perf_counter() - started))


def session(model: bytes, profiled: bool = False) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_profiling = 1, profiled
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options)


def matrix_rate(size: int = 2048) -> float:
    """Measure one core's operations a second in a large int8 product, at best in 20 tries."""
    product = helper.make_node("MatMulInteger", ["a", "b"], ["c"])
    ends = [[helper.make_tensor_value_info("a", TensorProto.UINT8, [size, size])]]
    ends += [[helper.make_tensor_value_info("c", TensorProto.INT32, [size, size])]]
    weights = numpy_helper.from_array(np.ones((size, size), np.int8), "b")
    graph = helper.make_graph([product], "product", ends[0], ends[1], [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    engine, seconds = session(model.SerializeToString()), []
    for _ in range(20):
        started = time.perf_counter()
        engine.run(None, {"a": np.ones((size, size), np.uint8)})
        seconds.append(time.perf_counter() - started)
    return 2 * size**3 / min(seconds)


def profile(essays: int, windows: list[list[int]], essays_a_second: float) -> None:
    width, inner = CONFIG["hidden_size"], CONFIG["intermediate_size"]
    operations = 2 * LAYERS * (4 * width + 2 * inner) * width * sum(map(len, windows)) / essays
    ceiling = matrix_rate()
    share = operations * essays_a_second / ceiling
    print(f"  {share:.0%} of the core's int8 matrix rate, {ceiling / 1e9:.0f} GOPS.")

    tensors = read_weights(FOLDER)
    graph = Graph(CONFIG, lambda name: tensors[name].numpy(), LAYERS)
    engine = session(graph.model(graph.states), profiled=True)
    for ids in windows:
        engine.run(None, {INPUT: tensors["embeddings.word_embeddings.weight"][ids].numpy()})
    part_of = {kind: part for part, kinds in PARTS.items() for kind in kinds}
    spent: Counter[str] = Counter()
    for event in json.loads(Path(engine.end_profiling()).read_bytes()):
        if event["cat"] == "Node":
            spent[part_of.get(event["args"]["op_name"], "norms, scaling and sums")] += event["dur"]
    shares = (f"{part} {taken / spent.total():.0%}" for part, taken in spent.most_common())
    print(f"  The model takes {spent.total() / 1e3 / essays:.0f} ms an essay: {', '.join(shares)}.")


if __name__ == "__main__":
    read = [READINGS["prose"](text).text for text in pd.read_csv(sys.argv[2])["essay"]]
    cut = [w.ids for text in read for w in window_encodings(TOKENIZER, text, SETTINGS.window)]
    if sys.argv[1] == "profile":
        profile(len(read), cut, float(sys.argv[3]))
    else:
        sentence_transformers(len(read), cut)
