"""The essay vectors' first two principal components, saved so that `plot` needs no model."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aes_lightning.io.writing import write_table
from aes_lightning.training.fitted import Fitted
from aes_lightning.training.task import Task

# `x, y` are from a PCA of all these essays, and `prompt_x, prompt_y` from one of each prompt's.
COLUMNS = ("id", "prompt", "split", "human", "x", "y", "prompt_x", "prompt_y")
# More would only overprint in a figure. Wide vectors get fewer, which bounds the memory.
_MOST_ESSAYS = 4_000
_MOST_VALUES = 20_000_000


def write_projection(fitted: Fitted, task: Task, parts: Sequence[str], path: Path) -> None:
    network = fitted.scorer.network
    assert fitted.encoded is not None
    placed = [(part, essay) for part in parts for essay in getattr(task.split, part)]
    most = min(_MOST_ESSAYS, _MOST_VALUES // network.encoder.width)
    placed = placed[:: math.ceil(len(placed) / most)]
    vectors = network.vectors(fitted.encoded.prepared([essay for _, essay in placed])).toarray()
    prompts = np.array([essay.prompt for _, essay in placed])
    within = np.empty((len(placed), 2))
    for prompt in set(prompts):
        within[prompts == prompt] = _components(vectors[prompts == prompt])
    points = np.hstack([_components(vectors), within]).round(5).tolist()
    rows = (
        [essay.id, essay.prompt, part, essay.scores[0], *point]
        for (part, essay), point in zip(placed, points, strict=True)
    )
    write_table(path, COLUMNS, rows)


def _components(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    """`[essays, 2]`. A component that too few essays or too narrow a vector lack is zero."""
    from sklearn.utils.extmath import randomized_svd  # Slow to import.

    directions, spreads, _ = randomized_svd(vectors - vectors.mean(0), 2, random_state=0)
    return np.pad(directions * spreads, [(0, 0), (0, 2 - len(spreads))]).astype(np.float64)
