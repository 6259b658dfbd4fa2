"""One trait's score, split into a typical essay's and the points under each heading."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from aes_lightning.encoders.omitting import Floats
from aes_lightning.scale import Trait
from aes_lightning.scoring.explanations.headings import OTHER, SCALE_END, WORDING
from aes_lightning.scoring.explanations.named_columns import NamedColumns
from aes_lightning.scoring.explanations.norms import TraitNorms
from aes_lightning.scoring.explanations.results import Reason, Shortfall

_TYPICAL = "a typical graded essay has"
_UNNAMED = "what the scorer weighs that cannot be put under a heading"
NOT_SPLIT = "this kind of scorer cannot split its score under headings"


class Reasoner:
    """`values` are an essay's named columns, and `measured` its features as they were counted."""

    def __init__(self, named: NamedColumns, column: int, trait: Trait, norms: TraitNorms) -> None:
        self.named, self.column, self.trait, self.norms = named, column, trait, norms
        self._slopes = named.slopes(column)
        self._first = {name: named.measures[name][0] for name in self._slopes}
        self._under = defaultdict(list)
        for name in self._slopes:
            self._under[self.named.wordings[name].heading].append(name)
        self._usual = self._counted(norms.means)
        self._of_level = {level.score: self._counted(level.medians) for level in norms.levels}

    def points(self, values: Floats, unclipped: Floats) -> list[dict[str, float]]:
        """For each essay. The score is linear, so the unnamed columns give exactly the rest."""
        points = self.named.points(values - self.norms.means, self.column)
        # With no other columns, the rest is a constant that the features' headings have in common.
        rest = self.named.rest or next(iter(points))
        points[rest] = points.get(rest, 0) + unclipped - self.norms.base - sum(points.values())
        names = sorted(points, key=lambda name: name == OTHER)
        rows = np.stack([points[name] for name in names], axis=1).tolist()
        return [dict(zip(names, row, strict=True)) for row in rows]

    def reasons(
        self, points: dict[str, float], values: list[float], measured: list[float], score: float
    ) -> Iterator[Reason]:
        for heading, own in points.items():
            if heading in self._under:
                yield Reason(heading, own, self._evidence(heading, own, values, measured, score))
            else:
                yield Reason(
                    heading, own, self._of_wording(own) if heading == WORDING else _UNNAMED
                )

    def shortfalls(
        self, values: list[float], measured: list[float], score: float
    ) -> list[Shortfall]:
        level = self.norms.level_above(score)
        if level is None and score > self.norms.base:
            level = next(reversed(self.norms.levels), None)
        aims = level.medians if level else self.norms.means
        theirs = self._of_level[level.score] if level else self._usual
        others = self._graded(level.score) if level else _TYPICAL
        found = []
        for name, column in self._first.items():
            measure, pair = self.named.wordings[name], (measured[column], theirs[column])
            if (gain := self._slopes[name] * (aims[column] - values[column])) > 0:
                own, aim = map(measure.number, pair)
                found.append(Shortfall(name, gain, own, aim, measure.compared(*pair, others)))
        return sorted(found, key=lambda shortfall: -shortfall.points)

    def _evidence(
        self, heading: str, points: float, values: list[float], measured: list[float], score: float
    ) -> str:
        """The measure that did most to move the heading's points the way that they went."""

        def pull(name: str) -> float:
            column = self._first[name]
            return points * self._slopes[name] * (values[column] - self.norms.means[column])

        def shows(name: str) -> bool:
            column = self._first[name]
            return self.named.wordings[name].tells_apart(measured[column], self._usual[column])

        agreeing = [name for name in self._under[heading] if pull(name) >= 0]
        if not agreeing:
            return "several small differences together, of which none stands out"
        agreeing.sort(key=pull, reverse=True)
        name = next(filter(shows, (name for name in agreeing if pull(name) > 0)), agreeing[0])
        column, level = self._first[name], self.norms.level_above(score)
        if level and points < 0 < self._slopes[name] * (level.medians[column] - values[column]):
            theirs, others = self._of_level[level.score], self._graded(level.score)
        else:
            theirs, others = self._usual, _TYPICAL
        return self.named.wordings[name].compared(measured[column], theirs[column], others)

    def _of_wording(self, points: float) -> str:
        higher = "higher" if points > 0 else "lower"
        return f"its words and phrases are more like those of essays with {higher} grades"

    def _graded(self, score: float) -> str:
        grade = self.trait.label_of(score) or f"{score:g}"
        return f"essays graded {grade}{' or higher' * (score < self.trait.scale.high)} have"

    def _counted(self, values: list[float]) -> list[float]:
        features = self.named.features
        return list(features.measures_of(np.array(values[: features.width])).tolist())


def clip_reason(raw: float, unclipped: float, trait: Trait) -> list[Reason]:
    if raw == unclipped:
        return []
    end = trait.label_of(raw) or f"{raw:g}"
    side = "above" if unclipped > raw else "below"
    return [Reason(SCALE_END, raw - unclipped, f"no score can be {side} {end}")]
