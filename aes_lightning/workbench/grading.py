"""Which essay comes next, and the teacher's grading it, taking that back, or having it count."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from aes_lightning.errors import InputError
from aes_lightning.training.first_essays import FIRST_ESSAYS, first_to_grade
from aes_lightning.workbench.groups import undo_group
from aes_lightning.workbench.ledger import (
    Entry,
    Grades,
    Marks,
    as_written,
    merged,
    replay,
    total_of,
)
from aes_lightning.workbench.records import Assignment, ConflictError, StoredEssay, concern_key
from aes_lightning.workbench.setup import MAX_COMMENT, Setup, Typed
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction

Seen = Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=50_000)]


class Marking(BaseModel):
    """What the form beside an essay sends."""

    version: int
    """The essay's version, as the page showed it."""
    place: Literal["blind", "review"]
    action: Literal["grade", "accept", "no_grade", "clear"] = "grade"
    """`no_grade` skips an essay, or in review leaves it blank. `clear` leaves it to the scorer,
    and `accept` keeps the scorer's main grade."""
    grade: dict[str, Typed] = {}
    """What was typed for each trait. One that is left out keeps the teacher's grade."""
    scorers: dict[str, Typed] = {}
    """The scorer's grades that the page showed, which are kept where nothing was typed."""
    seen: Seen = []
    """The keys of the reasons to read it that the page showed."""
    comment: Annotated[Typed, Field(max_length=MAX_COMMENT)] = ""


def next_to_grade(db: Transaction, number: int) -> int | None:
    """Offer first a few essays from all over the class, and then the rest in a random order.

    Until the scorer has ranked them, their lengths stand in.
    """
    if db.counts(number).teaching < FIRST_ESSAYS and (rows := db.ranking(number)):
        essays, ranking, is_graded, is_waiting = zip(*rows, strict=True)
        graded = {index for index in range(len(rows)) if is_graded[index]}
        passed_over = {index for index in range(len(rows)) if not is_waiting[index]} - graded
        if first := first_to_grade(ranking, graded, passed_over):
            return int(essays[first[0]])
    return db.next_at_random(number)


def save_marking(store: Store, number: int, essay: int, marking: Marking) -> int:
    """Save a marking, only once if it is sent twice, and give the essay's new version."""
    with store.writing() as db:
        assignment = db.assignment(number)
        assignment.check_markable()
        old = db.essay(assignment, essay)
        entry = _entry_of(marking, old, assignment.setup)
        history = db.ledger(assignment, [essay]).get(essay, [])
        if _gist(replay([*history, entry], assignment.setup.rubric)) == _gist(old.marks):
            return old.version
        if marking.version != old.version:
            raise ConflictError(_change_elsewhere(old), old.version)
        return _add_entry(db, assignment, old, entry).version


def undo_marking(store: Store, number: int, essay: int, version: int) -> None:
    """Take back the essay's last marking, or its whole group's, only once if sent twice."""
    with store.writing() as db:
        assignment = db.assignment(number)
        assignment.check_unfinished()
        old = db.essay(assignment, essay)
        if (
            old.version == version + 1
            and db.ledger(assignment, [essay])[essay][-1].action == "undo"
        ):
            return
        if old.version != version or old.marks.last_marking is None:
            raise ConflictError("That essay has been changed since, so this cannot be undone.")
        if batch := old.marks.last_marking.batch:
            undo_group(db, assignment, batch)
        else:
            _add_entry(db, assignment, old, Entry("undo", saw_scorer=old.marks.saw_scorer))


def choose_submission(store: Store, number: int, essay: int) -> None:
    """Have this one of a student's submissions count, and not the latest."""
    with store.writing() as db:
        assignment = db.assignment(number)
        assignment.check_unfinished()
        assignment.check_whole()
        db.choose_submission(db.essay(assignment, essay))


def _entry_of(marking: Marking, old: StoredEssay, setup: Setup) -> Entry:
    in_review, main = marking.place == "review", setup.main.name
    # Once the scorer's grade has been seen, no later grade is blind.
    saw_scorer = in_review or old.marks.saw_scorer
    # Grading an essay by itself shows no other reason to read it.
    shown = marking.seen if in_review else set(marking.seen) & set(map(concern_key, old.concerns))
    entry = Entry(
        marking.action, comment=marking.comment, saw_scorer=saw_scorer, seen=tuple(sorted(shown))
    )
    if marking.action == "clear":
        return entry
    if marking.action == "no_grade":
        return entry if in_review else entry._replace(action="skip", seen=())
    typed = setup.read_grades(old.written | marking.grade)
    scorers = setup.read_grades(marking.scorers) if in_review else ()
    typed = _with_total(setup, typed, scorers)
    grades = merged(setup.rubric.names, (replace(g, source="scorer") for g in scorers), typed)
    if main in as_written(typed):
        is_kept = saw_scorer and as_written(typed) == old.written
        return entry._replace(action="confirm" if is_kept else "grade", grades=grades)
    if marking.action == "accept" and main in as_written(grades) and not old.is_graded:
        return entry._replace(grades=grades)
    raise InputError(f"Choose a grade for {(*setup.rubric.summed, setup.main)[0].name} first.")


def _with_total(setup: Setup, typed: Grades, scorers: Grades) -> Grades:
    """Work out the main grade, where it is a sum and the teacher has graded any of its criteria."""
    summed = [trait.name for trait in setup.rubric.summed]
    if as_written(typed).keys().isdisjoint(summed):
        return typed
    if (total := total_of(setup.rubric, (*scorers, *typed), "person")) is None:
        missing = next(name for name in summed if name not in as_written((*scorers, *typed)))
        raise InputError(f"Choose a grade for {missing} first.")
    return merged(setup.rubric.names, typed, [total])


def _gist(marks: Marks) -> tuple[Any, ...]:
    """Give what the marks say, apart from when it was said."""
    grades = [(grade.trait, grade.written, grade.source) for grade in (*marks.grades, *marks.kept)]
    decided = marks.decision and marks.decision.action
    return decided, grades, marks.comment, marks.code, marks.seen, marks.saw_scorer


def _change_elsewhere(stored: StoredEssay) -> str:
    now = ", ".join(f"{trait} {grade}" for trait, grade in stored.written.items()) or "no grade"
    if stored.marks.comment:
        now += f", with the comment \u201c{stored.marks.comment}\u201d"
    return f"Not saved: this essay was changed in another tab. It now has {now}."


def _add_entry(
    db: Transaction, assignment: Assignment, old: StoredEssay, entry: Entry
) -> StoredEssay:
    """Add an entry, have the scorer learn again if it changed a grade, and give the essay anew."""
    db.add_entries(assignment, [(old.id, entry)])
    new = db.essay(assignment, old.id)
    blind_before, blind_now = (as_written(stored.marks.blind_grades) for stored in (old, new))
    teaches = as_written(new.teaching) != as_written(old.teaching)
    if new.is_in_pool != old.is_in_pool:
        db.note_change(assignment.id, of_essays=True)
    elif blind_now != blind_before or (teaches and not _decides(assignment)):
        db.note_change(assignment.id)
    elif teaches:
        db.put_off_learning(assignment.id)
    return new


def _decides(assignment: Assignment) -> bool:
    """Tell whether the scorer passes and fails essays, which each fit would do afresh."""
    learning, has_mark = assignment.learning, bool(assignment.setup.pass_mark)
    return has_mark and assignment.is_proven and learning is not None and not learning.pass_obstacle
