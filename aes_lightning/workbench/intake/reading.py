"""What an upload holds, given the sheet and the columns that the teacher has picked so far."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pydantic import BaseModel

from aes_lightning.core.essay import Entry
from aes_lightning.errors import ChoiceError, InputError
from aes_lightning.intake.columns import has_essays, score_column
from aes_lightning.intake.outline import Outline, doubt_about, guess, name_of, open_table, shortened
from aes_lightning.intake.reader import Choices, is_table, read_essays
from aes_lightning.intake.records import summaries_in
from aes_lightning.intake.students import key_columns, match_students
from aes_lightning.intake.submissions import senders
from aes_lightning.intake.tables import read_entries
from aes_lightning.io.archives import archive_members
from aes_lightning.io.documents import DOCUMENT_SUFFIXES
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import MAX_FILE_MB
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Table, distinct_names
from aes_lightning.text.phrases import counted, listed, name_key
from aes_lightning.workbench import limits
from aes_lightning.workbench.intake.editable import check_columns
from aes_lightning.workbench.intake.file_grades import RowGrade, file_grades, is_total
from aes_lightning.workbench.setup import Grade, Setup

_LONGEST_KEY = 300
_ESSAYS_SHOWN = 8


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
    file: InputFile, picks: Picks, setup: Setup, present: Mapping[int, Entry]
) -> tuple[Preview, list[Submission]]:
    """`present` are the assignment's essays so far, which a gradebook's rows are matched to."""
    preview, notes, found = Preview(picks=picks.model_copy(deep=True)), Notes(), []
    try:
        if is_table(file, Choices()):
            preview.outline, table = open_table(file, picks.sheet)
            if table is None:
                raise InputError("Pick the sheet that holds the essays.")
            notes = table.notes
            found = _of_table(file, table, preview, setup, present)
        else:
            limits.check_size(_students_in(file), 0)
            entries = read_essays([file], Choices(), notes)
            found = [_submission(entry, has_own_id=True) for entry in entries]
        if preview.kind != "gradebook":
            limits.check_size(len(found), sum(len(own.text) for own in found))
    except ChoiceError as error:
        preview.problem, found = error.worded(lambda role: "by adding that file by itself"), []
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


def _students_in(file: InputFile) -> int:
    """By the names in a ZIP, so that one with far too many is refused before it is read."""
    if file.suffix != ".zip":
        return 1
    members = archive_members(file, MAX_FILE_MB)
    paths = [own.path for own in members if own.suffix in DOCUMENT_SUFFIXES]
    if len(paths) <= limits.MAX_ESSAYS:
        return len(paths)
    sent = senders(paths)
    return len({sent[path].student if path in sent else path for path in paths})


def _of_table(
    file: InputFile, table: Table, preview: Preview, setup: Setup, present: Mapping[int, Entry]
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
    preview.kind = "gradebook" if text is None else "sheet"
    if text is not None:
        limits.check_size(sum(not is_total(row) for row in table.rows), 0)
    picks.grades = _grade_columns(table, picks, setup, [text, ids])
    graded_in = {trait: columns[name] for trait, name in picks.grades.items() if name}
    if len({text, *graded_in.values()}) <= len(graded_in):
        raise InputError("The essays and each grade need a column of their own.")
    grades = [RowGrade(None, "")] * len(table.rows)
    if picks.takes_grades:
        grades = file_grades(table, graded_in, setup)
    check_columns(file, table, graded_in, setup, has_slips=picks.takes_grades)
    if text is None:
        return _of_gradebook(table, ids, grades, present)

    totals = set(summaries_in(table, text, list(graded_in.values())))
    for index in sorted(totals):
        table.notes.warn(f"{table.place(table.rows[index])} is a total or an average: left out.")
    rows = zip(read_entries(table, text, ids), table.rows, grades, strict=True)
    return [
        _submission(entry, bool(table.cell(row, ids)))._replace(row=row.number, **own._asdict())
        for index, (entry, row, own) in enumerate(rows)
        if index not in totals
    ]


def _grade_columns(
    table: Table, picks: Picks, setup: Setup, taken: list[int | None]
) -> dict[str, str]:
    """As picked, or else the column with the trait's name. The main grade's may have another."""
    columns = distinct_names(table)
    by_key = {name_key(name): name for name in columns if columns[name] not in taken}
    names = {t.name: picks.grades.get(t.name, by_key.get(name_key(t.name))) for t in setup.traits}
    if names[setup.main.name] is None:
        kept = len(table.notes)
        others = [*taken, *(columns.get(name or "") for name in names.values())]
        main = name_of(table, guess(lambda: score_column(table, [*others, *key_columns(table)])))
        names[setup.main.name] = by_key.get(name_key(setup.name), main)
        del table.notes[kept:]
    return {trait: name if name and name in columns else "" for trait, name in names.items()}


def _of_gradebook(
    table: Table, ids: int | None, grades: list[RowGrade], present: Mapping[int, Entry]
) -> list[Submission]:
    if not present:
        raise InputError(
            "This table seems to have no essays. If it has, pick their column. If it is a "
            "gradebook, add the essays first."
        )
    essays, entries = list(present), list(present.values())
    matches = match_students(entries, table, ids)
    others = [f"{entries[n].name or entries[n].id} ({why})" for n, why in matches.causes.items()]
    if not matches.rows:
        raise InputError(
            f"No essay has a sure match in it: {listed(others, 3)}. Pick the column that has each "
            "student's id or name."
        )
    if others:
        table.notes.warn(
            f"No sure match for {counted(len(others), 'essay')}: {listed(others, 50)}."
        )
    return [Submission(essay=essays[n], grade=grades[row].grade) for n, row in matches.rows.items()]


def _submission(entry: Entry, has_own_id: bool) -> Submission:
    return Submission(
        entry.id,
        entry.name,
        has_own_id,
        {name: cell for name, cell in entry.cells.items() if len(cell) <= _LONGEST_KEY},
        entry.text,
        entry.unreadable,
        entry.notes,
        doubt_about(entry),
    )
