"""A user's table of students: matching it to essays, reading its grades, and filling it in."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Literal, Self

from aes_lightning.core.essay import Essay, Grade, Origin
from aes_lightning.core.rubric import Rubric, Trait
from aes_lightning.errors import Choice, ChoiceError, InputError, Notes
from aes_lightning.intake.columns import (
    Columns,
    find_column,
    guess,
    heading_of,
    name_columns,
    named_column,
    score_column,
)
from aes_lightning.intake.grade_column import GradeColumn, grade_cell, is_total
from aes_lightning.intake.grades import is_blank, score_in
from aes_lightning.intake.students import Matches, key_columns, match_students
from aes_lightning.intake.tables import (
    GRADED_BY,
    Intake,
    graded_by_column,
    read_grade_cells,
    scorers_rows,
    with_details,
)
from aes_lightning.io.editing import EDITABLE_SUFFIXES, editor_of
from aes_lightning.io.input_file import InputFile, load_file
from aes_lightning.io.rows import Row, Table, distinct_names
from aes_lightning.io.tables import read_table
from aes_lightning.io.writing import csv_for_excel
from aes_lightning.text.phrases import counted, listed, name_key

COMMENT = "Teacher's comment"
Overwrite = Literal["nothing", "corrected", "everything"]
"""Which of a gradebook's grades `fill` writes over: none; the scorer's, and those that a person
has since corrected; or all, where they are not the teacher's own."""

_MOST_LISTED = 50


@dataclass
class Filled:
    """A filled copy of a gradebook, and what a person must be told of it."""

    file: InputFile
    written: int = 0
    had: int = 0
    """How many main grades were written, and how many of its cells were full already."""
    blank: list[int] = field(default_factory=list)
    """The indices of the students' rows that still have no main grade."""
    changed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Where a cell differed from its essay's grade: each that was written over, and each left."""


class Gradebook:
    """A table with a row for each student. `ids` is its column of ids, if the user chose one."""

    def __init__(self, file: InputFile, table: Table, ids: int | None = None) -> None:
        self.file, self.table, self._ids = file, table, ids

    @classmethod
    def open(cls, path: Path, names: Columns, notes: Notes, *, essays_have_table: bool) -> Self:
        """Read a gradebook. If the essays are in a table too, the sheet named is that one's."""
        file, sheet = load_file(path), None if essays_have_table else names.sheet
        table = read_table(file, sheet, [names.id, *(names.score or ())], notes)
        return cls(file, table, find_column(table, names.id))

    def student(self, row: int) -> str:
        """Name the student of the row with this index, for a message."""
        cell = self.table.rows[row].get
        name = " ".join(map(cell, name_columns(self.table))).strip()
        return name or next(filter(None, map(cell, key_columns(self.table, self._ids))), "")

    def match(self, essays: Sequence[Essay], *, needs_one: bool = True) -> Matches:
        """Find each essay's row. With `needs_one`, it is an error if no essay has one."""
        matches = match_students(essays, self.table, self._ids)
        if needs_one and not matches.rows:
            keys = (repr(self.table.columns[c]) for c in key_columns(self.table, self._ids))
            raise ChoiceError(
                f"No essay has a sure match in {self.table.name}, going by {listed(keys)}: "
                f"{listed(matches.unmatched(essays), 3)}. Name each file after its student, or "
                "name the gradebook's column of ids",
                Choice("id", tuple(distinct_names(self.table))),
            )
        return matches

    def read(self, intake: Intake, names: Columns, *, essays_have_table: bool = False) -> Intake:
        """Give the essays the grades in their students' rows, as they were typed."""
        table = self.table
        # A named column that no table of essays can have must be here.
        ids, *details = (
            find_column(table, name) if essays_have_table or not name else named_column(table, name)
            for name in (names.id, *names.details)
        )
        self._ids = self._ids if ids is None else ids
        raters = [named_column(table, name) for name in names.raters.values()]
        if names.score is None:
            traits = [self._grade_column([*details, *raters])]
        else:
            traits = [named_column(table, name) for name in names.score]
        if len({*traits, *raters}) < len(traits + raters):
            raise InputError(f"{table.name}: each score needs a column of its own.")
        matches = self.match(intake.essays)
        if unmatched := matches.unmatched(intake.essays):
            table.notes.warn(
                f"{table.name} has no sure match for {counted(len(unmatched), 'essay')}: "
                f"{listed(unmatched, _MOST_LISTED)}."
            )
        marks = graded_by_column(table, traits[0]) if traits else None
        headings, grades = read_grade_cells(table, traits + raters, marks)
        empty = tuple(Grade(heading, None) for heading in headings)
        essays = [replace(essay, grades=empty) for essay in intake.essays]
        for index, row in matches.rows.items():
            cells = [table.cell(table.rows[row], column) for column in details]
            essays[index] = with_details(replace(essays[index], grades=grades[row]), names, cells)
        spare = [
            Essay(self.student(row), "", grades[row], origin=Origin(table.place(table.rows[row])))
            for row in matches.spare
            if not is_total(table.rows[row])
        ]
        named = headings[: len(traits)], headings[len(traits) :]
        return Intake(intake.source, essays, *named, table.name, set(matches.causes), spare)

    def guess_trait_columns(
        self, rubric: Rubric, title: str, picked: Mapping[str, str], taken: Sequence[int | None]
    ) -> dict[str, str]:
        """Name each trait's column: as it was picked, or else the one that is called after it.

        The main grade's may be called after the assignment, whose name is `title`, or else look
        like a column of grades. A trait with no column gets the empty text.
        """
        columns = distinct_names(self.table)
        by_key = {name_key(name): name for name in columns if columns[name] not in taken}
        names = {trait: picked.get(trait, by_key.get(name_key(trait))) for trait in rubric.names}
        if names[rubric.main.name] is None:
            others = [*taken, *(columns.get(name or "") for name in names.values())]
            likely = guess(self.table, lambda: self._grade_column(others))
            names[rubric.main.name] = by_key.get(name_key(title), heading_of(self.table, likely))
        return {trait: name if name and name in columns else "" for trait, name in names.items()}

    def column(self, column: int, without_slips_of: Trait | None = None) -> GradeColumn:
        """Look at a column of grades, if need be without the cells that are off a trait's scale."""
        file, table = self._editable
        if trait := without_slips_of:
            cells = {row.get(column) for row in table.rows}
            slips = {cell for cell in cells if not is_blank(cell) and score_in(trait, cell) is None}
            table = replace(table, rows=[r for r in table.rows if r.get(column) not in slips])
        return GradeColumn(file, table, column)

    def fill(
        self,
        essays: Mapping[int, Essay],
        rubric: Rubric,
        columns: Mapping[str, int | None],
        *,
        overwrite: Overwrite = "nothing",
        comments: Mapping[int, str] | None = None,
    ) -> Filled:
        """Write the essays' grades into a copy of the file, and leave the rest of it as it is.

        `essays` and `comments` are by the index of their row. `columns` has the column of each
        trait to write, or None for a new one. With `comments`, it also says who gave each grade.
        """
        main = columns.get(rubric.main.name)
        marks = None if main is None else graded_by_column(self.table, main)
        copy = _Copy(*self._editable, overwrite, marks)
        for place, name in enumerate(rubric.names):
            if name in columns:
                copy.fill_trait(essays, rubric, place, columns[name])
        if comments is not None:
            copy.fill_text(GRADED_BY, marks, copy.graded_by)
            # On one line, since a CSV's rows are known by the line on which they start.
            lines = {row: " ".join(comment.split()) for row, comment in comments.items() if comment}
            if lines:
                copy.fill_text(COMMENT, find_column(self.table, COMMENT), lines)
        return copy.finish()

    def _grade_column(self, taken: Sequence[int | None]) -> int:
        column = score_column(self.table, [*key_columns(self.table, self._ids), *taken])
        if column is not None:
            return column
        among = tuple(distinct_names(self.table))
        raise ChoiceError(
            f"Which column of {self.table.name} holds the scores? It has: "
            f"{listed(map(repr, among), 40)}. Name one",
            Choice("score", among),
        )

    @cached_property
    def _editable(self) -> tuple[InputFile, Table]:
        """The file and its table. A format that cannot be edited, such as ODS, becomes CSV."""
        file, table = self.file, self.table
        if file.suffix in EDITABLE_SUFFIXES:
            return file, table
        width, rows = len(table.columns), sorted([*table.rows, *table.not_students])
        text = csv_for_excel(table.columns, [[*map(row.get, range(width))] for row in rows])
        file = InputFile(f"{PurePath(file.name).stem}.csv", text.encode())
        return file, read_table(file)


class _Copy:
    """A gradebook while it is being filled. `marks` is its column `Graded by`, if it has one."""

    def __init__(
        self, file: InputFile, table: Table, overwrite: Overwrite, marks: int | None
    ) -> None:
        self._file, self._table, self._overwrite = file, table, overwrite
        self._by_scorer = set() if overwrite == "nothing" else scorers_rows(table, marks)
        self._width = max(len(row.cells) for row in (Row(0, table.columns), *table.rows))
        self._cells: dict[int, dict[int, str | float]] = defaultdict(dict)
        """What is to be written: by column, and then by the number of the row."""
        self._decimal_mark = "."
        self._filled = Filled(file)
        self.graded_by: dict[int, str] = {}

    def fill_trait(
        self, essays: Mapping[int, Essay], rubric: Rubric, place: int, column: int | None
    ) -> None:
        """Write each essay's grade for the trait at this place in the rubric."""
        if column is None:
            column, style = self._add_column(rubric.names[place]), None
        else:
            style = GradeColumn(self._file, self._table, column)
            self._decimal_mark = style.decimal_mark()
        for index, row in enumerate(self._table.rows):
            essay, cell = essays.get(index), row.get(column)
            trait = (rubric.traits_of(essay.prompt) if essay else rubric.traits)[place]
            grade = essay.grade(trait.name) if essay else None
            is_written = essay is not None and self._is_written(index, cell, essay, trait)
            if is_written:
                value = grade.value if grade else None
                written = style.cell_for(trait, value) if style else grade_cell(trait, value)
                self._cells[column][row.number] = written
            if place == 0:
                self.graded_by[index] = self._whose(index, cell, trait, grade, is_written)
                if essay or not is_total(row):
                    self._count(index, cell, is_written and grade is not None)

    def fill_text(self, heading: str, column: int | None, texts: Mapping[int, str]) -> None:
        column = self._add_column(heading) if column is None else column
        self._cells[column] |= {self._table.rows[row].number: text for row, text in texts.items()}

    def finish(self) -> Filled:
        file = self._file
        for column, cells in self._cells.items():
            content = editor_of(file, self._table).filled(column, cells, self._decimal_mark)
            file = InputFile(file.name, content)
        return replace(self._filled, file=file)

    def _is_written(self, index: int, cell: str, essay: Essay, trait: Trait) -> bool:
        """Decide whether the essay's grade goes into this cell, and note where the two differ."""
        grade = essay.grade(trait.name)
        if index in self._by_scorer:
            return True
        if is_blank(cell):
            return grade is not None
        value, who = grade.value if grade else None, essay.name or essay.id
        if score_in(trait, cell) == value:
            return False
        # Only what a person has decided since goes over the teacher's own grade in the file.
        is_corrected = self._overwrite == "corrected" and grade and grade.source == "person"
        if value is not None and (is_corrected or self._overwrite == "everything"):
            self._filled.changed.append(f"{who} ({trait.name}: {cell} to {trait.written(value)})")
            return True
        self._filled.kept.append(f"{who} ({trait.name}: {cell})")
        return False

    def _whose(
        self, index: int, cell: str, trait: Trait, grade: Grade | None, is_written: bool
    ) -> str:
        """Say who gave the grade that the cell ends up with: the teacher, the scorer or nobody."""
        if is_written:
            return graded_by(grade)
        if index in self._by_scorer:
            return "scorer"
        had = score_in(trait, cell)
        if had is not None and self._overwrite != "everything":
            return "teacher"
        return graded_by(grade) if grade and had == grade.value else ""

    def _count(self, index: int, cell: str, is_written: bool) -> None:
        if is_written:
            self._filled.written += 1
        elif not is_blank(cell):
            self._filled.had += 1
        else:
            self._filled.blank.append(index)

    def _add_column(self, heading: str) -> int:
        table, column = self._table, self._width
        self._width += 1
        self._cells[column] = {row.number: "" for row in (*table.rows, *table.not_students)}
        self._cells[column][table.header_number] = heading
        return column


def graded_by(grade: Grade | None) -> str:
    """Word a grade's source for the column `Graded by`."""
    if grade is None:
        return ""
    return "scorer" if grade.source == "scorer" else "teacher"
