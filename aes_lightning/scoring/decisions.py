"""Pass, fail or review, at a known rate of error.

A rule is made from a scorer's held-out predictions alone, so an essay's decision does not depend
on the others that are scored with it.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, stdtr

from aes_lightning.core.results import Result
from aes_lightning.core.rubric import TOLERANCE, ScoreScale, Trait
from aes_lightning.errors import InputError
from aes_lightning.metrics.agreement import Floats

Decision = Literal["pass", "fail", "review"]

DEFAULT_MAX_ERROR = 0.05
_FEWEST = 5
# With one, no model that had learned from a grade on that side was ever tested there.
_FEWEST_ON_A_SIDE = 2
# With so many held-out essays, the allowances for a small sample count for half.
_FEW = 30
# Added to the count of errors, however many essays there are.
_UNSEEN_ERROR = 0.1
# The last point within the limit tends to follow a lucky stretch, so errors count a little more.
_LUCK = 1.03
# Essays whose doubt is up to so many times the largest error have a mean doubt within it.
_CLEAREST = 1.5
# The most that is said of the other outcome than the score's.
_JUST_UNDER_EVEN = 0.49
_WIDER_SCALE = (
    "If the scale goes further than the grades that were given, no graded essay lies on one side "
    "of the mark, so nothing can be decided: grade some there too."
)


class _Logistic(NamedTuple):
    """The chance of a pass, from which essays passed. It assumes little, and needs many."""

    weights: Floats
    """The intercept and slope of the log odds."""
    covariance: Floats

    @classmethod
    def fit(cls, inputs: Floats, passed: NDArray[np.bool_]) -> Self:
        """Find the likeliest weights under a wide normal prior, by Newton's method."""
        weights, precision = np.zeros(2), np.eye(2) / 4**2
        for _ in range(25):
            chances = expit(inputs @ weights)
            covariance = np.linalg.inv((inputs.T * chances * (1 - chances)) @ inputs + precision)
            weights = weights + covariance @ (inputs.T @ (passed - chances) - precision @ weights)
        return cls(weights, covariance)

    def chance(self, inputs: Floats) -> Floats:
        # MacKay's approximation: doubt about the weights pulls the chance towards a half.
        variance = _variance(inputs, self.covariance)
        return expit(inputs @ self.weights / np.sqrt(1 + math.pi * variance / 8))


class _Regression(NamedTuple):
    """The chance of a pass, from how far above or below the mark each essay was graded.

    A few grades tell more in this way. It is Student's prediction for a least-squares line.
    """

    weights: Floats
    covariance: Floats
    noise: float
    """The variance of the grades about the line."""
    degrees_of_freedom: int

    @classmethod
    def fit(cls, inputs: Floats, steps_above: Floats) -> Self:
        inverse = np.linalg.pinv(inputs.T @ inputs)
        intercept, slope = inverse @ inputs.T @ steps_above
        weights, freedom = np.array([intercept, max(slope, 0)]), len(inputs) - 2
        # Rounding a grade to its step has a variance of a twelfth, however well a few lie in line.
        noise = max(float(np.square(steps_above - inputs @ weights).sum()) / freedom, 1 / 12)
        return cls(weights, noise * inverse, noise, freedom)

    def chance(self, inputs: Floats) -> Floats:
        spread = np.sqrt(self.noise + _variance(inputs, self.covariance))
        return stdtr(self.degrees_of_freedom, inputs @ self.weights / spread)


@dataclass(frozen=True, eq=False)
class PassRule:
    """Decides essays by their raw scores, and leaves the doubtful ones to a person."""

    pass_mark: float
    max_error: float
    scale: ScoreScale
    centre: float
    spread: float
    logistic: _Logistic
    regression: _Regression
    scarcity: float
    obstacle: str | None
    """Why every decision is `review`, if the held-out essays can show nothing about the mark."""
    most_doubt: float = -math.inf
    """An essay is decided if its decision is no likelier than this to be wrong."""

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
        inputs = _with_intercept((raw - centre) / spread)
        rule = cls(
            pass_mark,
            max_error,
            scale,
            centre,
            spread,
            _Logistic.fit(inputs, passed),
            _Regression.fit(inputs, (human - pass_mark) / scale.step + 0.5),
            scarcity=scarcity_of(len(raw)),
            obstacle=obstacle_of(passed),
        )
        if rule.obstacle:
            return rule
        return replace(rule, most_doubt=rule._most_doubt(raw[~flagged], passed[~flagged]))

    def p_pass(self, raw: ArrayLike) -> Floats:
        """Give the chance that a rater gives the pass mark or more, going by the raw score."""
        inputs = _with_intercept((np.asarray(raw, dtype=np.float64) - self.centre) / self.spread)
        of_few, of_many = self.regression.chance(inputs), self.logistic.chance(inputs)
        return self.scarcity * of_few + (1 - self.scarcity) * of_many

    def apply(self, result: Result) -> Result:
        """Add `p_pass` and `decision` to an essay's result."""
        if result.raw_for_files is None or result.score is None:
            return replace(result, decision="review")
        # From the rounded score, as the rule was fitted, so that a batch's noise can't tip it.
        chance, decision = self.decide(result.raw_for_files, bool(result.flags), result.score)
        p_pass = None if chance is None else round(chance, 4)
        return replace(result, p_pass=p_pass, decision=decision)

    def decide(self, raw: float, flagged: bool, score: float) -> tuple[float | None, Decision]:
        """Give one essay's chance of a pass, and its decision. Neither goes against its score."""
        if self.obstacle:
            return None, "review"
        is_pass = bool(passes(np.asarray(score), self.pass_mark, self.scale))
        chance = float(self.p_pass(raw))
        doubt = 1 - chance if is_pass else chance
        if doubt > _JUST_UNDER_EVEN:
            return 1 - _JUST_UNDER_EVEN if is_pass else _JUST_UNDER_EVEN, "review"
        if flagged or doubt > self.most_doubt:
            return chance, "review"
        return chance, "pass" if is_pass else "fail"

    def _most_doubt(self, raw: Floats, passed: NDArray[np.bool_]) -> float:
        """Decide as many held-out essays as can be, the surest first, within `max_error`.

        Counted errors are too few to go by alone, and expected ones may be miscalibrated, so each
        counts for half. A small sample may have missed an error by luck, so up to one is added.
        """
        chances = self.p_pass(raw)
        doubts = np.minimum(chances, 1 - chances)
        order = np.argsort(doubts, kind="stable")
        errors = np.cumsum((doubts + ((chances >= 0.5) != passed))[order] / 2)
        errors = _LUCK * errors + _UNSEEN_ERROR + self.scarcity
        allowed = np.flatnonzero(errors <= self.max_error * np.arange(1, len(order) + 1))
        by_count = float(doubts[order[allowed[-1]]]) if len(allowed) else -math.inf
        # About thirty essays can seldom show so low a rate by a count, so the chances alone decide
        # the clearest. With many the count is enough, and with a dozen the chances are too rough.
        trust = 4 * self.scarcity * (1 - self.scarcity)
        return max(by_count, trust * _CLEAREST * self.max_error)


def scarcity_of(essays: int) -> float:
    """Say how scarce so many held-out essays are: near 1 for ten, a half for 30, .08 for 100."""
    return 1 / (1 + (essays / _FEW) ** 2)


def passes(scores: Floats, pass_mark: float, scale: ScoreScale) -> NDArray[np.bool_]:
    return scores >= pass_mark - TOLERANCE * scale.step


def read_pass_mark(grade: float | str, trait: Trait) -> float:
    """Find the score that a pass mark means. A scale that was inferred may end short of it."""
    try:
        return trait.score_of(grade)
    except InputError as error:
        raise InputError(f"{error} {_WIDER_SCALE}") from None


def check_pass_mark(pass_mark: float, max_error: float, scale: ScoreScale) -> None:
    if not scale.holds(pass_mark):
        raise InputError(f"The pass mark {pass_mark:g} is not a score on the scale {scale}.")
    if scale.to_category(pass_mark) == 0:
        raise InputError(
            f"The pass mark {pass_mark:g} is the lowest score on the scale {scale}, so every essay "
            f"would pass. {_WIDER_SCALE}"
        )
    if not 0 < max_error < 0.5:
        raise InputError(
            f"The largest error is a share between 0 and 0.5, such as 0.05, and not {max_error:g}."
        )


def obstacle_of(passed: NDArray[np.bool_]) -> str | None:
    """Say why nothing can be decided, if too few held-out essays passed, or too few failed."""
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


def _variance(inputs: Floats, covariance: Floats) -> Floats:
    return np.einsum("...i,ij,...j", inputs, covariance, inputs)
