"""What has points and is no criterion: a heading over its parts, a penalty or a bonus."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate

from aes_lightning.errors import Notes
from aes_lightning.intake.rubric_file.criteria import PERCENT, TOTAL, WORTH, Criterion
from aes_lightning.intake.rubric_file.levels import NUMBER, UNIT, number
from aes_lightning.intake.rubric_file.weights import is_weight_heading, stated_weight
from aes_lightning.io.blocks import BULLET, Paragraph
from aes_lightning.text.phrases import listed, quoted

_NEGATIVE = re.compile(
    rf"(?:(?<![^\s(\[:])[-\u2013]|(?:[(\[][-\u2013]|\u2212|\bminus|\blose|\bsubtract) ?)"
    rf"{NUMBER} ?(?:{UNIT}|%)|{NUMBER} ?(?:{UNIT}|%) (?:off|deducted)\b",
    re.IGNORECASE,
)
_ADJUSTMENT = re.compile(
    r"\b(?:(?<!death )penalt(?:y|ies)|deduct(?:ions|ed)?|(?:late|points?) deduction|bonus"
    r"|extra credit)\b",
    re.IGNORECASE,
)
_MARKERS = (re.escape(BULLET), r"\d+\.\d", r"\d+[.)] ", r"[a-z]+[.)] ", r"[A-Z]+[.)] ")


def without_adjustments(criteria: Sequence[Criterion], notes: Notes) -> list[Criterion]:
    """Pass over penalties and bonuses, which are no share of the total."""
    # Before every criterion's points, a dash only sets them off.
    has_dashes = all(map(_is_negative, criteria))
    kept = []
    for each in criteria:
        if _ADJUSTMENT.search(each.name) or (_is_negative(each) and not has_dashes):
            notes.warn(f"{quoted(each.heading)} seems to be a penalty or a bonus, and is left out.")
        else:
            kept.append(each)
    return kept


def _is_negative(criterion: Criterion) -> bool:
    cells = (cell for head, cell in criterion.beside.items() if is_weight_heading(head))
    is_beside = any(re.match(r"'?[-\u2013\u2212]\d", cell) for cell in cells)
    found = _NEGATIVE.search(criterion.heading[:200])
    # In "Spelling (10 points, -1 point for each error)" the first points are the criterion's.
    before = criterion.heading[: found.start()] if found else ""
    has_own = WORTH.search(before) or PERCENT.search(before) or re.search(r"\([\d ]+$", before)
    return is_beside or (found is not None and not has_own)


def without_parents(
    criteria: Sequence[Criterion], lines: Sequence[Paragraph], notes: Notes
) -> list[Criterion]:
    """Drop each criterion of a list whose points are those of the parts below it."""
    points = [each.points or each.percent or 0 for each in map(stated_weight, criteria)]
    by_text = {line.text.removeprefix(BULLET): line for line in lines}
    styles = [_style(by_text.get(each.heading, Paragraph(each.heading))) for each in criteria]
    parents = []
    for n, style in enumerate(styles):
        # A style that came earlier is that of an outer level.
        outer = styles[: styles.index(style) + 1]
        end = next((m for m in range(n + 1, len(styles)) if styles[m] in outer), len(styles))
        parts = [points[m] for m in range(n + 1, end) if styles[m] == styles[n + 1]]
        if parts and math.isclose(sum(parts), points[n]):
            parents.append(n)
        elif parts:
            notes.warn(
                f"The points below {criteria[n].name} do not add up to its own, so all are counted."
            )
    if not parents and (sums := _sums_of_next(points)):
        totals = [
            number(figure)
            for line in lines
            if TOTAL.match(line.text)
            for figure in re.findall(NUMBER, line.text)
        ]
        totals += [100] if all(stated_weight(each).percent for each in criteria) else []
        # With nothing set in, 50, 25 and 25 may as well be three criteria.
        if sum(points) not in totals and sum(points) - sum(points[n] for n in sums) in totals:
            parents = sums
        elif sum(points) not in totals and len(sums) > 1:
            names = listed([criteria[n].name for n in sums])
            notes.warn(f"If {names} only head the criteria below them, remove their points.")
    if parents:
        names = listed([criteria[n].name for n in parents])
        notes.tell(f"The points of {names} are counted in the parts below.")
    return [each for n, each in enumerate(criteria) if n not in parents]


def _style(line: Paragraph) -> tuple[bool, ...]:
    return line.is_heading, *(bool(re.match(marker, line.text)) for marker in _MARKERS)


def _sums_of_next(points: Sequence[float]) -> list[int]:
    """Find the places whose points are the sum of two or more that follow."""
    places, n = [], 0
    while n < len(points):
        sums = list(accumulate(points[n + 1 :]))
        if points[n] in sums[1:]:
            places.append(n)
            n += sums.index(points[n]) + 1
        n += 1
    return places
