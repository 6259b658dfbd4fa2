"""What an upload holds, given the sheet and the columns that the teacher has picked so far."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pydantic import BaseModel

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Trait
from aes_lightning.errors import ChoiceError, InputError
from aes_lightning.intake.columns import Columns, has_essays, heading_of
from aes_lightning.intake.grade_column import GradeColumn, is_total
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.intake.grades import OffScaleError, is_ungraded, read_on_scales
from aes_lightning.intake.outline import Outline, guess, open_table, shortened
from aes_lightning.intake.reader import count_students, is_table, read_essays, read_graded
from aes_lightning.intake.tables import Intake
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Table, distinct_names
from aes_lightning.text.phrases import listed, name_key
from aes_lightning.workbench import limits
from aes_lightning.workbench.setup import Grade, Setup

_LONGEST_KEY = 300
_ESSAYS_SHOWN = 8
_LONGEST_CODE = 40
CHANGE_SCALE = "Change the scale in the settings, or pick another column."


class Picks(BaseModel):
    """Columns, by their names. None is left to a guess, and the empty text means no column."""

    sheet: str | None = None
    text: str | None = None
    """A table with no column of essays is a gradebook."""
    id: str | None = None
    grades: dict[str, str] = {}
    """By the name of the trait."""
    takes_grades: bool = True
    says_who_graded: bool = True
    """Whether the filled gradebook gets columns for who graded, and for the comment."""


class Submission(NamedTuple):
    """A row or a file. In a gradebook, it is the `essay` that a row is of, with its grade."""

    given_id: str = ""
    name: str = ""
    has_own_id: bool = False
    cells: Mapping[str, str] = {}
    text: str = ""
    is_unreadable: bool = False
    notes: tuple[str, ...] = ()
    doubt: str = ""
    row: int | None = None
    grade: Grade | None = None
    code: str = ""
    essay: int | None = None


class Preview(BaseModel):
    kind: Literal["documents", "sheet", "gradebook"] = "documents"
    outline: Outline = Outline()
    picks: Picks = Picks()
    """With the guesses filled in."""
    problem: str | None = None
    """Why it cannot be added as it is."""
    notes: list[str] = []
    warnings: list[str] = []
    count: int = 0
    without_text: int = 0
    graded: int = 0
    first: list[tuple[str, str, str]] = []
    """The student, the opening and the grade of its first essays."""
    outcome: str = ""
    """What adding it brings, or brought."""


def read_upload(
    file: InputFile, picks: Picks, setup: Setup, present: Mapping[int, Essay]
) -> tuple[Preview, list[Submission]]:
    """`present` are the assignment's essays so far, which a gradebook's rows are matched to."""
    preview, notes, found = Preview(picks=picks.model_copy(deep=True)), Notes(), []
    try:
        if is_table(file, Columns()):
            preview.outline, table = open_table(file, picks.sheet)
            if table is None:
                raise InputError("Pick the sheet that holds the essays.")
            notes = table.notes
            found = _of_table(file, table, preview, setup, present)
        else:
            limits.check_size(count_students(file), 0)
            essays = read_essays([file], Columns(), notes)
            found = [_submission(essay, setup)._replace(row=None) for essay in essays]
        if preview.kind != "gradebook":
            limits.check_size(len(found), sum(len(own.text) for own in found))
    except ChoiceError as error:
        where = "by adding that file by itself" if preview.kind == "documents" else "above"
        preview.problem, found = error.worded(lambda role: where), []
    except OffScaleError as error:
        preview.problem, found = f"{error} {CHANGE_SCALE}", []
    except InputError as error:
        preview.problem, found = str(error), []
    for note in dict.fromkeys(own for own in notes if own.choice is None):
        (preview.warnings if note.is_warning else preview.notes).append(note.text)
    preview.count, preview.graded = len(found), sum(own.grade is not None for own in found)
    if preview.kind != "gradebook":
        preview.without_text = sum(not own.text for own in found)
        preview.first = [
            (
                own.name or own.given_id,
                shortened(own.text),
                (own.grade or {}).get(setup.main.name, ""),
            )
            for own in found[:_ESSAYS_SHOWN]
        ]
    return preview, found


def _of_table(
    file: InputFile, table: Table, preview: Preview, setup: Setup, present: Mapping[int, Essay]
) -> list[Submission]:
    picks, outline, columns = preview.picks, preview.outline, distinct_names(table)
    picks.sheet, preview.kind = table.sheet, "sheet"
    if picks.text is None:
        picks.text = outline.text if has_essays(table, None, by_name_only=False) else ""
    if picks.text is None:
        raise InputError("Pick the column that holds the essays.")
    if picks.id is None:
        picks.id = (picks.text and outline.id) or ""
    text, ids = columns.get(picks.text), columns.get(picks.id)
    book = Gradebook(file, table, ids)
    if text is None:
        preview.kind = "gradebook"
    else:
        limits.check_size(sum(not is_total(row) for row in table.rows), 0)
    picks.grades = _grade_columns(book, picks, setup, [text, ids])
    traits = [trait for trait in setup.traits if picks.grades[trait.name]]
    names = Columns(
        picks.text, heading_of(table, ids) or "", score=[picks.grades[t.name] for t in traits]
    )
    if text is not None:
        intake = read_graded([table], names, table.notes)
    elif present:
        intake = book.read(Intake("the essays", list(present.values())), names)
    else:
        raise InputError(
            "This table seems to have no essays. If it has, pick their column. If it is a "
            "gradebook, add the essays first."
        )
    taken = traits if picks.takes_grades else []
    essays = read_on_scales([*intake.essays, *intake.spare], taken, table.name, table.notes)
    for trait in traits:
        column = check_column(book, columns[picks.grades[trait.name]], trait, picks.takes_grades)
        if column.may_be_another_scale(trait) and not any(e.grade(trait.name) for e in essays):
            table.notes.tell(f"Check that the column {column.name} is out of {trait.scale.high:g}.")
    main = setup.main.name
    if partial := [e.id for e in essays if not e.grade(main) and any(map(e.grade, setup.scores))]:
        table.notes.warn(
            f"With no grade for {main}, the other grades of {listed(partial)} are not taken."
        )
    if text is not None:
        return [_submission(essay, setup) for essay in essays if not essay.origin.is_total]
    return [
        Submission(essay=key, grade=_submission(essay, setup).grade)
        for index, (key, essay) in enumerate(zip(present, essays, strict=False))
        if index not in intake.unmatched
    ]


def check_column(book: Gradebook, column: int, trait: Trait, has_slips: bool) -> GradeColumn:
    """Refuse a column of another scale, so that a 4 of 6 is never written as a 4 of 100.

    `has_slips` is for a table whose few cells off the scale the teacher has been told of.
    """
    grades = book.column(column, trait if has_slips else None)
    if fault := grades.misfit(trait):
        raise InputError(
            f"The column {grades.name} {fault}, and the scale of {trait.name} is {trait.span}. "
            + CHANGE_SCALE
        )
    return grades


def _grade_columns(
    book: Gradebook, picks: Picks, setup: Setup, taken: list[int | None]
) -> dict[str, str]:
    """Take each as picked, or else by the trait's name. The main grade's may have another."""
    table, columns = book.table, distinct_names(book.table)
    by_key = {name_key(name): name for name in columns if columns[name] not in taken}
    names = {t.name: picks.grades.get(t.name, by_key.get(name_key(t.name))) for t in setup.traits}
    if names[setup.main.name] is None:
        kept = len(table.notes)
        others = [*taken, *(columns.get(name or "") for name in names.values())]
        main = heading_of(table, guess(lambda: book.guess_grade_column(others)))
        names[setup.main.name] = by_key.get(name_key(setup.name), main)
        del table.notes[kept:]
    return {trait: name if name and name in columns else "" for trait, name in names.items()}


def _submission(essay: Essay, setup: Setup) -> Submission:
    origin, grades = essay.origin, {grade.trait: grade for grade in essay.grades}
    given = {
        trait.name: trait.written(value)
        for trait in setup.traits
        if trait.name in grades and (value := grades[trait.name].value) is not None
    }
    main = grades.get(setup.main.name)
    is_code = main is not None and main.value is None and not is_ungraded(main)
    return Submission(
        essay.id,
        essay.name,
        origin.row is None or origin.id_column is not None,
        {name: cell for name, cell in origin.cells.items() if len(cell) <= _LONGEST_KEY},
        essay.text,
        origin.is_unreadable,
        essay.notes,
        origin.doubt,
        origin.row,
        given if setup.main.name in given else None,
        main.written[:_LONGEST_CODE] if main and is_code else "",
    )
