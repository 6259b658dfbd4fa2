"""From a head's output to scores on the scale."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.heads.base import HeadOutput
from aes_lightning.scale import Trait

Decoding = Literal["argmax", "expected"]
"""The most probable score, or the nearest to the continuous one."""


class Decoded(NamedTuple):
    """Both `[essays, traits]`, in the scales' units."""

    score: NDArray[np.float64]
    raw: NDArray[np.float64]


def decode(output: HeadOutput, traits: Sequence[Trait], decoding: Decoding) -> Decoded:
    positions = output.position.cpu().numpy()
    if not np.isfinite(positions).all():
        raise FloatingPointError("The model's output is not a number: its weights have diverged.")
    score, raw = np.empty(positions.shape), np.empty(positions.shape)
    for column, trait in enumerate(traits):
        raw[:, column] = trait.scale.from_unit(positions[:, column])
        if decoding == "argmax":
            assert output.log_probs is not None
            likeliest = output.log_probs[:, column].argmax(-1).cpu().numpy()
            score[:, column] = trait.scale.from_category(likeliest)
        else:
            score[:, column] = trait.scale.nearest(raw[:, column])
    return Decoded(score, raw)
