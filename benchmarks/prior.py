"""Fit the prior that ships in the package: `make prior ASAP=FILE`.

    python benchmarks/prior.py ASAP_FILE [--models NAME...] [--cache-dir DIR]

Each set's vectors and scores are standardised within that set, and one ridge is fitted to all the
sets. It is fitted again without each set, for figures on that set. N-grams are left out: they say
more of a topic than of writing. So is the rate of errors, whose share depends on the class. Models
that are not named keep the weights that they have.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pools import asap_sets, pool_from
from safetensors import safe_open
from safetensors.numpy import save_file

from aes_lightning.encoders import Corpus, fit_encoder
from aes_lightning.encoders.pretrained.frozen import detectors_in
from aes_lightning.text.readings import READINGS
from aes_lightning.text.repeats import text_hashes
from aes_lightning.training.prior import SHIPPED, part_name
from aes_lightning.training.settings.composition import compose_settings

# The first that suits an encoder is used. Each has parts of its preset's encoder, with penalties.
_WITH_FROZEN = {"features": 40, "frozen": 290}
MODELS = {"hybrid": _WITH_FROZEN, "hybrid_large": _WITH_FROZEN, "ridge": {"features": 10}}
READING = compose_settings(["model=hybrid"]).reading


def encoded(texts: list[str], model: str, part: str, cache: Path) -> tuple[str, NDArray, NDArray]:
    """Give a part's name, its keys, and `[essays, keys]` sums of columns that share a key."""
    corpus = Corpus(texts, cache=cache)
    encoder = fit_encoder(compose_settings([f"model={model}"]).encoder["parts"][part], corpus)
    vectors = encoder(**encoder.collate(corpus.prepare_all(encoder, texts)))
    columns = encoder.column_keys()
    assert columns is not None
    for column in detectors_in(encoder):
        vectors[:, column] = 0
    keys, places = columns.unique(return_inverse=True)
    sums = torch.zeros(len(texts), len(keys)).index_add(1, places, vectors).double()
    return part_name(encoder, READING), keys.numpy(), (sums - sums.mean(0)).numpy()


def main(pools: list[pd.DataFrame], models: list[str], cache: Path) -> None:
    essays = [list(map(READINGS[READING], pool["text"])) for pool in pools]
    texts = [[read.text for read in pool] for pool in essays]
    scores = [(pool["score"] - pool["score"].mean()) / pool["score"].std() for pool in pools]
    hashes = [text_hashes(read.with_repeats for read in pool) for pool in essays]
    tensors = {"essays": np.stack(hashes).astype(np.int32)}
    names = {}
    for model, parts in MODELS.items():
        if model not in models:
            with safe_open(SHIPPED, "numpy") as file:
                names[model] = json.loads(file.metadata()["parts"])[model]
                its = (key for key in file.keys() if key.startswith(f"{model}."))  # noqa: SIM118
                tensors |= {key: file.get_tensor(key) for key in its}
            continue
        sets_of = {part: [encoded(pool, model, part, cache) for pool in texts] for part in parts}
        vectors = [np.hstack([sets_of[part][n][2] for part in parts]) for n in range(len(pools))]
        penalties = [penalty for part, penalty in parts.items() for _ in sets_of[part][0][1]]
        rows = []
        for without in (None, *range(len(pools))):
            kept = [number for number in range(len(pools)) if number != without]
            x = np.concatenate([vectors[number] for number in kept])
            y = np.concatenate([scores[number] for number in kept])
            rows.append(np.linalg.solve(x.T @ x + np.diag(penalties), x.T @ y))
        weights, names[model] = np.array(rows), [sets_of[part][0][0] for part in parts]
        for name, keys, _ in (sets_of[part][0] for part in parts):
            of_part, weights = np.split(weights, [len(keys)], axis=1)
            tensors[f"{model}.{name}"] = of_part.astype(np.float16)
            tensors[f"{model}.{name}.keys"] = keys.astype(np.uint32)
    save_file(tensors, SHIPPED, {"parts": json.dumps(names)})
    SHIPPED.chmod(0o644)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("asap", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    chosen = parser.parse_args()
    pools = [pool_from(essays) for essays in asap_sets(chosen.asap).values()]
    main(pools, chosen.models, chosen.cache_dir)
