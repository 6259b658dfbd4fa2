"""From a model's output to scores on the scale, and to the intervals around them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.rubric import ScoreScale, Trait
from aes_lightning.errors import InputError
from aes_lightning.heads import HeadOutput
from aes_lightning.scoring.decisions import scarcity_of
from aes_lightning.scoring.sums import adding_up

Decoding = Literal["argmax", "expected", "rescale", "thresholds"]
"""The most probable score; the nearest to the continuous one; that, at the raters' spread; or that,
with the bounds between scores moved to where they give the highest QWK."""
FITTED: tuple[Decoding, ...] = ("rescale", "thresholds")

# Of moving every cut, in `best_cuts`.
_MOST_ROUNDS = 20
# In steps. A score that is exactly a margin away stays inside, whatever the rounding noise.
_SLACK = 1e-4
# A margin from 30 errors is right on average, but holds under 88% in about three classes of ten.
# Half of this brings that to two.
_MOST_WIDENING = 0.2


class Decoded(NamedTuple):
    """Scores and raw scores, both `[essays, traits]` and in the scales' units."""

    score: NDArray[np.float64]
    raw: NDArray[np.float64]

    def lowest_where(self, earn_nothing: Sequence[bool], traits: Sequence[Trait]) -> "Decoded":
        """Give each trait's lowest score to the essays that are marked."""
        lows, marked = [trait.scale.low for trait in traits], np.array(earn_nothing, bool)[:, None]
        return Decoded(*(np.where(marked, lows, values) for values in self))


@dataclass(frozen=True)
class Decoder:
    name: Decoding
    lines: Sequence[Sequence[float]] = ()
    """Once fitted: each trait's slope and intercept."""
    cuts: Sequence[Sequence[float]] = ()
    """For `thresholds`, once fitted: for each trait, the raw score at which each score ends."""

    @classmethod
    def fit(
        cls, name: Decoding, output: HeadOutput, traits: Sequence[Trait], human: NDArray
    ) -> Self:
        """Fit to `[essays, traits]` human scores that the model never saw, with NaN for none."""
        if name not in FITTED:
            return cls(name)
        rescaling = cls.rescaling(output, traits, human)
        if name == "rescale":
            return rescaling
        raws = rescaling.decode(output, traits).raw
        cuts = [
            best_cuts(raw[~np.isnan(scores)], scores[~np.isnan(scores)], trait.scale)
            for trait, raw, scores in zip(traits, raws.T, human.T, strict=True)
        ]
        return replace(rescaling, name=name, cuts=cuts)

    @classmethod
    def rescaling(cls, output: HeadOutput, traits: Sequence[Trait], human: NDArray) -> Self:
        """Match the mean and spread of the human scores.

        Least squares pulls scores towards the middle, and would seldom give the top or bottom one.
        """
        lines = []
        for trait, positions, scores in zip(traits, output.position.T, human.T, strict=True):
            known = ~np.isnan(scores)
            raw, scores = trait.scale.from_unit(positions.numpy())[known], scores[known]
            varies = known.any() and np.ptp(raw) > 1e-4 * trait.scale.step
            if trait.weight and len(set(scores)) == 1 and not varies and known.mean() > 0.5:
                # A criterion that every essay met alike must not give way to the total.
                lines.append([0.0, float(scores[0])])
            elif len(set(scores)) > 1 and varies:
                slope = float(scores.std() / raw.std())
                lines.append([slope, float(scores.mean() - slope * raw.mean())])
            else:
                lines.append([1.0, 0.0])
        return cls("rescale", lines)

    def unclipped(self, positions: NDArray, traits: Sequence[Trait]) -> NDArray[np.float64]:
        """Turn `[essays, traits]` positions into raw scores, which may lie beyond the scales."""
        if not np.isfinite(positions).all():
            raise InputError("The model's weights have diverged. Train with a lower learning rate.")
        raw = np.empty(positions.shape)
        for column, trait in enumerate(traits):
            slope, intercept = self.lines[column] if self.lines else (1, 0)
            raw[:, column] = slope * trait.scale.from_unit(positions[:, column]) + intercept
        return raw

    def decode(self, output: HeadOutput, traits: Sequence[Trait]) -> Decoded:
        raw = self.unclipped(output.position.cpu().numpy(), traits)
        score = np.empty(raw.shape)
        for column, scale in enumerate(trait.scale for trait in traits):
            raw[:, column] = raw[:, column].clip(scale.low, scale.high)
            if self.name == "argmax":
                assert output.log_probs is not None
                score[:, column] = scale.from_category(output.log_probs[:, column].argmax(-1).cpu())
            elif self.cuts:
                categories = np.searchsorted(self.cuts[column], raw[:, column], side="right")
                score[:, column] = scale.from_category(categories)
            else:
                score[:, column] = scale.nearest(raw[:, column])
        constant = [column for column, (slope, _) in enumerate(self.lines) if slope == 0]
        return Decoded(adding_up(score, raw, traits, constant), raw)


def best_cuts(raw: NDArray, human: NDArray, scale: ScoreScale) -> list[float]:
    """Find, for each score but the highest, the raw score from which the next one is given.

    It starts from rounding, and moves one cut at a time to its best place between its neighbours,
    so QWK never falls. A cut moves by one step at most: further, it would fit chance.
    """
    halfway = scale.from_category(np.arange(scale.categories - 1)) + scale.step / 2
    if len(set(human)) < 2:
        return halfway.tolist()
    order = np.argsort(raw)
    raw, centred = raw[order], (human[order] - human.mean()) / scale.step
    human_mean, essays = (human.mean() - scale.low) / scale.step, len(raw)
    # Of the centred human scores, from each place in the order to its end.
    sums_above = np.append(centred[::-1].cumsum()[::-1], 0)
    distinct = np.unique(raw)
    between, cuts = (distinct[1:] + distinct[:-1]) / 2, halfway.copy()

    def moments(category: int | NDArray, cut: NDArray) -> NDArray:
        """Give what cuts add to the sums of the category, its square, and it times the human."""
        place = raw.searchsorted(cut)
        return np.array([essays - place, (2 * category + 1) * (essays - place), sums_above[place]])

    for _ in range(_MOST_ROUNDS):
        before = cuts.copy()
        for index in range(len(cuts)):
            low = max([halfway[index] - scale.step, *cuts[:index][-1:]])
            high = min([halfway[index] + scale.step, *cuts[index + 1 :][:1]])
            # The present place comes first, so that it wins a tie.
            places = np.append(cuts[index], between[(between > low) & (between < high)])
            tried = moments(index, places)
            others = moments(np.arange(len(cuts)), cuts).sum(1) - tried[:, 0]
            mean, square, covariance = (others[:, None] + tried) / essays
            spread = centred.var() + square - mean**2 + (mean - human_mean) ** 2
            cuts[index] = places[np.argmax(covariance / spread)]
        if (cuts == before).all():
            break
    return cuts.tolist()


def essays_needed(coverage: float) -> int:
    """Count the essays of which two fall outside. With fewer, a margin is one's accident."""
    return max(20, math.ceil(round(2 / (1 - coverage), 6)))


@dataclass(frozen=True)
class Intervals:
    """Split conformal intervals: the scores within a margin of `raw`, and the score itself."""

    coverage: float
    margins: Sequence[float | None]
    """Each trait's, in its scale's units. None where too few essays had a score for it."""

    @classmethod
    def calibrate(
        cls,
        decoded: Decoded,
        human: NDArray[np.float64],
        coverage: float,
        missed: NDArray[np.bool_] | None = None,
        *,
        cross_validated: bool = False,
    ) -> Self:
        """Set the margins by `[essays, traits]` scores that were not learned. NaN is no score.

        `missed` scores count as the furthest. `cross_validated` errors are not the final model's
        own, so their rank promises nothing, and a margin allows for how few they are.
        """
        # The least margin that would hold each human score. From `raw` it has no ties, which on a
        # short scale would widen every interval by a whole step.
        needed = np.sign(human - decoded.score) * (human - decoded.raw)
        needed[np.isclose(human, decoded.score)] = 0
        if missed is not None:
            needed = np.where(missed, np.fmax.reduce(needed), needed)
        margins: list[float | None] = []
        for column in needed.clip(min=0).T:
            known = np.sort(column[~np.isnan(column)])
            rank = math.ceil(round((len(known) + 1) * coverage, 6))
            if len(known) < essays_needed(coverage):
                margins.append(None)
                continue
            widening = 1 + _MOST_WIDENING * scarcity_of(len(known)) if cross_validated else 1
            margins.append(widening * float(known[max(rank, 1) - 1]))
        return cls(coverage, margins)

    def around(
        self, scores: Sequence[float], raws: Sequence[float], traits: Sequence[Trait]
    ) -> list[tuple[float, float] | tuple[None, None]]:
        """Give one essay's `low` and `high` for each trait."""
        return [
            (None, None) if margin is None else _bounds(score, raw, margin, trait.scale)
            for score, raw, margin, trait in zip(scores, raws, self.margins, traits, strict=True)
        ]


def _bounds(score: float, raw: float, margin: float, scale: ScoreScale) -> tuple[float, float]:
    middle, reach = (raw - scale.low) / scale.step, margin / scale.step + _SLACK
    categories = max(math.ceil(middle - reach), 0), min(int(middle + reach), scale.categories - 1)
    low, high = scale.from_category(categories).tolist()
    return min(low, score), max(high, score)
