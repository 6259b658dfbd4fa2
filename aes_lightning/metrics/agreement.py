"""Measures of agreement between two sets of scores: QWK, correlation, SMD and PRMSE.

`qwk` takes two lists. The other measures are as RSMTool defines them, on unrounded scores of shape
`[..., essays]`, so that one call serves a sample or a thousand resamples of it. A figure is NaN
where it is undefined.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aes_lightning.errors import InputError

Floats = NDArray[np.float64]

# Fisher's transform is infinite at 1, so the ASAP competition capped every kappa here.
_HIGHEST_KAPPA = 0.999

# A variance below this is the rounding error of one that is zero.
_NO_VARIANCE = 1e-12


def qwk(a: ArrayLike, b: ArrayLike, *, counts: ArrayLike | None = None) -> float:
    """Compute the quadratic weighted kappa between two raters' scores of the same essays.

    Distances are taken between the scores themselves, so half points, negative scores and
    categories that nobody used all count as the scale has them. Nothing is rounded.

    Parameters
    ----------
    a, b
        Each rater's scores, in the same order of essays.
    counts
        How many essays each pair of scores stands for. By default, one.

    Returns
    -------
    float
        1 for perfect agreement, and 0 for chance. It is NaN where kappa is undefined: there are no
        essays, or both raters gave every essay the same one score.

    Examples
    --------
    >>> round(qwk([1, 2, 1], [1, 2, 2]), 3)
    0.4
    """
    a, b = np.asarray(a, dtype=np.float64), np.asarray(b, dtype=np.float64)
    weights = np.ones_like(a) if counts is None else np.asarray(counts, dtype=np.float64)
    if a.ndim != 1 or not a.shape == b.shape == weights.shape:
        raise InputError(f"QWK needs flat lists of one length, not shapes {a.shape} and {b.shape}.")
    if not np.isfinite([a, b]).all():
        raise InputError("QWK needs both scores of every essay, but one is missing or infinite.")
    if not (weights >= 0).all():
        raise InputError("QWK's counts must be zero or more.")

    a, b, weights = a[weights > 0], b[weights > 0], weights[weights > 0]
    if a.size == 0 or np.ptp([a, b]) == 0:
        return math.nan
    weights = weights / weights.sum()
    # From the first score, so that a rater who never varies has a spread of exactly zero.
    from_a, from_b = a - a[0], b - b[0]
    from_a, from_b = from_a - weights @ from_a, from_b - weights @ from_b
    by_chance = weights @ from_a**2 + weights @ from_b**2 + (weights @ (a - b)) ** 2
    return float(2 * (weights @ (from_a * from_b)) / by_chance)


def fisher_mean(kappas: ArrayLike) -> float:
    """Average kappas through Fisher's z transform. The mean is NaN if any kappa is."""
    z = np.arctanh(np.clip(np.asarray(kappas, dtype=np.float64), -_HIGHEST_KAPPA, _HIGHEST_KAPPA))
    return float(np.tanh(z.mean()))


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """Divide, giving NaN wherever `bottom` is not positive."""
    return np.divide(top, np.where(np.greater(bottom, 0), bottom, np.nan))


def deviation(scores: Floats, ddof: int = 1) -> Floats:
    """Compute the standard deviation."""
    return np.sqrt(ratio(np.sum(_centred(scores) ** 2, axis=-1), scores.shape[-1] - ddof))


def kappa(human: Floats, system: Floats) -> Floats:
    """Compute QWK. Unlike `qwk`, it is NaN if `human` never varies: no system can beat 0 then."""
    a, b = _centred(human), _centred(system)
    spread = _mean(a**2)
    by_chance = spread + _mean(b**2) + _mean(human - system) ** 2
    return ratio(2 * _mean(a * b), np.where(spread > 0, by_chance, 0))


def pearson(human: Floats, system: Floats) -> Floats:
    a, b = _centred(human), _centred(system)
    return ratio(_mean(a * b), np.sqrt(_mean(a**2) * _mean(b**2)))


def rmse(human: Floats, system: Floats) -> Floats:
    return np.sqrt(_mean((system - human) ** 2))


def r2(human: Floats, system: Floats) -> Floats:
    return 1 - ratio(_mean((system - human) ** 2), _mean(_centred(human) ** 2))


def smd(
    human: Floats,
    system: Floats,
    *,
    human_sd: float | None = None,
    pooled: bool = False,
    ddof: int = 1,
) -> Floats:
    """Compute the standardised mean difference, positive where the system is the more generous.

    It is in standard deviations of these human scores; or of everyone's, `human_sd`, for a group;
    or `pooled` over both sides, for two raters.
    """
    spread = deviation(human, ddof) if human_sd is None else np.asarray(human_sd)
    if pooled:
        spread = np.sqrt((spread**2 + deviation(system, ddof) ** 2) / 2)
    return ratio(_mean(system - human), spread)


def dsm(
    human: Floats, system: Floats, human_norm: tuple[float, float], system_norm: tuple[float, float]
) -> Floats:
    """Compute a group's difference of standardised means. A norm is everyone's mean and SD."""
    human_z, system_z = (
        ratio(_mean(scores) - mean, sd)
        for scores, (mean, sd) in ((human, human_norm), (system, system_norm))
    )
    return system_z - human_z


def prmse(system: Floats, raters: Floats) -> Floats:
    """Estimate how well a system predicts the true score, which the raters would agree on.

    This is the proportional reduction in mean squared error: 1 is perfect, and 0 is the mean's.
    `raters` is `[raters, ..., essays]`, with NaN for a missing rating. Every essay has at least one
    rating, and some essay needs two.
    """
    counts = np.sum(~np.isnan(raters), axis=0)
    means = np.nansum(raters, axis=0) / counts
    essays, ratings = system.shape[-1], counts.sum(axis=-1)
    # The variance of one rater's score around the true one.
    error = ratio(np.nansum((raters - means) ** 2, axis=(0, -1)), ratings - essays)

    overall = np.average(means, axis=-1, weights=counts, keepdims=True)
    between = np.sum(counts * (means - overall) ** 2, axis=-1) - (essays - 1) * error
    variance = ratio(between, ratings - np.sum(counts**2, axis=-1) / ratings)
    mse = (np.sum(counts * (means - system) ** 2, axis=-1) - essays * error) / ratings
    return 1 - ratio(mse, np.where(variance > _NO_VARIANCE, variance, 0))


def _mean(values: Floats) -> Floats:
    return values.mean(axis=-1)


def _centred(scores: Floats) -> Floats:
    # From the first score, so that scores that never vary have a spread of exactly zero.
    shifted = scores - scores[..., :1]
    return shifted - shifted.mean(axis=-1, keepdims=True)
