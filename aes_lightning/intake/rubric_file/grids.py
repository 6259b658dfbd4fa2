"""Criteria in tables: with levels across the top or down the side, or a row for each level."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from aes_lightning.errors import Notes
from aes_lightning.intake.rubric_file.criteria import (
    CRITERIA,
    TOTAL,
    Criterion,
    is_prose,
    name_in,
)
from aes_lightning.intake.rubric_file.levels import (
    Band,
    are_levels,
    distinct,
    has_words,
    is_level_name,
    read_closing,
    read_label,
    read_opening,
)
from aes_lightning.intake.rubric_file.weights import is_weight_heading
from aes_lightning.text.phrases import name_key, quoted

Rows = Sequence[Sequence[str]]
Labels = dict[int, Band]

_CRITERIA = re.compile(rf"(?:\w+ )?(?:{CRITERIA})(?: names?| titles?| ?[/\\&].*)?\W*", re.I)
_LEVELS = re.compile(
    r"(?:\w+ )?(?:levels?|scores?|bands?|ratings?|grades?|points?|pts|marks?|scale|range)"
    r"(?: names?| of \w+)?\W*",
    re.I,
)
_REMARKS = re.compile(
    r"(?:\w+(?:'s)? )?(?:comments?|notes?|feedback|examples?|samples?|self|peer|teacher|earned"
    r"|awarded|no\.|#|n/a)(?:[ -]\w+)?\W*",
    re.I,
)
_DESCRIPTION = re.compile(r"(?:\w+ )?(?:descri\w+|definition|questions?)\W*", re.I)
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
    header = next((row for row in rows if not _lone(row)), None)
    if header is None or _is_of_students(header):
        return []
    if found := _in_repeated_columns(header, rows[rows.index(header) + 1 :], notes):
        return found
    for any_names in (False, True):
        for read in (_across, _down):
            doubts = Notes()
            if found := read(rows, title, any_names, doubts):
                notes.extend(doubts)
                return found
    return []


def criteria_without_levels(rows: Rows) -> list[Criterion]:
    """Read a table that gives each criterion only its points."""
    header, *body = [row for row in _evened(rows) if not _lone(row)] or [[]]
    named = next((c for c, cell in enumerate(header) if _CRITERIA.fullmatch(cell)), None)
    if named is None or _is_of_students(header):
        return []
    return [
        Criterion(row[named], [], {header[c]: row[c] for c in range(len(row)) if c != named})
        for row in body
        if row[named] and not TOTAL.match(row[named])
    ]


def _is_of_students(header: Sequence[str]) -> bool:
    has_levels = sum(is_level_name(band.name) for band in filter(None, map(read_label, header))) > 1
    return not has_levels and any(_OF_STUDENTS.fullmatch(name_key(cell[:50])) for cell in header)


def _evened(rows: Rows) -> list[list[str]]:
    """Give the rows one width, without empty rows and columns, or a platform's preamble."""
    width = max(map(len, rows), default=0)
    filled = [[*row, *[""] * (width - len(row))] for row in rows if any(row)]
    start = max((n for n, row in enumerate(filled[:3], 1) if _VERSION.fullmatch(row[0])), default=0)
    return _turned([column for column, _ in groupby(_turned(filled[start:])) if any(column)])


def _turned(rows: Rows) -> list[list[str]]:
    return [list(column) for column in zip(*rows, strict=True)]


def _lone(row: Sequence[str]) -> str:
    """Give the text of a row that has only one, as a title has."""
    texts = set(filter(None, row))
    return texts.pop() if len(texts) == 1 else ""


def _is_heading(cell: str) -> bool:
    """Say whether a cell heads something other than a level."""
    cell = " ".join(re.sub(r"\(\D*\)", "", cell[:80]).split())
    band = read_label(cell)
    if band is None or (is_level_name(band.name) and not TOTAL.match(cell)):
        return cell in ("#", "%")
    rules = (_CRITERIA, _LEVELS, _REMARKS, _DESCRIPTION)
    is_worded = band.low is None and (
        any(r.fullmatch(cell) for r in rules) or is_weight_heading(cell)
    )
    return is_worded or TOTAL.match(cell) is not None


def _in_repeated_columns(header: Sequence[str], body: Rows, notes: Notes) -> list[Criterion]:
    """Read a sheet such as Canvas's, which has columns of name, words and points for each level."""
    keys = [re.sub(r" ?\d+", "", name_key(cell[:50])) for cell in header]
    names, words, points = (
        [c for c, key in enumerate(keys) if re.fullmatch(f"(?:rating|level) (?:{part})", key)]
        for part in ("name|title", "descri\\w+", "points|score")
    )
    named = next((c for c, key in enumerate(keys) if _CRITERIA.fullmatch(key)), None)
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


def _labels(row: Sequence[str], sides: dict[int, str], any_names: bool) -> Labels:
    """Read a row as the labels of levels, or give none if it is not that."""
    cells = {c: cell for c, cell in enumerate(row) if cell and c not in sides}
    has_corner = any(map(_is_heading, row[:2]))
    labels = {}
    for column, cell in cells.items():
        opening = read_opening(cell) if has_corner and is_prose(cell) else None
        if band := opening or read_label(cell):
            if not _is_heading(cell):
                labels[column] = band._replace(descriptor="")
        elif labels:
            return {}
    numbered = {c: band for c, band in labels.items() if band.low is not None}
    if len(numbered) > 1 and are_levels(list(numbered.values())):
        if max(numbered) - min(numbered) > 2 * len(numbered) or _are_words(row, numbered):
            return {}
        # Beside levels with points, "Missing" has none.
        rest = {c: Band(0, 0, b.name) for c, b in labels.items() if is_level_name(b.name)}
        return dict(sorted((rest | numbered).items()))
    if labels and not is_level_name(labels[first := min(labels)].name) and first == 0:
        del labels[first]
    if are_levels(list(labels.values())):
        return labels
    return labels if any_names and len(labels) > 1 and not numbered else {}


def _are_words(row: Sequence[str], labels: Labels) -> bool:
    """Say whether cells only have numbers in them, as "Cites 3 sources" does."""
    counting = r"\d\+? (?!p[ot]|pun|mark|to |or |and )[a-z]{2}"
    return any(re.search(counting, row[column]) for column in labels)


def _own_labels(cells: dict[int, str]) -> Labels:
    """Read descriptors that each have their own label or points."""
    for read in (read_opening, read_closing):
        bands = {c: band for c, cell in cells.items() if (band := read(cell))}
        if len(bands) == len(cells) and are_levels(list(bands.values())):
            return bands
    return {}


def _across(rows: Rows, title: str, any_names: bool, notes: Notes) -> list[Criterion]:
    """Read a table whose levels are columns. Their labels may be given again, or in two rows."""
    rows = [row for row in rows if not TOTAL.match(next(filter(None, row), ""))]
    labelled, sides = _label_rows(rows, any_names)
    if not labelled:
        return _without_header(rows)
    top = min(labelled)
    named = _name_column([row for row in rows[top:] if not _lone(row)], min(labelled[top]), sides)
    described = [
        n for n, row in enumerate(rows) if n > top and n not in labelled and not _lone(row)
    ]
    points_are_below = bool(described) and max(labelled) > max(described)
    criteria: list[Criterion] = []
    header: Labels = {}
    titles: list[str] = []
    for n, row in enumerate(rows):
        name = "" if named is None or _is_heading(row[named]) else row[named]
        is_new = not criteria or name not in ("", criteria[-1].heading) or bool(titles)
        beside = {head: row[c] for c, head in sides.items() if c != named and row[c]}
        if n in labelled:
            labels = labelled[n]
            is_points = not any(band.name for band in labels.values())
            if points_are_below and is_points and not is_new and n - 1 in described:
                bands = zip(labels.values(), criteria[-1].bands, strict=False)
                criteria[-1].bands = [points.or_else(band) for points, band in bands]
                continue
            if n - 1 in labelled or (is_points and labels.keys() == header.keys() and not titles):
                labels = {c: _combined(header.get(c, Band()), b) for c, b in labels.items()}
            header = labels
            titles += [name] if name and (name != rows[top][named or 0] or n == top) else []
            is_last = n + 1 not in described and (n + 1 not in labelled or (name and n > top))
            if (
                is_last
                and titles
                and (n > top or not described)
                and (name or n + 1 not in labelled)
            ):
                criteria.append(Criterion(_title(titles), distinct(list(header.values())), beside))
                titles = []
        elif n not in described:
            titles += filter(None, [_lone(row)])
        elif named is None or not _REMARKS.fullmatch(row[named]):
            cells = {c: row[c] for c in header if re.search(r"\w", row[c])}
            own = _own_labels(cells)
            bands = zip(
                header.values(),
                (own.get(c, Band(descriptor=cells.get(c, ""))) for c in header),
                strict=True,
            )
            levels = distinct([band.or_else(label) for label, band in bands])
            if not is_new and len(levels) == len(criteria[-1].bands):
                criteria[-1].bands = list(map(_continued, criteria[-1].bands, levels))
            elif name or cells:
                # Beside a title above, the first cell may be a question about the criterion.
                is_question = (
                    n - 1 in labelled and titles[-1:] == [rows[n - 1][named or 0]] and n > top + 1
                )
                heading = titles[-1] if is_question else name or _title(titles) or title
                criteria.append(Criterion(heading, levels, beside))
            titles = []
    if not described and len(criteria) < 2 and _CRITERIA.fullmatch(rows[top][0]):
        empty = distinct(list(header.values()))
        criteria = [Criterion(each, empty) for each in map(_lone, rows[top + 1 :]) if each]
    for column, head in sides.items():
        if column != named and not _is_heading(head) and any(is_prose(r[column]) for r in rows):
            notes.warn(f"{quoted(head)} is not read, since it seems to be no level.")
    return criteria if _are_described(criteria) else []


def _label_rows(rows: Rows, any_names: bool) -> tuple[dict[int, Labels], dict[int, str]]:
    """Find the rows of labels, and the headings of the columns that are no levels."""
    found: dict[int, Labels] = {}
    sides: dict[int, str] = {}
    for n, row in enumerate(rows):
        if _lone(row):
            continue
        has_name = bool(found and 0 in sides and row[0] and not _is_heading(row[0]))
        # Beside a row of points, any short words are names, if descriptors follow them.
        follows_points = n - 1 in found and not any(b.name for b in found[n - 1].values())
        below = rows[n + 1] if n + 1 < len(rows) else row
        are_names = follows_points and not has_name and not _lone(below) and below is not row
        if not found:
            points = _labels(below, {}, False)
            are_names = bool(points) and not any(band.name for band in points.values())
            are_names &= not row[0] or _is_heading(row[0])
            are_names |= any_names and _CRITERIA.fullmatch(row[0]) is not None
        elif are_names:
            are_names = not _labels(below, sides, False) and (not row[0] or _is_heading(row[0]))
            are_names &= bool(_LEVELS.fullmatch(row[0])) or not below[0] or n == min(found) + 1
        labels = _labels(row, sides, are_names)
        is_repeat = bool(found) and labels == found[min(found)]
        if has_name and not is_repeat and any(b.low is None for b in labels.values()):
            continue
        if labels and not found:
            above = rows[n - 1] if n and not _lone(rows[n - 1]) else row
            outside = [c for c in range(len(row)) if c not in labels]
            heads = {c: row[c] or above[c] for c in outside}
            sides = {c: head for c, head in heads.items() if head or c < min(labels)}
        if labels:
            found[n] = labels
    return found, sides


def _name_column(rows: Rows, first_level: int, sides: dict[int, str]) -> int | None:
    """Find the column of the criteria's names. One before it may only group them."""
    columns = [
        c
        for c in range(first_level)
        if not is_weight_heading(sides.get(c, "")) or c == first_level - 1 == 0
        if any(has_words(row[c]) for row in rows[1:]) or (c == 0 and has_words(rows[0][c]))
    ]
    if len(columns) > 1:
        groups, names = ([row[c] for row in rows[1:]] for c in columns[:2])
        is_grouping = len(set(filter(None, groups))) < len(set(filter(None, names)))
        is_named = not _DESCRIPTION.fullmatch(sides.get(columns[1], ""))
        if is_grouping and is_named and not all(map(is_prose, names)):
            return columns[1]
    return columns[0] if columns else None


def _combined(above: Band, below: Band) -> Band:
    """Make one label of two rows. A level's number gives way to its points."""
    has_range = above.low != above.high and below.low == below.high
    return above.or_else(below) if has_range else below.or_else(above)


def _continued(band: Band, more: Band) -> Band:
    return distinct([band, band._replace(descriptor=more.descriptor)])[0]


def _title(titles: Sequence[str]) -> str:
    return next((title for title in titles if name_in(title)), "")


def _are_described(criteria: Sequence[Criterion]) -> bool:
    """Say whether the cells are a rubric's words, and not marks or a key to letter grades."""
    cells = [band.descriptor for each in criteria for band in each.bands if band.descriptor]
    if not cells:
        return len(criteria) > 1 and all(criterion.name for criterion in criteria)
    worded = [cell for cell in cells if sum(map(str.isalpha, cell)) > 2]
    return 2 * len(worded) > len(cells) > 1


def _without_header(rows: Rows) -> list[Criterion]:
    """Read the rows whose cells each say which level they are."""
    header = next((row for row in rows if not _lone(row)), [])
    criteria = []
    for row in rows:
        cells = {c: cell for c, cell in enumerate(row) if c and has_words(cell)}
        last = max(cells, default=0)
        # The last cell may be the criterion's own points.
        if cells and (band := read_label(cells[last])) and not band.name:
            del cells[last]
        if row[0] and (own := _own_labels(cells)):
            beside = {head: row[c] for c, head in enumerate(header) if c and c not in own}
            criteria.append(Criterion(row[0], distinct(list(own.values())), beside))
    return criteria


def _down(rows: Rows, title: str, any_names: bool, notes: Notes) -> list[Criterion]:
    """Read a table whose levels are rows. It may be in parts, each under a criterion's name."""
    header: Sequence[str] = [""] * len(rows[0])
    parts: list[tuple[str, Sequence[str], list[Sequence[str]]]] = []
    above: list[Sequence[str]] = []
    starts = True
    for row in rows:
        labels = [band for band in map(read_label, row[:3]) if band]
        has_label = any(is_level_name(b.name) or (b.low is not None and not b.name) for b in labels)
        has_label |= bool(row[0]) and not _lone(row) and read_opening(row[0]) is not None
        if TOTAL.match(row[0]):
            continue
        if _lone(row) and not has_label and (row[0] or not parts):
            title, starts = _lone(row), True
        elif (
            not has_label
            and (not parts or _is_heading(row[0]) or row[1:] == header[1:])
            and (not above or not any(map(is_prose, row)) and not _is_heading(header[0]) or parts)
        ):
            above = [header, row] if above and not parts else [row]
            header, starts = row, True
        else:
            if starts:
                parts.append((title, header, []))
            parts[-1][2].append(row)
            starts = False
    criteria = []
    for title, header, body in parts:
        for heading, columns in _by_criterion(title, header, body):
            if any_names and _LEVELS.fullmatch(columns[0][0]):
                columns[0][0] = "Criteria"
            elif any_names:
                return []
            found = _across(columns, heading, any_names, notes)
            criteria += [c if c.name else replace(c, heading=heading) for c in found]
    return criteria


def _by_criterion(
    title: str, header: Sequence[str], body: Rows
) -> list[tuple[str, list[list[str]]]]:
    """Divide rows among the criteria that their first column names, and turn each part."""
    rows = [list(row) for row in body]
    for above, row in zip(rows, rows[1:], strict=False):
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
            if is_weight_heading(head) and (weight := _lone(cells)):
                name += f"\n({head} {weight})"
        parts.append((name, [column for column in columns if not _lone(column[1:])]))
    return [(name, columns) for name, columns in parts if columns]
