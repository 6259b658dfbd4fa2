"""How well a system predicts the true score: the mean that endless raters would give."""

from typing import NamedTuple

import numpy as np

from aes_lightning.metrics.continuous import Floats, ratio

# A variance below this is the rounding error of one that is zero.
_NO_VARIANCE = 1e-12


class TrueScore(NamedTuple):
    error_variance: Floats
    """Of one rater's score around the true one."""
    true_variance: Floats
    mse: Floats
    prmse: Floats
    """The proportional reduction in mean squared error: 1 is perfect, and 0 is the mean's."""


def true_score(system: Floats, raters: Floats, error_variance: float | None = None) -> TrueScore:
    """RSMTool's estimates, from `[..., essays]` and `[raters, ..., essays]` scores.

    A rating that is missing is NaN, and every essay has at least one. Unless `error_variance` is
    given, some essay needs two, or the estimates are NaN.
    """
    counts = np.sum(~np.isnan(raters), axis=0)
    means = np.nansum(raters, axis=0) / counts
    essays, ratings = system.shape[-1], counts.sum(axis=-1)
    if error_variance is None:
        error = ratio(np.nansum((raters - means) ** 2, axis=(0, -1)), ratings - essays)
    else:
        error = np.asarray(error_variance)

    overall = np.average(means, axis=-1, weights=counts, keepdims=True)
    between = np.sum(counts * (means - overall) ** 2, axis=-1) - (essays - 1) * error
    variance = ratio(between, ratings - np.sum(counts**2, axis=-1) / ratings)
    mse = (np.sum(counts * (means - system) ** 2, axis=-1) - essays * error) / ratings
    prmse = 1 - ratio(mse, np.where(variance > _NO_VARIANCE, variance, 0))
    return TrueScore(error, variance, mse, prmse)
