"""Criteria in paragraphs: headings, each with lines such as "Score 3: ..." below it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from aes_lightning.intake.rubric_file.criteria import (
    CRITERIA,
    PERCENT,
    TOTAL,
    WORTH,
    Criterion,
    is_prose,
    is_title,
    title_among,
)
from aes_lightning.intake.rubric_file.levels import (
    Band,
    are_levels,
    direction_of_wording,
    is_level_name,
    read_label,
    read_opening,
)
from aes_lightning.io.blocks import BULLET, Paragraph

Lines = Sequence[Paragraph]
# Levels by the places of their lines.
Run = dict[int, Band]

_LIST_NUMBER = re.compile(r"(?:\d+|[A-Za-z])[.)]\s")
_REMARK = re.compile(r"(?:notes?|comments?|feedback|n\.?b\.?)\s*[:_]", re.IGNORECASE)
_OF_GRADING = re.compile(r"\b(?:rubric|criteri|scoring|grading|mark scheme|marking)", re.IGNORECASE)


def criteria_in_lines(lines: Lines) -> list[Criterion]:
    """Read the levels in whichever way of writing them gives the most."""
    texts = [line.text.removeprefix(BULLET) for line in lines]
    names = _repeated_names(texts)
    forms: dict[str, Run] = {"points": {}, "list": {}, "names": {}}
    for place, text in enumerate(texts):
        if band := read_opening(text, names):
            form = "names" if band.low is None else "points"
            forms["list" if _LIST_NUMBER.match(text) else form][place] = band
    # Under "Score 4", a repeated "Ideas: ..." is a part of the level and no level itself.
    if len(forms["points"]) > 1:
        forms["names"] = {n: b for n, b in forms["names"].items() if is_level_name(b.name)}
    readings = [_criteria(lines, _runs(lines, run)) for run in forms.values()]
    if not _is_scoring(readings[1], texts):
        del readings[1]
    return max(readings, key=lambda criteria: sum(len(each.bands) for each in criteria))


def criteria_with_points(lines: Lines) -> list[Criterion]:
    """Read a list that gives each criterion only its points, as "Thesis (10 points)" does."""
    found = []
    for line in lines:
        text = line.text.removeprefix(BULLET)
        points = WORTH.search(text) or PERCENT.search(text)
        criterion = Criterion(text, [])
        if points and criterion.name and not is_prose(criterion.name) and not TOTAL.match(text):
            found.append(criterion)
    is_rubric = 2 * len(found) > len(lines) or any(_OF_GRADING.search(line.text) for line in lines)
    return found if is_rubric else []


def table_in_lines(lines: Lines) -> list[list[str]]:
    """Rebuild a table that was pasted with each cell on a line of its own."""
    texts = [line.text for line in lines]
    for start in range(min(len(texts), 30)):
        labels = list(takewhile(_is_label, texts[start : start + 12]))
        if len(labels) < 3:
            continue
        cells = list(takewhile(lambda text: not TOTAL.match(text), texts[start + len(labels) :]))
        width = len(labels) + 1
        rows = [cells[first : first + width] for first in range(0, len(cells), width)]
        is_even = all(len(row) == width and is_title(Paragraph(row[0])) for row in rows)
        return [["Criteria", *labels], *rows] if rows and is_even else []
    return []


def _is_label(text: str) -> bool:
    band = read_opening(text)
    return band is not None and not band.descriptor


def _repeated_names(texts: Sequence[str]) -> set[str]:
    """Find the teacher's own names for levels, which open a line under each criterion."""
    heads = (re.split(r":|\s[-\u2013\u2014]\s", text[:80]) for text in texts)
    labels = (read_label(parts[0]) for parts in heads if len(parts) > 1)
    counts = Counter(band.name for band in labels if band)
    others = rf"{CRITERIA}|part|section|examples?|notes?|comments?|weight|description|score"
    return {n for n, count in counts.items() if count > 1 and not re.fullmatch(others, n, re.I)}


def _runs(lines: Lines, levels: Run) -> list[Run]:
    """Divide levels among criteria: where they start again, or where a heading comes between."""
    counts = Counter(line.text for line in lines)
    are_close = 2 * sum(place - 1 in levels for place in levels) >= len(levels)
    runs: list[Run] = []
    for place, band in levels.items():
        before = list(runs[-1].values()) if runs else []
        gap = lines[max(runs[-1]) + 1 : place] if runs else []
        is_headed = any(line.is_heading and counts[line.text] == 1 for line in gap) or (
            are_close and gap and is_title(gap[-1]) and not gap[-1].text.startswith(BULLET)
        )
        if not runs or is_headed or not _goes_on(before, band):
            runs.append({})
        runs[-1][place] = band
    usual = [run for run in runs if are_levels(list(run.values()))]
    labels = Counter(tuple(band[:3] for band in run.values()) for run in runs if len(run) > 2)
    is_rubric = any(_OF_GRADING.search(line.text) for line in lines)
    return [
        run
        for run in runs
        if run in usual or (is_rubric and labels[tuple(band[:3] for band in run.values())] > 1)
    ]


def _goes_on(before: Sequence[Band], band: Band) -> bool:
    lows = [each.low for each in before if each.low is not None]
    if band.low is None or not lows:
        return all(band.name != each.name for each in before)
    return band.low not in lows and (len(lows) < 2 or (lows[0] < lows[1]) == (lows[-1] < band.low))


def _criteria(lines: Lines, runs: Sequence[Run]) -> list[Criterion]:
    criteria, start = [], 0
    for run, following in zip(runs, [*map(min, runs[1:]), len(lines)], strict=False):
        places = list(run)
        more = [lines[a + 1 : b] for a, b in zip(places, places[1:], strict=False)]
        rest = lines[places[-1] + 1 : following]
        if following < len(lines) and (title := title_among(rest)):
            rest = rest[: len(rest) - 1 - list(reversed(rest)).index(title)]
        more.append(_rest_of_last(rest, [line for each in more for line in each]))
        bands = [
            band._replace(descriptor="\n".join([band.descriptor, *(x.text for x in each)]).strip())
            for band, each in zip(run.values(), more, strict=True)
        ]
        title = title_among(lines[start : places[0]])
        criteria.append(Criterion(title.text if title else "", _with_even_names(bands)))
        start = places[-1] + 1 + len(more[-1])
    return [each for each in criteria if len(criteria) > 1 or any(b.descriptor for b in each.bands)]


def _rest_of_last(lines: Lines, others: Lines) -> Lines:
    """Find where the last level ends, going by what the other levels have below their labels."""
    has_items = any(line.text.startswith(BULLET) for line in others)
    has_prose = any(not line.text.startswith(BULLET) for line in others)
    has_titles = any(
        is_title(x) and not x.is_heading and not x.text.startswith(BULLET) for x in others
    )
    heads = {line.text.partition(":")[0] for line in others}

    def belongs(line: Paragraph) -> bool:
        if line.text.partition(":")[0] in heads or line.text[0].islower():
            return True
        if line.is_heading or TOTAL.match(line.text) or _REMARK.match(line.text):
            return False
        if line.text.startswith(BULLET):
            return has_items or not others
        return has_prose and (has_titles or not is_title(line))

    return list(takewhile(belongs, lines))


def _with_even_names(bands: list[Band]) -> list[Band]:
    """Where most levels have no name, what looked like one is the start of a descriptor."""
    if 2 * sum(bool(band.name) for band in bands) > len(bands):
        return bands
    return [
        band._replace(name="", descriptor=": ".join(filter(None, (band.name, band.descriptor))))
        for band in bands
    ]


def _is_scoring(criteria: Sequence[Criterion], texts: Sequence[str]) -> bool:
    """Say whether numbered lists are levels, and not steps, questions or an essay's points."""
    bands = [band for criterion in criteria for band in criterion.bands]
    if bands and all(is_level_name(band.name) for band in bands if band.low is not None):
        if any(band.low is not None for band in bands):
            return True
    is_rubric = any(map(_OF_GRADING.search, texts))
    directions = []
    for criterion in criteria:
        first, last = criterion.bands[0].low, criterion.bands[-1].low
        rises = first is not None and last is not None and first < last
        directions.append(direction_of_wording(criterion.bands) * (1 if rises else -1))
    return (is_rubric or len(criteria) > 1) and 2 * sum(directions) > len(criteria)
