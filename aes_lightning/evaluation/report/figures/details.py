"""What a section shows beside agreement: the confusion matrix, length, intervals and outliers."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from aes_lightning.core.scale import TOLERANCE
from aes_lightning.evaluation.report.figures.bootstrap import Estimate
from aes_lightning.evaluation.report.ratings import Rated, Section
from aes_lightning.metrics.agreement import pearson

# A matrix with more rows than this does not fit a page, so scores are put in bands.
_MOST_BANDS = 13
# A longer label does not fit a cell, so its number stands for it.
_LONGEST_LABEL = 6
_DISAGREEMENTS = 8


class Confusion(NamedTuple):
    labels: list[str]
    counts: NDArray[np.int64]
    """`[human, system]`."""
    is_banded: bool
    key: list[str]
    """Where numbers stand for grades in words, what each one means."""


class LengthShare(NamedTuple):
    essays: int
    human: float
    """The share of the scores' variance that the log of the word count explains."""
    system: float


class Coverage(NamedTuple):
    essays: int
    share: Estimate
    width: float


def confusion(section: Section) -> Confusion:
    scale, scores = section.scale, section.scores
    # Not `to_category`, which would hide a human score that is beyond the model's scale.
    places = np.floor((np.stack([scores.human, scores.score]) - scale.low) / scale.step + 0.5)
    first, last = min(0, int(places.min())), max(scale.categories - 1, int(places.max()))
    width = math.ceil((last - first + 1) / _MOST_BANDS)
    labels, key, shown = [], [], section.shown
    if max(map(len, section.labels), default=0) > _LONGEST_LABEL:
        shown = "{:g}".format
        named = zip(scale.from_category(range(scale.categories)), section.labels, strict=True)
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


def length(section: Section) -> LengthShare | None:
    scores = section.scores
    known = scores.words > 0
    if not known.any():
        return None
    words = np.log(scores.words[known])
    human, system = (float(pearson(words, own[known]) ** 2) for own in (scores.human, scores.raw))
    return LengthShare(int(known.sum()), human, system)


def coverage(section: Section) -> Coverage | None:
    scores = section.scores
    given = ~np.isnan(scores.low + scores.high)
    if not given.any():
        return None
    slack = TOLERANCE * section.scale.step
    held = (scores.low - slack <= scores.human) & (scores.human <= scores.high + slack)
    width = float(np.mean((scores.high - scores.low)[given]))
    return Coverage(int(given.sum()), share(int(held.sum()), int(given.sum())), width)


def share(count: int, among: int) -> Estimate:
    """With Clopper and Pearson's 95% interval, which holds for a count of none or of all."""
    interval = binomtest(count, among).proportion_ci(0.95, "exact")
    return Estimate(count / among, float(interval.low), float(interval.high))


def disagreements(section: Section) -> list[Rated]:
    """The furthest from their human score, of those whose rounded score differs from it."""
    scores = section.scores
    differing = np.flatnonzero(np.abs(scores.score - scores.human) > TOLERANCE * section.scale.step)
    order = np.argsort(-np.abs(scores.raw - scores.human)[differing], kind="stable")
    return [section.essays[index] for index in differing[order[:_DISAGREEMENTS]]]
