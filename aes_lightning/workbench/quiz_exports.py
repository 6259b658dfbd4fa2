"""What a quiz's export holds, for the teacher to check before it is added."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.core.rubric import Question
from aes_lightning.errors import ChoiceError, InputError, Notes
from aes_lightning.intake.outline import shortened
from aes_lightning.intake.quiz import Quiz, QuizQuestion, read_quiz
from aes_lightning.io.rows import Table
from aes_lightning.workbench.records import Assignment, Preview, QuizColumn, Staged
from aes_lightning.workbench.setup import MAX_MODEL_ANSWER, MAX_TASK, check_answers, check_size

ROUNDING = 0.0051
"""How far a file's mark may be from its step. Platforms write a third as 0.33."""
_PARTS_OF_A_MARK = (1, 2, 3, 4, 5, 6, 8, 10, 12, 20, 100)
_EXAMPLES = 3


def preview_quiz(
    table: Table,
    preview: Preview,
    assignment: Assignment,
    questions: Sequence[Assignment],
    earlier: Sequence[QuizColumn],
) -> list[Staged]:
    """Read a table as a quiz's export, if it is one, and give its responses and their answers.

    `earlier` are the columns of the exports that the quiz's `questions` have had.
    """
    picks, known = preview.picks, _known(questions, earlier)
    if picks.as_quiz is None:
        picks.as_quiz = _is_export(table, preview, assignment, list(known))
    if not picks.as_quiz:
        return []
    picks.sheet, preview.kind = table.sheet, "quiz"
    try:
        quiz = read_quiz(table, picks.zeros, picks.id or None, list(known))
    except ChoiceError as error:
        if error.choice.role != "zeros":
            raise
        preview.zeros = 1
        raise InputError(
            "Some answers have a mark, and others have 0, which this platform also shows for an "
            "answer that nobody has marked. Say above what the zeros are."
        ) from None
    if quiz is None:
        raise InputError(
            "No quiz of several questions was found in this table. It needs a column, or a row, "
            "for each question. For a single question, start an assignment."
        )
    ids = {question.name: number for question, number in known.items()}
    by_question = defaultdict(list)
    for answer in quiz.answers:
        by_question[answer.prompt].append(answer)
    left_out = {column.task for column in earlier if not column.is_question}
    for question in quiz.questions:
        column = _column_of(question, by_question[question.name])
        column.question = ids.get(question.name)
        column.is_question = column.question is not None or column.task not in left_out - {""}
        preview.questions.append(column)
    check_answers(len(quiz.answers))
    check_size(len({a.student for a in quiz.answers}), sum(len(a.text) for a in quiz.answers))
    return list(_staged(quiz))


def _known(
    questions: Sequence[Assignment], earlier: Sequence[QuizColumn]
) -> dict[QuizQuestion, int]:
    """Give each question as its last export had it, since the teacher may have reworded it."""
    columns = {column.question: column for column in earlier if column.is_question}
    known = {}
    for question in questions:
        here = QuizColumn(name=question.setup.name, task=question.setup.task)
        asked = columns.get(question.id, here)
        known[QuizQuestion(asked.name, Question(asked.task), None, asked.is_marked)] = question.id
    return known


def _is_export(
    table: Table, preview: Preview, assignment: Assignment, known: Sequence[QuizQuestion]
) -> bool | None:
    """Guess whether the teacher means it as a quiz. None is for a table that cannot be one."""
    if table.export.is_imported:
        return False if assignment.is_quiz else None
    if assignment.is_quiz and not known:
        return True
    try:
        found = read_quiz(replace(table, notes=Notes()), "ungraded", None, known)
    except InputError:
        found = None
    if assignment.is_quiz:
        # A gradebook may have long headings too, but it has no words under them.
        return found is not None and any(char.isalpha() for a in found.answers for char in a.text)
    setup = assignment.setup
    is_for_essays = len(setup.criteria) > 1 or setup.has_levels or preview.picks.text is not None
    return None if found is None else not (is_for_essays or setup.model_answer)


def _column_of(question: QuizQuestion, answers: Sequence[Essay]) -> QuizColumn:
    written = [answer for answer in answers if answer.text]
    marks = {value for answer in answers if (value := answer.grades[0].value) is not None}
    asked = question.question
    # A platform gives the right choice full marks.
    high = question.highest or (max(marks, default=None) if question.is_marked else None)
    lines = [*asked.model_answers, *(f"{point.text} ({point.marks:g})" for point in asked.points)]
    return QuizColumn(
        name=question.name,
        task=asked.task[:MAX_TASK],
        high=high,
        step=_step_of([*marks, high or 0, *(point.marks for point in asked.points)]),
        model_answer="\n".join(lines)[:MAX_MODEL_ANSWER],
        out_of=question.highest,
        is_marked=question.is_marked,
        written=len(written),
        marked=sum(answer.grades[0].value is not None for answer in written),
        examples=list(dict.fromkeys(shortened(answer.text) for answer in written))[:_EXAMPLES],
    )


def _step_of(marks: Sequence[float]) -> float:
    """Find the largest part of a mark that all of these are made of."""
    return 1 / next(
        parts
        for parts in _PARTS_OF_A_MARK
        if all(abs(round(mark * parts) / parts - mark) <= ROUNDING for mark in marks)
    )


def _staged(quiz: Quiz) -> Iterator[Staged]:
    """Give each response and then its answers, whose prompts are the places of their columns."""
    by_student: dict[str, dict[str, Essay]] = defaultdict(dict)
    for answer in quiz.answers:
        by_student[answer.student][answer.prompt] = answer
    is_drawn = quiz.per_student < len(quiz.questions)
    for row, answers in enumerate(by_student.values()):
        blank = replace(next(iter(answers.values())), text="", grades=(), prompt=ONLY_PROMPT)
        yield Staged(blank)
        for index, question in enumerate(quiz.questions):
            if question.name in answers or not is_drawn:
                answer = answers.get(question.name, blank)
                # Only the response need keep the whole row.
                origin = replace(answer.origin, cells={}, id_column=None)
                yield Staged(replace(answer, prompt=str(index), origin=origin), row)
