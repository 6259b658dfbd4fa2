"""Groups of like answers, which the teacher reads together and marks at once."""

from collections import Counter, defaultdict
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from aes_lightning.errors import InputError
from aes_lightning.workbench.ledger import Entry, Grades, as_written, merged, total_of
from aes_lightning.workbench.records import Assignment, ConflictError, StoredEssay
from aes_lightning.workbench.setup import MAX_COMMENT, MAX_ESSAYS, Setup, Typed
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction


class Group(NamedTuple):
    """Like answers, of which two or more wait for a grade."""

    id: int
    waiting: list[int]
    given: Counter[str]
    """The main grades that the teacher has given to others of the group."""


class GroupMarking(BaseModel):
    """What the form beside a group sends."""

    answers: Annotated[dict[int, int], Field(max_length=MAX_ESSAYS)]
    """The answers that were left in the group, each with its version as the page showed it."""
    grade: dict[str, Typed]
    comment: Annotated[Typed, Field(max_length=MAX_COMMENT)] = ""


def groups_to_mark(db: Transaction, assignment: Assignment) -> list[Group]:
    """List the groups, the largest first. Marking some of one does not change their order."""
    members = defaultdict(list)
    for stored in db.essays(assignment, db.grouped(assignment.id), brief=True):
        members[stored.alike or 0].append(stored)
    main, groups = assignment.setup.main.name, []
    for first in sorted(members, key=lambda first: (-len(members[first]), first)):
        waiting = [stored.id for stored in members[first] if _may_go_with_group(stored)]
        given = Counter(stored.written[main] for stored in members[first] if stored.is_graded)
        if len(waiting) > 1:
            groups.append(Group(first, waiting, given))
    return groups


def mark_group(store: Store, number: int, marking: GroupMarking) -> None:
    """Give these answers one grade: all or none of them, and only once if it is sent twice."""
    with store.writing() as db:
        assignment = db.assignment(number)
        assignment.check_markable()
        if not marking.answers:
            raise InputError("Every answer has been taken out. Tick some, or skip the group.")
        entry = Entry(
            "grade", grades=_grades_of(marking, assignment.setup), comment=marking.comment
        )
        answers = db.essays(assignment, list(marking.answers), brief=True)
        if answers and all(_has_just_had(stored, entry, marking) for stored in answers):
            return
        as_shown = {s.id: s.version for s in answers if _may_go_with_group(s)}
        if as_shown != marking.answers or not as_shown.keys() <= set(db.grouped(number)):
            raise ConflictError(
                "Not saved: some of these answers have been marked or changed since this page was "
                "opened. Reload it to see the group as it is now."
            )
        entry = entry._replace(batch=db.new_batch())
        db.add_entries(assignment, ((stored.id, entry) for stored in answers))
        db.note_change(number)


def undo_group(db: Transaction, assignment: Assignment, batch: int) -> None:
    """Take back a group's grade from each answer that has not been marked again since."""
    db.add_entries(assignment, ((s.id, Entry("undo")) for s in marked_with(db, assignment, batch)))
    db.note_change(assignment.id)


def marked_with(db: Transaction, assignment: Assignment, batch: int) -> list[StoredEssay]:
    """List the answers whose last marking is this one of a group."""
    answers = db.essays(assignment, db.in_batch(batch), brief=True)
    return [s for s in answers if s.marks.last_marking and s.marks.last_marking.batch == batch]


def _may_go_with_group(stored: StoredEssay) -> bool:
    """Tell whether it has no grade or comment to lose, and no concern that needs it read alone."""
    marks = stored.marks
    is_untouched = not (marks.decision or marks.grades or marks.kept or marks.code or marks.comment)
    return is_untouched and not stored.concerns


def _has_just_had(stored: StoredEssay, entry: Entry, marking: GroupMarking) -> bool:
    is_next_version = stored.marks.is_by_group and stored.version == marking.answers[stored.id] + 1
    is_same = (stored.written, stored.marks.comment) == (as_written(entry.grades), entry.comment)
    return is_next_version and is_same


def _grades_of(marking: GroupMarking, setup: Setup) -> Grades:
    grades, rubric = setup.read_grades(marking.grade), setup.rubric
    for trait in rubric.summed or [rubric.main]:
        if trait.name not in as_written(grades):
            raise InputError(f"Choose a grade for {trait.name} first.")
    total = total_of(rubric, grades, "person")
    return merged(rubric.names, grades, [total] if total else [])
