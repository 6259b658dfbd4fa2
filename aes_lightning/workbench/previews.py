"""What an upload holds, given the sheet and the columns that the teacher has picked so far."""

from collections.abc import Mapping
from dataclasses import replace

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Rubric, Trait
from aes_lightning.errors import ChoiceError, InputError, Notes
from aes_lightning.intake.columns import Columns, has_essays, heading_of
from aes_lightning.intake.grade_column import GradeColumn, is_total
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.intake.grades import OffScaleError, is_code, is_ungraded, read_on_scales
from aes_lightning.intake.outline import open_table, shortened
from aes_lightning.intake.quiz_zeros import quiz_zeros, settle_zeros
from aes_lightning.intake.reader import count_students, is_table, read_essays, read_graded
from aes_lightning.intake.students import real_names
from aes_lightning.intake.tables import Intake
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Table, distinct_names
from aes_lightning.workbench.ledger import total_of
from aes_lightning.workbench.quiz_exports import Context, preview_quiz
from aes_lightning.workbench.records import Picks, Preview, Staged
from aes_lightning.workbench.setup import Setup, check_size

_ESSAYS_SHOWN = 8
_CHANGE_SCALE = "Change the scale in the settings, or pick another column."


def preview_of(file: InputFile, picks: Picks, context: Context) -> tuple[Preview, list[Staged]]:
    """Read an upload, and give what was found in it."""
    assignment, present, setup = context.assignment, context.present, context.assignment.setup
    preview, notes, found = Preview(picks=picks.model_copy(deep=True)), Notes(), []
    try:
        if is_table(file, Columns()):
            preview.outline, table = open_table(file, picks.sheet)
            if table is None:
                raise InputError("Pick the sheet that holds the essays.")
            notes = table.notes
            if assignment.is_quiz or not present:
                found = preview_quiz(file, table, preview, context)
            if assignment.is_quiz and not preview.picks.as_quiz:
                # A total is worked out here, so only a gradebook's codes are taken.
                preview.picks.text, preview.picks.takes_grades = "", False
            if not preview.picks.as_quiz:
                found = _read_table(file, table, preview, setup, present)
        elif assignment.is_quiz:
            raise InputError("A quiz takes its platform's export of the responses: CSV or XLSX.")
        else:
            check_size(count_students(file), 0)
            found = list(map(Staged, read_essays([file], Columns(), notes)))
        if preview.kind in ("documents", "sheet"):
            check_size(len(found), sum(len(essay.text) for essay, _ in found))
    except ChoiceError as error:
        where = "by adding that file by itself" if preview.kind == "documents" else "above"
        preview.problem, found = error.worded(lambda role: where), []
    except OffScaleError as error:
        preview.problem, found = f"{error} {_CHANGE_SCALE}", []
    except InputError as error:
        preview.problem, found = str(error), []
    for note in dict.fromkeys(note for note in notes if note.choice is None):
        (preview.warnings if note.is_warning else preview.notes).append(note.text)
    essays = [] if preview.questions else [essay for essay, _ in found]
    preview.count = len(essays)
    preview.graded = sum(essay.grade(setup.main.name) is not None for essay in essays)
    if preview.kind != "gradebook":
        preview.without_text = sum(not essay.text for essay in essays)
        for essay in essays[:_ESSAYS_SHOWN]:
            grade = essay.grade(setup.main.name)
            written = grade.written if grade else ""
            preview.first.append((essay.name or essay.id, shortened(essay.text), written))
    return preview, found


def check_column(book: Gradebook, column: int, trait: Trait, has_slips: bool) -> GradeColumn:
    """Refuse a column of another scale, so that a 4 of 6 is never written as a 4 of 100.

    `has_slips` is for a table whose few cells off the scale the teacher has been told of.
    """
    grades = book.column(column, trait if has_slips else None)
    if fault := grades.misfit(trait):
        raise InputError(
            f"The column {grades.name} {fault}, and the scale of {trait.name} is {trait.span}. "
            + _CHANGE_SCALE
        )
    return grades


def _read_table(
    file: InputFile, table: Table, preview: Preview, setup: Setup, present: Mapping[int, Essay]
) -> list[Staged]:
    """Read a sheet of essays or a gradebook, and fill in the preview's kind and its picks."""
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
        check_size(sum(not is_total(row) for row in table.rows), 0)
    preview.is_imported = table.export.is_imported
    if picks.says_who_graded is None:
        picks.says_who_graded = book.is_teachers_sheet if text is None else not preview.is_imported
    picks.grades = book.guess_trait_columns(setup.rubric, setup.name, picks.grades, [text, ids])
    headings = [heading for heading in picks.grades.values() if heading]
    names = Columns(picks.text, heading_of(table, ids) or "", score=headings)
    if text is not None:
        essays = _on_scales(read_graded([table], names, table.notes), book, preview, setup)
        return [Staged(essay) for essay in essays if not essay.origin.is_total]
    if not present:
        raise InputError(
            "This table seems to have no essays. If it has, pick their column. If it is a "
            "gradebook, add the essays first."
        )
    students = list(present.values())
    intake = book.read(Intake("the essays", students), names)
    listed_as = real_names(students, table, book.match(students).rows)
    pairs = zip(present, _on_scales(intake, book, preview, setup), strict=False)
    return [
        Staged(Essay(essay.id, "", essay.grades, name=listed_as.get(index, "")), submission)
        for index, (submission, essay) in enumerate(pairs)
        if index not in intake.unmatched
    ]


def _on_scales(intake: Intake, book: Gradebook, preview: Preview, setup: Setup) -> list[Essay]:
    """Read the grades on the assignment's scales. A gradebook's spare rows come last."""
    table, columns, picks = book.table, distinct_names(book.table), preview.picks
    traits = [trait for trait in setup.rubric.traits if picks.grades[trait.name]]
    if picks.takes_grades and setup.main in traits:
        preview.zeros = len(quiz_zeros(intake))
        intake = settle_zeros(intake, picks.zeros)
    essays = [*intake.essays, *intake.spare]
    if picks.takes_grades:
        essays = read_on_scales(essays, traits, table.name, table.notes)
        essays = [_with_total(essay, setup.rubric) for essay in essays]
    else:
        essays = [_with_only_its_code(essay, traits, setup.main) for essay in essays]
    for trait in traits:
        column = check_column(book, columns[picks.grades[trait.name]], trait, picks.takes_grades)
        if column.may_be_another_scale(trait) and not any(e.grade(trait.name) for e in essays):
            table.notes.tell(f"Check that the column {column.name} is out of {trait.scale.high:g}.")
    return essays


def _with_total(essay: Essay, rubric: Rubric) -> Essay:
    """Give a row the sum of its criteria, unless it has that or a code already."""
    if (total := total_of(rubric, essay.grades, "file")) is None:
        return essay
    main = next((grade for grade in essay.grades if grade.trait == total.trait), None)
    if main is None or (main.value is None and is_ungraded(main)):
        return replace(essay, grades=(total, *(g for g in essay.grades if g is not main)))
    if main.value not in (None, total.value):
        raise InputError(
            f"{main.place or essay.id} has {main.written} for {main.trait}, and its criteria add "
            f"up to {total.written}. Correct the row, or the weights in the settings."
        )
    return essay


def _with_only_its_code(essay: Essay, traits: list[Trait], main: Trait) -> Essay:
    """Drop a row's grades. A student who is excused is so whoever grades."""
    has_code = main in traits and is_code(main, essay.grades[0].written)
    return replace(essay, grades=(replace(essay.grades[0], trait=main.name),) if has_code else ())
