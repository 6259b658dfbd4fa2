"""An upload's life: it is received, read and previewed, and then added or removed."""

import os
from collections.abc import Sequence
from pathlib import Path

from aes_lightning.core.essay import Essay
from aes_lightning.errors import InputError
from aes_lightning.files import writing
from aes_lightning.text.phrases import counted, listed
from aes_lightning.workbench.file_grades import (
    Taking,
    count_moved,
    grades_to_take,
    is_on_old_scale,
    withdrawals,
)
from aes_lightning.workbench.previews import preview_of
from aes_lightning.workbench.quiz_exports import Context
from aes_lightning.workbench.quizzes import add_export, add_marks, outcome_of_quiz
from aes_lightning.workbench.records import (
    Assignment,
    ConflictError,
    Picks,
    Preview,
    QuizColumn,
    Staged,
    StoredEssay,
    Task,
    Upload,
)
from aes_lightning.workbench.standing_grade import standing_grades
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction
from aes_lightning.workbench.students import (
    add_placed,
    note_students_changed,
    outcome_of,
    place,
    students_to_match,
)

_LATE_WORK = "This assignment is finished. Reopen it to add late work: the issued grades stay."
_OLD_SCALE = (
    "Its grades are on the scale that this assignment had before. Untick taking them, or, if they "
    "are meant as they stand, remove the earlier file and then add this one again."
)


def receive(store: Store, assignment: int, name: str, scratch: Path) -> int:
    """Move a file from `scratch`, in the store's folder, into place, and give the upload's id."""
    with writing(name), scratch.open("rb+") as file:
        os.fsync(file.fileno())
    with store.writing() as db:
        db.assignment(assignment).check_whole()
        upload = db.add_upload(assignment, name)
        while store.upload_path(assignment, upload).exists():
            db.delete_upload(upload)
            upload = db.add_upload(assignment, name)
        store.doubt(assignment, upload)
        with writing(path := store.upload_path(assignment, upload)):
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.replace(path)
    store.erase_deleted()
    return upload


def repick(store: Store, assignment: int, upload: int, picks: Picks) -> None:
    """Have an upload read again with another sheet or other columns."""
    with store.writing() as db:
        old = db.upload(assignment, upload)
        if old.state == "added":
            raise ConflictError("This file has been added. To read it otherwise, add it again.")
        if old.preview and picks.sheet != old.preview.picks.sheet:
            picks = Picks(sheet=picks.sheet)
        elif old.preview and picks.as_quiz != old.preview.picks.as_quiz:
            picks = Picks(sheet=picks.sheet, as_quiz=picks.as_quiz)
        db.read_again(upload, picks)


def read_upload(store: Store, number: int, upload_id: int) -> int:
    """Read an upload and stage what it holds. Give the version of it that was read."""
    assignment, upload, preview, found = _read(store, number, upload_id)
    # A sheet that cannot be read must not take the list of sheets with it.
    if upload.preview and not preview.outline.sheets:
        preview.outline.sheets = upload.preview.outline.sheets
    with store.reading() as db:
        rows: dict[int, Essay] = {}
        if preview.kind == "quiz":
            preview.outcome = outcome_of_quiz(db, assignment, preview.questions, found)
        elif preview.kind in ("documents", "sheet"):
            placed = place(db, assignment, [essay for essay, _ in found], db.essays(assignment))
            preview.outcome = outcome_of(placed)
            rows = {its.same_as: its.essay for its in placed if its.same_as}
        elif preview.kind == "gradebook":
            preview.outcome = f"A gradebook, with rows for {counted(len(found), assignment.piece)}."
            taking = grades_to_take(db, assignment, upload, rows := _rows_of(found))
            preview.warnings += _outdated_in(taking)
            if assignment.finished and (moved := count_moved(db, assignment, taking.entries)):
                preview.notes.append(
                    f"It has another grade, or a code, for {counted(moved, 'essay')}. Adding it "
                    "reopens the assignment, and Finish then lists what changes."
                )
        if is_on_old_scale(db, assignment, rows):
            preview.problem = _OLD_SCALE
    with store.writing() as db:
        db.stage(upload, preview, found)
    return upload.version


def add_upload(
    store: Store, number: int, upload_id: int, version: int, said: Sequence[QuizColumn] = ()
) -> None:
    """Add the essays and grades of the preview that the page showed.

    For a quiz's export, `said` has what the teacher changed of its columns.
    """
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
            taking = grades_to_take(db, assignment, upload, _rows_of(found))
            _take_names(db, assignment, found)
        elif assignment.finished:
            raise ConflictError(_LATE_WORK)
        elif preview.kind == "quiz":
            preview.questions, taking = _as_said(preview.questions, said), Taking([])
            preview.outcome = add_export(store, db, assignment, upload, preview.questions)
            _read_others_again(db, upload, number)
        elif preview.kind == "marks":
            preview.questions, taking = _as_said(preview.questions, said), Taking([])
            preview.outcome = add_marks(db, assignment, upload, preview.questions)
        else:
            placed = place(db, assignment, [essay for essay, _ in found], db.essays(assignment))
            preview.outcome = outcome_of(placed)
            rows = dict(zip(add_placed(db, assignment, placed), placed, strict=True))
            for submission, its in rows.items():
                row = its.essay.origin.row if preview.kind == "sheet" else None
                db.place_in_upload(upload.id, submission, row)
            essays = {submission: its.essay for submission, its in rows.items()}
            taking = grades_to_take(db, assignment, upload, essays)
        reopens = assignment.finished and count_moved(db, assignment, taking.entries)
        if reopens:
            db.reopen(number)
        _take(db, assignment, taking)
        preview.outcome += _said_of(taking)
        db.mark_added(upload.id, preview)
    if reopens:
        store.erase_downloads(number)
    if preview.kind == "quiz":
        store.erase_deleted()


def match_gradebook(store: Store, task: Task) -> None:
    """Match an added gradebook to the students that there are now, such as the late ones."""
    assignment, upload, _, found = _read(store, task.assignment, task.subject)
    with store.writing() as db:
        now = db.assignment(assignment.id)
        is_current = db.upload(now.id, upload.id).version == upload.version
        if not is_current or now.setup_version != assignment.setup_version:
            return
        if not now.finished:
            _take(db, now, grades_to_take(db, now, upload, _rows_of(found), only_late=True))
        _take_names(db, now, found)
        db.set_matched(upload.id)


def remove_upload(store: Store, number: int, upload_id: int) -> None:
    """Remove an upload with its grades, and the essays that nothing else holds here.

    An essay stays if another file has it, if the teacher has worked on it, or if it was issued.
    """
    with store.writing() as db:
        assignment, upload = db.assignment(number), db.upload(number, upload_id)
        essays, named = db.essays(assignment, brief=True), db.named_students(number)
        entries = list(withdrawals(essays, [upload]))
        has_marks = upload.state == "added" and upload.preview and upload.preview.kind == "marks"
        if upload.essays or has_marks or count_moved(db, assignment, entries):
            assignment.check_unfinished()
        db.delete_upload(upload.id)
        store.doubt(number, upload.id)
        _take(db, assignment, Taking(entries))
        worked_on = {stored.id for stored in essays if _is_worked_on(stored)}
        for question in db.questions(number):
            answers = db.essays(question, brief=True)
            worked_on |= {stored.response or 0 for stored in answers if _is_worked_on(stored)}
            _take(db, question, Taking(list(withdrawals(answers, [upload]))))
        without_file = set(db.without_file(number))
        unneeded = [
            stored.id
            for stored in essays
            if stored.id in without_file and stored.id not in worked_on
            if stored.student not in named and upload.essays
        ]
        _delete_essays(store, db, number, unneeded)
        if upload.state == "added" and not upload.essays:
            db.unlist_students(number)
            db.match_again(number)
            db.forget_downloads(number)


def delete_kept_essays(store: Store, number: int, essays: int, by_hand: int) -> None:
    """Delete the essays that no file has, if they and the work on them are as the page said."""
    with store.writing() as db:
        assignment = db.assignment(number)
        assignment.check_unfinished()
        kept = kept_essays(db, assignment)
        if (len(kept), count_by_hand(db, assignment, kept)) != (essays, by_hand):
            raise ConflictError("Those essays have changed since. Look at them again.")
        _delete_essays(store, db, number, [stored.id for stored in kept])


def kept_essays(db: Transaction, assignment: Assignment) -> list[StoredEssay]:
    """List the essays that have outlived their files."""
    return db.essays(assignment, db.without_file(assignment.id), brief=True)


def count_by_hand(db: Transaction, assignment: Assignment, essays: Sequence[StoredEssay]) -> int:
    """Count those of these essays, or responses to a quiz, that the teacher has worked on."""
    ids = db.answers_in([stored.id for stored in essays])
    answers = [s for part in db.questions(assignment.id) for s in db.essays(part, ids, brief=True)]
    return len({s.response or s.id for s in (*essays, *answers) if s.has_handwork})


def _read(
    store: Store, number: int, upload_id: int
) -> tuple[Assignment, Upload, Preview, list[Staged]]:
    with store.reading() as db:
        assignment, upload = db.assignment(number), db.upload(number, upload_id)
        class_grades = standing_grades(assignment, db.essays(assignment))
        present = students_to_match(class_grades, db.named_students(number))
        added = [other.preview for other in db.uploads(number) if other.state == "added"]
        exports = [preview for preview in added if preview and preview.kind == "quiz"]
        context = Context(assignment, present, db.questions(number), exports)
    file = store.read_upload(number, upload)
    picks = upload.preview.picks if upload.preview and upload.state == "added" else upload.picks
    return assignment, upload, *preview_of(file, picks, context)


def _as_said(found: Sequence[QuizColumn], said: Sequence[QuizColumn]) -> list[QuizColumn]:
    choices = {"is_question", "question", "high", "step", "model_answer", "takes_marks"}
    changes = {c.name: c.model_dump(include=choices, exclude_unset=True) for c in said}
    return [column.model_copy(update=changes.get(column.name)) for column in found]


def _read_others_again(db: Transaction, upload: Upload, quiz: int) -> None:
    """Have the files that wait read again, now that the quiz has its questions."""
    for other in db.uploads(quiz):
        if other.state != "added" and other.id != upload.id:
            db.read_again(other.id, Picks(sheet=other.picks.sheet))


def _rows_of(found: Sequence[Staged]) -> dict[int, Essay]:
    """Give a gradebook's rows by the submissions that they are for."""
    return {submission: essay for essay, submission in found if submission}


def _take(db: Transaction, assignment: Assignment, taking: Taking) -> None:
    if taking.entries:
        db.add_entries(assignment, taking.entries)
        # A code, or its going, changes which essays are scored.
        is_plain = all(entry.action == "grade" for _, entry in taking.entries)
        db.note_change(assignment.id, of_essays=not is_plain)


def _take_names(db: Transaction, assignment: Assignment, found: Sequence[Staged]) -> None:
    names = {submission: essay.name for essay, submission in found if submission and essay.name}
    if db.list_students(names):
        db.forget_downloads(assignment.id)


def _said_of(taking: Taking) -> str:
    said, codes = "", sum(entry.action == "code" for _, entry in taking.entries)
    if grades := len(taking.entries) - codes:
        said += f" {counted(grades, 'grade')} taken from it."
    if codes:
        said += f" It has a code in place of a grade for {counted(codes, 'essay')}."
    if taking.returned:
        said += f" Grades that were issued from here ({taking.returned:,}) are not taken as yours."
    if taking.overruled:
        said += f" What you decided here, or a newer file has, overrules {taking.overruled:,}."
    return " ".join([said, *_outdated_in(taking)])


def _outdated_in(taking: Taking) -> list[str]:
    if not taking.outdated:
        return []
    return [
        f"For {listed(taking.outdated, 20)} it has a grade that was issued earlier and does not "
        "stand now. That is passed over: if you mean it, give it on the essay's page."
    ]


def _is_worked_on(stored: StoredEssay) -> bool:
    marks = stored.marks
    is_issued = marks.issued is not None and bool(marks.issued.grades)
    return stored.has_handwork or is_issued or stored.is_joined


def _delete_essays(store: Store, db: Transaction, assignment: int, essays: Sequence[int]) -> None:
    if essays:
        db.delete_essays(assignment, essays)
        note_students_changed(db, assignment)
        for part in db.with_questions(assignment):
            store.copies_path(part).unlink(missing_ok=True)
