"""Values in a column of scores that are no scores, or may be none.

What cannot be a score is left out. What may be one is kept, and does not decide the scale. The
caller names both to the user.
"""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from aes_lightning.data.essays import StatedScale
from aes_lightning.metrics.continuous import Floats
from aes_lightning.scale import TOLERANCE
from aes_lightning.text.names import name_key

Mask = NDArray[np.bool_]

# So many scores show a scale well enough to doubt a value that lies just off it.
SHOW_A_SCALE = 30
FEW = 0.05
_SUMMARY_LABEL = re.compile(
    r"((grand|sub|class|overall|group) ?)?"
    r"(totals?|sum|average|avg|mean|median|count|maximum|minimum|st(d|andard)? ?dev(iation)?"
    r"|points possible|summe|gesamt|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia)"
    r"( (score|mark|grade)s?)?[.:]?"
)


class Oddity(Enum):
    """Each value completes the sentence "The score is ..."."""

    OFF_STATED_SCALE = "outside the scale that was stated"
    OFF_FIRST_RATERS = "off the first rater's scale"
    CODE = "far beyond all other scores"
    APART = "apart from the other scores"
    BETWEEN_STEPS = "between the steps of the other scores"

    @property
    def may_be_real(self) -> bool:
        return self in (Oddity.APART, Oddity.BETWEEN_STEPS)


def summary_rows(labels: Sequence[Sequence[str]], scores: Floats) -> list[int]:
    """The places of rows such as "Total". Of each row, its other cells and its `[rows, scores]`."""
    last = len(labels) - 1
    named = {
        place: keys
        for place, cells in enumerate(labels)
        if (keys := [cell for cell in cells if is_summary_label(cell)])
    }
    uses = Counter(key for keys in named.values() for key in keys)
    others = np.delete(scores, list(named), axis=0)
    # A group may be called "Average" too, but it has several essays, with ordinary scores.
    rare = {place for place, keys in named.items() if min(uses[key] for key in keys) == 1}
    body = [place for place in range(len(labels)) if place not in rare] or [len(labels)]
    usual = set(others[:, 0].tolist())
    found = [
        place
        for place, keys in named.items()
        if not body[0] <= place <= body[-1]
        or (
            min(uses[key] for key in keys) <= FEW * len(labels)
            and np.isfinite(scores[place, 0])
            and scores[place, 0] not in usual
        )
    ]
    return found or [last] * _sums_up(scores)


def is_summary_label(cell: str) -> bool:
    return len(cell) < 40 and _SUMMARY_LABEL.fullmatch(name_key(cell)) is not None


def _sums_up(scores: Floats) -> bool:
    """Whether the last row, which has no label, is the sum or the mean of those above it."""
    if len(scores) < 6 or np.isnan(scores[-1]).any() or scores[-1, 0] in scores[:-1, 0]:
        return False
    sums = np.nansum(scores[:-1], axis=0)
    means = sums / np.maximum(1, np.sum(~np.isnan(scores[:-1]), axis=0))
    # As a sheet shows them, to one decimal or more.
    return any(np.allclose(scores[-1], own, rtol=0, atol=0.051) for own in (sums, means))


def odd_scores(
    scores: Floats,
    stated: StatedScale,
    beside: Floats | None = None,
    *,
    is_unrounded: bool = False,
) -> dict[Oddity, Mask]:
    """Of one prompt's scores, in which NaN is a missing one. A score has one oddity at most.

    `beside` is another judge's scores of the same essays, which can vouch for a low score.
    Unrounded scores may pass the scale's ends a little, and have no steps.
    """
    low, high, step = stated
    outside = (scores < (-np.inf if low is None else low)) | (
        scores > (np.inf if high is None else high)
    )
    if is_unrounded:
        outside &= scores == np.round(scores)
    found = {Oddity.OFF_STATED_SCALE: outside}
    rest = np.where(outside, np.nan, scores)

    # What lies on a scale that was stated is a score, however rare.
    is_open = is_unrounded or high is None or low is None
    found[Oddity.CODE] = _codes(rest) & is_open
    rest = np.where(found[Oddity.CODE], np.nan, rest)
    if np.isfinite(rest).sum() < SHOW_A_SCALE:
        return found

    below = (_past_a_gap(-rest) | _odd_zeros(rest, beside)) & (low is None)
    found[Oddity.APART] = below | (_past_a_gap(rest) & (high is None))
    if step is None and not is_unrounded:
        found[Oddity.BETWEEN_STEPS] = _between_steps(np.where(found[Oddity.APART], np.nan, rest))
    return found


def off_first_raters(second: Floats, first: Floats) -> Mask:
    """A second rater's values beyond all of the first's, and unlike the first's of those essays."""
    found = np.zeros(len(second), dtype=bool)
    if np.isfinite(first).sum() >= SHOW_A_SCALE:
        beyond = (second < np.nanmin(first)) | (second > np.nanmax(first))
        for value in np.unique(second[beyond]):
            found |= (second == value) & (not _vouches(first, second == value, value))
    return found


def _codes(scores: Floats) -> Mask:
    """Up to three values that are five times the size of any other, as 99 is on 1 to 6."""
    sizes, counts = np.unique(np.abs(scores[np.isfinite(scores)]), return_counts=True)
    for place in range(max(2, len(sizes) - 3), len(sizes)):
        is_minority = counts[place:].sum() < counts.sum() / 2
        if is_minority and sizes[place] >= 5 * max(sizes[place - 1], 2):
            return np.abs(scores) >= sizes[place]
    return np.zeros(len(scores), dtype=bool)


def _past_a_gap(scores: Floats) -> Mask:
    """The few highest, where a gap of half the usual range, and of unused scores, lies below."""
    known = scores[np.isfinite(scores)]
    bottom, top = np.quantile(known, [FEW, 1 - FEW], method="nearest")
    values = np.unique(known)
    gaps = np.diff(values)
    step = max(1, gaps.min(initial=np.inf))
    is_wide = (values[:-1] >= top) & (gaps >= (values[:-1] - bottom) / 2) & (gaps > 1.5 * step)
    return scores > values[:-1][is_wide].min(initial=np.inf)


def _odd_zeros(scores: Floats, beside: Floats | None) -> Mask:
    """0 and -1 often mean "could not be scored", unless the other judge goes as low elsewhere."""
    found = np.zeros(len(scores), dtype=bool)
    for value in (-1, 0):
        own = scores == value
        if beside is None:
            found |= own & (own.sum() <= 2)
        elif np.sum((beside <= value + 0.5) & ~own) == 0:
            found |= own & (own.sum() <= 2 or not _vouches(beside, own, value))
    return found


def _vouches(beside: Floats, essays: Mask, value: float) -> bool:
    """Whether another judge gives these essays about that value."""
    theirs = beside[essays & np.isfinite(beside)]
    if not theirs.size:
        return True
    return abs(float(np.median(theirs)) - value) <= max(1.5, float(np.nanstd(beside)))


def _between_steps(scores: Floats) -> Mask:
    """The few that would make the step finer, as some half points among whole ones do."""
    for step in (1, 0.5, 0.25):
        between = np.abs(scores / step - np.round(scores / step)) > TOLERANCE
        if _are_few(between, scores):
            break
    return between & _are_few(between, scores)


def _are_few(some: Mask, scores: Floats) -> bool:
    return bool(some.sum() <= FEW * np.isfinite(scores).sum())
