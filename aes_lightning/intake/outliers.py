"""Values in a column of scores that are no scores, or may be none: totals, codes and slips.

What cannot be a score is left out. What may be one is kept, and does not decide the scale. Both
are named to the user.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.scale import TOLERANCE
from aes_lightning.errors import InputError
from aes_lightning.intake.grades import GradeCells, Grades, StatedScale
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Table, read_score
from aes_lightning.metrics.agreement import Floats
from aes_lightning.text.phrases import counted, listed, name_key, quoted

Mask = NDArray[np.bool_]

# So many scores show a scale well enough to doubt a value that lies just off it.
SHOW_A_SCALE = 30
FEW = 0.05
_LONGEST_LABEL = 40
_SUMMARY_LABEL = re.compile(
    r"((grand|sub|class|overall|group) ?)?"
    r"(totals?|sum|average|avg|mean|median|count|maximum|minimum|st(d|andard)? ?dev(iation)?"
    r"|points possible|summe|gesamt|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia)"
    r"( (score|mark|grade)s?)?[.:]?"
)

_STATE_ENDS = "give the scale's --low and --high (under Hydra, dataset.scale)"


# Values in a column of scores that are no scores, or may be none.
# What cannot be a score is left out. What may be one is kept, and does not decide the scale. The
# caller names both to the user.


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


def total_rows(table: Table, text: int | None, grades: Sequence[int]) -> set[int]:
    """Find the rows such as "Total", by their indices. A row with an essay in it is none."""
    brief = {n for n, row in enumerate(table.rows) if len(table.cell(row, text)) < _LONGEST_LABEL}
    if not (grades and brief):
        return set()
    labels = [[c for at, c in enumerate(row.cells) if at not in grades] for row in table.rows]
    scores = np.array([[plain_number(row.get(column)) for column in grades] for row in table.rows])
    return brief.intersection(summary_rows(labels, scores))


def plain_number(cell: str) -> float:
    """Take a first look at a cell. What is no plain number is NaN until its column is read."""
    with suppress(InputError):
        if (score := read_score(cell, "")) is not None:
            return score
    return math.nan


def summary_rows(labels: Sequence[Sequence[str]], scores: Floats) -> list[int]:
    """Find the rows that sum up others, from each row's other cells and its `[rows, scores]`."""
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
    return [last] if not found and _sums_up(scores) else found


def is_summary_label(cell: str) -> bool:
    return len(cell) < _LONGEST_LABEL and _SUMMARY_LABEL.fullmatch(name_key(cell)) is not None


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


_ADVICE = {
    Oddity.OFF_STATED_SCALE: "Correct the score or the scale",
    Oddity.CODE: f"If it is a score, {_STATE_ENDS}",
    Oddity.APART: f"If it is a code or a slip, empty the cell; if not, {_STATE_ENDS}",
    Oddity.BETWEEN_STEPS: (
        "If it is a slip, correct it; if not, give the scale's --step (under Hydra, "
        "dataset.scale.step)"
    ),
}


def sifted(
    column: GradeCells, grades: Grades, prompts: Sequence[str], stated: StatedScale, notes: Notes
) -> Grades:
    """What is no score becomes NaN. What may be one is kept. Both are named in `notes`."""
    # A ladder's numbers are only places on it, which nobody typed.
    if grades.ladder:
        return grades
    scores = np.array(grades.scores, dtype=np.float64)
    for oddity, found in _oddities(scores, prompts, stated).items():
        if rows := np.flatnonzero(found).tolist():
            values = listed(dict.fromkeys(quoted(column.cells[row]) for row in rows), 4)
            places = listed(
                (column.places[row].removeprefix(f"{column.source}, ") for row in rows), 3
            )
            outcome = "It is kept" if oddity.may_be_real else "It is left out"
            notes.warn(
                f"{column.source}: {column.name} is {values} in {counted(len(rows), 'row')} "
                f"({places}), {oddity.value}. {outcome}. {_ADVICE[oddity]}."
            )
        scores[found & (not oddity.may_be_real)] = math.nan
    return grades._replace(scores=scores.tolist())


def _oddities(scores: Floats, prompts: Sequence[str], stated: StatedScale) -> dict[Oddity, Mask]:
    rows_of = defaultdict(list)
    for row, prompt in enumerate(prompts):
        rows_of[prompt].append(row)
    in_file = _unless_stated(scores, stated)
    found = {oddity: np.zeros(len(scores), dtype=bool) for oddity in _ADVICE}
    for rows in rows_of.values():
        own = _unless_stated(scores[rows], stated)
        # A few scores of one prompt may lie far apart by chance, so the whole file has a say.
        if np.isfinite(scores[rows]).sum() < SHOW_A_SCALE:
            is_code = own[Oddity.CODE] & in_file[Oddity.CODE][rows]
            own = {oddity: mask[rows] for oddity, mask in in_file.items()}
            own[Oddity.APART] |= own[Oddity.CODE] & ~is_code
            own[Oddity.CODE] = is_code
        for oddity, mask in own.items():
            found[oddity][rows] = mask
    # The scale that was stated may be only one prompt's. And where many scores are off it, the
    # fault is the scale's. Both are errors once the prompts are chosen.
    off = _outside(scores, stated) & ~found[Oddity.CODE]
    if len(rows_of) == 1 and off.sum() <= max(1, FEW * np.isfinite(scores).sum()):
        found[Oddity.OFF_STATED_SCALE] = off
    for doubt in (Oddity.APART, Oddity.BETWEEN_STEPS):
        found[doubt] &= ~off
    return found


def _unless_stated(scores: Floats, stated: StatedScale) -> dict[Oddity, Mask]:
    """What the scores show by themselves, but for those that a stated end or step vouches for."""
    found = odd_scores(scores, StatedScale(step=stated.step))
    if Oddity.APART not in found:
        found[Oddity.APART] = _far_among_few(np.where(found[Oddity.CODE], np.nan, scores))
    known = scores[np.isfinite(scores)]
    is_high = scores > (np.median(known) if known.size else 0)
    has_end = np.where(is_high, stated.high is not None, stated.low is not None)
    for oddity in (Oddity.CODE, Oddity.APART):
        found[oddity] &= _outside(scores, stated) | ~has_end
    return found


def _outside(scores: Floats, stated: StatedScale) -> Mask:
    low = -math.inf if stated.low is None else stated.low
    high = math.inf if stated.high is None else stated.high
    return (scores < low) | (scores > high)


def _far_among_few(scores: Floats) -> Mask:
    """Past a gap wider than all the scores before it, which are three or more, and most essays'."""
    found = np.zeros(len(scores), dtype=bool)
    for own in (scores, -scores):
        values, counts = np.unique(own[np.isfinite(own)], return_counts=True)
        is_wide = np.diff(values) > 1.2 * (values - values[:1])[:-1]
        gaps = np.flatnonzero(is_wide & (counts.cumsum()[:-1] > counts.sum() / 2))
        found |= own > values[gaps[gaps > 1]].min(initial=np.inf)
    return found
