"""Whether new essays' scores, errors and flags are unlike those of a scorer's held-out essays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from aes_lightning.metrics.agreement import Floats

# The chance of any false alarm, which is shared out among the tests.
FALSE_ALARMS = 0.05


class Sample(NamedTuple):
    """Each `[essays]`."""

    raw: Floats
    human: Floats
    flagged: Floats


class Change(NamedTuple):
    before: float
    now: float
    has_drifted: bool


class Drift(NamedTuple):
    scores: Change
    """Their mean. It is the whole distribution that is tested."""
    errors: Change
    """The mean distance from the human score."""
    flags: Change


def drifts(pairs: Sequence[tuple[Sample, Sample]]) -> list[Drift]:
    """For each pair of held-out and new essays."""
    limit = FALSE_ALARMS / (len(Drift._fields) * len(pairs))

    def change(before: Floats, now: Floats, p: float) -> Change:
        return Change(float(before.mean()), float(now.mean()), bool(p < limit))

    found = []
    for before, now in pairs:
        errors = [np.abs(own.raw - own.human) for own in (before, now)]
        flags = [[own.flagged.sum(), (1 - own.flagged).sum()] for own in (before, now)]
        found.append(
            Drift(
                change(
                    before.raw, now.raw, stats.ks_2samp(before.raw, now.raw, method="asymp").pvalue
                ),
                change(errors[0], errors[1], stats.mannwhitneyu(*errors).pvalue),
                change(before.flagged, now.flagged, stats.fisher_exact(flags).pvalue),
            )
        )
    return found
