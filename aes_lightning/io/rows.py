"""A table as every format's reader gives it: named columns, rows of text, and what a cell says."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import NamedTuple

from ftfy.fixes import fix_surrogates

from aes_lightning.errors import InputError, Notes
from aes_lightning.io.limits import MAX_ESSAYS, check_cell_count, check_essay_count
from aes_lightning.io.platforms import matches
from aes_lightning.io.platforms.tables import NOT_A_STUDENT, SUBHEADING, Export, export_of
from aes_lightning.text.phrases import listed, name_key, quoted
from aes_lightning.text.words import count_words

# Unseen marks that pasting and joining files leave: zero-width spaces, a BOM, DOS's end of file.
_PADDING = "\u200b\u200e\u200f\u2060\ufeff\x1a"
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_ESCAPED_RETURN = re.compile(r"_x000[dD]_(\r?\n|_x000[aA]_)?|_x000[aA]_")
MONTH = (
    "jan|ene|gen|janv|feb|fev|févr|mar|mär|mrz|mrt|mars|apr|abr|avr|may|mai|mag|mei|jun|giu|juin"
    "|jul|lug|juil|aug|ago|août|sep|set|sept|oct|okt|ott|out|nov|dec|dez|dic|déc"
    "|january|february|march|april|june|july|august|(?:septem|octo|novem|decem)ber"
)
_DATE = re.compile(
    rf"\d\d?[-./ ] ?(?:{MONTH})\.?(?:[-./ ]\d{{2,4}})?|(?:{MONTH})\.?[-./ ] ?\d{{1,4}}"
    r"|\d{1,4}([-./])\d\d?\1\d{1,4}(?:[ T]\d\d?:[\d:]+)?",
    re.IGNORECASE,
)
_PLAIN_SIGNS = str.maketrans("\u2212\u2013\uff0e", "--.")
# As `name_key` gives them: what people and programs write for a score that was never given.
NO_SCORE = ("", "na", "n/a", "nan")


def cell_text(value: object) -> str:
    """Give a value the same text in CSV, XLSX and JSON, with no padding and LF line ends."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")
    return (text if text.isascii() else fix_surrogates(text)).strip().strip(_PADDING).strip()


def unescaped(cell: str) -> str:
    """Turn `_x000D_` into a line break. Workbooks write it, and exporters pass it on."""
    return _ESCAPED_RETURN.sub("\n", cell)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_plain(cell)) is not None


def read_score(cell: str, place: str) -> float | None:
    """Read a cell's number, with `80%` as 80. An empty cell or a code like `OT` gives None."""
    if cell.endswith("%") and is_number(cell[:-1].rstrip()):
        cell = cell[:-1].rstrip()
    plain = _plain(cell)
    if _THOUSANDS_OR_DECIMALS.fullmatch(plain):
        raise InputError(
            f"{place} is {cell}, which may mean {plain.replace(',', '.')} or "
            f"{plain.replace(',', '')}. Write it in one of those ways."
        )
    if is_number(cell) and math.isfinite(score := float(plain.replace(",", "."))):
        # A spreadsheet's sums are off in the sixteenth digit, and its CSV files are not.
        return round(score, 9) + 0.0
    # Leaving these out would lose real scores.
    if _DATE.fullmatch(plain):
        raise InputError(
            f"{place} is {quoted(cell)}, a date. A spreadsheet makes a date of a score such as 1/4 "
            "or 3.5. Format the column as text, and write each score as a plain number."
        )
    if re.match(r"[+\-.,(]?\s*[\d¼½¾]|=", plain):
        raise InputError(f"{place} is {quoted(cell)}. Write a score as a plain number, like 3.5.")
    return None


def _plain(cell: str) -> str:
    # The apostrophe is how a spreadsheet is told to keep a number as text.
    return cell.removeprefix("'").translate(_PLAIN_SIGNS) if len(cell) < 40 else cell[:40] + "…"


def trimmed(cells: list[str]) -> list[str]:
    """Drop the empty cells that end a row."""
    return cells[: next((end for end in range(len(cells), 0, -1) if cells[end - 1]), 0)]


class Nested(str):
    """A JSON list or object, which is harmless only in a column that is not used."""


class Row(NamedTuple):
    number: int
    """The row's number, as an editor or a spreadsheet shows it."""
    cells: list[str]

    def get(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Merged(NamedTuple):
    first: int
    last: int
    """The numbers of its first row and its last."""
    text: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    """What messages call it: the file, and the sheet where there are several."""
    unit: str
    """What a row's number counts: lines or rows."""
    columns: list[str]
    rows: list[Row]
    notes: Notes = field(default_factory=Notes)
    """How it was read, and which columns were taken."""
    not_students: list[Row] = field(default_factory=list)
    """A platform's own rows, such as "Points Possible", which are not among `rows`."""
    header_number: int = 1
    above: list[Row] = field(default_factory=list)
    """The filled rows above the header."""
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    """In a workbook: the sheet that was read, and all that can be seen."""
    merged: Mapping[int, Sequence[Merged]] = field(default_factory=dict)
    """By column, from the top down: a workbook's cells that reach over several rows."""

    @cached_property
    def export(self) -> Export:
        return export_of(self.columns)

    @property
    def filled_width(self) -> int:
        """The number of columns up to the last that has a name or a cell."""
        rows = (*self.rows, *self.not_students)
        return max(len(trimmed(cells)) for cells in (self.columns, *(row.cells for row in rows)))

    def place(self, row: Row) -> str:
        return f"{self.name}, {self.unit} {row.number}"

    def cell(self, row: Row, column: int | None) -> str:
        cell = "" if column is None else row.get(column)
        if column is not None and isinstance(cell, Nested):
            raise InputError(
                f"{self.place(row)}: {self.columns[column]} holds a list or an object, "
                "where text or a number is needed."
            )
        return cell

    def label(self, row: Row, column: int | None) -> str:
        """Give a row's prompt, student or group, which a merged cell gives to all its rows."""
        merged = () if column is None else self.merged.get(column, ())
        place = bisect_right(merged, row.number, key=lambda cell: cell.first) - 1
        is_covered = place >= 0 and row.number <= merged[place].last
        return self.cell(row, column) or (merged[place].text if is_covered else "")


def gather(name: str, unit: str, rows: Iterable[Row], header_number: int, notes: Notes) -> Table:
    """Collect the table below a header, noting the rows passed over, other than blank ones."""
    remaining = iter(rows)
    above = []
    for header in remaining:
        if header.number == header_number:
            break
        if any(header.cells):
            above.append(header)
    named = [column for column, cell in enumerate(header.cells) if cell]
    keys = [name_key(header.cells[column]) for column in named]
    names = set(keys)

    def check_is_no_header(row: Row) -> None:
        """Refuse a second header, since joined tables may have columns in different places."""
        found = {name_key(cell) if len(cell) <= 200 else cell for cell in set(row.cells) if cell}
        if len(found & names) > 1 and (found <= names or found >= names):
            raise InputError(
                f"{name} has two headers that differ, at {unit} {row.number} and {unit} "
                f"{header.number}. Give all the essays the same columns, or divide the file."
            )

    for row in above:
        check_is_no_header(row)
        title = next(filter(None, row.cells))
        notes.tell(f"{name}, {unit} {row.number}: {quoted(title)} is above the header.")

    kept: list[Row] = []
    blank: list[int] = []
    passed_over, overflowing = [], []
    cells = 0
    for row in remaining:
        if not any(row.cells):
            # With no column beside it, a missing essay is a blank row. Scores pasted back next
            # to the essays would slip by one if it had no row of its own.
            if len(named) == 1 and kept and len(blank) <= MAX_ESSAYS:
                blank.append(row.number)
            continue
        cells += max(len(header.cells), len(row.cells))
        check_cell_count(cells, name)
        in_columns = [row.get(column) for column in named]
        is_header = all(name_key(c[:200]) == k for c, k in zip(in_columns, keys, strict=True))
        if is_header or not any(in_columns):
            passed_over.append(str(row.number))
            continue
        check_is_no_header(row)
        # Columns before the first with a name hold row numbers, as pandas and R write them.
        if sum(map(bool, row.cells[named[0] :])) > sum(map(bool, in_columns)):
            overflowing.append(str(row.number))
        kept += [*(Row(number, [""] * len(header.cells)) for number in blank), row]
        blank.clear()
        check_essay_count(len(kept), name)
    if passed_over:
        notes.warn(
            f"{name}: passed over {unit} {listed(passed_over)}, as repeating the header or "
            "lying outside its columns."
        )
    if overflowing:
        notes.warn(
            f"{name}: a column with no name is not read, and one has cells in {unit} "
            f"{listed(overflowing)}. If they are part of an essay, move them into its cell."
        )
    not_students = _platform_rows(kept, export_of(header.cells))
    if not_students:
        numbers = listed(map(str, not_students))
        notes.tell(f"{name}: passed over {unit} {numbers}, as the platform's and not a student's.")
    students = [row for row in kept if row.number not in not_students]
    others = list(not_students.values())
    return Table(name, unit, header.cells, students, notes, others, header.number, above)


def _platform_rows(rows: list[Row], export: Export) -> dict[int, Row]:
    """Find the rows that are the platform's and not a student's, by their numbers."""
    subheading = f"{SUBHEADING}|{export.subheading}"
    marked = [any(matches(subheading, cell) for cell in row.cells) for row in rows[:2]]
    # A survey's questions lie between its header and the row that is marked.
    last_marked = max((n for n, is_marked in enumerate(marked, start=1) if is_marked), default=0)
    nobody = f"{NOT_A_STUDENT}|{export.not_a_student}"
    others = [row for row in rows if len(first := row.get(0)) < 40 and matches(nobody, first)]
    return {row.number: row for row in rows[:last_marked] + others}


def is_letter(name: str) -> bool:
    """Say whether a name could be a column's letter, such as `C` or `AB`."""
    return re.fullmatch("[A-Z]{1,2}", name.strip()) is not None and name.strip() != "ID"


def column_letter(column: int) -> str:
    """Return a column's letter, as a spreadsheet heads it: A, B, and after Z, AA."""
    before, last = divmod(column, 26)
    return (column_letter(before - 1) if before else "") + chr(ord("A") + last)


def distinct_names(table: Table) -> dict[str, int]:
    """Map each name to its column. Where two share one, each gets its letter: `Points (C)`."""
    counts = Counter(table.columns)
    return {
        name if counts[name] == 1 else f"{name} ({column_letter(column)})": column
        for column, name in enumerate(table.columns)
        if name
    }


def typical_words(rows: Sequence[Row], column: int) -> float:
    """Return the median number of words in a column's first filled cells."""
    cells = [cell for row in rows[:200] if (cell := row.get(column))]
    return median([count_words(cell[:5000]) for cell in cells] or [0])


class RowCells(Mapping[str, str]):
    """A row's cells by their columns' names. A view, since a dict for each row costs memory."""

    def __init__(self, columns: Mapping[str, int], row: Row) -> None:
        self.columns, self._row = columns, row

    def __getitem__(self, name: str) -> str:
        return self._row.get(self.columns[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)
