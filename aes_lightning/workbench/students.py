"""Whose each essay is: as a new file has it, and as the teacher says."""

import secrets
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from aes_lightning.core.essay import Essay, Origin
from aes_lightning.errors import InputError
from aes_lightning.intake.names import names_in_path, spellings
from aes_lightning.intake.resubmissions import with_students
from aes_lightning.text.phrases import counted, name_key
from aes_lightning.workbench.file_grades import inherited_codes, withdrawals
from aes_lightning.workbench.records import Assignment, StoredEssay
from aes_lightning.workbench.setup import check_size
from aes_lightning.workbench.standing_grade import StandingGrade
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction

# Two students may give the same answer, if it is shorter than this.
_SHORTEST_UNIQUE = 200


class Placed(NamedTuple):
    """An upload's essay, beside those that are here already."""

    essay: Essay
    same_as: int | None
    """The submission that it is, if it came in an earlier upload."""
    is_second: bool
    is_read_anew: bool = False
    """Whether it was kept from a removed file, which had another student for it."""


def place(
    db: Transaction, assignment: Assignment, found: Sequence[Essay], here: Sequence[StoredEssay]
) -> list[Placed]:
    """Tell which essays are new, which are here already, and which are second submissions."""
    essays = with_students(found, [stored.essay for stored in here])
    # Each essay that is here stands for one row, so two rows with one short answer stay two.
    unclaimed: dict[tuple[str, str], deque[StoredEssay]] = defaultdict(deque)
    for stored in here:
        unclaimed[stored.essay.student, stored.essay.text].append(stored)
    twins = [q.popleft() if (q := unclaimed[e.student, e.text]) else None for e in essays]

    # These no longer have the student that their file gave them, so they are found by their text.
    named, without_file = db.named_students(assignment.id), set(db.without_file(assignment.id))
    loose = {
        stored.essay.text: stored
        for left in unclaimed.values()
        for stored in left
        if stored.id in without_file or stored.is_joined or stored.student in named
    }
    times = Counter(essay.text for essay, twin in zip(essays, twins, strict=True) if twin is None)
    seen, placed = {stored.essay.student for stored in here} - {""}, []
    for essay, twin in zip(essays, twins, strict=True):
        other = None if twin else loose.get(essay.text)
        is_same = other and _is_the_same(essay, other.essay, is_alone=times[essay.text] == 1)
        # With its file still here, the same text under a third name is a copy.
        if other and is_same and (other.id in without_file or _names_its_student(essay, other)):
            del loose[essay.text]
            is_as_read = not (other.is_joined or other.student in named)
            placed.append(Placed(essay, other.id, is_second=False, is_read_anew=is_as_read))
        else:
            placed.append(Placed(essay, twin and twin.id, not twin and essay.student in seen))
        if essay.student:
            seen.add(essay.student)
    return placed


def _is_the_same(essay: Essay, other: Essay, *, is_alone: bool) -> bool:
    """Tell whether two essays with one text are one submission."""
    is_in_its_place = essay.place == other.place and bool(essay.text or essay.origin.row)
    return is_in_its_place or (is_alone and len(essay.text) >= _SHORTEST_UNIQUE)


def _names_its_student(essay: Essay, other: StoredEssay) -> bool:
    names, theirs = [essay.name, *names_in_path(essay)], spellings(other.who)
    return essay.id == other.essay.id or any(theirs & spellings(name) for name in names)


def outcome_of(placed: Sequence[Placed], piece: str = "essay") -> str:
    known = sum(its.same_as is not None for its in placed)
    said = counted(len(placed) - known, f"new {piece}")
    if seconds := sum(its.is_second for its in placed):
        said += f", with {counted(seconds, 'second submission')} among them"
    if known:
        said += f". {known:,} already here"
    if moved := sum(its.is_read_anew for its in placed):
        said += f", of which {moved:,} had another student in a removed file"
    return f"{said}."


def add_placed(db: Transaction, assignment: Assignment, placed: Sequence[Placed]) -> list[int]:
    """Add the essays that are new, and their students. Give the submission that each one is."""
    here, new = db.essays(assignment, brief=True), [p.essay for p in placed if p.same_as is None]
    sizes = [*(stored.characters for stored in here), *(len(essay.text) for essay in new)]
    check_size(len(sizes), sum(sizes))
    students = {stored.essay.student: stored.student for stored in here}

    def student_of(essay: Essay) -> int:
        if not essay.student or essay.student not in students:
            students[essay.student] = db.add_student(assignment.id, essay)
        return students[essay.student]

    submissions = []
    for essay, same_as, _, is_read_anew in placed:
        if same_as is not None:
            db.note_submitted(same_as, essay.origin)
            if is_read_anew:
                db.read_anew(same_as, student_of(essay), essay)
        submissions.append(same_as or db.add_essay(assignment.id, student_of(essay), essay))
    added = set(submissions) - {stored.id for stored in here}
    db.add_entries(assignment, inherited_codes(db, assignment, added))
    if moved := {its.same_as for its in placed if its.is_read_anew}:
        _after_moving(db, assignment, [stored for stored in here if stored.id in moved])
    elif new:
        note_students_changed(db, assignment.id)
    return submissions


def note_students_changed(db: Transaction, assignment: int) -> None:
    if db.assignment(assignment).is_quiz:
        db.settle_responses(assignment)
    db.drop_students_without_essays(assignment)
    for part in db.with_questions(assignment):
        db.note_change(part, of_essays=True)
    db.match_again(assignment)


def students_to_match(
    class_grades: Sequence[StandingGrade], named: Mapping[int, tuple[str, str]]
) -> dict[int, Essay]:
    """Give what a gradebook may know each student by, under the id of their essay that counts."""
    students = {}
    for standing in (standing for standing in class_grades if standing.counts):
        if standing.stored.student in named:
            given_id, name = named[standing.stored.student]
            cells = {"student id": given_id, "name": name} if given_id else {"name": name}
            origin = Origin(cells=cells, id_column="student id" if given_id else None)
            essay = Essay(given_id or name, "", name=name, origin=origin)
        else:
            # A table or a platform says more of a student than a file's name does.
            telling = min(
                standing.submissions, key=lambda s: (s.is_joined, not s.essay.origin.cells, -s.id)
            )
            essay = telling.essay
        students[standing.stored.id] = essay
    return students


def name_essay(store: Store, number: int, essay: int, given_id: str, name: str) -> None:
    """Give an essay's student the id and the name by which a gradebook knows them."""
    if not (given_id or name):
        raise InputError("Give the student's name, their id, or both.")
    with store.writing() as db:
        assignment, essays = _class_to_change(db, number)
        student = db.essay(assignment, essay).student
        db.name_student(student, given_id, name)
        _after_moving(db, assignment, [stored for stored in essays if stored.student == student])


def join_essay(store: Store, number: int, essay: int, whose: str) -> None:
    """Make an essay one more submission of the student who has this name or id."""
    with store.writing() as db:
        assignment, essays = _class_to_change(db, number)
        moved, wanted = db.essay(assignment, essay), name_key(whose)
        others = [stored for stored in essays if stored.student != moved.student]
        students = {s.student for s in others if name_key(label_of(s)) == wanted} or {
            stored.student
            for stored in others
            if name_key(stored.essay.id) == wanted or spellings(stored.who) & spellings(whose)
        }
        if len(students) != 1:
            many = "More than one" if students else "No other"
            raise InputError(f"{many} student here has that name or id. Pick one from the list.")
        db.move_essay(essay, students.pop(), is_joined=True)
        _after_moving(db, assignment, [moved])
        db.add_entries(assignment, inherited_codes(db, assignment, {essay}))


def part_essay(store: Store, number: int, essay: int) -> None:
    """Give an essay a student of its own, since it is not by the writer of the others."""
    with store.writing() as db:
        assignment, essays = _class_to_change(db, number)
        moved = db.essay(assignment, essay)
        if sum(stored.student == moved.student for stored in essays) > 1:
            student = db.add_student(number, replace(moved.essay, student=secrets.token_hex(8)))
            db.move_essay(essay, student, is_joined=False)
            _after_moving(db, assignment, [moved])


def label_of(stored: StoredEssay) -> str:
    """Name an essay's student in a list, so that namesakes differ."""
    return f"{stored.who} (essay {stored.id})"


def _class_to_change(db: Transaction, number: int) -> tuple[Assignment, list[StoredEssay]]:
    assignment = db.assignment(number)
    assignment.check_unfinished()
    assignment.check_whole()
    return assignment, db.essays(assignment, brief=True)


def _after_moving(db: Transaction, assignment: Assignment, moved: Sequence[StoredEssay]) -> None:
    """Take back what gradebooks gave these essays, which may have been another student's."""
    uploads = db.uploads(assignment.id)
    books = [upload for upload in uploads if upload.preview and upload.preview.kind == "gradebook"]
    db.add_entries(assignment, withdrawals(moved, books))
    tables = [upload for upload in uploads if upload.preview and upload.preview.kind == "marks"]
    for question in db.questions(assignment.id) if tables else ():
        answers = db.essays(question, db.answers_in([stored.id for stored in moved]), brief=True)
        db.add_entries(question, withdrawals(answers, tables))
    db.unlist_students(assignment.id)
    note_students_changed(db, assignment.id)
