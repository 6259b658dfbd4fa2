"""What a scorer keeps of its graded essays to explain by: means, medians, and what it rewards."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from aes_lightning.encoders.base import Floats
from aes_lightning.schema import Schema
from aes_lightning.scoring.explanations import OTHER, WORDING

# Every scorer loads this module, and most need none of the encoders that these import.
if TYPE_CHECKING:
    from aes_lightning.scoring.explanations.headings import Measure
    from aes_lightning.scoring.explanations.named_columns import NamedColumns

# A median of fewer would say little, and could be one student's own count.
_FEWEST_ESSAYS = 4
_MOST_LEVELS = 10
_REST = {
    WORDING: "wording like that of the essays with higher grades",
    OTHER: "something that has no name here",
}


class Level(Schema):
    """The graded essays that have this score or more."""

    score: float
    medians: list[float]


class Reward(Schema):
    heading: str
    share: float
    """The heading's share of the held-out scores' variance. Below zero, it pulls against them."""
    direction: str
    """What earns points under it."""


class TraitNorms(Schema):
    base: float
    """The graded essays' mean score."""
    means: list[float]
    """The graded essays' mean in each named column."""
    levels: list[Level]
    rewards: list[Reward]

    @classmethod
    def fit(
        cls, named: "NamedColumns", trait: int, values: Floats, human: Floats, raw: Floats
    ) -> Self:
        is_held_out, is_graded = ~np.isnan(raw), ~np.isnan(human)
        rewards = _rewards(named, trait, values[is_held_out], raw[is_held_out])
        values, human = values[is_graded], human[is_graded]
        scores = np.unique(human)[1:]
        if len(scores) > _MOST_LEVELS:
            scores = np.unique(np.quantile(human, np.arange(1, 10) / 10, method="higher"))
        levels = [
            Level(score=score, medians=_listed(np.median(values[human >= score], axis=0)))
            for score in scores
            if (human >= score).sum() >= _FEWEST_ESSAYS and score > human.min()
        ]
        return cls(base=human.mean(), means=_listed(values.mean(0)), levels=levels, rewards=rewards)

    def level_above(self, score: float) -> Level | None:
        """Return the next level up or, where there is none, the one at this very score."""
        higher = [level for level in self.levels if level.score > score]
        same = [level for level in self.levels if level.score == score]
        return next(iter(higher + same), None)


def fit_norms(
    named: "NamedColumns", values: Floats, human: Floats, raw: Floats
) -> list[TraitNorms] | None:
    """Fit norms from graded essays' named columns, scores, and held-out raw scores or NaN."""
    if np.isnan(human).all(0).any():
        return None
    return [
        TraitNorms.fit(named, trait, values, human[:, trait], raw[:, trait])
        for trait in range(human.shape[1])
    ]


def _rewards(named: "NamedColumns", trait: int, values: Floats, raw: Floats) -> list[Reward]:
    """Give each heading its covariance with the score as its share, so that they add up to 1."""
    if len(raw) < _FEWEST_ESSAYS or np.ptp(raw) < 1e-6:
        return []
    points, centred = named.points(values - values.mean(0), trait), raw - raw.mean()
    shares = {name: float(gain @ centred / (centred @ centred)) for name, gain in points.items()}
    if named.rest is not None:
        shares[named.rest] = shares.get(named.rest, 0) + 1 - sum(shares.values())
    slopes = named.slopes(trait)
    return [
        Reward(
            heading=name, share=round(share, 4), direction=_direction(name, slopes, named.wordings)
        )
        for name, share in shares.items()
    ]


def _direction(heading: str, slopes: dict[str, float], wordings: Mapping[str, "Measure"]) -> str:
    slope_of = {wordings[n]: slope for n, slope in slopes.items() if wordings[n].heading == heading}
    strongest = sorted(slope_of, key=lambda measure: -abs(slope_of[measure]))[:2]
    phrases = [
        measure.more if slope_of[measure] > 0 else measure.less
        for measure in strongest
        if abs(slope_of[measure]) > abs(slope_of[strongest[0]]) / 3
    ]
    return _REST.get(heading) or "; ".join(phrases) or "nothing"


def _listed(values: Sequence[float] | Floats) -> list[float]:
    return [float(f"{value:.6g}") for value in values]
