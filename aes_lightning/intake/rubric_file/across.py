"""Criteria in a table whose levels are columns. Other tables are turned to this layout."""

import re
from collections.abc import Sequence

from aes_lightning.errors import Notes
from aes_lightning.intake.rubric_file.criteria import TOTAL, Criterion, is_prose, is_vague, name_in
from aes_lightning.intake.rubric_file.headers import (
    CRITERIA_HEADING,
    DESCRIPTION_HEADING,
    REMARKS_HEADING,
    Labels,
    Rows,
    find_labels,
    is_heading,
    is_only_points,
    lone_text,
)
from aes_lightning.intake.rubric_file.levels import (
    Band,
    are_levels,
    distinct,
    has_words,
    read_closing,
    read_label,
    read_opening,
)
from aes_lightning.intake.rubric_file.weights import is_weight_heading
from aes_lightning.text.phrases import quoted


def read_across(rows: Rows, title: str, any_names: bool, notes: Notes) -> list[Criterion]:
    """Read the criteria. With `any_names`, levels need neither points nor usual names."""
    rows = [row for row in rows if not TOTAL.match(next(filter(None, row), ""))]
    labels, sides = find_labels(rows, any_names)
    if not labels:
        return _without_header(rows)
    reader = _Reader(rows, labels, sides, title)
    for column, head in sides.items():
        is_unknown = column != reader.named and head and not is_heading(head)
        if is_unknown and any(is_prose(row[column]) for row in rows if not lone_text(row)):
            notes.warn(f"{quoted(head)} is not read, since it seems to be no level.")
    criteria = reader.read()
    if len(criteria) == 1 and is_vague(criteria[0].name):
        criteria[0].heading = title
    return criteria if _are_described(criteria) else []


class _Reader:
    """A walk down a table's rows, each of which is a title, labels or descriptors."""

    def __init__(
        self, rows: Rows, labels: dict[int, Labels], sides: dict[int, str], title: str
    ) -> None:
        self._rows, self._labels, self._sides, self._title = rows, labels, sides, title
        self._top = top = min(labels)
        full = [n for n in range(top, len(rows)) if not lone_text(rows[n])]
        self._described = {n for n in full if n not in labels}
        self._points_are_below = max(labels) > max(self._described, default=len(rows))
        self.named = _name_column([rows[n] for n in full], min(labels[top]), sides)
        self._criteria: list[Criterion] = []
        self._header: Labels = {}
        self._titles: list[str] = []
        """What has stood above or beside the labels since the last criterion."""
        self._beside: dict[str, str] = {}

    def read(self) -> list[Criterion]:
        for n, row in enumerate(self._rows):
            if n in self._labels:
                self._read_labels(n)
            elif n in self._described:
                self._read_descriptors(n)
            elif text := lone_text(row):
                self._titles.append(text)
        if self._criteria or self._described:
            return self._criteria
        # A grid to tick has nothing beside its criteria's names.
        bands = distinct(list(self._header.values()))
        return [Criterion(lone_text(row), bands) for row in self._rows[self._top + 1 :]]

    def _name(self, n: int) -> str:
        name = "" if self.named is None else self._rows[n][self.named]
        return "" if is_heading(name) else name

    def _goes_on(self, name: str) -> bool:
        """Say whether a row with this name belongs to the criterion above it."""
        last = self._criteria[-1:]
        return bool(last) and not self._titles and name in ("", last[0].heading)

    def _cells_beside(self, n: int) -> dict[str, str]:
        cells = ((head, self._rows[n][c]) for c, head in self._sides.items() if c != self.named)
        return {head: cell for head, cell in cells if cell and cell != head}

    def _add(self, n: int, heading: str, bands: Sequence[Band]) -> None:
        beside = self._beside | self._cells_beside(n)
        self._criteria.append(Criterion(heading, distinct(bands), beside))
        self._titles, self._beside = [], {}

    def _first_title(self) -> str:
        return next((title for title in self._titles if name_in(title)), "")

    def _read_labels(self, n: int) -> None:
        labels, name = self._labels[n], self._name(n)
        is_points = is_only_points(labels)
        if is_points and self._points_are_below and self._goes_on(name):
            last = self._criteria[-1]
            last.bands = list(map(Band.or_else, distinct(list(labels.values())), last.bands))
            return
        has_same_columns = labels.keys() == self._header.keys()
        if n - 1 in self._labels or (is_points and has_same_columns and not self._titles):
            labels = {c: _combined(self._header.get(c, Band()), b) for c, b in labels.items()}
        self._header, self._beside = labels, self._cells_beside(n)
        self._titles += [name] if name else []
        # A criterion with no descriptors ends with its labels.
        goes_on = n + 1 in self._described or (n + 1 in self._labels and not self._name(n + 1))
        if not goes_on and (name or (self._titles and self._is_last_of_labels(n))):
            self._add(n, name or self._first_title(), list(labels.values()))

    def _is_last_of_labels(self, n: int) -> bool:
        is_header = n - self._top < 2 and any(self._name(each) for each in self._described)
        return n + 1 not in self._labels and not is_header and len(self._labels) > 2

    def _read_descriptors(self, n: int) -> None:
        row, name = self._rows[n], self._name(n)
        if self.named is not None and REMARKS_HEADING.fullmatch(row[self.named]):
            return
        if self.named is not None and any(map(self._name, self._described)):
            # Among other criteria, "Description" is one too.
            name = name or ("" if n - 1 in self._labels else row[self.named])
        cells = {c: row[c] for c in self._header if re.search(r"\w", row[c])}
        labels_by_column = _own_labels(cells)
        bands = distinct(
            [
                labels_by_column.get(c, Band(descriptor=cells.get(c, ""))).or_else(label)
                for c, label in self._header.items()
            ]
        )
        if self._goes_on(name) and len(bands) == len(self._criteria[-1].bands):
            last = self._criteria[-1]
            last.bands = list(map(_continued, last.bands, bands))
        elif name or cells:
            # Below a name and its points, the first cell explains the criterion.
            above = self._name(n - 1) if n - 1 in self._labels and n - 1 > self._top else ""
            self._add(n, above or name or self._first_title() or self._title, bands)


def _name_column(rows: Rows, first_level: int, sides: dict[int, str]) -> int | None:
    """Find the column of the criteria's names. One before it may only group them."""
    headed = [c for c, head in sides.items() if CRITERIA_HEADING.fullmatch(head)]
    if headed and headed[0] > first_level:
        return headed[0]
    columns = [
        c
        for c in range(first_level)
        if first_level == 1 or not is_weight_heading(sides.get(c, ""))
        if any(has_words(row[c]) for row in rows[1:]) or (first_level == 1 and rows[0][c])
    ]
    if len(columns) > 1:
        groups, names = ([row[c] for row in rows[1:]] for c in columns[:2])
        is_grouping = len(set(filter(None, groups))) < len(set(filter(None, names)))
        is_named = not DESCRIPTION_HEADING.fullmatch(sides.get(columns[1], ""))
        if is_grouping and is_named and not all(map(is_prose, names)):
            return columns[1]
    return columns[0] if columns else None


def _combined(above: Band, below: Band) -> Band:
    """Make one label of two rows. A level's number gives way to its range of points."""
    has_range = above.low != above.high and below.low == below.high
    return above.or_else(below) if has_range else below.or_else(above)


def _continued(band: Band, more: Band) -> Band:
    return distinct([band, band._replace(descriptor=more.descriptor)])[0]


def _are_described(criteria: Sequence[Criterion]) -> bool:
    """Say whether the cells are a rubric's words, and not marks or a key to letter grades."""
    bands = [band for criterion in criteria for band in criterion.bands]
    if cells := [band.descriptor for band in bands if band.descriptor]:
        worded = [cell for cell in cells if sum(map(str.isalpha, cell)) > 1]
        return 2 * len(worded) > len(cells) > 1
    if len(criteria) < 2 or not all(criterion.name for criterion in criteria):
        return False
    return all(band.name for band in bands) or all(c.bands == criteria[0].bands for c in criteria)


def _own_labels(cells: dict[int, str]) -> Labels:
    """Read descriptors that each have their own label or points."""
    for read in (read_opening, read_closing):
        bands = {c: b for c, cell in cells.items() if (b := read(cell))}
        is_each = all(band.descriptor or band.low is not None for band in bands.values())
        if is_each and len(bands) == len(cells) and are_levels(list(bands.values())):
            return bands
    return {}


def _without_header(rows: Rows) -> list[Criterion]:
    """Read the rows whose cells each say which level they are."""
    header = next((row for row in rows if not lone_text(row)), [])
    criteria = []
    for row in rows:
        cells = {c: cell for c, cell in enumerate(row) if c and has_words(cell)}
        # The last cell may be the criterion's own points.
        if cells and (band := read_label(cells[max(cells)])) and not band.name:
            del cells[max(cells)]
        if row[0] and not CRITERIA_HEADING.fullmatch(row[0]) and (bands := _own_labels(cells)):
            beside = {head: row[c] for c, head in enumerate(header) if c and c not in bands}
            criteria.append(Criterion(row[0], distinct(list(bands.values())), beside))
    return criteria
