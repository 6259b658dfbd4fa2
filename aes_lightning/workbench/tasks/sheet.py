"""The teacher's own sheet or gradebook, filled in."""

from collections import defaultdict
from pathlib import PurePath

from aes_lightning.data.grades.filling import GradeColumn
from aes_lightning.data.grades.matching import find_column, match_students, student_of
from aes_lightning.io.columns import distinct_names
from aes_lightning.io.editing import editor_of
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Row, Table
from aes_lightning.io.tables import read_table
from aes_lightning.scale import Trait
from aes_lightning.workbench.assignments import find_assignment
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.essays import StoredEssay, entries_of, essays_of
from aes_lightning.workbench.intake.editable import editable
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
    table, notes = read_table(file, picks.sheet), {}
    if upload.preview.kind == "gradebook":
        ids = list(entries)
        matches = match_students(
            [*entries.values()], table, distinct_names(table).get(picks.id or "")
        )
        essay_in = {table.rows[row].number: ids[index] for index, row in matches.rows.items()}
        unmatched = [f"{essays[ids[index]].who} ({why})" for index, why in matches.causes.items()]
        notes = {"Essays with no sure match in it": unmatched} if unmatched else {}
    in_rows = [essays.get(essay_in.get(row.number, 0)) for row in table.rows]
    file, table = editable(file, table)
    sheet = _Sheet(file, table, in_rows)
    sheet.fill(setup, picks)
    name = PurePath(file.name)
    keep(store, task, f"{name.stem} - graded{name.suffix}", sheet.content(), sheet.notes | notes)


class _Sheet:
    """`essays` has one for each row of the table, or None where the row is nobody's here."""

    def __init__(self, file: InputFile, table: Table, essays: list[StoredEssay | None]) -> None:
        self._file, self._table = file, table
        self._rows = list(zip(table.rows, essays, strict=True))
        self._cells: dict[int, dict[int, str | float]] = defaultdict(dict)
        """By column, and then by the number of the row."""
        self._decimal_mark = "."
        self._width = max(len(row.cells) for row in (Row(0, table.columns), *table.rows))
        self._graded_by = find_column(table, GRADED_BY)
        self.notes: dict[str, list[str]] = defaultdict(list)
        self._by: dict[int, str] = {}

    def fill(self, setup: Setup, picks: Picks) -> None:
        columns = distinct_names(self._table)
        for trait in setup.traits:
            if (column := columns.get(picks.grades.get(trait.name, ""))) is not None:
                self._fill_trait(trait, column, trait is setup.main)
            elif picks.text or trait is setup.main:
                self._fill_trait(trait, self._new_column(trait.name), trait is setup.main)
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

    def _fill_trait(self, trait: Trait, column: int, is_main: bool) -> None:
        is_new = column >= len(self._table.columns)
        style = None if is_new else GradeColumn(self._file, self._table, column)
        if style is not None:
            self._decimal_mark = style.decimal_mark()
        for index, (row, essay) in enumerate(self._rows):
            cell, final = row.get(column), essay and essay.final
            grade = final.grade.get(trait.name) if final else None
            is_scorers = is_the_scorers(self._table, row, self._graded_by)
            had = None if is_scorers else grade_in(trait, cell)
            who = essay.who if essay else student_of(self._table, index)
            by = final.graded_by if final and grade else ""
            if is_blank(cell) or (is_scorers and essay):
                writes = grade is not None or is_scorers
            elif essay is None or had == grade:
                writes, by = False, "scorer" if is_scorers else "teacher" if had else ""
            # Only what the teacher decided here goes over what the teacher's file has.
            elif writes := by == "teacher" and essay.origin != "file":
                self.notes["Changed to your grade"].append(f"{who} ({cell} to {grade})")
            else:
                by = "teacher" if had else ""
                self.notes["Kept as the file has them"].append(f"{who} ({cell})")
            if writes:
                self._cells[column][row.number] = _cell(style, trait, grade)
            if is_main:
                self._by[row.number] = by
                if not by and is_blank(cell) and not is_total(row):
                    self.notes["Left blank" if essay else "Rows with no essay here"].append(who)

    def content(self) -> bytes:
        file = self._file
        for column, cells in self._cells.items():
            content = editor_of(file, self._table).filled(column, cells, self._decimal_mark)
            file = InputFile(file.name, content)
        return file.content


def _cell(style: GradeColumn | None, trait: Trait, grade: str | None) -> str | float:
    if style and grade:
        return style.cell_for(trait, trait.score_of(grade))
    return grade_cell(trait, grade)
