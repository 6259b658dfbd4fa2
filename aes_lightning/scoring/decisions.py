"""Pass, fail or review, at a known rate of error.

A rule is made from a scorer's held-out predictions alone, so an essay's decision does not depend
on the others that are scored with it.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from aes_lightning.core.results import Result
from aes_lightning.core.rubric import TOLERANCE, ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.metrics.agreement import Floats

Decision = Literal["pass", "fail", "review"]

DEFAULT_MAX_ERROR = 0.05
_FEWEST = 5
# With one, no model that had seen a grade on that side was ever tested there.
_FEWEST_ON_A_SIDE = 2
# Added to the count of errors. It weighs only where essays are few, and then sends more to review.
_UNSEEN_ERROR = 0.1
# The last point within the limit tends to follow a lucky stretch, so errors count a little more.
_LUCK = 1.03


@dataclass(frozen=True, eq=False)
class PassRule:
    pass_mark: float
    max_error: float
    centre: float
    spread: float
    weights: Floats
    """The intercept and slope of the log odds of a pass, on standardised raw scores."""
    covariance: Floats
    most_doubt: float
    """An essay is decided if its decision is no likelier than this to be wrong."""
    obstacle: str | None = None
    """Why every decision is `review`, if the held-out essays can show nothing about the mark."""

    @classmethod
    def fit(
        cls,
        raw: Floats,
        human: Floats,
        flagged: NDArray[np.bool_],
        scale: ScoreScale,
        pass_mark: float,
        max_error: float = DEFAULT_MAX_ERROR,
    ) -> Self:
        """Fit the rule to `[essays]` held-out predictions of the main score."""
        check_pass_mark(pass_mark, max_error, scale)
        if len(raw) < _FEWEST:
            raise InputError(
                f"A pass mark needs {_FEWEST} or more held-out essays, and this scorer has "
                f"{len(raw)}. Train it on more graded essays."
            )
        passed = passes(human, pass_mark, scale)
        centre, spread = float(raw.mean()), max(float(raw.std()), scale.step / 4)
        weights, covariance = _logistic_fit((raw - centre) / spread, passed)
        rule = cls(pass_mark, max_error, centre, spread, weights, covariance, -math.inf)
        if obstacle := _obstacle(passed):
            return replace(rule, obstacle=obstacle)
        most_doubt = _most_doubt(rule.p_pass(raw[~flagged]), passed[~flagged], max_error)
        return replace(rule, most_doubt=most_doubt)

    def p_pass(self, raw: ArrayLike) -> Floats:
        """Give the chance that a rater gives the pass mark or more."""
        inputs = _with_intercept((np.asarray(raw, dtype=np.float64) - self.centre) / self.spread)
        # MacKay's approximation: doubt about the weights pulls the chance towards a half.
        variance = np.einsum("...i,ij,...j", inputs, self.covariance, inputs)
        return expit(inputs @ self.weights / np.sqrt(1 + math.pi * variance / 8))

    def apply(self, result: Result) -> Result:
        """Add `p_pass` and `decision` to an essay's result."""
        if result.raw_for_files is None:
            return replace(result, decision="review")
        # From the rounded score, as the rule was fitted, so that a batch's noise can't tip it.
        chance, decision = self.decide(result.raw_for_files, bool(result.flags))
        p_pass = None if self.obstacle else round(chance, 4)
        return replace(result, p_pass=p_pass, decision=decision)

    def decide(self, raw: float, flagged: bool) -> tuple[float, Decision]:
        """Give one essay's chance of a pass, and its decision."""
        chance = float(self.p_pass(raw))
        if flagged or min(chance, 1 - chance) > self.most_doubt:
            return chance, "review"
        return chance, "pass" if chance >= 0.5 else "fail"


def passes(scores: Floats, pass_mark: float, scale: ScoreScale) -> NDArray[np.bool_]:
    return scores >= pass_mark - TOLERANCE * scale.step


def check_pass_mark(pass_mark: float, max_error: float, scale: ScoreScale) -> None:
    if not scale.holds(pass_mark):
        raise InputError(f"The pass mark {pass_mark:g} is not a score on the scale {scale}.")
    if scale.to_category(pass_mark) == 0:
        raise InputError(
            f"The pass mark {pass_mark:g} is the lowest score on the scale {scale}, so every essay "
            "would pass."
        )
    if not 0 < max_error < 0.5:
        raise InputError(
            f"The largest error is a share between 0 and 0.5, such as 0.05, and not {max_error:g}."
        )


def _obstacle(passed: NDArray[np.bool_]) -> str | None:
    above, below = int(passed.sum()), int((~passed).sum())
    if (fewer := min(above, below)) >= _FEWEST_ON_A_SIDE:
        return None
    side, wanted = ("reaches", "stronger") if above < below else ("is below", "weaker")
    return (
        f"Of the {len(passed):,} graded essays that the scorer was tested on, "
        f"{'only one' if fewer else 'none'} {side} the pass mark, so it cannot tell a pass from a "
        f"fail, and a person must decide each. Grade some {wanted} essays too."
    )


def _with_intercept(values: Floats) -> Floats:
    return np.stack([np.ones_like(values), values], axis=-1)


def _logistic_fit(standard: Floats, passed: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Find the likeliest weights under a wide normal prior, with their covariance, by Newton."""
    inputs, weights, precision = _with_intercept(standard), np.zeros(2), np.eye(2) / 4**2
    for _ in range(25):
        chances = expit(inputs @ weights)
        covariance = np.linalg.inv((inputs.T * chances * (1 - chances)) @ inputs + precision)
        weights = weights + covariance @ (inputs.T @ (passed - chances) - precision @ weights)
    return weights, covariance


def _most_doubt(chances: Floats, passed: NDArray[np.bool_], max_error: float) -> float:
    """Decide as many held-out essays as can be, the surest first, within `max_error`.

    Counted errors are too few to go by alone, and expected ones may be miscalibrated, so each
    counts for half.
    """
    doubts = np.minimum(chances, 1 - chances)
    order = np.argsort(doubts, kind="stable")
    errors = np.cumsum((doubts + ((chances >= 0.5) != passed))[order] / 2)
    errors = _LUCK * errors + _UNSEEN_ERROR
    allowed = np.flatnonzero(errors <= max_error * np.arange(1, len(order) + 1))
    return float(doubts[order[allowed[-1]]]) if len(allowed) else -math.inf
