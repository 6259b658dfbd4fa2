"""A scale of scores, and the conversions between a score, its category and a position in 0 to 1."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aes_lightning.errors import InputError

MAX_CATEGORIES = 1001
# In steps. Wide enough for scores that have passed through float32, or thirds typed as 0.333.
TOLERANCE = 5e-3


@dataclass(frozen=True)
class ScoreScale:
    """The scores `low, low + step, ..., high`. A category is a score's zero-based place in them."""

    low: float
    high: float
    step: float = 1

    def __post_init__(self) -> None:
        if not (-math.inf < self.low < self.high < math.inf and 0 < self.step < math.inf):
            raise InputError(f"A scale needs low below high and a positive step, not {self}.")
        steps = (self.high - self.low) / self.step
        if steps >= MAX_CATEGORIES - 0.5:
            raise InputError(f"The scale {self} is past the limit of {MAX_CATEGORIES:,} scores.")
        if round(steps) == 0 or abs(steps - round(steps)) > TOLERANCE:
            raise InputError(f"The scale {self} does not end on a step.")

    def __str__(self) -> str:
        in_steps = "" if self.step == 1 else f" in steps of {self.step:g}"
        return f"{self.low:g} to {self.high:g}{in_steps}"

    @property
    def categories(self) -> int:
        return round((self.high - self.low) / self.step) + 1

    def holds(self, scores: ArrayLike) -> NDArray[np.bool_]:
        """Say whether each score lies on the scale. NaN does not."""
        steps = self._steps(scores)
        nearest = np.clip(np.round(steps), 0, self.categories - 1)
        return np.abs(steps - nearest) <= TOLERANCE

    def to_category(self, scores: ArrayLike) -> NDArray[np.int64]:
        """Return the nearest category to each score. A half goes up, as teachers round."""
        steps = self._steps(scores)
        if np.isnan(steps).any():
            raise InputError("A missing score (NaN) has no place on a scale.")
        return np.clip(np.floor(steps + 0.5), 0, self.categories - 1).astype(np.int64)

    def from_category(self, categories: ArrayLike) -> NDArray[np.float64]:
        # Rounded so that three steps of 0.1 are 0.3; adding zero turns -0.0 into 0.0.
        return np.round(self.low + np.asarray(categories, dtype=np.float64) * self.step, 9) + 0.0

    def to_unit(self, scores: ArrayLike) -> NDArray[np.float64]:
        return self._steps(scores) / (self.categories - 1)

    def from_unit(self, positions: ArrayLike) -> NDArray[np.float64]:
        """Return continuous scores for positions from 0 (`low`) to 1 (`high`)."""
        return self.low + np.asarray(positions, dtype=np.float64) * (self.high - self.low)

    def nearest(self, scores: ArrayLike) -> NDArray[np.float64]:
        return self.from_category(self.to_category(scores))

    def _steps(self, scores: ArrayLike) -> NDArray[np.float64]:
        return (np.asarray(scores, dtype=np.float64) - self.low) / self.step
