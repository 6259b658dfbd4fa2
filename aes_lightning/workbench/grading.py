"""What the teacher does to the grades: giving one, taking it back, and issuing them all."""

import shutil
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint
from aes_lightning.workbench.ledger import Entry, Marks, after, as_written
from aes_lightning.workbench.records import Assignment, ConflictError, StoredEssay
from aes_lightning.workbench.review import Line, lines_of
from aes_lightning.workbench.setup import MAX_COMMENT, Setup, Typed
from aes_lightning.workbench.standing_grade import Filling, issue
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction


class Marking(BaseModel):
    """What the form beside an essay sends."""

    version: int
    """The essay's version, as the page showed it."""
    place: Literal["blind", "review"]
    action: Literal["grade", "no_grade", "clear"] = "grade"
    """`no_grade` skips an essay, or in review leaves it blank. `clear` leaves it to the scorer."""
    grade: dict[str, Typed] = {}
    comment: Annotated[Typed, Field(max_length=MAX_COMMENT)] = ""


def save_marking(store: Store, number: int, essay: int, marking: Marking) -> int:
    """Save a marking, only once if it is sent twice, and give the essay's new version."""
    with store.writing() as db:
        assignment = db.assignment(number)
        assignment.check_unfinished()
        old = db.essay(assignment, essay)
        entry = _entry_of(marking, old, assignment.setup)
        if _gist(after(old.marks, entry)) == _gist(old.marks):
            return old.version
        if marking.version != old.version:
            raise ConflictError(_change_elsewhere(old), old.version)
        return _add_entry(db, assignment, old, entry).version


def undo_marking(store: Store, number: int, essay: int, version: int) -> None:
    """Take back the change that made this version."""
    with store.writing() as db:
        assignment = db.assignment(number)
        assignment.check_unfinished()
        old = db.essay(assignment, essay)
        if old.version == version + 1 and not old.can_undo:
            return
        if old.version != version or not old.can_undo:
            raise ConflictError("That essay has been changed since, so this cannot be undone.")
        _add_entry(db, assignment, old, Entry("undo", saw_scorer=old.marks.is_checked))


def choose_submission(store: Store, number: int, essay: int) -> None:
    """Have this one of a student's submissions count, and not the latest."""
    with store.writing() as db:
        assignment = db.assignment(number)
        assignment.check_unfinished()
        db.choose_submission(db.essay(assignment, essay))
        db.note_change(number)


def digest_of(lines: Sequence[Line]) -> str:
    """Fingerprint what finishing would issue, so that it issues nothing that was not shown."""
    shown = [(line.standing.written, line.standing.graded_by, line.must_be_read) for line in lines]
    return fingerprint(repr(shown))


def finish(store: Store, number: int, filling: Filling, digest: str) -> None:
    """Issue the standing grades, which then stay as they are until the assignment is reopened."""
    with store.writing() as db:
        assignment = db.assignment(number)
        if assignment.finished:
            return
        lines = lines_of(db, assignment)
        needs_scorer = filling != "none" and not all(line.stored.marks.grades for line in lines)
        if needs_scorer and not assignment.is_up_to_date:
            raise ConflictError("The scorer has not caught up with your last change yet.")
        if digest != digest_of(lines):
            raise ConflictError("Some grades have just changed. Look again, and then finish.")
        db.finish(
            number, {line.stored.id: issue(line.standing, line.unread, filling) for line in lines}
        )


def reopen(store: Store, number: int) -> None:
    """Open a finished assignment again. The ledger keeps what was issued, and the downloads go."""
    with store.writing() as db:
        db.assignment(number)
        db.reopen(number)
    shutil.rmtree(store.download_path(number, "").parent, ignore_errors=True)


def _entry_of(marking: Marking, old: StoredEssay, setup: Setup) -> Entry:
    # Once the scorer's grade has been seen, no later grade is blind.
    saw_scorer = marking.place == "review" or old.marks.is_checked
    entry = Entry(marking.action, comment=marking.comment, saw_scorer=saw_scorer)
    if marking.action == "clear":
        return entry
    if marking.action == "no_grade":
        return entry if saw_scorer else entry._replace(action="skip")
    grades = setup.read_grades(marking.grade)
    if setup.main.name not in as_written(grades):
        raise InputError(f"Choose a grade for {setup.main.name} first.")
    is_kept = saw_scorer and as_written(grades) == old.written
    return entry._replace(action="confirm" if is_kept else "grade", grades=grades)


def _gist(marks: Marks) -> tuple[Any, ...]:
    """Give what the marks say, apart from when it was said."""
    decided = marks.decision and (marks.decision.action, marks.decision.source)
    return decided, as_written(marks.grades), marks.comment, marks.is_checked


def _change_elsewhere(stored: StoredEssay) -> str:
    now = ", ".join(f"{trait} {grade}" for trait, grade in stored.written.items()) or "no grade"
    if stored.marks.comment:
        now += f", with the comment \u201c{stored.marks.comment}\u201d"
    return f"Not saved: this essay was changed in another tab. It now has {now}."


def _add_entry(
    db: Transaction, assignment: Assignment, old: StoredEssay, entry: Entry
) -> StoredEssay:
    """Add an entry, have the scorer learn again if it changed a grade, and give the essay anew."""
    db.add_entries(assignment, {old.id: entry})
    new = db.essay(assignment, old.id)
    blind_before, blind_now = (as_written(stored.marks.blind_grades) for stored in (old, new))
    if (new.written, blind_now) != (old.written, blind_before):
        db.note_change(assignment.id)
    return new
