"""Criteria in tables: with levels across the top or down the side, or a row for each level."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from aes_lightning.errors import Notes
from aes_lightning.intake.rubric_file.across import read_across
from aes_lightning.intake.rubric_file.criteria import TOTAL, Criterion, is_prose
from aes_lightning.intake.rubric_file.headers import (
    CRITERIA_HEADING,
    DESCRIPTION_HEADING,
    LEVELS_HEADING,
    Rows,
    is_heading,
    lone_text,
)
from aes_lightning.intake.rubric_file.levels import (
    Band,
    are_levels,
    is_level_name,
    read_label,
    read_opening,
    speak_for_themselves,
)
from aes_lightning.intake.rubric_file.weights import is_weight_heading
from aes_lightning.text.phrases import name_key, quoted

# What heads a column of a class list, a gradebook or a table of essays.
_OF_STUDENTS = re.compile(
    r"(?:(?:student|pupil|first|last|full|essay|user) ?)?(?:names?|id|text)|students?|pupils?"
    r"|surname|e-?mail(?: address)?|essays?|responses?|answers?|timestamp"
)
# Google Classroom's sheet has a warning and a version above its first criterion.
_VERSION = re.compile(r"v\d+\.\d+(?:-\w+)?")


def criteria_in_grid(rows: Rows, title: str, notes: Notes) -> list[Criterion]:
    """Read a table in the first layout that fits. `title` is the heading above it."""
    rows = _evened(rows)
    header = next((row for row in rows if not lone_text(row)), None)
    if header is None or is_of_students(header):
        return []
    if found := _in_repeated_columns(header, rows[rows.index(header) + 1 :], notes):
        return found
    for any_names in (False, True):
        for read in (read_across, _read_down):
            doubts = Notes()
            if found := read(rows, title, any_names, doubts):
                notes.extend(doubts)
                return found
    return []


def criteria_without_levels(rows: Rows) -> list[Criterion]:
    """Read a table that gives each criterion only its points."""
    header, *body = [row for row in _evened(rows) if not lone_text(row)] or [[]]
    named = next((c for c, cell in enumerate(header) if CRITERIA_HEADING.fullmatch(cell)), None)
    if named is None or is_of_students(header):
        return []
    return [
        Criterion(row[named], [], {header[c]: row[c] for c in range(len(row)) if c != named})
        for row in body
        if row[named] and not TOTAL.match(row[named])
    ]


def is_of_students(header: Sequence[str]) -> bool:
    """Say whether a row heads a class list, a gradebook or a table of essays."""
    if sum(is_level_name(band.name) for band in filter(None, map(read_label, header))) > 1:
        return False
    keys = {name_key(cell[:50]) for cell in header}
    if LEVELS_HEADING.fullmatch(header[0]):
        # Beside levels, these are criteria, or the levels' own names.
        keys -= {"response", "answer", "text"}
        keys -= {"name"} if any(map(DESCRIPTION_HEADING.fullmatch, header)) else set()
    return any(map(_OF_STUDENTS.fullmatch, keys))


def _evened(rows: Rows) -> list[list[str]]:
    """Give the rows one width, without empty rows and columns, or a platform's preamble."""
    width = max(map(len, rows), default=0)
    # A copy of a table may leave out its empty corner.
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1 and read_opening(rows[0][0]):
        rows = [["", *rows[0]], *rows[1:]]
    filled = [[*row, *[""] * (width - len(row))] for row in rows if any(row)]
    start = max((n for n, row in enumerate(filled[:3], 1) if _VERSION.fullmatch(row[0])), default=0)
    return _turned([column for column, _ in groupby(_turned(filled[start:])) if any(column)])


def _turned(rows: Rows) -> list[list[str]]:
    return [list(column) for column in zip(*rows, strict=True)]


def _in_repeated_columns(header: Sequence[str], body: Rows, notes: Notes) -> list[Criterion]:
    """Read a sheet such as Canvas's, which has columns of name, words and points for each level."""
    keys = [re.sub(r" ?\d+", "", name_key(cell[:50])) for cell in header]
    names, words, points = (
        [c for c, key in enumerate(keys) if re.fullmatch(f"(?:rating|level) (?:{part})", key)]
        for part in ("name|title", "descri\\w+", "points|score")
    )
    named = next((c for c, key in enumerate(keys) if CRITERIA_HEADING.fullmatch(key)), None)
    if named is None or len(points) < 2 or not len(names) == len(words) == len(points):
        return []
    if "rubric name" in keys and body:
        column = keys.index("rubric name")
        first = [row for row in body if row[column] in (body[0][column], "")]
        if len(first) < len(body):
            notes.warn(f"It has several rubrics, and only {quoted(body[0][column])} is read.")
        body = first
    criteria = []
    for row in body:
        bands = [
            Band(name=row[n], descriptor=row[w]).or_else(read_label(row[p]) or Band())
            for n, w, p in zip(names, words, points, strict=True)
            if row[n] or row[w] or row[p]
        ]
        if any(row[c].casefold() == "true" for c, key in enumerate(keys) if key.endswith("range")):
            bands = _as_ranges(bands)
        criteria.append(Criterion(row[named], bands))
    return criteria


def _as_ranges(bands: Sequence[Band]) -> list[Band]:
    """Have each level reach down to just above the next, where its points are its most."""
    tops = sorted(band.high for band in bands if band.high is not None)
    lows = dict(zip(tops, [0, *(top + 1 for top in tops)], strict=False))
    return [b if b.high is None else b._replace(low=min(lows[b.high], b.high)) for b in bands]


def _read_down(rows: Rows, title: str, any_names: bool, notes: Notes) -> list[Criterion]:
    """Read a table whose levels are rows, by turning each criterion's part of it."""
    criteria = []
    for part_title, header, body in _parts(rows, title):
        for heading, columns in _by_criterion(part_title, header, body):
            corner = columns[0][0]
            if any_names and not LEVELS_HEADING.fullmatch(corner):
                return []
            columns[0][0] = "Criteria" if any_names else corner
            found = read_across(columns, heading, any_names, notes)
            has_corner = LEVELS_HEADING.fullmatch(corner) or CRITERIA_HEADING.fullmatch(corner)
            is_announced = has_corner or (not corner and len(found) > 1)
            if is_announced or speak_for_themselves([each.bands for each in found]):
                criteria += found
    return criteria


def _parts(rows: Rows, title: str) -> Iterator[tuple[str, Sequence[str], Rows]]:
    """Divide a table at its titles and headers. Give each part's title, header and rows."""
    header: Sequence[str] = [""] * len(rows[0])
    body: list[Sequence[str]] = []
    is_top = True
    for row in (row for row in rows if not TOTAL.match(row[0])):
        is_title = bool(lone_text(row)) and (is_top or bool(row[0]))
        is_weights = is_weight_heading(row[0]) and bool(re.search(r"\d", "".join(row[1:])))
        if is_top:
            # Of two headers, the lower names the criteria and the upper groups them.
            is_header = not (is_heading(header[0]) and header[0] != row[0])
        else:
            is_header = is_heading(row[0]) or row[1:] == header[1:]
        if _has_label(row) or is_weights or not (is_title or is_header):
            body.append(row)
            is_top = False
            continue
        if body:
            yield title, header, body
        body = []
        if is_title:
            title = lone_text(row)
        else:
            header = row
    if body:
        yield title, header, body


def _has_label(row: Sequence[str]) -> bool:
    labels = filter(None, map(read_label, row[:3]))
    if any(is_level_name(band.name) or (band.low is not None and not band.name) for band in labels):
        return True
    return not lone_text(row) and read_opening(row[0]) is not None and any(map(is_prose, row))


def _by_criterion(
    title: str, header: Sequence[str], body: Rows
) -> list[tuple[str, list[list[str]]]]:
    """Divide rows among the criteria that their first column names, and turn each part."""
    rows = [list(row) for row in body]
    for above, row in pairwise(rows):
        row[0] = row[0] or above[0]
    groups = [(name, list(group)) for name, group in groupby(rows, key=lambda row: row[0])]
    labels = [band for name, _ in groups if (band := read_label(name))]
    is_levels = len(labels) == len(groups) and are_levels(labels)
    if is_levels or len(header) < 3 or any(len(group) < 2 for _, group in groups):
        return [(title, _turned([header, *rows]))]
    parts = []
    for name, group in groups:
        columns = _turned([header, *group])[1:]
        # A weight is the same in all of a criterion's rows, and is read from its heading.
        for head, *cells in list(columns):
            if is_weight_heading(head) and (weight := lone_text(cells)):
                name += f"\n({head} {weight})"
        parts.append((name, [column for column in columns if not lone_text(column[1:])]))
    return [(name, columns) for name, columns in parts if columns]
