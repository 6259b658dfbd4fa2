"""Agreement between unrounded scores, as RSMTool defines it.

Scores are `[..., essays]`, so that one call serves a sample or a thousand resamples of it. A
figure is NaN where it is undefined.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """NaN unless `bottom` is positive."""
    return np.divide(top, np.where(np.greater(bottom, 0), bottom, np.nan))


def deviation(scores: Floats, ddof: int = 1) -> Floats:
    """The standard deviation."""
    return np.sqrt(ratio(np.sum(_centred(scores) ** 2, axis=-1), scores.shape[-1] - ddof))


def kappa(human: Floats, system: Floats) -> Floats:
    """QWK. Unlike `qwk`, NaN wherever `human` never varies: no system could get above 0 there."""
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
    """The standardised mean difference, positive where the system is the more generous.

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
    """A group's difference of standardised means. A norm is everyone's mean and deviation."""
    human_z, system_z = (
        ratio(_mean(scores) - mean, sd)
        for scores, (mean, sd) in ((human, human_norm), (system, system_norm))
    )
    return system_z - human_z


def _mean(values: Floats) -> Floats:
    return values.mean(axis=-1)


def _centred(scores: Floats) -> Floats:
    # From the first score, so that scores that never vary have a spread of exactly zero.
    shifted = scores - scores[..., :1]
    return shifted - shifted.mean(axis=-1, keepdims=True)
