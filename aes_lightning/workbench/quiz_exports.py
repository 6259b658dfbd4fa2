"""What a quiz's export holds, for the teacher to check before it is added."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.core.rubric import Question
from aes_lightning.errors import ChoiceError, InputError, Notes
from aes_lightning.intake.grade_column import maxima_in
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.intake.grades import is_blank, plain_number
from aes_lightning.intake.outline import shortened
from aes_lightning.intake.quiz import Quiz, QuizQuestion, read_quiz, without_other_attempts
from aes_lightning.intake.quiz_columns import marks_columns
from aes_lightning.intake.quiz_marks import read_mark
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Table, distinct_names
from aes_lightning.scoring.concerns import find_concerns
from aes_lightning.text.phrases import counted, listed
from aes_lightning.workbench.records import Assignment, Preview, QuizColumn, Staged
from aes_lightning.workbench.setup import (
    MAX_MODEL_ANSWER,
    MAX_TASK,
    Setup,
    check_answers,
    check_size,
)

ROUNDING = 0.0051
"""How far a file's mark may be from its step. Platforms write a third as 0.33."""
_PARTS_OF_A_MARK = (1, 2, 3, 4, 5, 6, 8, 10, 12, 20, 100)
_EXAMPLES = 3


class Context(NamedTuple):
    """What an upload is to be added to."""

    assignment: Assignment
    present: Mapping[int, Essay]
    """The essays so far, which a gradebook's rows are matched to."""
    questions: Sequence[Assignment]
    exports: Sequence[Preview]
    """A quiz's questions, and the exports that it has had."""

    @property
    def columns(self) -> list[QuizColumn]:
        return [column for export in self.exports for column in export.questions]

    @property
    def known(self) -> dict[QuizQuestion, int]:
        """The questions' ids, by what their last export had: the teacher may have reworded them."""
        columns = {column.question: column for column in self.columns if column.is_question}
        known = {}
        for question in self.questions:
            here = QuizColumn(name=question.setup.name, task=question.setup.task)
            its = columns.get(question.id, here)
            known[QuizQuestion(its.name, Question(its.task), None, its.is_marked)] = question.id
        return known


def preview_quiz(file: InputFile, table: Table, preview: Preview, context: Context) -> list[Staged]:
    """Read a table as a quiz's answers, or its marks, if it is that, and give what it holds."""
    picks, assignment, known = preview.picks, context.assignment, context.known
    if picks.as_quiz is False or (picks.as_quiz is None and table.export.is_imported):
        picks.as_quiz = False if assignment.is_quiz else picks.as_quiz
        return []
    guessed = _guess(table, list(known), is_meant=assignment.is_quiz or bool(picks.as_quiz))
    names = {question.name for question in known}
    cells = [a for a in (guessed.answers if guessed else ()) if not is_blank(a.text)]
    worded = {answer.prompt for answer in cells if any(map(str.isalpha, answer.text))}
    marks = {} if worded & names or picks.also else _columns_of_marks(table, context)
    if picks.as_quiz is None and assignment.is_quiz:
        # A gradebook may have long headings too, but it has no words under them.
        has_answers = worded or any(answer.prompt in names for answer in cells)
        picks.as_quiz = bool(has_answers or marks or not known)
    elif picks.as_quiz is None and guessed is not None:
        picks.as_quiz = not _is_for_one_question(assignment.setup) and picks.text is None
    if not picks.as_quiz:
        return []
    picks.sheet = table.sheet
    if marks:
        preview.kind = "marks"
        table = without_other_attempts(table, list(context.present.values()))
        book = Gradebook(file, table, distinct_names(table).get(picks.id or ""))
        return list(_read_marks(book, marks, preview, context))
    preview.kind = "quiz"
    return _read_answers(table, guessed, preview, context)


def _guess(table: Table, known: Sequence[QuizQuestion], *, is_meant: bool) -> Quiz | None:
    """Read it quietly. What is wrong with it is told only if it is meant as a quiz."""
    try:
        return read_quiz(replace(table, notes=Notes()), "ungraded", None, known, is_meant=is_meant)
    except InputError:
        return None


def _is_for_one_question(setup: Setup) -> bool:
    return len(setup.criteria) > 1 or setup.has_levels or bool(setup.model_answer)


def _read_answers(
    table: Table, guessed: Quiz | None, preview: Preview, context: Context
) -> list[Staged]:
    picks, known, headings = preview.picks, context.known, distinct_names(table)
    if picks.also is None:
        picks.also = [heading for export in context.exports for heading in export.picks.also or ()]
    picks.also = [heading for heading in dict.fromkeys(picks.also) if heading in headings]
    preview.spare = list(guessed.other_columns if guessed else preview.outline.columns)
    chosen = [*(guessed.columns if guessed else ()), *picks.also] if picks.also else None
    try:
        quiz = read_quiz(table, picks.zeros, picks.id or None, list(known), chosen, is_meant=True)
    except ChoiceError as error:
        if error.choice.role != "zeros":
            raise
        preview.zeros = 1
        raise InputError(
            "Some answers have a mark, and others have 0, which this platform also shows for an "
            "answer that nobody has marked. Say above what the zeros are."
        ) from None
    if quiz is None:
        raise InputError("No questions were found in this table. Tick their columns above.")
    check_answers(len(quiz.answers))
    check_size(len({a.student for a in quiz.answers}), sum(len(a.text) for a in quiz.answers))
    ids = {question.name: number for question, number in known.items()}
    by_question = defaultdict(list)
    for answer in quiz.answers:
        by_question[answer.prompt].append(answer)
    left_out = {column.task or column.name for column in context.columns if not column.is_question}
    for question in quiz.questions:
        column = _column_of(question, by_question[question.name])
        column.question, column.is_drawn = ids.get(question.name), quiz.is_drawn
        column.is_question = question.name in ids or (column.task or column.name) not in left_out
        preview.questions.append(column)
    for answer, passages in _with_concerns(quiz.without_marks):
        table.notes.warn(
            f"Read this at once, as it may say that someone is at risk. {answer.name or answer.id} "
            f"wrote it under {answer.prompt}, which earns no marks: {' '.join(passages)}"
        )
    return list(_staged(quiz))


def _with_concerns(answers: Sequence[Essay]) -> list[tuple[Essay, tuple[str, ...]]]:
    found = zip(answers, find_concerns(answer.text for answer in answers), strict=True)
    return [(answer, passages) for answer, passages in found if passages]


def _columns_of_marks(table: Table, context: Context) -> dict[int, int]:
    """Find the columns that have marks for the quiz's questions, as Moodle's Grades report does."""
    known = context.known
    # Answers may be numbers too, so a column that an export has had is for reading as it was then.
    earlier = {heading for export in context.exports for heading in export.outline.columns}
    columns = marks_columns(table, [(each.name, each.question.task) for each in known])
    return {
        column: question
        for column, question in zip(columns, known.values(), strict=True)
        if column is not None and table.columns[column] not in earlier
        if any(not is_blank(row.get(column)) for row in table.rows)
    }


def _read_marks(
    book: Gradebook, columns: Mapping[int, int], preview: Preview, context: Context
) -> Iterator[Staged]:
    table, responses, students = book.table, list(context.present), list(context.present.values())
    matches = book.match(students)
    if unmatched := matches.unmatched(students):
        table.notes.warn(f"{table.name} has no sure match for {listed(unmatched, 20)}.")
    rows = {responses[index]: table.rows[row] for index, row in matches.rows.items()}
    for index, (column, question) in enumerate(columns.items()):
        heading, marked = table.columns[column], 0
        for response, row in rows.items():
            mark, _ = read_mark(row.get(column), f"{table.place(row)}: {heading}")
            marked += mark.value is not None
            yield Staged(Essay("", "", (mark,), str(index)), response)
        out_of = max(map(plain_number, maxima_in(heading)), default=None)
        found = QuizColumn(name=heading, question=question, out_of=out_of, marked=marked)
        preview.questions.append(found)
    preview.outcome = f"Marks for {counted(len(rows), 'student')}."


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


def _earlier_to_read(quiz: Quiz) -> Iterator[tuple[str, Essay]]:
    """Give the answers of the attempts that do not count but have a concern, each by its row."""
    places = {answer.place for answer, _ in _with_concerns(quiz.earlier)}
    times = {answer.student: answer.origin.submitted for answer in quiz.answers}
    answers: dict[tuple[str, str], Essay] = {}
    for answer in (answer for answer in quiz.earlier if answer.place in places):
        # An unfinished attempt has no time, and would count if it came in a later export.
        if answer.origin.submitted is None and (last := times.get(answer.student)):
            answer = replace(answer, origin=replace(answer.origin, submitted=last - timedelta(1)))
        if other := answers.get((answer.place, answer.prompt)):
            answer = replace(answer, text=f"{other.text}\n\n{answer.text}")
        answers[answer.place, answer.prompt] = answer
    return ((answer.place, answer) for answer in answers.values())


def _staged(quiz: Quiz) -> Iterator[Staged]:
    """Give each response and then its answers, whose prompts are the places of their columns."""
    by_student: dict[str, dict[str, Essay]] = defaultdict(dict)
    for key, answer in [*_earlier_to_read(quiz), *((a.student, a) for a in quiz.answers)]:
        by_student[key][answer.prompt] = answer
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
