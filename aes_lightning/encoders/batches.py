"""Batches of essays of like length, so that little time goes on padding."""

from collections.abc import Sequence

import numpy as np

# Padded tokens in one batch. It bounds memory: long essays go in smaller batches, never cut short.
BATCH_TOKENS = 16_384
# Essays in one batch, where nothing is being learned.
PREDICTION_BATCH = 32


def length_batches(
    lengths: Sequence[int],
    batch_size: int,
    rng: np.random.Generator | None = None,
    noise: float = 0,
    batch_tokens: int = BATCH_TOKENS,
) -> list[list[int]]:
    """Every index of `lengths` once, in batches: shortest first, or with `rng` in random order.

    Length predicts score, so strict sorting would give the same one-sided batches in every epoch.
    With `rng`, each length is first moved by up to `noise` times itself.
    """
    keys = np.asarray(lengths, dtype=np.float64)
    if rng is not None:
        keys = keys * rng.uniform(1 - noise, 1 + noise, len(keys))
    batches: list[list[int]] = []
    longest = 0
    for index in np.argsort(keys, kind="stable").tolist():
        longest = max(longest, lengths[index])
        size = len(batches[-1]) + 1 if batches else batch_size + 1
        if size > batch_size or size * longest > batch_tokens:
            batches.append([])
            longest = lengths[index]
        batches[-1].append(index)
    if rng is not None:
        rng.shuffle(batches)
    return batches
