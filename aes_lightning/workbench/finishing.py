"""Issuing the grades: what each choice would send out, finishing, and reopening."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

from aes_lightning.files import fingerprint
from aes_lightning.intake.filling import graded_by
from aes_lightning.workbench.history import in_words
from aes_lightning.workbench.ledger import Grades
from aes_lightning.workbench.records import Assignment, Change, ConflictError
from aes_lightning.workbench.review import Line, lines_of
from aes_lightning.workbench.standing_grade import Filling, grades_to_issue, issue
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction


class Outcome(NamedTuple):
    """What finishing sends out."""

    graded_by: Counter[str]
    """How many students have their main grade from `teacher`, from `scorer`, and from nobody."""
    changes: list[Change]


def outcomes_of(assignment: Assignment, lines: Sequence[Line]) -> dict[Filling, Outcome]:
    return {filling: outcome_of(assignment, lines, filling) for filling in get_args(Filling)}


def outcome_of(assignment: Assignment, lines: Sequence[Line], filling: Filling) -> Outcome:
    """Count the grades that a choice issues, and list those that differ from last time's."""
    outcome, main = Outcome(Counter(), []), assignment.setup.main.name
    for line in (line for line in lines if line.standing.counts):
        grades = grades_to_issue(line.standing, line.must_be_read, filling)
        outcome.graded_by[graded_by(grades[0] if grades and grades[0].trait == main else None)] += 1
        if assignment.finishes and not assignment.finished and (change := _change_of(line, grades)):
            outcome.changes.append(change)
    return outcome._replace(changes=assignment.changes) if assignment.finished else outcome


def digest_of(lines: Sequence[Line]) -> str:
    """Fingerprint what finishing would issue, so that it issues nothing that was not shown."""
    class_grades = (line.standing for line in lines)
    shown = [(s.written, len(s.settled), s.is_draft, s.counts) for s in class_grades]
    return fingerprint(repr([shown, [line.must_be_read for line in lines]]))


def finish(store: Store, number: int, filling: Filling, digest: str) -> None:
    """Issue the standing grades, which from then on only a person can move."""
    with store.writing() as db:
        assignment = db.assignment(number)
        if assignment.finished:
            return
        lines = lines_of(db, assignment)
        _check_ready(db, assignment, lines, filling)
        if digest != digest_of(lines):
            raise ConflictError("Some grades have just changed. Look again, and then finish.")
        entries = []
        for line in lines:
            grades = grades_to_issue(line.standing, line.must_be_read, filling)
            entries.append((line.stored.id, issue(line.standing, grades, line.unread)))
        db.add_entries(assignment, entries)
        db.finish(number, outcome_of(assignment, lines, filling).changes)


def reopen(store: Store, number: int) -> None:
    """Open a finished assignment again. The issued grades stand, and the downloads go."""
    with store.writing() as db:
        db.assignment(number)
        db.reopen(number)
    store.erase_downloads(number)


def _check_ready(
    db: Transaction, assignment: Assignment, lines: Sequence[Line], filling: Filling
) -> None:
    if db.counts(assignment.id).to_screen:
        raise ConflictError("Some essays have not been screened for concerns yet. Wait a moment.")
    if not all(upload.is_matched for upload in db.uploads(assignment.id)):
        raise ConflictError("A gradebook is being matched to the new essays. Wait a moment.")
    needs_scorer = any(not line.stored.is_graded or not line.standing.is_settled for line in lines)
    # The language model screens the essays as it prepares them.
    is_ready = assignment.is_up_to_date and assignment.prepared == assignment.essays_revision
    if filling != "none" and needs_scorer and not is_ready:
        raise ConflictError("The scorer has not caught up with your last change yet.")


def _change_of(line: Line, grades: Grades) -> Change | None:
    # An essay that has been joined to the student since was not issued as theirs.
    theirs = sorted(line.standing.submissions, key=lambda stored: not stored.is_joined)
    issues = (stored.marks.issued for stored in theirs)
    sent = [entry for entry in issues if entry and not entry.is_superseded]
    before, comment = (sent[-1].grades, sent[-1].comment) if sent else ((), "")
    # A trait may have been renamed since.
    is_same = [grade.written for grade in before] == [grade.written for grade in grades]
    if is_same and comment == line.stored.marks.comment:
        return None
    after = line.stored.marks.code or in_words(grades)
    if comment != line.stored.marks.comment:
        after += ", with a new comment" if line.stored.marks.comment else ", without the comment"
    return Change(line.stored.id, line.stored.who, in_words(before), after)
