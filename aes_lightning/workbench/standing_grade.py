"""A student's standing grade: which of their submissions counts, and which grade it has.

Every page and download gets its grades from `standing_grades`, and finishing fixes them by `issue`.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from aes_lightning.core.essay import Grade
from aes_lightning.core.results import Result
from aes_lightning.intake.gradebook import graded_by
from aes_lightning.workbench.ledger import Entry, as_written
from aes_lightning.workbench.records import Assignment, StoredEssay

Filling = Literal["safe", "all", "none"]
"""Which of the scorer's grades are issued. `safe` is those with no unread reason against them."""


class StandingGrade(NamedTuple):
    """The grade that one submission has."""

    stored: StoredEssay
    counts: bool
    """Whether this is the student's grade, which goes into a gradebook."""
    submissions: Sequence[StoredEssay]
    """All of the student's submissions, oldest first."""
    grades: tuple[Grade, ...]
    """The traits that have a grade, with the main one first."""
    graded_by: str
    """`teacher`, `scorer`, or empty where there is no grade."""

    @property
    def written(self) -> dict[str, str]:
        return as_written(self.grades)


def standing_grades(assignment: Assignment, essays: Sequence[StoredEssay]) -> list[StandingGrade]:
    """Decide each submission's grade, and which one counts for each student.

    `essays` has all the submissions of its students, oldest first, and the answer is in its order.
    """
    by_student = defaultdict(list)
    for stored in essays:
        by_student[stored.student].append(stored)
    counting = {_one_that_counts(submissions).id for submissions in by_student.values()}
    standing = []
    for stored in essays:
        grades, submissions = _grades_that_stand(assignment, stored), by_student[stored.student]
        who = graded_by(grades[0] if grades else None)
        standing.append(StandingGrade(stored, stored.id in counting, submissions, grades, who))
    return standing


def _one_that_counts(submissions: Sequence[StoredEssay]) -> StoredEssay:
    """Take the latest submission that has text, unless the teacher chose another after it came."""
    if len(submissions) == 1:
        return submissions[0]
    latest = next((stored for stored in reversed(submissions) if stored.characters), submissions[0])
    return next((stored for stored in submissions if stored.chosen_over >= latest.id), latest)


def _grades_that_stand(assignment: Assignment, stored: StoredEssay) -> tuple[Grade, ...]:
    """Take what was issued, or else the teacher's decision, or else the scorer's grades."""
    marks = stored.marks
    if assignment.finished and marks.issued:
        return marks.issued.grades
    if marks.decision and not marks.is_skipped:
        return marks.decision.grades
    return scorers_grades(assignment, stored.result)


def scorers_grades(assignment: Assignment, result: Result | None) -> tuple[Grade, ...]:
    """Give a result's scores as grades, whether or not they stand."""
    if result is None or result.score is None:
        return ()
    grades = [_scorers_grade(assignment.setup.main.name, result.score, result.label)]
    for name, trait in result.traits.items():
        if trait.score is not None:
            grades.append(_scorers_grade(name, trait.score, trait.label))
    return tuple(grades)


# A large class has the same few grades thousands of times.
@lru_cache(maxsize=1024)
def _scorers_grade(trait: str, score: float, label: str | None) -> Grade:
    return Grade(trait, score, "scorer", label or f"{score:.12g}")


def issue(standing: StandingGrade, unread: tuple[str, ...], filling: Filling) -> Entry:
    """Make the entry that issues a standing grade, or a blank if the scorer's is held back.

    `unread` are the reasons why a person must read the essay, if nobody has.
    """
    marks = standing.stored.marks
    entry = Entry("issue", comment=marks.comment, unread=unread, is_superseded=not standing.counts)
    is_held_back = filling == "none" or (filling == "safe" and bool(unread))
    if not standing.grades or (standing.graded_by == "scorer" and is_held_back):
        return entry
    main = standing.grades[0]
    return entry._replace(
        source=main.source,
        grades=standing.grades,
        saw_scorer=main.saw_scorer,
        file=marks.decision.file if marks.decision else None,
    )
