"""The rows of a table that label its levels, and the headings of its other columns."""

import re
from collections.abc import Collection, Sequence

from aes_lightning.intake.rubric_file.criteria import CRITERIA, TOTAL, is_prose
from aes_lightning.intake.rubric_file.levels import (
    Band,
    are_levels,
    is_level_name,
    read_label,
    read_opening,
)
from aes_lightning.intake.rubric_file.weights import is_weight_heading

Rows = Sequence[Sequence[str]]
# Levels by their columns.
Labels = dict[int, Band]

CRITERIA_HEADING = re.compile(
    r"(?:(?:assessment|scoring|grading|marking|evaluation|success|writing|performance|rubric) )?"
    rf"(?:{CRITERIA})(?: names?| titles?| ?[/\\] ?\w+)?\W*",
    re.IGNORECASE,
)
LEVELS_HEADING = re.compile(
    r"(?:(?:performance|achievement|proficiency|score|level|rating|grade|mark|point|letter) )?"
    r"(?:levels?|scores?|bands?|ratings?|grades?|points?|pts|marks?|scale|range|nivel|niveau)"
    r"(?: names?| of (?:performance|achievement|mastery|proficiency))?\W*",
    re.IGNORECASE,
)
REMARKS_HEADING = re.compile(
    r"(?:(?:teacher|student|your|self|peer)(?:\Ws)?\W?)?(?:comments?|notes?|feedback|self|peer"
    r"|teacher|example|sample(?: \w+)?|no\.|n/a|(?<=\w\W)(?:score|mark|assessment))\W*",
    re.IGNORECASE,
)
DESCRIPTION_HEADING = re.compile(r"(?:\w+ )?(?:descript(?:ion|or)s?|definition)\W*", re.IGNORECASE)
_HEADINGS = (CRITERIA_HEADING, LEVELS_HEADING, REMARKS_HEADING, DESCRIPTION_HEADING)
# As in "Cites 3 sources".
_COUNTS_THINGS = re.compile(r"\d\+? (?!p[ot]|pun|mark|star|to |or |and )[a-z]{2}")


def lone_text(row: Sequence[str]) -> str:
    """Give the text of a row that has only one, as a title has."""
    texts = set(filter(None, row))
    return texts.pop() if len(texts) == 1 else ""


def is_heading(cell: str) -> bool:
    """Say whether a cell heads something that is neither a level nor a criterion."""
    cell = " ".join(re.sub(r"\(\D*\)", "", cell[:80]).split())
    if cell in ("#", "%") or TOTAL.match(cell):
        return True
    band = read_label(cell)
    if band is None or band.low is not None or is_level_name(band.name):
        return False
    return is_weight_heading(cell) or any(rule.fullmatch(cell) for rule in _HEADINGS)


def is_only_points(labels: Labels) -> bool:
    return bool(labels) and not any(band.name for band in labels.values())


def find_labels(rows: Rows, any_names: bool) -> tuple[dict[int, Labels], dict[int, str]]:
    """Find the rows of labels by their places, and the headings of the other columns."""
    found: dict[int, Labels] = {}
    sides: dict[int, str] = {}
    for n, row in enumerate(rows):
        if lone_text(row):
            continue
        below = rows[n + 1] if n + 1 < len(rows) and not lone_text(rows[n + 1]) else []
        has_name = bool(row[0]) and not is_heading(row[0])
        # Next to a row of points any short words are names, unless they are the descriptors.
        if not found:
            are_names = not has_name and is_only_points(_labels(below, (), False))
            are_names |= any_names and CRITERIA_HEADING.fullmatch(row[0]) is not None
        else:
            are_names = not has_name and is_only_points(found.get(n - 1, {})) and bool(below)
            are_names &= not row[0] or LEVELS_HEADING.fullmatch(row[0]) is not None
            are_names &= not _labels(below, sides, False)
        labels = _labels(row, sides, are_names)
        if labels and not found:
            above = rows[n - 1] if n and not lone_text(rows[n - 1]) else row
            heads = {c: row[c] or above[c] for c in range(len(row)) if c not in labels}
            sides = {c: head for c, head in heads.items() if head or c < min(labels)}
        elif has_name and 0 in sides and any(band.low is None for band in labels.values()):
            # Beside a criterion, "Always" and "Never" are its descriptors.
            labels = labels if labels == found[min(found)] else {}
        if labels:
            found[n] = labels
    return found, sides


def _labels(row: Sequence[str], sides: Collection[int], any_names: bool) -> Labels:
    """Read a row as the labels of levels, or give none if it is not that."""
    has_corner = bool(row) and CRITERIA_HEADING.fullmatch(row[0]) is not None
    labels = {}
    for column, cell in enumerate(row):
        if not cell or column in sides or is_heading(cell):
            continue
        # A header may explain each level below its label.
        opening = read_opening(cell) if has_corner and is_prose(cell) else None
        if band := opening or read_label(cell):
            labels[column] = band._replace(descriptor="")
        elif labels:
            return {}
    if 0 in labels and labels[0].name and not is_level_name(labels[0].name):
        is_one_of_them = labels[0].low is not None and all(band.name for band in labels.values())
        if not (is_one_of_them and are_levels(list(labels.values()))):
            del labels[0]
    numbered = {c: band for c, band in labels.items() if band.low is not None}
    if len(numbered) > 1:
        counts_things = any(_COUNTS_THINGS.search(row[column]) for column in numbered)
        # Beside a criterion, "3 - States a clear claim." is a descriptor.
        names = [b.name for b in numbered.values() if not is_level_name(b.name)]
        is_worded = sum(len(name.split()) for name in names) > 2.5 * len(numbered)
        if (
            counts_things
            or (is_worded and row[0] and not is_heading(row[0]))
            or not are_levels(list(numbered.values()))
        ):
            return {}
        # Beside levels with points, "Missing" has none.
        rest = {c: Band(0, 0, b.name) for c, b in labels.items() if is_level_name(b.name)}
        return dict(sorted((rest | numbered).items()))
    is_labels = are_levels(list(labels.values())) or (any_names and not numbered)
    return labels if is_labels and len(labels) > 1 else {}
