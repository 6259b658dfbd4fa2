"""The scale that some scores lie on, where it is not stated."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aes_lightning.core.scale import TOLERANCE, ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.intake.grades import StatedScale

# Not any common divisor: scores of 2, 4 and 6 are whole points of which some are unused.
_STEPS = (10, 5, 1, 0.5, 0.25, 0.1)


class UnusualStepError(InputError):
    """Scores that lie on none of the usual steps."""

    def __init__(self, score: float) -> None:
        super().__init__(score)
        self.cause = f"Scores such as {score:g} are not in whole, half, quarter or tenth points."

    def __str__(self) -> str:
        return (
            f"{self.cause} Round them to the scale that raters use, or state its step, as in "
            "--step 0.01 (under Hydra, dataset.scale.step=0.01)."
        )


def infer_scale(scores: Sequence[float], stated: StatedScale) -> ScoreScale | None:
    """The narrowest usual scale that holds the scores, or None if they don't vary."""
    values = np.unique([*scores, *(end for end in stated[:2] if end is not None)])
    if len(values) < 2:
        return None
    low, high = float(values[0]), float(values[-1])
    if stated.step is not None:
        return ScoreScale(low, high, stated.step)
    # Two scores such as 5 and 10 are too few to show that none lies between them.
    for step in (step for step in _STEPS if step <= 1 or len(set(scores)) > 2):
        if on_steps(values, 0, step).all():
            return ScoreScale(low, high, float(step))
    odd = values[~on_steps(values, 0, 0.25)]
    odd = max(odd, key=lambda value: not on_steps(value, 0, 0.1))
    raise UnusualStepError(float(odd))


def on_steps(scores: ArrayLike, origin: float, step: float) -> NDArray[np.bool_]:
    steps = (np.asarray(scores) - origin) / step
    return np.abs(steps - np.round(steps)) <= TOLERANCE
