"""The ledger of a submission's grades: its entries, and what they add up to.

An entry is never changed or removed. Skipping an essay, undoing and finishing each add one, so the
ledger is the grade's whole history. `standing_grade.py` decides which grade goes out.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from aes_lightning.core.essay import Grade, GradeSource

Action = Literal["grade", "confirm", "skip", "no_grade", "clear", "undo", "code", "issue"]
"""What an entry records.

- `grade`: a file or the teacher gave these grades.
- `confirm`: the teacher saw the scorer's grade, and kept the one that the essay had.
- `skip`: the teacher passed over it while grading, so the scorer's grade may stand.
- `no_grade`: it is to have no grade, not even the scorer's.
- `clear`: the teacher left it to the scorer, as if they had never graded it.
- `undo`: the last entry that is still in force was taken back.
- `code`: its file had a word such as `ABS` in place of the main grade.
- `issue`: finishing the assignment sent out these grades, or none.
"""


class Entry(NamedTuple):
    """One row of the ledger."""

    action: Action
    source: GradeSource = "person"
    grades: tuple[Grade, ...] = ()
    """The traits that were graded, with the main grade first."""
    comment: str = ""
    """The teacher's comment from this entry on."""
    saw_scorer: bool = False
    """Whether the teacher had seen the scorer's grade."""
    file: int | None = None
    """The upload that the grades are from. Version 1 of the store did not keep it."""
    made_at: datetime | None = None
    """The time, which the store fills in. Version 1 did not keep it."""
    unread: tuple[str, ...] = ()
    """For `issue`: the reasons to read the essay, if nobody had."""
    is_superseded: bool = False
    """For `issue`: whether another submission of the student's counted."""


class Marks(NamedTuple):
    """What a submission's entries add up to."""

    decision: Entry | None = None
    """The `grade`, `skip` or `no_grade` that is in force."""
    blind_grades: tuple[Grade, ...] = ()
    """The last grades given without sight of the scorer's. Agreement is measured on these."""
    comment: str = ""
    is_checked: bool = False
    """Whether the teacher has saved it on its page of review, beside the scorer's grade."""
    code: str = ""
    issued: Entry | None = None
    """The latest `issue`."""

    @property
    def grades(self) -> tuple[Grade, ...]:
        """The teacher's grades, whether they were given here or in a file."""
        return self.decision.grades if self.decision else ()

    @property
    def is_skipped(self) -> bool:
        return self.decision is not None and self.decision.action == "skip"

    @property
    def is_left_blank(self) -> bool:
        return self.decision is not None and self.decision.action == "no_grade"


UNMARKED = Marks()


def replay(entries: Iterable[Entry]) -> Marks:
    """Add up one submission's entries, which come oldest first."""
    in_force, issued = [UNMARKED], None
    for entry in entries:
        if entry.action == "issue":
            issued = entry
        elif entry.action == "undo":
            in_force.pop()
        else:
            in_force.append(after(in_force[-1], entry))
    return in_force[-1]._replace(issued=issued) if issued else in_force[-1]


def after(marks: Marks, entry: Entry) -> Marks:
    """Give the marks as they are after an entry, other than an `undo` or an `issue`."""
    match entry.action:
        case "code":
            return marks._replace(code=entry.grades[0].written)
        case "clear":
            return Marks(comment=entry.comment, code=marks.code)
        case "confirm":
            return marks._replace(comment=entry.comment, is_checked=True)
    # The scorer's grade may have swayed the teacher, so agreement keeps to their earlier grades.
    blind_grades = marks.blind_grades if entry.saw_scorer else entry.grades
    return Marks(entry, blind_grades, entry.comment, entry.saw_scorer, marks.code)


def as_written(grades: Iterable[Grade]) -> dict[str, str]:
    """Give each grade as its scale spells it, by the name of its trait."""
    return {grade.trait: grade.written for grade in grades}
