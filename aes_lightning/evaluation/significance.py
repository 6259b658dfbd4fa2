"""A paired test of two models' mean QWK on the same test essays.

Chance enters twice: in which essays were tested, and in how each training run happened to go.
The first is measured by the jackknife, leaving an essay out of every run of both models at once.
The second is whatever scatter between folds (or seeds) the essays do not explain.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from aes_lightning.metrics.agreement import Floats, qwk

CONFIDENCE = 0.95
_ROUNDING = 1e-12

# One independent repeat of training, such as ("fold", 2) or ("seed", 0).
Unit = tuple[str, int]


@dataclass(frozen=True, eq=False)
class Pair:
    """One run of each model on one prompt. The arrays are `[essays]`, and `human` varies."""

    fold: int
    seed: int
    ids: NDArray[np.str_]
    human: Floats
    first: Floats
    second: Floats


@dataclass(frozen=True)
class Difference:
    """The first model's QWK less the second's, with its interval and p-value.

    All but `value` are NaN where the essays show no spread to go by.
    """

    value: float
    low: float
    high: float
    p: float
    covers_training: bool

    @property
    def allows_for(self) -> str:
        return "essays and training" if self.covers_training else "essays only"


def paired_test(prompts: Sequence[Sequence[Pair]]) -> Difference:
    """Test the difference in QWK, averaged over seeds, then folds, then prompts."""
    value, scatter_from_essays = 0.0, 0.0
    by_essay = []
    # Summed over prompts before it is squared, since one trained model may serve several.
    scatter: dict[Unit, float] = defaultdict(float)
    covers_training = True
    for pairs in prompts:
        units, differences, pulls = _by_unit(pairs)
        differences, pulls = differences / len(prompts), pulls / len(prompts)
        value += float(differences.mean())
        by_essay.append(pulls.mean(axis=0) ** 2)
        if len(units) == 1:
            covers_training = False
            continue
        divisor = len(units) * (len(units) - 1)
        for unit, deviation in zip(units, differences - differences.mean(), strict=True):
            scatter[unit] += deviation / math.sqrt(divisor)
        scatter_from_essays += ((pulls - pulls.mean(axis=0)) ** 2).sum() / divisor

    essays = np.concatenate(by_essay)
    observed = sum(part**2 for part in scatter.values())
    training = max(0.0, observed - scatter_from_essays)
    variance = float(essays.sum() + training)
    if math.sqrt(variance) < _ROUNDING:
        if abs(value) < _ROUNDING:
            return Difference(0.0, 0.0, 0.0, 1.0, covers_training)
        return Difference(value, math.nan, math.nan, math.nan, covers_training)
    # Satterthwaite's rule. It widens the interval where a few essays or folds carry the variance.
    # The training part is no better known than the whole scatter that it was taken from.
    doubt = (observed**2 - (observed - training) ** 2) / max(1, len(scatter) - 1)
    freedom = variance**2 / ((essays**2).sum() + doubt)
    error = math.sqrt(variance)
    reach = float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * error
    p = 2 * float(stdtr(freedom, -abs(value) / error))
    return Difference(value, value - reach, value + reach, p, covers_training)


def _by_unit(pairs: Sequence[Pair]) -> tuple[list[Unit], Floats, Floats]:
    """Return the repeats, their `[units]` differences, and their `[units, essays]` pulls."""
    # The seeds of one fold share its training essays, so they repeat less than folds do.
    has_folds = len({pair.fold for pair in pairs}) > 1
    units: dict[Unit, list[Pair]] = defaultdict(list)
    for pair in pairs:
        units[("fold", pair.fold) if has_folds else ("seed", pair.seed)].append(pair)
    # By id, so that an essay tested in several runs is still one essay.
    ids = np.unique(np.concatenate([pair.ids for pair in pairs]))
    differences, pulls = np.zeros(len(units)), np.zeros((len(units), len(ids)))
    for index, members in enumerate(units.values()):
        for pair in members:
            difference = qwk(pair.human, pair.first) - qwk(pair.human, pair.second)
            pull = _pulls(pair.human, pair.first) - _pulls(pair.human, pair.second)
            differences[index] += difference / len(members)
            pulls[index, np.searchsorted(ids, pair.ids)] += pull / len(members)
    return list(units), differences, pulls


def _pulls(human: Floats, system: Floats) -> Floats:
    """Return how far each essay moves QWK. The squares sum to the jackknife's variance."""
    rest = len(human) - 1

    def mean_without_each(values: Floats) -> Floats:
        return (values.sum() - values) / rest

    a, b = human - human.mean(), system - human.mean()
    product_of_means = mean_without_each(a) * mean_without_each(b)
    covariance = mean_without_each(a * b) - product_of_means
    by_chance = mean_without_each(a**2 + b**2) - 2 * product_of_means
    kappas = np.divide(2 * covariance, by_chance, out=np.zeros_like(a), where=by_chance > _ROUNDING)
    return (kappas.mean() - kappas) * math.sqrt(rest / len(human))
