"""The teacher's own sheet or gradebook, filled in."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePath

from aes_lightning.core.scale import Trait
from aes_lightning.intake.columns import find_column
from aes_lightning.intake.gradebook import GradeColumn
from aes_lightning.intake.students import match_students, student_of
from aes_lightning.io.editing import editor_of
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Row, Table, distinct_names
from aes_lightning.io.tables import read_table
from aes_lightning.workbench.assignments import find_assignment
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.essays import StoredEssay, entries_of, essays_of
from aes_lightning.workbench.intake.editable import check_columns, editable
from aes_lightning.workbench.intake.file_grades import (
    GRADED_BY,
    grade_in,
    is_blank,
    is_the_scorers,
    is_total,
)
from aes_lightning.workbench.intake.reading import Picks
from aes_lightning.workbench.intake.uploads import find_upload
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.grades import COMMENT, grade_cell
from aes_lightning.workbench.tasks.keeping import keep

_Notes = defaultdict[str, list[str]]


def run(store: Store, task: Task) -> None:
    with store.reading() as db:
        setup = find_assignment(db, task.assignment).setup
        upload = find_upload(db, task.assignment, task.subject)
        essays = {essay.id: essay for essay in essays_of(db, task.assignment)}
        entries = entries_of(db, task.assignment)
        query = "SELECT number, essay FROM sheet_rows WHERE upload = ?"
        essay_in = dict(map(tuple, db.execute(query, [upload.id])))
    assert upload.preview is not None
    picks = upload.preview.picks
    file = InputFile(upload.name, store.upload_path(task.assignment, upload.id).read_bytes())
    table = read_table(file, picks.sheet)
    columns, notes = distinct_names(table), defaultdict[str, list[str]](list)
    graded_in = {trait: columns[name] for trait, name in picks.grades.items() if name}
    # The scale may have been changed since the file was added.
    check_columns(file, table, graded_in, setup, has_slips=True)
    if upload.preview.kind == "gradebook":
        ids = list(entries)
        matches = match_students([*entries.values()], table, columns.get(picks.id or ""))
        in_row = {table.rows[row].number: essays[ids[n]] for n, row in matches.rows.items()}
        for index, why in matches.causes.items():
            notes["Essays with no sure match in it"].append(f"{essays[ids[index]].who} ({why})")
    else:
        in_row = _own_rows(essay_in, essays, notes)
    sheet = _Sheet(*editable(file, table), [in_row.get(row.number) for row in table.rows], notes)
    sheet.fill(setup, picks, graded_in)
    content, name = sheet.content(), PurePath(sheet.file.name)
    keep(store, task, f"{name.stem} - graded{name.suffix}", content, notes)


def _own_rows(
    essay_in: Mapping[int, int], essays: Mapping[int, StoredEssay], notes: _Notes
) -> dict[int, StoredEssay]:
    """Each row's essay, or its student's submission that counts, if that has no row of its own."""
    with_row = set(essay_in.values())
    others = [own for own in essays.values() if not (own.id in with_row or own.is_superseded)]
    of_student = {own.student: own for own in others if own.student}
    in_row = {row: of_student.get(essays[n].student, essays[n]) for row, n in essay_in.items()}
    placed = {essay.id for essay in in_row.values()}
    for essay in others:
        is_placed = essay.id in placed
        notes["By another submission" if is_placed else "Essays with no row in it"].append(
            essay.who
        )
    return in_row


class _Sheet:
    """`essays` has one for each row of the table, or None where the row is nobody's here."""

    def __init__(
        self, file: InputFile, table: Table, essays: list[StoredEssay | None], notes: _Notes
    ) -> None:
        self.file, self._table = file, table
        self._rows = list(zip(table.rows, essays, strict=True))
        self._cells: dict[int, dict[int, str | float]] = defaultdict(dict)
        """By column, and then by the number of the row."""
        self._decimal_mark = "."
        self._width = max(len(row.cells) for row in (Row(0, table.columns), *table.rows))
        self._graded_by = find_column(table, GRADED_BY)
        self._notes = notes
        self._by: dict[int, str] = {}

    def fill(self, setup: Setup, picks: Picks, graded_in: Mapping[str, int]) -> None:
        for trait in setup.traits:
            is_main = trait is setup.main
            if trait.name in graded_in:
                self._fill_trait(trait, graded_in[trait.name], is_main, picks.takes_grades)
            elif picks.text or is_main:
                self._fill_trait(trait, self._new_column(trait.name), is_main, False)
        if not picks.says_who_graded:
            return
        by = self._new_column(GRADED_BY) if self._graded_by is None else self._graded_by
        self._cells[by] |= self._by
        # On one line, since a CSV's rows are known by the line on which they start.
        comments = {r.number: " ".join(e.comment.split()) for r, e in self._rows if e and e.comment}
        if comments:
            column = find_column(self._table, COMMENT)
            self._cells[self._new_column(COMMENT) if column is None else column] |= comments

    def _new_column(self, name: str) -> int:
        table, column = self._table, self._width
        self._width += 1
        self._cells[column] = {row.number: "" for row in (*table.rows, *table.not_students)}
        self._cells[column][table.header_number] = name
        return column

    def _fill_trait(self, trait: Trait, column: int, is_main: bool, is_teachers: bool) -> None:
        """`is_teachers` is whether the grades that the column has are the teacher's own."""
        is_new = column >= len(self._table.columns)
        style = None if is_new else GradeColumn(self.file, self._table, column)
        self._decimal_mark = style.decimal_mark() if style else self._decimal_mark
        for index, (row, essay) in enumerate(self._rows):
            cell, final = row.get(column), essay and essay.final
            grade = final.grade.get(trait.name) if final else None
            by: str = final.graded_by if final and grade else ""
            who = essay.who if essay else student_of(self._table, index)
            is_scorers = is_the_scorers(self._table, row, self._graded_by)
            had = grade_in(trait, cell)
            had_by = "scorer" if is_scorers else "teacher" if had and is_teachers else ""
            if essay and (is_scorers or (grade and is_blank(cell))):
                self._cells[column][row.number] = _cell(style, trait, grade)
            elif essay is None or is_blank(cell) or had == grade:
                by = had_by or by
            # Only what the teacher decided here goes over a grade of the teacher's in the file.
            elif grade and (not is_teachers or (by == "teacher" and essay.origin != "file")):
                self._cells[column][row.number] = _cell(style, trait, grade)
                self._notes["Changed"].append(f"{who} ({trait.name}: {cell} to {grade})")
            else:
                by = had_by
                self._notes["Kept as the file has them"].append(f"{who} ({trait.name}: {cell})")
            if is_main:
                self._by[row.number] = by
                if not by and is_blank(cell) and not is_total(row):
                    self._notes["Left blank" if essay else "Rows with no essay here"].append(who)

    def content(self) -> bytes:
        file = self.file
        for column, cells in self._cells.items():
            content = editor_of(file, self._table).filled(column, cells, self._decimal_mark)
            file = InputFile(file.name, content)
        return file.content


def _cell(style: GradeColumn | None, trait: Trait, grade: str | None) -> str | float:
    if style and grade:
        return style.cell_for(trait, trait.score_of(grade))
    return grade_cell(trait, grade)
