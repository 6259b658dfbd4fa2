"""The one test of being better than chance, which `train`, the workbench and the verbs go by.

It loads no slow library.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.metrics.agreement import Floats, kappa

FEWEST_JUDGED = 10
# Agreement below this is of no use.
_LEAST_USEFUL = 0.3
_RESAMPLES = 400
# Folds share their training essays, so their errors vary more than those of separate essays would.
_WIDENING = 1.2

_Rows = NDArray[np.intp]


@dataclass(frozen=True)
class HeldOutBy:
    """What the test needs to know of a scorer's held-out predictions, and they do not show."""

    is_for_unseen_prompt: bool
    unrelated: int | None = None
    """Under cross-validation: the judged essays, with duplicates or one student's as one."""


class QwkEstimate(NamedTuple):
    """The mean QWK over prompts, with the ends of its 95% interval."""

    qwk: float
    low: float
    high: float


def beats_chance(essays: int, qwk: float, low: float) -> bool:
    """Test an agreement on so many held-out essays. `low` is the lower end of its interval."""
    return essays >= FEWEST_JUDGED and low > 0 and qwk >= _LEAST_USEFUL


def judged_sets(human: Floats, prompts: NDArray) -> list[_Rows]:
    """Give the essays of each prompt that has enough to be judged, or else all as one set."""
    sets = [np.flatnonzero(prompts == prompt) for prompt in dict.fromkeys(prompts)]
    judged = [rows for rows in sets if len(rows) >= FEWEST_JUDGED and np.ptp(human[rows])]
    return judged if 2 * sum(map(len, judged)) >= len(human) else [np.arange(len(human))]


def mean_qwk(human: Floats, system: Floats, sets: Sequence[_Rows]) -> float:
    return float(np.mean([kappa(human[rows], system[rows]) for rows in sets]))


def estimate_qwk(
    human: Floats, system: Floats, sets: Sequence[_Rows], unrelated: int
) -> QwkEstimate:
    """Set the interval on Fisher's scale, where the bootstrap holds even for a few dozen essays."""
    from scipy.special import stdtrit  # Slow to import.

    value, independent = mean_qwk(human, system, sets), max(unrelated, 5)
    rng, cap = np.random.default_rng(0), 1 - 1 / independent

    def resampled(rows: _Rows) -> NDArray:
        picks = rows[rng.integers(len(rows), size=(_RESAMPLES, len(rows)))]
        return np.nan_to_num(kappa(human[picks], system[picks]))

    spread = np.arctanh(np.mean([resampled(rows) for rows in sets], 0).clip(-cap, cap)).std()
    # A few essays may agree so well that every resample does. A correlation's error is the least.
    error = _WIDENING * max(spread, 1 / math.sqrt(independent - 3))
    reach, middle = error * stdtrit(independent - 1, 0.975), math.atanh(np.clip(value, -cap, cap))
    low, high = math.tanh(middle - reach), math.tanh(middle + reach)
    return QwkEstimate(value, min(low, value), max(high, value))
