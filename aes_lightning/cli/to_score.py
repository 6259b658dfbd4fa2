"""What `score`, `explain` and `probe` read: a scorer, and the essays or the quiz to put it to."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast, get_args

import aes_lightning
from aes_lightning.cli.options import read_files
from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.errors import InputError, Notes, logged
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.questions import as_quiz, may_be_exports, read_exports
from aes_lightning.intake.quiz import Quiz
from aes_lightning.intake.quiz_zeros import Zeros, settle_zeros
from aes_lightning.intake.reader import read_graded
from aes_lightning.scoring.marking import Marker
from aes_lightning.text.phrases import listed


class GivenMarks(NamedTuple):
    """Where a quiz has the marks that people gave, which only its totals need."""

    column: str | None = None
    gradebook: Path | None = None
    zeros: str | None = None
    into: tuple[Path, str] | None = None
    """The gradebook to fill, and its column."""

    @property
    def are_needed(self) -> bool:
        return self.into is not None

    @property
    def stated_zeros(self) -> Zeros | None:
        if self.zeros not in (None, *get_args(Zeros)):
            raise InputError(f"--zeros is scores or ungraded, and not {self.zeros!r}.")
        return cast(Zeros | None, self.zeros if self.are_needed else self.zeros or "ungraded")


_NO_MARKS = GivenMarks()


def marker_and_essays(
    scorer: Path,
    files: Sequence[Path],
    names: Columns,
    prompt_name: str | None,
    device: str,
    marks: GivenMarks = _NO_MARKS,
) -> tuple[Marker, list[Essay], Quiz | None]:
    """Open the scorer and read the essays, which for a quiz's scorer are the quiz's answers."""
    if names.prompt is not None and prompt_name is not None:
        raise InputError("--prompt names a column and --prompt-name a prompt. Give one of them.")
    marker = Marker(aes_lightning.load(scorer, device=device))
    if prompt_name is not None or not marker.is_for_quiz:
        essays = read_files(files, names)
        if prompt_name is not None:
            essays = [replace(essay, prompt=prompt_name) for essay in essays]
        elif names.prompt is None and marker.scorer.needs_prompt:
            raise _no_prompt(marker)
        whole = None if prompt_name else _for_whole_quiz(marker, essays, files, names, marks)
        if whole is None:
            if marks.column or marks.gradebook or marks.zeros:
                raise InputError("--score, --grades and --zeros are for a whole quiz's totals.")
            return marker, essays, None
        marker = whole
    with logged(Notes()) as notes:
        quiz = _read_quiz(files, names, marks, marker, notes)
    asked = {question.name for question in quiz.questions}
    lacking = [question.name for question in marker.questions if question.name not in asked]
    if marks.are_needed and lacking and quiz.per_student == len(asked):
        raise InputError(
            f"{quiz.intake.source} has no answers to {listed(lacking)}, or words them otherwise "
            "than the scorer learned them, so it gives no totals."
        )
    return marker.for_questions(quiz.questions), quiz.answers, quiz


def _for_whole_quiz(
    marker: Marker,
    essays: Sequence[Essay],
    files: Sequence[Path],
    names: Columns,
    marks: GivenMarks,
) -> Marker | None:
    """Make a quiz's marker, if the essays answer one question and the gradebook takes the total."""
    # These load torch, which the other verbs don't wait for.
    from aes_lightning.cli.into_gradebook import takes_one_questions_marks
    from aes_lightning.scoring.by_question import ByQuestion
    from aes_lightning.scoring.scorer import Scorer

    scorer = marker.scorer
    if marks.into is None or not isinstance(scorer, Scorer) or not may_be_exports(files, names):
        return None
    try:
        quiz = read_exports(files, names, Notes(), "ungraded", marks.gradebook, is_meant=True)
    except InputError:
        return None
    if quiz is None or list(scorer.prompts) != [ONLY_PROMPT]:
        return None
    texts, trait = {(essay.place, essay.text) for essay in essays}, scorer.traits[0]
    others = {answer.prompt for answer in quiz.answers if (answer.place, answer.text) not in texts}
    marked = {answer.prompt for answer in quiz.answers if answer.grades[0].value}
    marked |= {question.name for question in quiz.questions if question.highest}
    its = [question for question in quiz.questions if question.name not in others]
    if len(its) != 1 or not others & marked or its[0].highest not in (None, trait.scale.high):
        return None
    if takes_one_questions_marks(*marks.into, trait, files, names):
        return None
    member = replace(scorer, prompts=[its[0].name])
    return Marker(ByQuestion([member], its, {}).with_questions(quiz.questions))


def _read_quiz(
    files: Sequence[Path], names: Columns, marks: GivenMarks, marker: Marker, notes: Notes
) -> Quiz:
    zeros = marks.stated_zeros
    if names.prompt is None:
        if marks.column is None and may_be_exports(files, names):
            known = marker.questions
            quiz = read_exports(files, names, notes, zeros, marks.gradebook, known)
            if marker.knows(quiz):
                return quiz
        raise _no_prompt(marker)
    scores = [marks.column] if marks.column else None if marks.are_needed else ()
    intake = read_graded(files, names._replace(score=scores), notes, marks.gradebook)
    return as_quiz(settle_zeros(intake, zeros), marker.questions)


def _no_prompt(marker: Marker) -> InputError:
    return InputError(
        "This scorer differs by prompt. Name the column of prompts with --prompt, or the "
        f"prompt of every essay with --prompt-name. It has: {listed(marker.scorer.prompts, 10)}."
    )
