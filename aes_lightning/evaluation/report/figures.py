"""The numbers of a report: agreement with its intervals, and what the page shows beside it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from aes_lightning.core.rubric import TOLERANCE
from aes_lightning.evaluation.report.ratings import ENOUGH, Ratings, Row, Section, by_group
from aes_lightning.metrics.agreement import (
    Floats,
    deviation,
    dsm,
    kappa,
    pearson,
    prmse,
    r2,
    rmse,
    smd,
)
from aes_lightning.text.phrases import natural_order

SUMMARY_FIGURES = (
    *("qwk", "exact", "adjacent", "qwk_raw", "pearson", "smd", "dsm"),
    *("rmse", "r2", "human_qwk", "prmse"),
)
# What can be said of a system whose scores are on another scale.
_SCALE_FREE = ("pearson", "dsm", "human_")
RESAMPLES = 1_000
# The size of a resample at most, which bounds the time and memory of a large file.
_MOST_ESSAYS = 1_000
# A matrix with more rows than this does not fit a page, so scores are put in bands.
_MOST_BANDS = 13
# A longer label does not fit a cell, so its number stands for it.
_LONGEST_LABEL = 6
_DISAGREEMENTS = 8
# In place of a group's column and value.
EVERYONE = ("", "")


class Estimate(NamedTuple):
    """A figure with its 95% interval. Either is NaN where it is undefined."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def estimate(
    figure: Callable[..., Floats], *columns: Floats, with_interval: bool = True
) -> Estimate:
    """Bootstrap a figure, which takes the columns as `[..., essays]`, by percentiles."""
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


def share(count: int, among: int) -> Estimate:
    """Give a share with Clopper and Pearson's interval, which holds for none or all too."""
    interval = binomtest(count, among).proportion_ci(0.95, "exact")
    return Estimate(count / among, float(interval.low), float(interval.high))


class Figures:
    """The agreement on a section, or on a group among `everyone`, worked out on demand."""

    def __init__(self, section: Section, everyone: "Figures | None" = None) -> None:
        self.section = section
        self.everyone = everyone
        self.n = len(section.rows)
        self.is_enough = self.n >= ENOUGH
        self._estimates: dict[str, Estimate] = {}
        self._groups: dict[str, dict[str, Figures]] = {}

    @cached_property
    def n_twice(self) -> int:
        return self.section.scores.twice.human.size

    @cached_property
    def norms(self) -> list[tuple[float, float]]:
        """The mean and standard deviation of the human scores, and of the system's."""
        scores = self.section.scores
        return [(float(side.mean()), float(deviation(side))) for side in (scores.human, scores.raw)]

    def groups(self, column: str) -> dict[str, "Figures"]:
        """Give the figures of each group in a column, by its value."""
        if column not in self._groups:
            parts = self.section.divided(column)
            self._groups[column] = {value: Figures(part, self) for value, part in parts.items()}
        return self._groups[column]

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
            if name.endswith(("exact", "adjacent")) and not math.isnan(found.low):
                # Where all or nearly all essays agree, so does every resample of them.
                essays = self.n_twice if "_" in name else self.n
                found = share(round(found.value * essays), essays)._replace(value=found.value)
            stated = self.section.stated_qwk
            # The run's interval also allows for a student's essays being alike, and for few essays.
            if name == "qwk" and stated and math.isclose(stated[0], found.value, abs_tol=1e-9):
                found = Estimate(*stated)
            self._estimates[name] = found
        return self._estimates[name]

    def _has(self, name: str) -> bool:
        return self.section.is_comparable or name.startswith(_SCALE_FREE)

    def _recipes(self) -> dict[str, tuple[Any, ...]]:
        """List each figure's function, and then its columns."""
        section, scores = self.section, self.section.scores
        twice, step, as_rater = scores.twice, section.scale.step, _as_a_rater(section)
        rounded, raw = (scores.human, scores.score), (scores.human, scores.raw)
        raters = (twice.first, twice.second)
        human_norm, system_norm = (self.everyone or self).norms
        exact, adjacent = (partial(_within, reach=step * (k + TOLERANCE)) for k in (0, 1))
        rater_exact, rater_adjacent = (
            partial(_within, reach=(section.rater_step or step) * (k + TOLERANCE)) for k in (0, 1)
        )
        # Like against like: the system takes the place of one rater, and is held against the other.
        # Where the human score was made from both, it takes each one's place in turn.
        in_turn = as_rater, twice.first, twice.second if section.is_resolved else twice.first
        weight = section.rater_weight
        rated = ~np.isnan(np.fmin(scores.first, scores.second)) & (self.n_twice > 0)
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
            "prmse": (
                _prmse,
                scores.raw[rated] / weight,
                scores.first[rated],
                scores.second[rated],
            ),
            "human_qwk": (kappa, *raters),
            "human_exact": (rater_exact, *raters),
            "human_adjacent": (rater_adjacent, *raters),
            "human_pearson": (pearson, *raters),
            "human_smd": (partial(smd, pooled=True), *raters),
            "as_rater_qwk": (partial(_in_turn, kappa), *in_turn),
            "as_rater_exact": (partial(_in_turn, rater_exact), *in_turn),
            "as_rater_adjacent": (partial(_in_turn, rater_adjacent), *in_turn),
            "against_first": (kappa, twice.first, as_rater),
            "against_second": (kappa, twice.second, as_rater),
            "qwk_gap": (_qwk_gap, *in_turn, twice.second),
        }


class Confusion(NamedTuple):
    labels: list[str]
    counts: NDArray[np.int64]
    """The essays at each pair of scores, as `[human, system]`."""
    is_banded: bool
    key: list[str]
    """What each number means, where numbers stand for grades in words."""


def confusion(section: Section) -> Confusion:
    scale, scores = section.scale, section.scores
    # Not `to_category`, which would hide a human score that is beyond the model's scale.
    places = np.floor((np.stack([scores.human, scores.score]) - scale.low) / scale.step + 0.5)
    first, last = min(0, int(places.min())), max(scale.categories - 1, int(places.max()))
    width = math.ceil((last - first + 1) / _MOST_BANDS)
    labels, key, shown = [], [], section.shown
    if max(map(len, section.trait.labels), default=0) > _LONGEST_LABEL:
        shown = "{:g}".format
        named = zip(scale.from_category(range(scale.categories)), section.trait.labels, strict=True)
        key = [
            name if name.startswith(shown(score)) else f"{shown(score)} is {name}"
            for score, name in named
            if any(map(str.isalpha, name))
        ]
    for start in range(first, last + 1, width):
        ends = scale.from_category([start, min(start + width - 1, last)])
        labels.append("\N{EN DASH}".join(dict.fromkeys(map(shown, ends))))
    counts = np.zeros((len(labels), len(labels)), dtype=np.int64)
    np.add.at(counts, tuple(((places - first) // width).astype(np.int64)), 1)
    return Confusion(labels, counts, width > 1, key)


class LengthShare(NamedTuple):
    essays: int
    human: float
    """The share of the scores' variance that the log of the word count explains."""
    system: float


def length(section: Section) -> LengthShare | None:
    scores = section.scores
    known = scores.words > 0
    if not known.any():
        return None
    words = np.log(scores.words[known])
    human, system = (float(pearson(words, side[known]) ** 2) for side in (scores.human, scores.raw))
    return LengthShare(int(known.sum()), human, system)


class Coverage(NamedTuple):
    essays: int
    share: Estimate
    width: float


def coverage(section: Section) -> Coverage | None:
    scores = section.scores
    given = ~np.isnan(scores.low + scores.high)
    if not given.any():
        return None
    slack = TOLERANCE * section.scale.step
    held = (scores.low - slack <= scores.human) & (scores.human <= scores.high + slack)
    width = float(np.mean((scores.high - scores.low)[given]))
    return Coverage(int(given.sum()), share(int(held.sum()), int(given.sum())), width)


def disagreements(section: Section) -> list[Row]:
    """Find the essays furthest from their human score, of those whose rounded score differs."""
    scores = section.scores
    differing = np.flatnonzero(np.abs(scores.score - scores.human) > TOLERANCE * section.scale.step)
    order = np.argsort(-np.abs(scores.raw - scores.human)[differing], kind="stable")
    return [section.rows[index] for index in differing[order[:_DISAGREEMENTS]]]


class FlagRate(NamedTuple):
    n: int
    flagged: int
    share: Estimate
    by_flag: list[tuple[str, int]]
    """Each flag's count, the commonest first."""


class FlagRates(NamedTuple):
    everyone: FlagRate
    groups: dict[str, dict[str, FlagRate]]
    """The rates by column and value."""
    essays: list[tuple[Section, Row]]
    """The flagged essays."""


def flag_rates(ratings: Ratings) -> FlagRates:
    """Count flags over all prompts, as a rate has no scale. Each essay counts once."""
    rows = ratings.main_rows
    groups = {
        column: {value: _flag_rate(members) for value, members in by_group(rows, column).items()}
        for column in ratings.groups
    }
    flagged = [(s, row) for s in ratings.main for row in s.rows if row.prediction.flags]
    return FlagRates(_flag_rate(rows), groups, flagged)


class Gap(NamedTuple):
    """The counts of essays that are in no figure."""

    unscored: int = 0
    """Essays that have a human score, and none from the system."""
    ungraded: int = 0
    """Essays that have no human score."""


# By a group's column and value, or by EVERYONE.
Gaps = dict[tuple[str, str], Gap]


def gaps_by_prompt(ratings: Ratings) -> dict[str, Gaps]:
    gaps: dict[str, Gaps] = defaultdict(dict)
    for prediction in (row.prediction for row in ratings.missing):
        counts = gaps[prediction.prompt]
        for group in (EVERYONE, *((name, prediction.extras[name]) for name in ratings.groups)):
            unscored, ungraded = counts.get(group, Gap())
            if math.isnan(prediction.human):
                counts[group] = Gap(unscored, ungraded + 1)
            else:
                counts[group] = Gap(unscored + 1, ungraded)
    return {prompt: gaps[prompt] for prompt in sorted(gaps, key=natural_order)}


def _flag_rate(rows: Sequence[Row]) -> FlagRate:
    flags = [row.prediction.flags.split() for row in rows if row.prediction.flags]
    by_flag = Counter(flag for names in flags for flag in names).most_common()
    return FlagRate(len(rows), len(flags), share(len(flags), len(rows)), by_flag)


def _as_a_rater(section: Section) -> Floats:
    """Put the system's scores on the raters' scale, for the essays that two raters scored."""
    twice, scale = section.scores.twice, section.scale
    weight, step = section.rater_weight, section.rater_step
    if step is None or (weight, step) == (1, scale.step):
        return twice.score
    # To the even step at a tie: half of all sums are ties, and rounding them up would be generous.
    steps = np.round(twice.raw / weight / step)
    lowest = math.floor(scale.low / weight / step + TOLERANCE)
    highest = math.ceil(scale.high / weight / step - TOLERANCE)
    return np.clip(steps, lowest, highest) * step


def _within(human: Floats, system: Floats, reach: float) -> Floats:
    return np.mean(np.abs(system - human) <= reach, axis=-1)


def _prmse(system: Floats, first: Floats, second: Floats) -> Floats:
    return prmse(system, np.stack([first, second]))


def _in_turn(figure: Callable[..., Floats], system: Floats, one: Floats, other: Floats) -> Floats:
    return (figure(one, system) + figure(other, system)) / 2


def _qwk_gap(system: Floats, first: Floats, other: Floats, second: Floats) -> Floats:
    """Give the system's QWK less the raters', on the same essays and scale."""
    return _in_turn(kappa, system, first, other) - kappa(first, second)
