"""A student's total for a quiz, which goes out only when every question's mark may."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.results import CONCERN, Result
from aes_lightning.core.rubric import ScoreScale, Trait, total_scale
from aes_lightning.intake.grades import is_blank
from aes_lightning.intake.quiz import Quiz
from aes_lightning.intake.quiz_marks import read_mark
from aes_lightning.scoring.proof import members_for
from aes_lightning.text.phrases import listed, quoted

if TYPE_CHECKING:
    from aes_lightning.scoring.by_prompt import AnyScorer

TOTAL = "total"


def given_mark(answer: Essay) -> Grade | None:
    """Find what a person or the platform gave an answer. A code such as `ABS` has no value."""
    grade = answer.grades[0] if answer.grades else None
    if grade is None or grade.source == "scorer" or is_blank(grade.written):
        return None
    return read_mark(grade.written, answer.place)[0]


def scales_of(quiz: Quiz, scorer: "AnyScorer") -> dict[str, ScoreScale]:
    """Give each question's scale: as its file states it, or the scorer has it, or marks show."""
    given: dict[str, list[float]] = {question.name: [] for question in quiz.questions}
    for answer in quiz.answers:
        if answer.prompt in given and (mark := given_mark(answer)) and mark.value is not None:
            given[answer.prompt].append(mark.value)
    scales = {}
    for question in quiz.questions:
        name, marks = question.name, given[question.name]
        learned = [member.traits[0].scale for member in members_for(scorer, [name])]
        low = min((scale.low for scale in learned), default=0)
        high = question.highest or max([*(s.high for s in learned), *marks, low + 1])
        step = 1 if float(high - low).is_integer() else high - low
        scales[name] = ScoreScale(low, high, step)
    return scales


def total_trait(scales: Sequence[ScoreScale]) -> Trait:
    return Trait(TOTAL, total_scale([Trait("", scale, weight=1) for scale in scales]))


def total_of(
    scored: Sequence[tuple[Essay, Result]], scales: Mapping[str, ScoreScale], questions: int
) -> Grade | str:
    """Add up one student's marks for so many `questions`, or say why the total is held back."""
    if len(scored) < questions:
        answered = {answer.prompt for answer, _ in scored}
        return f"no one row for {listed(name for name in scales if name not in answered)}"
    marks = [_mark_of(answer, result, scales[answer.prompt]) for answer, result in scored]
    pairs = zip(scored, marks, strict=True)
    if held := [f"{answer.prompt} {mark}" for (answer, _), mark in pairs if isinstance(mark, str)]:
        return "; ".join(held)
    grades = [mark for mark in marks if isinstance(mark, Grade)]
    if all("empty" in result.flags for _, result in scored) and not any(g.value for g in grades):
        return "no answer to any question"
    total = Grade(TOTAL, round(sum(grade.value or 0 for grade in grades), 9))
    is_scorers = any(grade.source == "scorer" for grade in grades)
    return replace(total, source="scorer") if is_scorers else total


def _mark_of(answer: Essay, result: Result, scale: ScoreScale) -> Grade | str:
    """Give the mark that counts, or say why there is none that may go out."""
    given = given_mark(answer)
    if given is not None and CONCERN not in result.flags:
        if given.value is None:
            return f"has {quoted(given.written)}"
        return f"has {given.value:g} out of {scale.high:g}" if given.value > scale.high else given
    if answer.origin.doubt:
        return "has cells under no heading"
    if result.flags == ("empty",):
        return Grade(TOTAL, scale.low, "scorer")
    if result.flags or result.score is None:
        return f"flagged: {', '.join((CONCERN,) if given else result.flags)}"
    if result.label and not any(map(str.isdigit, result.label)):
        return f"is graded {quoted(result.label)}, which is no number"
    return Grade(TOTAL, result.score, "scorer")
