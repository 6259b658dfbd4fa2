"""Values in a column of scores that are no scores, or may be none: totals, codes and slips.

What cannot be a score is left out. What may be one is kept, and does not decide the scale. Both
are named to the user. `odd_scores` is the rule. Training applies it by `without_outliers`, and a
report by `OutlierFilter`.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.rubric import TOLERANCE
from aes_lightning.errors import Notes
from aes_lightning.intake.grades import GradeCells, Grades, StatedScale, plain_number
from aes_lightning.intake.scales import SHOW_A_SCALE
from aes_lightning.io.rows import Table
from aes_lightning.metrics.agreement import Floats
from aes_lightning.text.phrases import counted, listed, name_key, quoted
from aes_lightning.text.repeats import indices_by_key

Mask = NDArray[np.bool_]

# Up to this share of the scores can be exceptions.
_FEW = 0.05
_LONGEST_LABEL = 40
_SUMMARY_LABEL = re.compile(
    r"((grand|sub|class|overall|group)[- ]?)?"
    r"(totals?|sum|average|avg|mean|median|count|maximum|minimum|st(d|andard)? ?dev(iation)?"
    r"|points possible|summe|gesamt(ergebnis)?|ergebnis|result|mittelwert|durchschnitt|moyenne"
    r"|promedio|m[eé]dia)( (score|mark|grade)s?)?[.:]?"
)
# As a spreadsheet's subtotals are labelled, and as people type them.
_SUBTOTALS = (
    re.compile(rf"(?P<of>.+?)[-\u2013:,( ]+{_SUMMARY_LABEL.pattern}\)?"),
    re.compile(rf"{_SUMMARY_LABEL.pattern}( of| for)?[-\u2013,( ]+(?P<of>.+?)[):]?"),
)

_MOST_DOUBTS = 5


class Oddity(Enum):
    """What is odd about a score. Each value completes the sentence "The score is ..."."""

    OFF_STATED_SCALE = "outside the scale that was stated"
    OFF_FIRST_RATERS = "off the first rater's scale"
    CODE = "far beyond all other scores"
    APART = "apart from the other scores"
    BETWEEN_STEPS = "between the steps of the other scores"

    @property
    def may_be_real(self) -> bool:
        return self in (Oddity.APART, Oddity.BETWEEN_STEPS)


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


def odd_scores(
    scores: Floats,
    stated: StatedScale,
    beside: Floats | None = None,
    *,
    is_unrounded: bool = False,
    trusts_scale: bool = True,
    doubts_few: bool = False,
) -> dict[Oddity, Mask]:
    """Find the odd ones among one prompt's scores, of which NaN is a missing one.

    A score has one oddity at most, and a stated end or step settles whatever lies on it.

    - `beside` is another judge's scores of the same essays, which can vouch for a low score.
    - `is_unrounded` scores may pass the scale's ends a little, and have no steps.
    - With `trusts_scale`, a score past a stated end is no score. Without, it is judged like the
      rest, since the scale may be wrong or another prompt's.
    - With `doubts_few`, a score can be apart from others that are too few to show their scale.
    """
    outside = _outside(scores, stated)
    off = outside if trusts_scale else np.zeros_like(outside)
    if is_unrounded:
        off = off & (scores == np.round(scores))
    rest = np.where(off, np.nan, scores)
    is_high = rest > (np.nanmedian(rest) if np.isfinite(rest).any() else 0)
    is_open = outside | np.where(is_high, stated.high is None, stated.low is None)
    if is_unrounded:
        # Just past a stated end, it will be rounded to that end.
        is_open &= ~outside

    codes = _codes(rest)
    rest = np.where(codes, np.nan, rest)
    apart = between = np.zeros_like(outside)
    if np.isfinite(rest).sum() >= SHOW_A_SCALE:
        apart = _past_a_gap(-rest) | _odd_zeros(rest, beside) | _past_a_gap(rest)
        if stated.step is None and not is_unrounded:
            between = _between_steps(np.where(apart, np.nan, rest))
    elif doubts_few:
        apart = _far_among_few(rest)
    return {
        Oddity.OFF_STATED_SCALE: off,
        Oddity.CODE: codes & (is_open | outside),
        Oddity.APART: apart & is_open,
        Oddity.BETWEEN_STEPS: between,
    }


def without_outliers(
    column: GradeCells, grades: Grades, prompts: Sequence[str], stated: StatedScale, notes: Notes
) -> Grades:
    """Make NaN of what is no score in a column to learn from, and name each odd value."""
    # A ladder's numbers are only places on it, which nobody typed.
    if grades.ladder:
        return grades
    scores = np.array(grades.scores, dtype=np.float64)
    for oddity, found in _odd_in_training(scores, prompts, stated).items():
        if not (rows := np.flatnonzero(found).tolist()):
            continue
        cells = [column.cells[row] for row in rows]
        places = [column.places[row].removeprefix(f"{column.source}, ") for row in rows]
        fact = _described(column.name, oddity, cells, places)
        outcome = "It is kept" if oddity.may_be_real else "It is left out"
        notes.warn(f"{column.source}: {fact}. {outcome}. {_ADVICE[oddity]}.")
        if not oddity.may_be_real:
            scores[found] = math.nan
    return grades._replace(scores=scores.tolist())


class OutlierFilter:
    """Takes odd values out of columns that are to be compared, and remembers where they were.

    `names` has the heading of each column to filter, by its role: `human`, `raw` for the system's
    score, and `first` and `second` for the raters'.
    """

    def __init__(self, names: Mapping[str, str], stated: StatedScale) -> None:
        self.names, self.stated = names, stated
        self._found: dict[tuple[str, Oddity], list[tuple[float, str]]] = defaultdict(list)

    def apply(
        self, columns: Mapping[str, Floats], places: Sequence[str], *, is_comparable: bool = True
    ) -> Mask:
        """Make NaN of what is no score in one prompt's four columns, and mark the doubted rows.

        A system's scores are left alone unless they are comparable with the human ones.
        """
        is_doubted = np.zeros(len(places), dtype=bool)
        for role in self.names:
            if role == "raw" and not is_comparable:
                continue
            for oddity, found in self._oddities(role, columns):
                rows = np.flatnonzero(found).tolist()
                self._found[role, oddity] += [(columns[role][row], places[row]) for row in rows]
                if oddity.may_be_real:
                    is_doubted |= found
                else:
                    columns[role][found] = math.nan
        if "first" not in self.names:
            columns["first"][:] = columns["human"]
        return is_doubted

    def doubts(self) -> list[str]:
        """Say what was found so far, and what became of it."""
        doubts = [self._worded(*key, found) for key, found in self._found.items() if found]
        if len(doubts) > _MOST_DOUBTS:
            doubts[_MOST_DOUBTS:] = [f"There are {len(doubts) - _MOST_DOUBTS} more such doubts."]
        return doubts

    def _oddities(self, role: str, columns: Mapping[str, Floats]) -> Iterator[tuple[Oddity, Mask]]:
        """Yield each kind, which the caller takes out of `columns` before the next is sought."""
        scores, human = columns[role], columns["human"]
        if role == "human":
            yield from odd_scores(scores, self.stated, columns["raw"]).items()
        elif role == "raw":
            known = scores[np.isfinite(scores)]
            # Unless it is mostly on the raters' steps, it has been left unrounded.
            is_unrounded = bool(np.isin(known, human).sum() <= known.size / 2)
            stepless = self.stated._replace(step=1)
            yield from odd_scores(scores, stepless, human, is_unrounded=is_unrounded).items()
        else:
            # Where both raters are named, the stated scale may be that of their sum.
            stated = StatedScale() if "first" in self.names else self.stated
            odd = odd_scores(scores, stated).items()
            yield from ((oddity, found) for oddity, found in odd if not oddity.may_be_real)
        if role == "second":
            first = columns["first"] if "first" in self.names else human
            yield Oddity.OFF_FIRST_RATERS, _off_first_raters(scores, first, human)

    def _worded(self, role: str, oddity: Oddity, found: Sequence[tuple[float, str]]) -> str:
        values, places = zip(*found, strict=True)
        fact = _described(self.names[role], oddity, map("{:g}".format, sorted(values)), places)
        if oddity is Oddity.BETWEEN_STEPS:
            return f"Kept: {fact}. If raters may give such scores, say so with --step."
        if oddity.may_be_real:
            return (
                f"Kept: {fact}. Give the scale's --low and --high to settle whether it is a score."
            )
        return f"{'Left out' if role in ('human', 'raw') else 'Taken as scored once'}: {fact}."


def total_rows(table: Table, text: int | None, grades: Sequence[int]) -> set[int]:
    """Find the rows such as "Total", by their indices. A row with an essay in it is none."""
    brief = {n for n, row in enumerate(table.rows) if len(table.cell(row, text)) < _LONGEST_LABEL}
    if not (grades and brief):
        return set()
    labels = [[c for at, c in enumerate(row.cells) if at not in grades] for row in table.rows]
    scores = np.array([[plain_number(row.get(column)) for column in grades] for row in table.rows])
    return brief.intersection(summary_rows(labels, scores))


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
    subtotals = _subtotals(labels, scores, named)
    found = [
        place
        for place, keys in named.items()
        if not body[0] <= place <= body[-1]
        or (
            min(uses[key] for key in keys) <= _FEW * len(labels)
            and np.isfinite(scores[place, 0])
            and scores[place, 0] not in usual
        )
    ]
    found = sorted({*found, *subtotals})
    return [last] if not found and _sums_up(scores) else found


def _subtotals(
    labels: Sequence[Sequence[str]], scores: Floats, named: Mapping[int, Sequence[str]]
) -> set[int]:
    """Find the rows that sum up a part. `named` has each row's cells such as "Average".

    One is labelled with a value that its column has, as "Narrative Total" is. Or else every row
    with its label is the sum or the mean of those since the last.
    """
    uses = Counter(
        (column, name_key(cell))
        for cells in labels
        for column, cell in enumerate(cells)
        if 0 < len(cell) < 5 * _LONGEST_LABEL
    )
    qualified = {
        (column, key)
        for (column, key), count in uses.items()
        if count == 1 and " " in key
        for found in (pattern.fullmatch(key) for pattern in _SUBTOTALS)
        if found and uses[column, found["of"]] > 1
    }
    found_rows = {
        place
        for place, cells in enumerate(labels if qualified else ())
        if qualified.intersection(enumerate(name_key(cell[: 5 * _LONGEST_LABEL]) for cell in cells))
    }
    ends, misfits = sorted({*named, *found_rows}), set[str]()
    for start, end in pairwise([-1, *ends]):
        if end - start < 4 or not _is_sum_or_mean(scores[start + 1 : end + 1]):
            misfits.update(named.get(end, ()))
    return found_rows | {place for place, keys in named.items() if misfits.isdisjoint(keys)}


def is_summary_label(cell: str) -> bool:
    return len(cell) < _LONGEST_LABEL and _SUMMARY_LABEL.fullmatch(name_key(cell)) is not None


def _sums_up(scores: Floats) -> bool:
    """Tell whether the last row, which has no label, is the sum or the mean of those above it."""
    if len(scores) < 6 or np.isnan(scores[-1]).any() or scores[-1, 0] in scores[:-1, 0]:
        return False
    return _is_sum_or_mean(scores)


def _is_sum_or_mean(scores: Floats) -> bool:
    """Tell whether the last row is the sum or the mean of the others."""
    sums = np.nansum(scores[:-1], axis=0)
    means = sums / np.maximum(1, np.sum(~np.isnan(scores[:-1]), axis=0))
    # As a sheet shows them, to one decimal or more.
    return any(np.allclose(scores[-1], row, rtol=0, atol=0.051) for row in (sums, means))


def _described(name: str, oddity: Oddity, cells: Iterable[str], places: Sequence[str]) -> str:
    values = listed(map(quoted, dict.fromkeys(cells)), 4)
    rows = f"{counted(len(places), 'row')} ({listed(places, 3)})"
    return f"{name} is {values} in {rows}, {oddity.value}"


def _odd_in_training(
    scores: Floats, prompts: Sequence[str], stated: StatedScale
) -> dict[Oddity, Mask]:
    rows_by_prompt = indices_by_key(prompts)
    find = partial(odd_scores, stated=stated, trusts_scale=False, doubts_few=True)
    in_file = find(scores)
    found = {oddity: np.zeros(len(scores), dtype=bool) for oddity in in_file}
    for rows in rows_by_prompt:
        in_prompt = find(scores[rows])
        # A few scores of one prompt may lie far apart by chance, so the whole file has a say.
        if np.isfinite(scores[rows]).sum() < SHOW_A_SCALE:
            is_code = in_prompt[Oddity.CODE] & in_file[Oddity.CODE][rows]
            in_prompt = {oddity: mask[rows] for oddity, mask in in_file.items()}
            in_prompt[Oddity.APART] |= in_prompt[Oddity.CODE] & ~is_code
            in_prompt[Oddity.CODE] = is_code
        for oddity, mask in in_prompt.items():
            found[oddity][rows] = mask
    # The scale that was stated may be only one prompt's. And where many scores are off it, the
    # fault is the scale's. Both are errors once the prompts are chosen.
    off = _outside(scores, stated) & ~found[Oddity.CODE]
    if len(rows_by_prompt) == 1 and off.sum() <= max(1, _FEW * np.isfinite(scores).sum()):
        found[Oddity.OFF_STATED_SCALE] = off
    for doubt in (Oddity.APART, Oddity.BETWEEN_STEPS):
        found[doubt] &= ~off
    return found


def _off_first_raters(second: Floats, first: Floats, human: Floats) -> Mask:
    """Find a second rater's values that are beyond all of the first's, and unlike the first's."""
    off = np.zeros(len(second), dtype=bool)
    if np.isfinite(first).sum() >= SHOW_A_SCALE:
        beyond = (second < np.nanmin(first)) | (second > np.nanmax(first))
        for value in np.unique(second[beyond]):
            if not _vouches(first, second == value, value):
                off |= second == value
    half = np.isfinite(second).sum() / 2
    # A value that went into a summed score is a score.
    if (is_summed := human == first + second).sum() > half:
        off &= ~is_summed
    # Where most are off it, the whole column is on another scale, which the report says.
    return off if off.sum() < half else np.zeros_like(off)


def _outside(scores: Floats, stated: StatedScale) -> Mask:
    low = -math.inf if stated.low is None else stated.low
    high = math.inf if stated.high is None else stated.high
    return (scores < low) | (scores > high)


def _codes(scores: Floats) -> Mask:
    """Find up to three values that are five times the size of any other, as 99 is on 1 to 6."""
    sizes, counts = np.unique(np.abs(scores[np.isfinite(scores)]), return_counts=True)
    for place in range(max(2, len(sizes) - 3), len(sizes)):
        is_minority = counts[place:].sum() < counts.sum() / 2
        if is_minority and sizes[place] >= 5 * max(sizes[place - 1], 2):
            return np.abs(scores) >= sizes[place]
    return np.zeros(len(scores), dtype=bool)


def _past_a_gap(scores: Floats) -> Mask:
    """Find the few highest scores, if a gap of half the usual range lies below them."""
    known = scores[np.isfinite(scores)]
    bottom, top = np.quantile(known, [_FEW, 1 - _FEW], method="nearest")
    values = np.unique(known)
    gaps = np.diff(values)
    step = max(1, gaps.min(initial=np.inf))
    is_wide = (values[:-1] >= top) & (gaps >= (values[:-1] - bottom) / 2) & (gaps > 1.5 * step)
    return scores > values[:-1][is_wide].min(initial=np.inf)


def _far_among_few(scores: Floats) -> Mask:
    """Find scores past a gap wider than all before it, which are three or more and most essays'."""
    found = np.zeros(len(scores), dtype=bool)
    for signed in (scores, -scores):
        values, counts = np.unique(signed[np.isfinite(signed)], return_counts=True)
        is_wide = np.diff(values) > 1.2 * (values - values[:1])[:-1]
        gaps = np.flatnonzero(is_wide & (counts.cumsum()[:-1] > counts.sum() / 2))
        found |= signed > values[gaps[gaps > 1]].min(initial=np.inf)
    return found


def _odd_zeros(scores: Floats, beside: Floats | None) -> Mask:
    """Find a 0 or -1 that may mean "could not be scored", as the other judge never goes as low."""
    found = np.zeros(len(scores), dtype=bool)
    for value in (-1, 0):
        essays = scores == value
        is_odd = essays.sum() <= 2
        if beside is not None:
            is_odd = is_odd or not _vouches(beside, essays, value)
            is_odd = is_odd and not np.any((beside <= value + 0.5) & ~essays)
        if is_odd:
            found |= essays
    return found


def _vouches(beside: Floats, essays: Mask, value: float) -> bool:
    """Tell whether another judge gives these essays about that value."""
    theirs = beside[essays & np.isfinite(beside)]
    if not theirs.size:
        return True
    return abs(float(np.median(theirs)) - value) <= max(1.5, float(np.nanstd(beside)))


def _between_steps(scores: Floats) -> Mask:
    """Find the few that would make the step finer, as some half points among whole ones do."""
    for step in (1, 0.5, 0.25):
        between = np.abs(scores / step - np.round(scores / step)) > TOLERANCE
        if between.sum() <= _FEW * np.isfinite(scores).sum():
            return between
    return np.zeros(len(scores), dtype=bool)
