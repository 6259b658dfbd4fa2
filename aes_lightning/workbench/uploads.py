"""An upload's life: it is received, read and previewed, and then added or removed."""

import os
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import Trait
from aes_lightning.errors import ChoiceError, InputError, Notes
from aes_lightning.files import fingerprint, writing
from aes_lightning.intake.columns import Columns, has_essays, heading_of
from aes_lightning.intake.grade_column import GradeColumn, is_total
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.intake.grades import OffScaleError, is_ungraded, read_on_scales
from aes_lightning.intake.outline import open_table, shortened
from aes_lightning.intake.reader import count_students, is_table, read_essays, read_graded
from aes_lightning.intake.students import with_students
from aes_lightning.intake.tables import Intake
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Table, distinct_names
from aes_lightning.text.phrases import counted, listed
from aes_lightning.workbench.ledger import Entry, as_written
from aes_lightning.workbench.records import Assignment, ConflictError, Picks, Preview, Staged
from aes_lightning.workbench.setup import Setup, check_size
from aes_lightning.workbench.standing_grade import standing_grades
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction

_LONGEST_CODE = 40
_ESSAYS_SHOWN = 8
_CHANGE_SCALE = "Change the scale in the settings, or pick another column."


class _Placed(NamedTuple):
    """An upload's essay, beside those that are here already."""

    essay: Essay
    same_as: int | None
    """The submission that it is, if it came in an earlier upload."""
    is_second: bool


def receive(store: Store, assignment: int, name: str, scratch: Path) -> int:
    """Move a file from `scratch`, in the store's folder, into place, and give the upload's id."""
    with writing(name), scratch.open("rb+") as file:
        os.fsync(file.fileno())
    with store.writing() as db:
        db.assignment(assignment)
        upload = db.add_upload(assignment, name)
        with writing(path := store.upload_path(assignment, upload)):
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.replace(path)
    return upload


def repick(store: Store, assignment: int, upload: int, picks: Picks) -> None:
    """Have an upload read again with another sheet or other columns."""
    with store.writing() as db:
        old = db.upload(assignment, upload)
        if old.state == "added":
            raise ConflictError("This file has been added. To read it otherwise, remove it first.")
        if old.preview and picks.sheet != old.preview.picks.sheet:
            picks = Picks(sheet=picks.sheet)
        db.read_again(upload, picks)


def read_upload(store: Store, number: int, upload_id: int) -> int:
    """Read an upload and stage what it holds. Give the version of it that was read."""
    with store.reading() as db:
        assignment, upload = db.assignment(number), db.upload(number, upload_id)
        class_grades = standing_grades(assignment, db.essays(assignment))
    present = {grade.stored.id: grade.stored.essay for grade in class_grades if grade.counts}
    file = InputFile(upload.name, store.upload_path(number, upload.id).read_bytes())
    preview, found = preview_of(file, upload.picks, assignment.setup, present)
    # A sheet that cannot be read must not take the list of sheets with it.
    if upload.preview and not preview.outline.sheets:
        preview.outline.sheets = upload.preview.outline.sheets
    if preview.kind == "gradebook":
        preview.outcome = f"A gradebook, with rows for {counted(len(found), 'essay')}."
    else:
        with store.reading() as db:
            preview.outcome = _outcome_of(_place(db, number, found))
    with store.writing() as db:
        db.stage(upload, preview, found)
    return upload.version


def add_upload(store: Store, number: int, upload_id: int, version: int) -> None:
    """Add the essays and grades of the preview that the page showed."""
    with store.writing() as db:
        assignment, upload = db.assignment(number), db.upload(number, upload_id)
        if upload.state == "added":
            return
        if upload.state != "read" or upload.version != version or upload.preview is None:
            raise ConflictError("The file has been read in another way since. Look at it again.")
        preview, found = upload.preview, db.staged(upload.id)
        if preview.problem:
            raise InputError(preview.problem)
        if preview.kind == "gradebook":
            essays = {submission: essay for essay, submission in found if submission}
        else:
            assignment.check_unfinished()
            essays = _add_essays(db, assignment, upload.id, found, preview)
        if not assignment.finished:
            _take_grades(db, assignment, upload.id, essays, preview)
        db.mark_added(upload.id, preview)


def remove_upload(store: Store, assignment: int, upload_id: int, graded: int) -> None:
    """Remove an upload with the essays that came in it, of which the page said `graded` were."""
    with store.writing() as db:
        upload = db.upload(assignment, upload_id)
        if upload.graded > graded:
            raise ConflictError("More of its essays have been graded since. Reload to see them.")
        if upload.essays:
            db.assignment(assignment).check_unfinished()
            db.note_change(assignment, of_essays=True)
        db.delete_upload(assignment, upload.id)
    if upload.essays:
        store.copies_path(assignment).unlink(missing_ok=True)


# What an upload holds, given the sheet and the columns that the teacher has picked so far


def preview_of(
    file: InputFile, picks: Picks, setup: Setup, present: Mapping[int, Essay]
) -> tuple[Preview, list[Staged]]:
    """Read an upload. `present` are the essays so far, which a gradebook's rows are matched to."""
    preview, notes, found = Preview(picks=picks.model_copy(deep=True)), Notes(), []
    try:
        if is_table(file, Columns()):
            preview.outline, table = open_table(file, picks.sheet)
            if table is None:
                raise InputError("Pick the sheet that holds the essays.")
            notes = table.notes
            found = _read_table(file, table, preview, setup, present)
        else:
            check_size(count_students(file), 0)
            found = list(map(Staged, read_essays([file], Columns(), notes)))
        if preview.kind != "gradebook":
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
    essays = [essay for essay, _ in found]
    preview.count = len(essays)
    preview.graded = sum(essay.grade(setup.main.name) is not None for essay in essays)
    if preview.kind != "gradebook":
        preview.without_text = sum(not essay.text for essay in essays)
        for essay in essays[:_ESSAYS_SHOWN]:
            grade = next((grade.written for grade in grades_to_take(essay, setup)), "")
            preview.first.append((essay.name or essay.id, shortened(essay.text), grade))
    return preview, found


def grades_to_take(essay: Essay, setup: Setup) -> tuple[Grade, ...]:
    """Give a file's grades as their scales spell them, or none if the main grade is missing."""
    if essay.grade(setup.main.name) is None:
        return ()
    return tuple(
        replace(grade, written=trait.written(grade.value))
        for trait in setup.rubric.traits
        for grade in essay.grades
        if grade.trait == trait.name and grade.value is not None
    )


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
    picks.grades = book.guess_trait_columns(setup.rubric, setup.name, picks.grades, [text, ids])
    headings = [heading for heading in picks.grades.values() if heading]
    names = Columns(picks.text, heading_of(table, ids) or "", score=headings)
    if text is not None:
        essays = _on_scales(read_graded([table], names, table.notes), book, picks, setup)
        return [Staged(essay) for essay in essays if not essay.origin.is_total]
    if not present:
        raise InputError(
            "This table seems to have no essays. If it has, pick their column. If it is a "
            "gradebook, add the essays first."
        )
    intake = book.read(Intake("the essays", list(present.values())), names)
    pairs = zip(present, _on_scales(intake, book, picks, setup), strict=False)
    return [
        Staged(Essay(essay.id, "", essay.grades), submission)
        for index, (submission, essay) in enumerate(pairs)
        if index not in intake.unmatched
    ]


def _on_scales(intake: Intake, book: Gradebook, picks: Picks, setup: Setup) -> list[Essay]:
    """Read the grades on the assignment's scales. A gradebook's spare rows come last."""
    table, columns, main = book.table, distinct_names(book.table), setup.main.name
    traits = [trait for trait in setup.rubric.traits if picks.grades[trait.name]]
    taken = traits if picks.takes_grades else []
    essays = read_on_scales([*intake.essays, *intake.spare], taken, table.name, table.notes)
    for trait in traits:
        column = check_column(book, columns[picks.grades[trait.name]], trait, picks.takes_grades)
        if column.may_be_another_scale(trait) and not any(e.grade(trait.name) for e in essays):
            table.notes.tell(f"Check that the column {column.name} is out of {trait.scale.high:g}.")
    if partial := [e.id for e in essays if not e.grade(main) and any(map(e.grade, setup.scores))]:
        table.notes.warn(
            f"With no grade for {main}, the other grades of {listed(partial)} are not taken."
        )
    return essays


# Adding it to what is here already


def _place(db: Transaction, assignment: int, found: Sequence[Staged]) -> list[_Placed]:
    """Tell which essays are new, which are here already, and which are second submissions."""
    # Each essay that is here stands for one row, so two rows with one short answer stay two.
    unclaimed: dict[tuple[str, str], deque[int]] = defaultdict(deque)
    for submission, student, text_hash in db.text_hashes(assignment):
        unclaimed[student, text_hash].append(submission)
    known = db.students(assignment)
    seen, placed = set(known), []
    for essay in with_students([essay for essay, _ in found], known):
        earlier = unclaimed[essay.student, fingerprint(essay.text)]
        same_as = earlier.popleft() if earlier else None
        placed.append(_Placed(essay, same_as, same_as is None and essay.student in seen))
        if essay.student:
            seen.add(essay.student)
    return placed


def _outcome_of(placed: Sequence[_Placed]) -> str:
    known = sum(place.same_as is not None for place in placed)
    said = counted(len(placed) - known, "new essay")
    if seconds := sum(place.is_second for place in placed):
        said += f", with {counted(seconds, 'second submission')} among them"
    return f"{said}. {known:,} already here." if known else f"{said}."


def _add_essays(
    db: Transaction, assignment: Assignment, upload: int, found: Sequence[Staged], preview: Preview
) -> dict[int, Essay]:
    """Add the essays that are new, and give all of the upload's by their submissions' ids."""
    placed = _place(db, assignment.id, found)
    preview.outcome = _outcome_of(placed)
    new = [place.essay for place in placed if place.same_as is None]
    sizes = [stored.characters for stored in db.essays(assignment, brief=True)]
    check_size(len(sizes) + len(new), sum(sizes) + sum(len(essay.text) for essay in new))
    new_ids, essays, codes = iter(db.add_essays(assignment.id, new)), {}, {}
    for essay, same_as, _ in placed:
        submission = same_as or next(new_ids)
        essays[submission] = essay
        row = essay.origin.row if preview.kind == "sheet" else None
        db.place_in_upload(upload, submission, row, is_first=same_as is None)
        if same_as is None and (code := _code_of(essay, assignment, upload)):
            codes[submission] = code
    db.add_entries(assignment, codes)
    if new:
        db.note_change(assignment.id, of_essays=True)
        # A gradebook that was dropped in with these essays can now be matched to them.
        for other in db.uploads(assignment.id):
            if other.state == "read" and other.preview and other.preview.kind == "gradebook":
                db.read_again(other.id, other.picks)
    return essays


def _code_of(essay: Essay, assignment: Assignment, upload: int) -> Entry | None:
    """Make the entry for a word such as `ABS` in place of the main grade, if there is one."""
    main = next((g for g in essay.grades if g.trait == assignment.setup.main.name), None)
    if main is None or main.value is not None or is_ungraded(main):
        return None
    code = replace(main, written=main.written[:_LONGEST_CODE])
    return Entry("code", "file", (code,), file=upload)


def _take_grades(
    db: Transaction,
    assignment: Assignment,
    upload: int,
    essays: Mapping[int, Essay],
    preview: Preview,
) -> None:
    """Take a file's grades for the essays that have none, and that are not to stay blank."""
    entries, differing = {}, 0
    for stored in db.essays(assignment, brief=True):
        essay, marks = essays.get(stored.id), stored.marks
        if essay is None or not (grades := grades_to_take(essay, assignment.setup)):
            continue
        if not (marks.grades or marks.is_left_blank):
            entries[stored.id] = Entry("grade", "file", grades, marks.comment, file=upload)
        elif as_written(grades) != stored.written:
            differing += 1
    if entries:
        db.add_entries(assignment, entries)
        db.note_change(assignment.id)
        preview.outcome += f" {counted(len(entries), 'grade')} taken from it."
    if differing:
        preview.outcome += (
            f" Where it differs from a grade given before ({differing:,}), that stays."
        )
