"""Keeping the named features' weights to signs that a teacher would accept.

Among correlated features, least squares may give one a weight against its own trend. The score is
no worse for it, but its reasons are absurd: points gained for misspelling, or lost for a wider
vocabulary. A feature whose weight comes out so is left out, and the rest are fitted again.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aes_lightning.encoders import Encoder
from aes_lightning.encoders.composite import side_by_side
from aes_lightning.encoders.features import MISTAKES, Features

Mask = NDArray[np.bool_]

# In standard errors of a feature's correlation with the scores.
_CLEAR = 2


class Signs(NamedTuple):
    columns: NDArray[np.intp]
    """Those of the encoder's vector that are named features."""
    is_mistake: Mask

    @classmethod
    def of(cls, encoder: Encoder) -> Self | None:
        start = 0
        for part in side_by_side(encoder):
            if isinstance(part, Features):
                # In essays that were wrongly taken for English, "misspelt" only means foreign.
                is_mistake = np.isin(part.measures, MISTAKES) & part.suits_its_essays
                return cls(start + np.arange(part.width), is_mistake)
            start += part.width
        return None

    def wanted(self, values: NDArray, targets: NDArray) -> NDArray:
        """-1 for a mistake; for another feature the sign of its trend, or 0 if that is unclear."""
        trends = (values - values.mean(0)).T @ (targets - targets.mean())
        by_chance = (values.std(0) + 1e-6) * targets.std() * len(targets) ** 0.5
        return np.where(self.is_mistake, -1, np.sign(trends) * (abs(trends) > _CLEAR * by_chance))


def leave_out_wrong_signs(
    wanted: NDArray, weights: NDArray, fit_without: Callable[[Mask], NDArray]
) -> None:
    """Call `fit_without`, which gives the features' new weights, until no sign is wrong."""
    left_out = np.zeros(len(wanted), dtype=bool)
    while (wrong := (weights * wanted < 0) & ~left_out).any():
        left_out |= wrong
        weights = fit_without(left_out)
