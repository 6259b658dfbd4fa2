"""An uploaded table as the file that will be filled in."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

from aes_lightning.errors import InputError
from aes_lightning.intake.gradebook import GradeColumn
from aes_lightning.io.editing import editor_of
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Table
from aes_lightning.io.tables import read_table
from aes_lightning.io.writing import csv_for_excel
from aes_lightning.workbench.intake.file_grades import grade_in, is_blank
from aes_lightning.workbench.setup import Setup


def editable(file: InputFile, table: Table) -> tuple[InputFile, Table]:
    """A format that cannot be changed in place, such as ODS, is first written as CSV."""
    try:
        editor_of(file, table)
    except InputError:
        width, rows = len(table.columns), sorted([*table.rows, *table.not_students])
        text = csv_for_excel(table.columns, [[*map(row.get, range(width))] for row in rows])
        file = InputFile(f"{PurePath(file.name).stem}.csv", text.encode())
        return file, read_table(file)
    return file, table


def check_columns(
    file: InputFile, table: Table, columns: Mapping[str, int], setup: Setup, *, has_slips: bool
) -> None:
    """That each is for its trait's scale, so that a 4 of 6 is never written as a 4 of 100.

    `has_slips` is for a table whose few cells off the scale the teacher has been told of.
    """
    notes = table.notes
    file, table = editable(file, table)
    for trait in (own for own in setup.traits if own.name in columns):
        column = columns[trait.name]
        cells = {row.get(column) for row in table.rows}
        sound = {own for own in cells if not has_slips or is_blank(own) or grade_in(trait, own)}
        rows = [row for row in table.rows if row.get(column) in sound]
        own = GradeColumn(file, replace(table, rows=rows), column)
        if fault := own.misfit(trait):
            raise InputError(
                f"The column {own.name} {fault}, and the scale of {trait.name} is {trait.span}. "
                "Change the scale in the settings, or pick another column."
            )
        if not (trait.labels or own.states_maximum or any(grade_in(trait, c) for c in sound)):
            notes.tell(f"Check that the column {own.name} is out of {trait.scale.high:g}.")
