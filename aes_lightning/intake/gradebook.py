"""A user's table of students: matching it to essays, reading its grades, and filling it in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Self

from aes_lightning.core.essay import Essay, Grade, Origin
from aes_lightning.core.rubric import Rubric, Trait
from aes_lightning.errors import Choice, ChoiceError, InputError, Notes
from aes_lightning.intake.assignment_column import (
    assignment_column,
    column_titled,
    only_grade_column,
    which_column,
)
from aes_lightning.intake.columns import (
    Columns,
    find_column,
    guess,
    heading_of,
    name_columns,
    named_column,
    score_column,
)
from aes_lightning.intake.filling import Copy, Filled, Overwrite, as_csv
from aes_lightning.intake.grade_column import GradeColumn, is_total
from aes_lightning.intake.grades import is_blank, score_in
from aes_lightning.intake.quiz_zeros import Zeros
from aes_lightning.intake.rubric_grades import rubric_columns, with_every_trait
from aes_lightning.intake.students import Matches, key_columns, match_students
from aes_lightning.intake.tables import Intake, graded_by_columns, read_grade_cells, with_details
from aes_lightning.io.editing import is_editable
from aes_lightning.io.input_file import InputFile, load_file
from aes_lightning.io.platforms.tables import ANY_TABLE
from aes_lightning.io.rows import Table, distinct_names
from aes_lightning.io.tables import read_table
from aes_lightning.text.phrases import counted, listed

_MOST_LISTED = 50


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

    @property
    def is_teachers_sheet(self) -> bool:
        """Whether it is no platform's file, so that it says who graded unless asked not to."""
        return self.table.export is ANY_TABLE

    def check_new_column(self) -> None:
        """Refuse to put grades in a new column of a file that its platform is to import."""
        if self.table.export.is_imported:
            raise which_column(self.table, self._keys)

    def student(self, row: int) -> str:
        """Name the student of the row with this index, for a message."""
        cell = self.table.rows[row].get
        name = " ".join(map(cell, name_columns(self.table))).strip()
        return name or next(filter(None, map(cell, key_columns(self.table, self._ids))), "")

    def with_table(self, table: Table) -> Self:
        return type(self)(self.file, table, self._ids)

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

    def read(
        self,
        intake: Intake,
        names: Columns,
        *,
        essays_have_table: bool = False,
        rubric: Rubric | None = None,
    ) -> Intake:
        """Give the essays the grades in their students' rows, as they were typed."""
        table = self.table
        # A named column that no table of essays can have must be here.
        ids, *details = (
            find_column(table, name) if essays_have_table or not name else named_column(table, name)
            for name in (names.id, *names.details)
        )
        self._ids = self._ids if ids is None else ids
        raters = [named_column(table, name) for name in names.raters.values()]
        if rubric is not None:
            traits = rubric_columns(table, rubric, names.score, [*details, *raters])
        elif names.score is None:
            traits = [only_grade_column(table, [*self._keys, *details, *raters])]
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
        marks = graded_by_columns(table, traits + raters, [self._ids, *details])
        headings, grades = read_grade_cells(table, traits + raters, marks)
        empty = tuple(Grade(heading, None) for heading in headings)
        essays = [replace(essay, grades=empty) for essay in intake.essays]
        for index, row in matches.rows.items():
            cells = [table.label(table.rows[row], column) for column in details]
            essays[index] = with_details(replace(essays[index], grades=grades[row]), names, cells)
        spare = [
            Essay(self.student(row), "", grades[row], origin=Origin(table.place(table.rows[row])))
            for row in matches.spare
            if not is_total(table.rows[row])
        ]
        named = headings[: len(traits)], headings[len(traits) :]
        if rubric is not None:
            essays, spare = (
                with_every_trait(rows, len(traits), rubric) for rows in (essays, spare)
            )
            named = rubric.names, named[1]
        return Intake(intake.source, essays, *named, table.name, set(matches.causes), spare)

    def guess_trait_columns(
        self, rubric: Rubric, title: str, picked: Mapping[str, str], taken: Sequence[int | None]
    ) -> dict[str, str]:
        """Name each trait's column: as it was picked, or else the one that is called after it.

        `taken` has the columns of essays and of ids. A trait with no column gets the empty text.
        In a gradebook, the main grade's is the one of the assignment whose name is `title`, and
        any doubt about that is a `ChoiceError`.
        """
        table, columns, main = self.table, distinct_names(self.table), rubric.main.name
        found = {trait: columns.get(heading) for trait, heading in picked.items()}
        for trait in rubric.names[1:]:
            found.setdefault(trait, column_titled(table, trait, [*taken, *found.values()]))
        if main not in found:
            others = [*taken, *self._keys, *found.values()]
            if table.export.is_imported or all(column in (None, self._ids) for column in taken):
                found[main] = assignment_column(table, title, main, others)
            else:
                # In a sheet of essays, a row's grades are those of its essay.
                likely = [column_titled(table, name, others) for name in (main, title)]
                likely.append(guess(table, lambda: score_column(table, others)))
                found[main] = next((column for column in likely if column is not None), None)
        return {trait: heading_of(table, found[trait]) or "" for trait in rubric.names}

    def column(self, column: int, without_slips_of: Trait | None = None) -> GradeColumn:
        """Look at a column of grades, if need be without the cells that are off a trait's scale."""
        file, table = self._editable
        if table.export.is_total(table.columns[column]):
            raise InputError(
                f"The column {table.columns[column]!r} in {table.name} is a total that "
                f"{table.export.platform} works out. Choose the assignment's own column."
            )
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
        overruled_codes: Collection[int] = (),
        outdated: Collection[int] = (),
        zeros: Zeros | None = None,
        comments: Mapping[int, str] | None = None,
        earlier_comments: Mapping[int, Collection[str]] | None = None,
        says_who_graded: bool | None = None,
    ) -> Filled:
        """Write the essays' grades into a copy of the file, and leave the rest of it as it is.

        `columns` has the column of each trait to write, or None for a new one. The other mappings
        are by the index of a row. A formula always stays, and so does a code, except in the rows
        `overruled_codes`, where a person has seen it and chosen to grade the essay. The grades
        of the rows `outdated` are written over in any case. A comment in a platform's file stays
        unless it is among the row's `earlier_comments`.

        Comments go into the platform's own column. `says_who_graded` adds `Graded by` and a column
        for comments, though never to a file that a platform imports. By default a teacher's sheet
        gains them if it is given `comments`.
        """
        file, table = self._editable
        if says_who_graded is None:
            says_who_graded = comments is not None and self.is_teachers_sheet
        if columns.get(rubric.main.name) is None:
            self.check_new_column()
        if table.export.is_imported:
            columns = {trait: column for trait, column in columns.items() if column is not None}
            says_who_graded = False
        copy = Copy(file, table, essays, self._keys, may_add_notes=says_who_graded)
        copy.fill_grades(rubric, columns, overwrite, overruled_codes, zeros, outdated)
        if comments is not None:
            copy.fill_comments(columns.get(rubric.main.name), comments, earlier_comments or {})
        return copy.finish()

    @property
    def _keys(self) -> list[int]:
        return key_columns(self.table, self._ids)

    @cached_property
    def _editable(self) -> tuple[InputFile, Table]:
        """The file and its table. A format that cannot be edited, such as ODS, becomes CSV."""
        if is_editable(self.file):
            return self.file, self.table
        file = InputFile(f"{PurePath(self.file.name).stem}.csv", as_csv(self.table))
        return file, replace(read_table(file, None, self.table.columns), above=self.table.above)
