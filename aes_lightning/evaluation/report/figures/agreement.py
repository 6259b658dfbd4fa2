"""The figures of summary.csv, for everyone and for each group."""

import math
from collections.abc import Callable, Collection
from functools import cached_property, partial
from typing import Any

import numpy as np

from aes_lightning.core.scale import TOLERANCE
from aes_lightning.evaluation.report.figures.bootstrap import Estimate, estimate
from aes_lightning.evaluation.report.ratings import ENOUGH, Section
from aes_lightning.metrics.agreement import (
    Floats,
    deviation,
    dsm,
    kappa,
    pearson,
    r2,
    rmse,
    smd,
    true_score,
)

FIGURES = (
    *("qwk", "exact", "adjacent", "qwk_raw", "pearson", "smd", "dsm"),
    *("rmse", "r2", "human_qwk", "prmse"),
)
# What can be said of a system whose scores are on another scale.
_SCALE_FREE = ("pearson", "dsm", "human_")


class Agreement:
    """Of a section's essays, or of a group among `everyone`. A figure is worked out on demand."""

    def __init__(self, section: Section, everyone: "Agreement | None" = None) -> None:
        self.section = section
        self.everyone = everyone
        self.n = len(section.essays)
        self.is_enough = self.n >= ENOUGH
        self._estimates: dict[str, Estimate] = {}

    @cached_property
    def n_twice(self) -> int:
        return self.section.scores.twice.human.size

    @cached_property
    def norms(self) -> list[tuple[float, float]]:
        """The mean and standard deviation of the human scores, and of the system's."""
        scores = self.section.scores
        return [(float(own.mean()), float(deviation(own))) for own in (scores.human, scores.raw)]

    @cached_property
    def groups(self) -> list[dict[str, "Agreement"]]:
        """For each column of groups, by its values."""
        return [
            {value: Agreement(part, self) for value, part in self.section.divided(column).items()}
            for column in range(len(self.section.essays[0].groups))
        ]

    def values(self, names: Collection[str]) -> list[float]:
        recipes = self._recipes()
        return [
            estimate(*recipes[name], with_interval=False).value if self._has(name) else math.nan
            for name in names
        ]

    def estimate(self, name: str) -> Estimate:
        if not self._has(name):
            return Estimate()
        if name not in self._estimates:
            # PRMSE draws on all the essays, but rests on those that were scored twice.
            is_firm = name != "prmse" or self.n_twice >= ENOUGH
            found = estimate(*self._recipes()[name], with_interval=is_firm)
            stated = self.section.stated_qwk
            # The run's interval also allows for a student's essays being alike, and for few essays.
            if name == "qwk" and stated and math.isclose(stated[0], found.value, abs_tol=1e-9):
                found = Estimate(*stated)
            self._estimates[name] = found
        return self._estimates[name]

    def _has(self, name: str) -> bool:
        return self.section.is_comparable or name.startswith(_SCALE_FREE)

    def _recipes(self) -> dict[str, tuple[Any, ...]]:
        """Each figure's function, then its columns."""
        own, twice, step = self.section.scores, self.section.scores.twice, self.section.scale.step
        rounded, raw = (own.human, own.score), (own.human, own.raw)
        raters = (twice.first, twice.second)
        human_norm, system_norm = (self.everyone or self).norms
        exact, adjacent = (partial(_within, reach=step * (k + TOLERANCE)) for k in (0, 1))
        rater_exact, rater_adjacent = (
            partial(_within, reach=(self.section.rater_step or step) * (k + TOLERANCE))
            for k in (0, 1)
        )
        # Like against like: the system takes the place of one rater, and is held against the other.
        # Where the human score was made from both, it takes each one's place in turn.
        in_turn = (
            twice.as_rater,
            twice.first,
            twice.second if self.section.resolved else twice.first,
        )
        weight = self.section.rater_weight
        rated = ~np.isnan(np.fmin(own.first, own.second)) & (self.n_twice > 0)
        return {
            "qwk": (kappa, *rounded),
            "exact": (exact, *rounded),
            "adjacent": (adjacent, *rounded),
            "qwk_raw": (kappa, *raw),
            "pearson": (pearson, *raw),
            "smd": (partial(smd, human_sd=human_norm[1] if self.everyone else None), *raw),
            "dsm": (partial(dsm, human_norm=human_norm, system_norm=system_norm), *raw),
            "rmse": (rmse, *raw),
            "r2": (r2, *raw),
            "prmse": (_prmse, own.raw[rated] / weight, own.first[rated], own.second[rated]),
            "human_qwk": (kappa, *raters),
            "human_exact": (rater_exact, *raters),
            "human_adjacent": (rater_adjacent, *raters),
            "human_pearson": (pearson, *raters),
            "human_smd": (partial(smd, pooled=True), *raters),
            "as_rater_qwk": (partial(_in_turn, kappa), *in_turn),
            "as_rater_exact": (partial(_in_turn, rater_exact), *in_turn),
            "as_rater_adjacent": (partial(_in_turn, rater_adjacent), *in_turn),
            "against_first": (kappa, twice.first, twice.as_rater),
            "against_second": (kappa, twice.second, twice.as_rater),
            "qwk_gap": (_gap, *in_turn, twice.second),
        }


def _within(human: Floats, system: Floats, reach: float) -> Floats:
    return np.mean(np.abs(system - human) <= reach, axis=-1)


def _prmse(system: Floats, first: Floats, second: Floats) -> Floats:
    return true_score(system, np.stack([first, second])).prmse


def _in_turn(figure: Callable[..., Floats], system: Floats, one: Floats, other: Floats) -> Floats:
    return (figure(one, system) + figure(other, system)) / 2


def _gap(system: Floats, first: Floats, other: Floats, second: Floats) -> Floats:
    """The system's QWK less the raters', on the same essays and scale."""
    return _in_turn(kappa, system, first, other) - kappa(first, second)
