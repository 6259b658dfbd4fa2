"""The mean of kappas that ranked the entries of Kaggle's ASAP competition."""

import numpy as np
from numpy.typing import ArrayLike

# The transform is infinite at 1, so the competition capped every kappa here.
_CAP = 0.999


def fisher_mean(kappas: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The mean after Fisher's z transform, transformed back. NaN if any kappa is."""
    z = np.arctanh(np.clip(np.asarray(kappas, dtype=np.float64), -_CAP, _CAP))
    return float(np.tanh(np.average(z, weights=None if weights is None else np.asarray(weights))))
