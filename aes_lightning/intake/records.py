"""One record for each essay, from any number of tables, files and folders, and a gradebook."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from aes_lightning.core.essay import Entry
from aes_lightning.errors import Choice, ChoiceError, InputError
from aes_lightning.intake.columns import (
    find_column,
    id_column,
    named_column,
    score_column,
    text_column,
)
from aes_lightning.intake.outliers import summary_rows
from aes_lightning.intake.students import key_columns, match_students, student_of
from aes_lightning.intake.tables import read_entries, report_repeated_ids
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Row, RowCells, Table, distinct_names, read_score
from aes_lightning.text.phrases import counted, listed

_MOST_LISTED = 50
_LONGEST_LABEL = 40


class LeftOut(NamedTuple):
    """A row that training does not use."""

    place: str
    id: str
    cause: str


class ColumnNames(NamedTuple):
    """The columns that the user named."""

    text: str | None
    score: Sequence[str] | None
    id: str | None
    prompt: str | None
    student: str | None
    split: str | None
    rater1: str | None
    rater2: str | None
    groups: Sequence[str] | None

    @property
    def details(self) -> list[str | None]:
        """In the order of `Record.details`."""
        return [self.prompt, self.student, self.split, *(self.groups or ())]

    @property
    def raters(self) -> dict[str, str]:
        """The raters' columns that were named, by their role."""
        named = {"rater1": self.rater1, "rater2": self.rater2}
        return {role: name for role, name in named.items() if name is not None}


class Input(NamedTuple):
    name: str
    content: Table | list[Entry]


class Record(NamedTuple):
    """An essay with its cells, as they were typed."""

    entry: Entry
    details: Sequence[str]
    """The prompt, the student, the part of the split, and each group."""
    grades: Sequence[str]
    """One for each trait, and then one for each rater who was named."""
    graded_at: str
    is_unmatched: bool = False
    is_summary: bool = False
    """A row such as `Average`, which is nobody's essay."""

    @property
    def prompt(self) -> str:
        return self.details[0]

    @property
    def student(self) -> str:
        return self.details[1]

    @property
    def split(self) -> str:
        return self.details[2]

    @property
    def groups(self) -> Sequence[str]:
        return self.details[3:]


class Records(NamedTuple):
    source: str
    rows: list[Record]
    graded_in: str
    traits: tuple[str, ...]
    """Empty if there are no scores."""
    raters: tuple[str, ...]
    """The columns of the raters who were named."""
    spare: Sequence[LeftOut] = ()
    """The gradebook's rows that have a grade and no essay."""


def _own_column(table: Table, name: str | None, others: Sequence[Table | None]) -> int | None:
    """A table may lack a column that was named, so long as one of the others has it."""
    if name is None or any(other and find_column(other, name) is not None for other in others):
        return find_column(table, name)
    return named_column(table, name)


def read_records(
    inputs: Sequence[Input], book: Table | None, names: ColumnNames, notes: Notes
) -> Records:
    tables = [own.content for own in inputs if isinstance(own.content, Table)]
    rows: list[Record] = []
    headings: list[str] = []
    for name, content in inputs:
        if isinstance(content, Table):
            prefix = f"{PurePath(name).name}:" if len(inputs) > 1 else ""
            own, found = _of_table(content, names, tables, book, headings, prefix)
            rows, headings = rows + own, headings or found
        else:
            rows += [Record(entry, [""] * len(names.details), (), entry.place) for entry in content]
            if book is None and any(isinstance(e.cells, RowCells) and e.cells for e in content):
                notes.warn(
                    f"{name}: only the essays of its tables are read. For their scores too, name "
                    "the tables one by one."
                )
    # The reader of a folder has told of its own.
    if tables or len(inputs) > 1:
        report_repeated_ids((row.entry for row in rows), notes)
    source = listed(
        own.content.name if isinstance(own.content, Table) else own.name for own in inputs
    )
    if book is not None:
        return _joined(source, rows, book, names, tables, notes)
    rows = [row if row.grades else row._replace(grades=[""] * len(headings)) for row in rows]
    return Records(source, rows, source, *_traits_and_raters(headings, names))


def _traits_and_raters(
    headings: Sequence[str], names: ColumnNames
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    traits = len(headings) - len(names.raters)
    return tuple(headings[:traits]), tuple(headings[traits:])


def _of_table(
    table: Table,
    names: ColumnNames,
    tables: Sequence[Table],
    book: Table | None,
    earlier: Sequence[str],
    prefix: str,
) -> tuple[list[Record], list[str]]:
    """Its records, and the headings of its grades. `earlier` are those of the tables before it."""
    details = [_own_column(table, name, [book, *tables]) for name in names.details]
    wanted = names.score or earlier[:1]
    # A table of new essays may come beside a graded one.
    is_graded = book is None and (not wanted or _own_column(table, wanted[0], tables) is not None)
    traits = [named_column(table, name) for name in wanted] if is_graded else []
    raters = [_own_column(table, name, tables) for name in names.raters.values() if is_graded]
    student = details[1]
    taken = [details[0], *details[2:], *raters, *traits]
    text = text_column(table, names.text, [*taken, student])
    ids = id_column(table, names.id, [*taken, text])
    entries = read_entries(table, text, ids, prefix)
    if is_graded and not traits:
        main = score_column(table, [*taken, student, text, ids])
        traits = [] if main is None else [main]
    elif book is None and not is_graded:
        table.notes.warn(f"{table.name} has no column {wanted[0]!r}, so its essays are ungraded.")
    used = [text, *traits, *(column for column in raters if column is not None)]
    if len(set(used)) < len(used):
        raise InputError(f"{table.name}: the essays and each score need a column of their own.")
    columns = [*traits, *raters] if traits else []
    records = [
        Record(entry, _cells(table, row, details), _cells(table, row, columns), entry.place)
        for entry, row in zip(entries, table.rows, strict=True)
    ]
    for index in summaries_in(table, text, traits):
        records[index] = records[index]._replace(is_summary=True)
        table.notes.warn(f"{entries[index].place} is a total or an average, and is left out.")
    return records, _headings(table, columns)


def summaries_in(table: Table, text: int, traits: Sequence[int]) -> list[int]:
    """A row with an essay in it is none, whatever its student or its group is called."""
    brief = {n for n, row in enumerate(table.rows) if len(row.get(text)) < _LONGEST_LABEL}
    if not (traits and brief):
        return []
    labels = [[c for at, c in enumerate(row.cells) if at not in traits] for row in table.rows]
    scores = np.array([[_number(row.get(column)) for column in traits] for row in table.rows])
    return [index for index in summary_rows(labels, scores) if index in brief]


def _number(cell: str) -> float:
    """What is not a plain number is judged later, with its column."""
    with suppress(InputError):
        if (score := read_score(cell, "")) is not None:
            return score
    return math.nan


def _joined(
    source: str,
    records: Sequence[Record],
    book: Table,
    names: ColumnNames,
    tables: Sequence[Table],
    notes: Notes,
) -> Records:
    ids, *details = (
        find_column(book, name) if tables else _own_column(book, name, [])
        for name in (names.id, *names.details)
    )
    raters = [named_column(book, name) for name in names.raters.values()]
    traits = [named_column(book, name) for name in names.score or ()]
    traits = traits or [_main_score(book, [*key_columns(book, ids), *details, *raters])]
    columns = traits + raters
    if len(set(columns)) < len(columns):
        raise InputError(f"{book.name}: each score needs a column of its own.")

    matches = match_students([record.entry for record in records], book, ids)
    joined = []
    for index, record in enumerate(records):
        if index not in matches.rows:
            joined.append(record._replace(grades=[""] * len(columns), is_unmatched=True))
            continue
        row = book.rows[matches.rows[index]]
        pairs = zip(record.details, _cells(book, row, details), strict=True)
        cells = [own or theirs for own, theirs in pairs]
        joined.append(Record(record.entry, cells, _cells(book, row, columns), book.place(row)))

    unmatched = [f"{records[index].entry.id} ({why})" for index, why in matches.causes.items()]
    if not matches.rows:
        keys = listed(repr(book.columns[column]) for column in key_columns(book, ids))
        raise InputError(
            f"No essay of {source} has a sure match in {book.name}, going by {keys}: "
            f"{listed(unmatched, 3)}. Name each file after its student, or name the gradebook's "
            "column of ids with --id (in training, dataset.id)."
        )
    if unmatched:
        notes.warn(
            f"{book.name} has no sure match for {counted(len(unmatched), 'essay')}: "
            f"{listed(unmatched, _MOST_LISTED)}."
        )
    spare = [
        LeftOut(book.place(book.rows[index]), student_of(book, index, ids), "a grade but no essay")
        for index in matches.spare
        if book.rows[index].get(traits[0])
    ]
    if spare:
        notes.warn(
            f"{book.name} has {counted(len(spare), 'grade')} with no sure match among the essays: "
            f"{listed((row.id for row in spare), _MOST_LISTED)}."
        )
    return Records(
        source, joined, book.name, *_traits_and_raters(_headings(book, columns), names), spare
    )


def _main_score(book: Table, taken: Sequence[int | None]) -> int:
    if (column := score_column(book, taken)) is not None:
        return column
    among = tuple(distinct_names(book))
    raise ChoiceError(
        f"Which column of {book.name} holds the scores? It has: {listed(map(repr, among), 40)}. "
        "Name one",
        Choice("score", among),
    )


def _cells(table: Table, row: Row, columns: Sequence[int | None]) -> list[str]:
    return [table.cell(row, column) for column in columns]


def _headings(table: Table, columns: Sequence[int | None]) -> list[str]:
    """Two columns may share a name, which two traits cannot."""
    name_of: dict[int | None, str] = {c: name for name, c in distinct_names(table).items()}
    return [name_of.get(column, "score") for column in columns]
