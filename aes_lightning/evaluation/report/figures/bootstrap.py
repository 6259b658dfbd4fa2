"""A figure, and how far it might move on another sample of essays."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aes_lightning.evaluation.report.ratings import ENOUGH
from aes_lightning.metrics.agreement import Floats

RESAMPLES = 1_000
# The size of a resample at most, which bounds the time and memory of a large file.
_MOST_ESSAYS = 1_000


class Estimate(NamedTuple):
    """NaN where the figure is undefined, or has no interval."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def estimate(
    figure: Callable[..., Floats], *columns: Floats, with_interval: bool = True
) -> Estimate:
    """`figure` takes the columns as `[..., essays]`. The interval is a 95% percentile one."""
    essays = len(columns[0])
    value = float(figure(*columns)) if essays else math.nan
    if not with_interval or essays < ENOUGH or math.isnan(value):
        return Estimate(value)
    drawn = min(essays, _MOST_ESSAYS)
    picks = np.random.default_rng(0).integers(essays, size=(RESAMPLES, drawn))
    resampled = figure(*(column[picks] for column in columns))
    # If it is undefined more often than a tail's share, the tails are not known.
    if np.isnan(resampled).mean() > 0.025:
        return Estimate(value)
    # The m-out-of-n bootstrap: a smaller resample strays further, by the root of the ratio.
    strays = (np.nanpercentile(resampled, [2.5, 97.5]) - value) * math.sqrt(drawn / essays)
    return Estimate(value, *(value + strays).tolist())
