"""Criteria in paragraphs: headings, each with lines such as "Score 3: ..." below it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from aes_lightning.errors import Notes
from aes_lightning.intake.rubric_file.criteria import (
    CRITERIA,
    PERCENT,
    TOTAL,
    WORTH,
    Criterion,
    heading_among,
    is_prose,
    is_title,
    name_in,
    title_among,
)
from aes_lightning.intake.rubric_file.headers import LEVELS_HEADING
from aes_lightning.intake.rubric_file.levels import (
    UNIT,
    Band,
    are_levels,
    has_praise,
    has_words,
    improve_with_points,
    is_level_name,
    number,
    read_closing,
    read_label,
    read_opening,
    speak_for_themselves,
)
from aes_lightning.intake.rubric_file.parts import without_adjustments, without_parents
from aes_lightning.io.blocks import BULLET, Paragraph
from aes_lightning.text.phrases import quoted

Lines = Sequence[Paragraph]
# Levels by the places of their lines.
Run = dict[int, Band]

LIST_NUMBER = re.compile(r"(?:\d+|[A-Za-z])[.)]\s")
_NEXT_LEVEL = re.compile(
    rf"(?<![\d-])[;,]? +(?=\d{{1,2}}(?:-\d+)?(?: ?=| {UNIT} ?[-\u2013:=]) ?\w)", re.IGNORECASE
)
_TO_CIRCLE = re.compile(r"(\D+?):?((?: \d{1,2}){3,11})")
# In characters. More below a number is a section of a paper.
_LONGEST_IN_LIST = 1_000
_BARE_NUMBER = re.compile(r"\d+(?:\W+(?!p[ot]|mark)\w|\W*$)")
_MOST_LINES = 8
_KEY = re.compile(r"\b(?:grad(?:es?|ing)|scale|legend|conversion|key$)\b", re.IGNORECASE)
_REMARK = re.compile(r"(?:notes?|comments?|feedback|n\.?b\.?)\s*[:_]", re.IGNORECASE)
_OF_GRADING = re.compile(r"\b(?:rubric|criteri|scoring|grading|mark scheme|marking)", re.IGNORECASE)


def criteria_in_lines(lines: Lines, notes: Notes) -> list[Criterion]:
    """Read the levels in whichever way of writing them gives the most."""
    lines = [each for line in lines for each in _apart(line)]
    texts = [line.text.removeprefix(BULLET) for line in lines]
    names = _repeated_names(texts)
    forms: dict[str, Run] = {"points": {}, "names": {}, "list": {}, "closing": {}}
    for place, text in enumerate(texts):
        if band := read_opening(text, names):
            if band.low is None and not band.descriptor and _follows_label(texts, place):
                continue
            form = "names" if band.low is None else "points"
            forms["list" if LIST_NUMBER.match(text) else form][place] = band
        elif band := read_closing(text):
            forms["closing"][place] = band
    # Under "Score 4", a repeated "Ideas: ..." is a part of the level and no level itself.
    if len(forms["points"]) > 1:
        forms["names"] = {n: b for n, b in forms["names"].items() if is_level_name(b.name)}
    runs = {form: _runs(lines, run) for form, run in forms.items()}
    readings = {form: _without_keys(_criteria(lines, runs[form]), Notes()) for form in forms}
    for form in ("list", "closing"):
        if not _is_scoring(readings[form], texts):
            del readings[form]
    if all(_BARE_NUMBER.match(texts[place]) for place in forms["points"]):
        bands = [criterion.bands for criterion in readings["points"]]
        if _is_flattened_table(bands):
            return []
        if not speak_for_themselves(bands):
            del readings["points"]
    best = max(readings, key=lambda form: sum(len(each.bands) for each in readings[form]))
    kept = list(runs[best])
    # One criterion may be written in another way than the rest.
    for run in (run for form in readings if form != best for run in runs[form]):
        if _stands_apart(lines, run, kept):
            kept.append(run)
    return _without_keys(_criteria(lines, sorted(kept, key=min)), notes)


def _stands_apart(lines: Lines, run: Run, others: Sequence[Run]) -> bool:
    """Say whether levels have a heading of their own, outside the other criteria."""
    above = min(run) - 1
    if above < 0 or any(min(other) <= max(run) and above <= max(other) for other in others):
        return False
    return is_title(lines[above]) and bool(name_in(lines[above].text))


def _without_keys(criteria: Sequence[Criterion], notes: Notes) -> list[Criterion]:
    """Pass over keys to grades, whose levels have no words. Note any that may be a criterion."""
    described = [each for each in criteria if any(has_words(b.descriptor) for b in each.bands)]
    if not described and len(criteria) > 1:
        return list(criteria)
    kept = []
    for each in criteria:
        is_named = bool(each.name) and not _KEY.search(each.name)
        has_figures = any(band.descriptor for band in each.bands)
        if each in described or (described and is_named and not has_figures):
            kept.append(each)
        elif is_named:
            notes.warn(f"{quoted(each.name)} is left out, since its levels have no descriptors.")
    return kept


def _is_flattened_table(criteria: Sequence[Sequence[Band]]) -> bool:
    """Say whether each level holds a whole row of a table, as in the text of a PDF."""
    texts = [band.descriptor for bands in criteria for band in bands]
    lines = sum(text.count("\n") - text.count(BULLET) for text in texts)
    return len(criteria) == 1 and lines > _MOST_LINES * len(texts)


def _apart(line: Paragraph) -> list[Paragraph]:
    """Give each level of "Ideas: 2 = clear; 1 = vague" a line."""
    parts = _NEXT_LEVEL.split(line.text)
    return list(map(Paragraph, parts)) if len(parts) > 2 else [line]


def criteria_with_points(lines: Lines, notes: Notes) -> list[Criterion]:
    """Read a list that gives each criterion only its points, as "Thesis (10 points)" does."""
    found = []
    for line in lines:
        text = line.text.removeprefix(BULLET)
        points = WORTH.search(text) or PERCENT.search(text)
        criterion = Criterion(text, [])
        if points and criterion.name and not is_prose(criterion.name) and not TOTAL.match(text):
            found.append(criterion)
    is_rubric = 2 * len(found) > len(lines) or any(_OF_GRADING.search(line.text) for line in lines)
    found = without_parents(without_adjustments(found, notes), lines, notes)
    shares = [number(share[1]) for each in found if (share := PERCENT.search(each.heading))]
    if shares and abs(sum(shares) - 100) > 1:
        return []
    return found if is_rubric else []


def table_in_lines(lines: Lines) -> list[list[str]]:
    """Rebuild a table from lines such as "Ideas 1 2 3 4", or from a line for each cell."""
    texts = [line.text for line in lines]
    if to_circle := [row for text in texts if (row := _TO_CIRCLE.fullmatch(text[:200]))]:
        return [[row[1], *row[2].split()] for row in to_circle]
    return _with_labels_first(texts) or _with_labels_between(texts)


def _with_labels_between(texts: Sequence[str]) -> list[list[str]]:
    places = [place for place, text in enumerate(texts) if _is_label(text)]
    widths = {b - a for a, b in pairwise(places)}
    if len(places) < 3 or len(widths) > 1 or not 3 <= (width := min(widths)) <= places[0]:
        return []
    names = texts[places[0] - width + 1 : places[0]]
    rows = [list(texts[place : place + width]) for place in places]
    has_corner = LEVELS_HEADING.fullmatch(texts[places[0] - width])
    return [["Level", *names], *rows] if has_corner else []


def _with_labels_first(texts: Sequence[str]) -> list[list[str]]:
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


def _follows_label(texts: Sequence[str], place: int) -> bool:
    """Say whether a line such as "No evidence" is the descriptor of a label alone above it."""
    return place > 1 and _is_label(texts[place - 1]) and not _is_label(texts[place - 2])


def _repeated_names(texts: Sequence[str]) -> set[str]:
    """Find the teacher's own names for levels, which open a line under each criterion."""
    heads = (re.split(r":|\s[-\u2013\u2014]\s", text[:80]) for text in texts)
    labels = (read_label(parts[0]) for parts in heads if len(parts) > 1)
    counts = Counter(band for band in labels if band)
    others = rf"{CRITERIA}|part|section|examples?|notes?|comments?|weight|description|score"
    names = (band.name for band, count in counts.items() if count > 1)
    return {name for name in names if not re.fullmatch(others, name, re.IGNORECASE)}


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
        more = [lines[a + 1 : b] for a, b in pairwise(places)]
        rest = lines[places[-1] + 1 : following]
        if following < len(lines) and (title := title_among(rest)):
            rest = rest[: len(rest) - 1 - list(reversed(rest)).index(title)]
        last = _rest_of_last(rest, [line for each in more for line in each])
        is_below = all(more) and not any(band.descriptor for band in run.values())
        more.append(last or rest[: 1 if is_below else 0])
        bands = [
            band._replace(descriptor="\n".join([band.descriptor, *(x.text for x in each)]).strip())
            for band, each in zip(run.values(), more, strict=True)
        ]
        criteria.append(Criterion(heading_among(lines[start : places[0]]), _with_even_names(bands)))
        start = places[-1] + 1 + len(more[-1])
    return criteria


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
    """Say whether numbered lists are levels, and not steps, questions or a checklist."""
    bands = [criterion.bands for criterion in criteria]
    if any(band.low is not None and is_level_name(band.name) for each in bands for band in each):
        return True
    is_rubric = len(criteria) > 1 or any(map(_OF_GRADING.search, texts))
    is_brief = all(len(band.descriptor) < _LONGEST_IN_LIST for each in bands for band in each)
    has_merit = any(has_praise(band.descriptor) for each in bands for band in each)
    return is_rubric and is_brief and has_merit and improve_with_points(bands)
