"""How the two raters' scores stand to the human score, and the system's score on their scale."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import binomtest

from aes_lightning.core.scale import TOLERANCE
from aes_lightning.evaluation.report.ratings import ScoreColumns, Section
from aes_lightning.intake.outliers import Mask
from aes_lightning.metrics.agreement import Floats
from aes_lightning.text.phrases import listed

NAME_BOTH = "If it was made from two raters' scores, name both, with --rater1 and --rater2."
# Fewer double-scored essays than this may differ widely by chance.
_TO_COMPARE = 10


def with_raters(sections: Sequence[Section], advice: str) -> tuple[list[Section], list[str]]:
    """The sections, ready to compare with their raters, and doubts. `advice` ends each doubt."""
    related = list(map(_related, sections))
    apart = [section for section in related if _raters_are_apart(section)]
    ready = [_scored_once(s) if s in apart else _as_a_rater(s) for s in related]
    kinds = {
        "The second rater's scores seem to be on another scale than the human score, and are not "
        "used": apart,
        "The human score seems to have been made from the second rater's, which would overstate "
        "the raters' agreement": list(filter(_looks_resolved, ready)),
    }
    return ready, [
        f"{doubt}: {listed(s.name for s in own)}. {advice}" for doubt, own in kinds.items() if own
    ]


def _related(section: Section) -> Section:
    """Where the human score is not the first rater's, it is the two's sum, or lies between them."""
    twice = section.scores.twice
    if np.array_equal(twice.human, twice.first):
        return section
    total = twice.first + twice.second
    is_sum = np.abs(twice.human - total).mean() < np.abs(twice.human - total / 2).mean()
    # A mean of two whole scores is in half points, which neither rater could give.
    step = section.scale.step
    is_halved = not is_sum and _on_steps(np.append(twice.first, twice.second), 2 * step).all()
    return replace(section, rater_weight=1 + int(is_sum), rater_step=step * (1 + int(is_halved)))


def _raters_are_apart(section: Section) -> bool:
    twice = section.scores.twice
    if twice.first.size < _TO_COMPARE:
        return False
    spread = max(section.scores.human.std(), section.scale.step)
    offsets = [twice.human - section.rater_weight * own for own in (twice.first, twice.second)]
    return bool(np.abs(np.median(offsets, axis=1)).max() > spread)


def _scored_once(section: Section) -> Section:
    essays = [essay._replace(second=math.nan) for essay in section.essays]
    return replace(section, essays=essays, rater_weight=1, rater_step=None)


def _as_a_rater(section: Section) -> Section:
    scores, scale, weight = section.scores, section.scale, section.rater_weight
    given = scores.score
    if section.rater_step is not None and (weight, section.rater_step) != (1, scale.step):
        given = _on_raters_scale(scores, weight, section.rater_step, scale.low, scale.high)
    essays = [e._replace(as_rater=s) for e, s in zip(section.essays, given.tolist(), strict=True)]
    return replace(section, essays=essays)


def _on_raters_scale(
    scores: ScoreColumns, weight: int, step: float, low: float, high: float
) -> Floats:
    # To the even step at a tie: half of all sums are ties, and rounding them up would be generous.
    steps = np.round(scores.raw / weight / step)
    ends = math.floor(low / weight / step + TOLERANCE), math.ceil(high / weight / step - TOLERANCE)
    return np.clip(steps, *ends) * step


def _looks_resolved(section: Section) -> bool:
    """As the mean of two raters has finer steps than either, and the higher is never below one."""
    twice = section.scores.twice
    differences = (twice.human - twice.second)[twice.human != twice.second]
    if section.resolved or differences.size < _TO_COMPARE:
        return False
    coarser = 2 * section.scale.step
    if _on_steps(twice.second, coarser).all() and _on_steps(twice.human, coarser).mean() < 0.9:
        return True
    above = int(np.sum(differences > 0))
    return above >= 0.8 * differences.size and binomtest(above, differences.size).pvalue < 0.001


def _on_steps(scores: Floats, step: float) -> Mask:
    return np.abs(scores / step - np.round(scores / step)) <= TOLERANCE
