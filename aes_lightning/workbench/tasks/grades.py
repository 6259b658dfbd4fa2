"""A table of every essay's grade, and of who gave it."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from aes_lightning.core.rubric import Trait
from aes_lightning.intake.gradebook import COMMENT
from aes_lightning.intake.tables import GRADED_BY
from aes_lightning.io.writing import Cell, write_table
from aes_lightning.workbench.assignments import find_assignment
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.essays import StoredEssay, essays_of
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.keeping import keep


def run(store: Store, task: Task) -> None:
    with store.reading() as db:
        setup, essays = find_assignment(db, task.assignment).setup, essays_of(db, task.assignment)
    columns = ["Id", "Name", *setup.scores, GRADED_BY, COMMENT, "Not read, though", "Notes"]
    rows = [_row(essay, setup) for essay in essays if essay.final]
    keep(store, task, f"{setup.name} - grades.xlsx", workbook(columns, rows))


def _row(essay: StoredEssay, setup: Setup) -> list[Cell]:
    assert essay.final is not None
    grade, graded_by, unread = essay.final
    cells = [grade_cell(trait, grade.get(trait.name)) for trait in setup.traits]
    notes = [*["Another submission of this student's counts."] * essay.is_superseded, *essay.notes]
    said = [graded_by, essay.comment, ", ".join(unread), " ".join(notes)]
    return [essay.given_id, essay.name, *cells, *said]


def grade_cell(trait: Trait, grade: str | None) -> str | float:
    return float(grade) if grade and not trait.labels else grade or ""


def workbook(columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> bytes:
    with TemporaryDirectory() as scratch:
        write_table(path := Path(scratch, "table.xlsx"), columns, rows)
        return path.read_bytes()
