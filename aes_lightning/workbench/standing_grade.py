"""A student's standing grade: which of their submissions counts, and which grade it has.

Every page and download gets its grades from `standing_grades`, and finishing fixes them by `issue`.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple

from aes_lightning.core.essay import Grade
from aes_lightning.core.results import Result
from aes_lightning.core.rubric import Trait
from aes_lightning.intake.filling import graded_by
from aes_lightning.intake.resubmissions import order_submitted
from aes_lightning.workbench.ledger import Entry, Grades, adding_up, as_written, merged
from aes_lightning.workbench.records import Assignment, StoredEssay

Filling = Literal["safe", "all", "none"]
"""Which of the scorer's grades are issued. `safe` is those with no unread reason against them."""


class StandingGrade(NamedTuple):
    """The grade that one submission has."""

    stored: StoredEssay
    counts: bool
    """Whether this is the student's grade, which goes into a gradebook."""
    submissions: Sequence[StoredEssay]
    """All of the student's submissions, in the order in which they were handed in."""
    grades: Grades
    """The traits that have a grade, in the rubric's order."""
    settled: Grades
    """Those of them that only a person can move. The others are the scorer's of the moment."""
    main: Grade | None
    is_draft: bool
    """Whether the others are from an unproven scorer, and so cannot go out."""
    is_held: bool
    """Whether any essay of the student's has a concern that nobody has read."""

    @property
    def written(self) -> dict[str, str]:
        return as_written(self.grades)

    @property
    def is_settled(self) -> bool:
        return len(self.settled) == len(self.grades)

    @property
    def graded_by(self) -> str:
        """Who gave the main grade: `teacher`, `scorer`, `draft`, or nobody."""
        if self.is_draft and self.main is not None and self.main not in self.settled:
            return "draft"
        return graded_by(self.main)


def standing_grades(
    assignment: Assignment, essays: Sequence[StoredEssay], concerned: Collection[StoredEssay] = ()
) -> list[StandingGrade]:
    """Decide each submission's grade, and which one counts for each student.

    `essays` has all the submissions of its students, oldest first, and the answer is in its order.
    In a quiz, `concerned` are the answers to any question that have an unread concern.
    """
    # Which of a student's responses counts is for the quiz to say, so each answer stands alone.
    owner_of = attrgetter("response" if assignment.quiz else "student")
    by_student: dict[int, list[StoredEssay]] = defaultdict(list)
    for stored in essays:
        by_student[owner_of(stored)].append(stored)
    for submissions in by_student.values():
        if len(submissions) > 1:
            order = order_submitted([stored.essay.origin for stored in submissions])
            submissions[:] = [submissions[index] for index in order]
    counting = {_one_that_counts(assignment, theirs).id for theirs in by_student.values()}
    rubric, is_proven = assignment.setup.rubric, assignment.is_proven
    traits = rubric.names
    held = {stored.student for stored in (*essays, *concerned) if stored.unread_concerns}
    standing = []
    for stored in essays:
        is_held = stored.student in held
        settled, offered = _grades_that_stand(assignment, stored, traits, is_held)
        grades = merged(traits, offered, settled) if settled and offered else settled or offered
        if rubric.summed:
            grades = adding_up(rubric, grades)
            settled = tuple(grade for grade in grades if grade.trait in as_written(settled))
        main = grades[0] if grades and grades[0].trait == traits[0] else None
        is_draft = not is_proven and len(grades) > len(settled)
        counts, theirs = stored.id in counting, by_student[owner_of(stored)]
        standing.append(
            StandingGrade(stored, counts, theirs, grades, settled, main, is_draft, is_held)
        )
    return standing


def _one_that_counts(assignment: Assignment, submissions: Sequence[StoredEssay]) -> StoredEssay:
    """Take the last submission that has text, unless the teacher chose another after it came.

    Once the student has been sent a grade, a new submission waits until a person has seen it.
    """
    if len(submissions) == 1:
        return submissions[0]
    issued = [s for s in submissions if s.marks.issued and not s.marks.issued.is_superseded]
    if assignment.finished and issued:
        return issued[-1]
    candidates = [stored for stored in submissions if stored.characters] or submissions[:1]
    if sent := {s.id for s in issued if s.marks.issued and s.marks.issued.grades}:
        candidates = [
            stored
            for stored in submissions
            if stored.id in sent or (stored.characters and _is_seen_to(stored))
        ]
    latest = candidates[-1]
    return next((stored for stored in submissions if stored.chosen_over >= latest.id), latest)


def _is_seen_to(stored: StoredEssay) -> bool:
    marking = stored.marks.last_marking
    return stored.is_graded or (marking is not None and marking.action != "skip")


def _grades_that_stand(
    assignment: Assignment, stored: StoredEssay, traits: Sequence[str], is_held: bool
) -> tuple[Grades, Grades]:
    """Give the settled grades, and those that the scorer offers for the other traits."""
    marks = stored.marks
    if assignment.finished and marks.issued:
        return marks.issued.grades, ()
    if marks.is_left_blank or marks.code:
        return (), ()
    settled = marks.settled(traits)
    if assignment.quiz and not (stored.characters or settled):
        main = assignment.setup.main
        return (Grade(main.name, main.scale.low, "file", main.written(main.scale.low)),), ()
    if len(settled) == len(traits) or is_held:
        return settled, ()
    return settled, scorers_grades(assignment, stored.result)


def with_total(
    quiz: Assignment, response: StandingGrade, answers: Sequence[StandingGrade]
) -> StandingGrade:
    """Give a response to a quiz the sum of its answers' marks, unless its total has been issued."""
    if quiz.finished:
        return response
    grades = total_of_marks(quiz.setup.main, [answer.grades for answer in answers])
    return response._replace(
        grades=grades,
        settled=grades if all(answer.is_settled for answer in answers) else (),
        main=grades[0] if grades else None,
        is_draft=bool(grades) and any(answer.is_draft for answer in answers),
    )


def total_of_marks(total: Trait, marks: Sequence[Grades]) -> Grades:
    """Add up a quiz if every question has a mark. The total is the scorer's if any of those is."""
    values = [grades[0].value for grades in marks if grades and grades[0].value is not None]
    if not marks or len(values) < len(marks):
        return ()
    value = float(total.scale.nearest(sum(values)))
    is_scorers = any(grades[0].source == "scorer" for grades in marks)
    return (Grade(total.name, value, "scorer" if is_scorers else "person", total.written(value)),)


def scorers_grades(assignment: Assignment, result: Result | None) -> Grades:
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


def grades_to_issue(standing: StandingGrade, is_unread: bool, filling: Filling) -> Grades:
    """Give the grades that finishing sends out. `is_unread` is whether a person should read it."""
    is_held_back = standing.is_draft or filling == "none" or (filling == "safe" and is_unread)
    return standing.settled if is_held_back else standing.grades


def issue(standing: StandingGrade, grades: Grades, unread: tuple[str, ...]) -> Entry:
    """Make the entry that records which grades went out, and the reasons that nobody had read."""
    return Entry(
        "issue",
        grades[0].source if grades else "person",
        grades,
        standing.stored.marks.comment,
        saw_scorer=bool(grades) and grades[0].saw_scorer,
        unread=unread,
        is_superseded=not standing.counts,
    )
