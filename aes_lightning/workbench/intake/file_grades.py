"""The grades that an uploaded table already has, on the assignment's scales."""

from collections import Counter
from collections.abc import Mapping
from functools import cache, partial
from typing import NamedTuple

from aes_lightning.core.scale import Trait, label_key
from aes_lightning.errors import InputError
from aes_lightning.intake.columns import find_column
from aes_lightning.intake.grades import NOT_YET_GRADED, USUAL_CODES, read_numbered
from aes_lightning.intake.outliers import is_summary_label
from aes_lightning.io.rows import NO_SCORE, Row, Table
from aes_lightning.text.phrases import counted, listed, name_key, quoted
from aes_lightning.workbench.setup import Grade, Setup, read_grade, written

GRADED_BY = "Graded by"
# One cell, or this share of them, may be a slip. More show that the column has another scale.
_MOST_SLIPS = 0.05
_LONGEST_CODE = 40


class RowGrade(NamedTuple):
    grade: Grade | None
    code: str


def grade_in(trait: Trait, cell: str) -> str | None:
    """None for what is no grade on this scale. `4 / 5` is one only where 5 is the highest."""
    try:
        return read_grade(trait, cell.removeprefix("'"))
    except InputError:
        try:
            found = None if trait.labels else read_numbered(cell, "")
            is_score = found is not None and found.most in (None, trait.scale.high)
            return written(trait, trait.score_of(found.score)) if found and is_score else None
        except InputError:
            return None


def is_blank(cell: str) -> bool:
    return name_key(cell) in (*NO_SCORE, *NOT_YET_GRADED)


def is_total(row: Row) -> bool:
    """A row such as `Average`. One with an essay in it is none, whatever its student is called."""
    first = next(filter(None, row.cells), "")
    return is_summary_label(first) and all(len(cell) < _LONGEST_CODE for cell in row.cells)


def is_the_scorers(table: Table, row: Row, graded_by: int | None) -> bool:
    """In a sheet that the workbench filled. Such a grade must not pass for the teacher's."""
    return name_key(table.cell(row, graded_by)) == "scorer"


def file_grades(table: Table, columns: Mapping[str, int], setup: Setup) -> list[RowGrade]:
    """One for each row. `columns` are by the name of their trait."""
    graded_by = find_column(table, GRADED_BY)
    rows = [row for row in table.rows if not is_the_scorers(table, row, graded_by)]
    if by_scorer := len(table.rows) - len(rows):
        table.notes.tell(f"The scorer gave {counted(by_scorer, 'grade')}, which are not taken.")
    rows = [row for row in rows if not is_total(row)]
    grades: dict[int, Grade] = {row.number: {} for row in table.rows}
    codes = {}
    for trait in (own for own in setup.traits if own.name in columns):
        column, read = columns[trait.name], cache(partial(grade_in, trait))
        cells = {row.number: cell for row in rows if (cell := table.cell(row, column))}
        for number, cell in cells.items():
            if (grade := read(cell)) is not None:
                grades[number][trait.name] = grade
        others = {n: cell for n, cell in cells.items() if read(cell) is None and not is_blank(cell)}
        _judge_others(table, column, trait, others, len(cells))
        _warn_of_zeros(table, column, [read(cell) for cell in cells.values()])
        if trait is setup.main:
            codes = others
    if partial_rows := [str(n) for n, own in grades.items() if own and setup.main.name not in own]:
        table.notes.warn(
            f"With no grade for {setup.main.name}, the other grades in {table.unit} "
            f"{listed(partial_rows)} are not taken."
        )
    return [
        RowGrade(own if setup.main.name in own else None, codes.get(number, "")[:_LONGEST_CODE])
        for number, own in grades.items()
    ]


def _judge_others(
    table: Table, column: int, trait: Trait, others: Mapping[int, str], filled: int
) -> None:
    if not others:
        return
    slips = [own for own in others.values() if label_key(own) not in USUAL_CODES]
    values = listed(quoted(cell) for cell, _ in Counter(others.values()).most_common())
    said = (
        f"The column {quoted(table.columns[column])} has {values} ({table.unit} "
        f"{listed(map(str, others))}), and the scale of {trait.name} is {trait.span}."
    )
    if len(slips) > max(1, _MOST_SLIPS * filled):
        raise InputError(f"{said} Change the scale in the settings, or pick another column.")
    table.notes.warn(f"{said} Such a cell is not taken as a grade.")


def _warn_of_zeros(table: Table, column: int, grades: list[str | None]) -> None:
    if (zeros := grades.count("0")) > len(grades) / 5:
        table.notes.warn(
            f"{quoted(table.columns[column])} is 0 in {counted(zeros, 'row')}. A quiz shows "
            "that for answers that nobody has graded. If so, do not take this file's grades."
        )
