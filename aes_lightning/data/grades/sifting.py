"""Putting the rule for odd values to graded essays, and saying what it did."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from aes_lightning.data.essays import StatedScale
from aes_lightning.data.grades.reading import GradeCells, Grades
from aes_lightning.data.odd_values import FEW, SHOW_A_SCALE, Mask, Oddity, odd_scores
from aes_lightning.io.notes import Notes
from aes_lightning.metrics.continuous import Floats
from aes_lightning.text.phrases import counted, listed, quoted

_STATE_ENDS = "give the scale's --low and --high (under Hydra, dataset.scale)"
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
