"""Split conformal intervals: the scores within a margin of `raw`, stretched to hold the score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.rubric import Trait
from aes_lightning.core.scale import ScoreScale
from aes_lightning.scoring.decoding import Decoded

# In steps. A score that is exactly a margin away stays inside, whatever the rounding noise.
_SLACK = 1e-4


def essays_needed(coverage: float) -> int:
    """Count the essays of which two fall outside. With fewer, a margin is one's accident."""
    return max(20, math.ceil(round(2 / (1 - coverage), 6)))


@dataclass(frozen=True)
class Intervals:
    coverage: float
    margins: Sequence[float | None]
    """Each trait's, in its scale's units. None where too few essays had a score for it."""

    @classmethod
    def calibrate(
        cls,
        decoded: Decoded,
        human: NDArray[np.float64],
        coverage: float,
        missed: NDArray[np.bool_] | None = None,
    ) -> Self:
        """Set the margins by `[essays, traits]` scores that were not learned. NaN is no score.

        `missed` scores count as the furthest.
        """
        # The least margin that would hold each human score. From `raw` it has no ties, which on a
        # short scale would widen every interval by a whole step.
        needed = np.sign(human - decoded.score) * (human - decoded.raw)
        needed[np.isclose(human, decoded.score)] = 0
        if missed is not None:
            needed = np.where(missed, np.fmax.reduce(needed), needed)
        margins: list[float | None] = []
        for column in needed.clip(min=0).T:
            known = np.sort(column[~np.isnan(column)])
            rank = math.ceil(round((len(known) + 1) * coverage, 6))
            enough = len(known) >= essays_needed(coverage)
            margins.append(float(known[max(rank, 1) - 1]) if enough else None)
        return cls(coverage, margins)

    def around(
        self, score: Sequence[float], raw: Sequence[float], traits: Sequence[Trait]
    ) -> list[tuple[float, float] | tuple[None, None]]:
        """Give one essay's `low` and `high` for each trait."""
        pairs = zip(score, raw, strict=True)
        return [
            (None, None) if margin is None else _bounds(*given, margin, trait.scale)
            for given, margin, trait in zip(pairs, self.margins, traits, strict=True)
        ]


def _bounds(score: float, raw: float, margin: float, scale: ScoreScale) -> tuple[float, float]:
    middle, reach = (raw - scale.low) / scale.step, margin / scale.step + _SLACK
    categories = max(math.ceil(middle - reach), 0), min(int(middle + reach), scale.categories - 1)
    low, high = scale.from_category(categories).tolist()
    return min(low, score), max(high, score)
