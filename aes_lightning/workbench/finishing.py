"""Issuing the grades: what each choice would send out, finishing, and reopening."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, get_args

from aes_lightning.files import fingerprint
from aes_lightning.intake.filling import graded_by
from aes_lightning.workbench.history import in_words
from aes_lightning.workbench.ledger import Grades
from aes_lightning.workbench.records import Assignment, Change, ConflictError
from aes_lightning.workbench.review import Line, lines_of
from aes_lightning.workbench.standing_grade import Filling, grades_to_issue, issue, total_of_marks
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
        grades = _going_out(assignment, line, filling)
        outcome.graded_by[graded_by(grades[0] if grades and grades[0].trait == main else None)] += 1
        is_again = assignment.finishes and not assignment.finished
        if is_again and (change := _change_of(line, grades, _moved_answers(line, filling))):
            outcome.changes.append(change)
    return outcome._replace(changes=assignment.changes) if assignment.finished else outcome


def digest_of(lines: Sequence[Line]) -> str:
    """Fingerprint what finishing would issue, so that it issues nothing that was not shown."""
    lines = [*lines, *(answer for line in lines for answer in line.answers)]
    class_grades = (line.standing for line in lines)
    shown = [(s.written, len(s.settled), s.is_draft, s.counts) for s in class_grades]
    return fingerprint(repr([shown, [line.must_be_read for line in lines]]))


def finish(store: Store, number: int, filling: Filling, digest: str) -> None:
    """Issue the standing grades, which from then on only a person can move."""
    with store.writing() as db:
        assignment = db.assignment(number)
        assignment.check_whole()
        if assignment.finished:
            return
        lines = lines_of(db, assignment)
        _check_ready(db, assignment, lines, filling)
        if digest != digest_of(lines):
            raise ConflictError("Some grades have just changed. Look again, and then finish.")
        for part, its_lines in _parts_of(db, assignment, lines):
            entries = []
            for line in its_lines:
                grades = _going_out(part, line, filling)
                entries.append((line.stored.id, issue(line.standing, grades, line.unread)))
            db.add_entries(part, entries)
        db.finish(number, outcome_of(assignment, lines, filling).changes)


def reopen(store: Store, number: int) -> None:
    """Open a finished assignment again. The issued grades stand, and the downloads go."""
    with store.writing() as db:
        db.assignment(number).check_whole()
        db.reopen(number)
    store.erase_downloads(number)


def _parts_of(
    db: Transaction, assignment: Assignment, lines: Sequence[Line]
) -> list[tuple[Assignment, Sequence[Line]]]:
    """Pair the assignment with its lines, and each question of a quiz with its answers."""
    answers = defaultdict(list)
    for answer in (answer for line in lines for answer in line.answers):
        answers[answer.stored.assignment].append(answer)
    return [(assignment, lines), *((q, answers[q.id]) for q in db.questions(assignment.id))]


def _going_out(assignment: Assignment, line: Line, filling: Filling) -> Grades:
    """Give the grades to issue. A quiz's total needs a mark that goes out for every question."""
    if not assignment.is_quiz or assignment.finished:
        return grades_to_issue(line.standing, line.must_be_read, filling)
    marks = [grades_to_issue(each.standing, each.must_be_read, filling) for each in line.answers]
    return total_of_marks(assignment.setup.main, marks)


def _check_ready(
    db: Transaction, assignment: Assignment, lines: Sequence[Line], filling: Filling
) -> None:
    if db.counts(assignment.id).to_screen:
        raise ConflictError("Some essays have not been screened for concerns yet. Wait a moment.")
    if not all(upload.is_matched for upload in db.uploads(assignment.id)):
        raise ConflictError("A gradebook is being matched to the new essays. Wait a moment.")
    for part, its_lines in _parts_of(db, assignment, lines):
        # The language model screens the essays as it prepares them.
        is_ready = part.is_quiz or (part.is_up_to_date and part.prepared == part.essays_revision)
        if filling != "none" and not is_ready and any(map(_needs_scorer, its_lines)):
            raise ConflictError("The scorer has not caught up with your last change yet.")


def _needs_scorer(line: Line) -> bool:
    stored = line.stored
    is_blank_answer = stored.response is not None and not stored.characters
    return not (stored.is_graded or is_blank_answer) or not line.standing.is_settled


def _moved_answers(line: Line, filling: Filling) -> list[str]:
    """Number the questions whose mark or comment is not what was issued."""
    return [
        str(answer.number)
        for answer in line.answers
        if answer.stored.marks.issued
        if _change_of(answer, grades_to_issue(answer.standing, answer.must_be_read, filling))
    ]


def _change_of(line: Line, grades: Grades, questions: Sequence[str] = ()) -> Change | None:
    # An essay that has been joined to the student since was not issued as theirs.
    theirs = sorted(line.standing.submissions, key=lambda stored: not stored.is_joined)
    issues = (stored.marks.issued for stored in theirs)
    sent = [entry for entry in issues if entry and not entry.is_superseded]
    before, comment = (sent[-1].grades, sent[-1].comment) if sent else ((), "")
    # A trait may have been renamed since.
    is_same = [grade.written for grade in before] == [grade.written for grade in grades]
    if is_same and comment == line.stored.marks.comment and not questions:
        return None
    after = line.stored.marks.code or in_words(grades)
    if comment != line.stored.marks.comment:
        after += ", with a new comment" if line.stored.marks.comment else ", without the comment"
    if questions:
        after += f", with a change in question {', '.join(questions)}"
    return Change(line.stored.id, line.stored.who, in_words(before), after)
