"""Agreement functions over plain arrays."""

import math

import numpy as np
from numpy.typing import ArrayLike

from aes_lightning.errors import InputError


def qwk(a: ArrayLike, b: ArrayLike, *, counts: ArrayLike | None = None) -> float:
    """Quadratic weighted kappa between two raters' scores of the same essays.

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
