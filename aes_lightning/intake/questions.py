"""Answers by their questions: from a quiz's exports, or from a table with model answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from aes_lightning.core.essay import ONLY_PROMPT, Essay, Grade
from aes_lightning.core.rubric import Rubric
from aes_lightning.errors import Choice, ChoiceError, InputError, Notes
from aes_lightning.intake.columns import Columns, named_column, prompt_column
from aes_lightning.intake.grade_column import maxima_in
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.intake.grades import is_blank, plain_number
from aes_lightning.intake.model_answers import read_model_answers
from aes_lightning.intake.quiz import DRAWN, Quiz, QuizQuestion, read_quiz, without_other_attempts
from aes_lightning.intake.quiz_columns import marks_columns
from aes_lightning.intake.quiz_marks import MARK, looks_marked, read_mark, with_plain_mark
from aes_lightning.intake.quiz_zeros import Zeros
from aes_lightning.intake.reader import Input, is_table, read_graded
from aes_lightning.intake.tables import Intake
from aes_lightning.io.headers import QUESTION_TEXT
from aes_lightning.io.platforms import matches
from aes_lightning.io.rows import RowCells, Table
from aes_lightning.io.tables import read_table
from aes_lightning.text.phrases import counted, listed, name_key, quoted
from aes_lightning.text.words import count_words

# More different cells than this are not one question's model answers.
_MOST_MODEL_ANSWERS = 20
_SHORTEST_TASK = 3


def read_questions(
    inputs: Sequence[Input],
    names: Columns,
    notes: Notes,
    zeros: Zeros | None = None,
    gradebook: Path | None = None,
    rubric: Rubric | None = None,
) -> Quiz:
    """Read graded essays as `read_graded` does, and their questions if the files have any."""
    if rubric is None and may_be_exports(inputs, names):
        if len(inputs) == 1:
            inputs = [_table(inputs[0], names, notes)]  # So that it is read only once.
        if quiz := read_exports(inputs, names, notes, zeros, gradebook):
            return quiz
    intake = read_graded(inputs, names, notes, gradebook, rubric)
    if names.model_answer is None:
        return Quiz([], intake, 0)
    questions = _questions_in(intake, names, notes)
    if len(questions) > 1 and not intake.traits:
        essays = [replace(essay, grades=(Grade(MARK, None),)) for essay in intake.essays]
        intake = intake._replace(essays=essays, traits=(MARK,))
    return Quiz(questions, intake, len(questions))


def as_quiz(intake: Intake, known: Sequence[QuizQuestion]) -> Quiz:
    """Take essays for the answers to the questions that their prompts name."""
    questions = {name_key(question.name): question for question in known}
    essays = []
    for essay in intake.essays:
        question = questions.setdefault(name_key(essay.prompt), QuizQuestion(essay.prompt))
        essays.append(replace(essay, prompt=question.name))
    asked = [questions[name_key(p)] for p in dict.fromkeys(e.prompt for e in essays) if p]
    return Quiz(asked, intake._replace(essays=essays), len(asked))


def may_be_exports(inputs: Sequence[Input], names: Columns) -> bool:
    """Tell whether they are tables whose columns the user has left to be found."""
    is_named = names._replace(id=None, sheet=None) != Columns()
    return not is_named and all(is_table(source, names) for source in inputs)


def read_exports(
    inputs: Sequence[Input],
    names: Columns,
    notes: Notes,
    zeros: Zeros | None = None,
    gradebook: Path | None = None,
    known: Sequence[QuizQuestion] = (),
    *,
    is_meant: bool = False,
) -> Quiz | None:
    """Read one quiz from its tables, as of several classes. Give None if the first is no quiz.

    The marks in a `gradebook` fill those that the tables lack.
    """
    quizzes: list[Quiz] = []
    questions: dict[str, QuizQuestion] = {}
    for source in inputs:
        table = _table(source, names, Notes())
        table = replace(table, notes=Notes(table.notes if table is not source else ()))
        so_far = list(({question.name: question for question in known} | questions).values())
        quiz = read_quiz(table, zeros, names.id, so_far, is_meant=is_meant)
        if quiz is None:
            if quizzes:
                raise InputError(f"{quizzes[0].intake.source} is a quiz, and {table.name} is not.")
            return None
        notes += table.notes
        quizzes.append(quiz)
        questions |= {q.name: q for q in quiz.questions if q.name not in questions}
    files = listed(quiz.intake.source for quiz in quizzes)
    intake = Intake(files, [each for quiz in quizzes for each in quiz.answers], (MARK,), (), files)
    per_student = max(quiz.per_student for quiz in quizzes)
    whole = quizzes[0]._replace(
        questions=list(questions.values()),
        intake=intake,
        per_student=per_student,
        earlier=[each for quiz in quizzes for each in quiz.earlier],
        without_marks=[each for quiz in quizzes for each in quiz.without_marks],
        is_drawn=any(quiz.is_drawn for quiz in quizzes),
    )
    if gradebook is None:
        return whole
    return _with_marks_from(Gradebook.open(gradebook, names, notes, essays_have_table=True), whole)


def _with_marks_from(book: Gradebook, quiz: Quiz) -> Quiz:
    """Fill in the marks from a table with a column for each question, as Moodle's grades have."""
    if quiz.is_drawn:
        raise InputError(f"{book.table.name}: {DRAWN}")
    book = book.with_table(table := without_other_attempts(book.table, quiz.answers))
    columns = marks_columns(table, [(q.name, q.question.task) for q in quiz.questions])
    if all(column is None for column in columns):
        raise InputError(
            f"{table.name} has no column of marks for any question. Head each with its question's "
            f"name: {listed(question.name for question in quiz.questions)}."
        )
    questions, answers = [], []
    for question, column in zip(quiz.questions, columns, strict=True):
        its = [answer for answer in quiz.answers if answer.prompt == question.name]
        if column is not None:
            heading, matched = table.columns[column], book.match(its)
            if unmatched := matched.unmatched(its):
                table.notes.warn(f"{table.name} has no sure match for {listed(unmatched, 20)}.")
            for index, row in ((i, table.rows[row]) for i, row in matched.rows.items()):
                grade, _ = read_mark(row.get(column), f"{table.place(row)}: {heading}")
                if not its[index].grades[0].written:
                    its[index] = with_plain_mark(replace(its[index], grades=(grade,)))
            highest = max(map(plain_number, maxima_in(heading)), default=question.highest)
            is_marked = question.is_marked or looks_marked(its)
            question = replace(question, highest=highest, is_marked=is_marked)
        questions.append(question)
        answers += its
    return quiz._replace(questions=questions, intake=quiz.intake._replace(essays=answers))


def by_question(intake: Intake) -> dict[str, Intake]:
    """Divide what was read by its prompts. The gradebook's spare rows go with the first."""
    indices = defaultdict(list)
    for index, essay in enumerate(intake.essays):
        indices[essay.prompt].append(index)
    return {
        prompt: intake._replace(
            essays=[intake.essays[index] for index in its],
            unmatched={place for place, index in enumerate(its) if index in intake.unmatched},
            spare=() if number else intake.spare,
        )
        for number, (prompt, its) in enumerate(indices.items())
    }


def _table(source: Input, names: Columns, notes: Notes) -> Table:
    if isinstance(source, Table):
        return source
    return read_table(source, names.sheet, names.in_header, notes)


def _questions_in(intake: Intake, names: Columns, notes: Notes) -> list[QuizQuestion]:
    """Gather each prompt's model answers from its rows, of which any one may have them."""
    assert names.model_answer is not None
    heading = _heading(intake, names.model_answer)
    questions = []
    for prompt, its in by_question(intake).items():
        rows = [essay for essay in its.essays if not essay.origin.is_total]
        if not (prompt and rows):
            continue
        cells = Counter(_cells(rows, heading))
        if prompt == ONLY_PROMPT and len(cells) > 1 and _are_to_several(rows, cells):
            raise ChoiceError(
                f"{intake.source} has {len(cells):,} different model answers. If they are to one "
                "question, put them in one cell, a line for each. Otherwise name the column of "
                "questions",
                Choice("prompt", tuple(rows[0].origin.cells)),
            )
        if len(cells) > _MOST_MODEL_ANSWERS:
            raise InputError(
                f"{intake.source}: {quoted(heading)} has {len(cells):,} different cells for one "
                f"question, from {rows[0].place} on. Check that it is the column of model answers."
            )
        question = replace(read_model_answers(cells), task=_task_in(rows, names))
        questions.append(QuizQuestion(prompt, question))
    if lacking := [each.name for each in questions if not each.question.has_answer]:
        which = f" for {counted(len(lacking), 'question')} ({listed(lacking)})"
        notes.warn(
            f"{intake.source}: {quoted(heading)} has no model answer"
            f"{'' if lacking == [ONLY_PROMPT] else which}, so only the grades are learned from."
        )
    return questions


def _are_to_several(rows: Sequence[Essay], model_answers: Counter[str]) -> bool:
    """Tell whether different model answers seem to belong to different questions."""
    prompts = prompt_column(rows[0].origin.cells)
    has_several = prompts is not None and len(set(_cells(rows, prompts))) > 1
    return has_several or max(model_answers.values()) > 1


def _heading(intake: Intake, name: str) -> str:
    """Spell the column of model answers as the first table that has it does."""
    layouts = (e.origin.cells for e in intake.essays if isinstance(e.origin.cells, RowCells))
    for columns in {id(cells.columns): cells.columns for cells in layouts}.values():
        at = {column: heading for heading, column in columns.items()}
        table = Table(intake.source, "row", [at.get(c, "") for c in range(max(at) + 1)], [])
        try:
            return at[named_column(table, name)]
        except InputError:
            continue
    raise InputError(f"{intake.source} has no table with a column {name!r} of model answers.")


def _cells(essays: Iterable[Essay], heading: str) -> list[str]:
    """List the filled cells of a column, which each table may spell in its own way."""
    spellings: dict[tuple[str, ...], str] = {}
    found = []
    for cells in (essay.origin.cells for essay in essays):
        if (layout := tuple(cells)) not in spellings:
            spellings[layout] = next((h for h in layout if name_key(h) == name_key(heading)), "")
        found.append(cells.get(spellings[layout], ""))
    return [cell for cell in found if not is_blank(cell)]


def _task_in(rows: Sequence[Essay], names: Columns) -> str:
    """Find the question's text, in a column that is called so and says the same in each row."""
    headings = [h for h in rows[0].origin.cells if matches(QUESTION_TEXT, name_key(h))]
    texts = [set(_cells(rows, heading)) for heading in headings]
    texts.append({rows[0].prompt} if names.prompt else set())
    longest = max((min(cells) for cells in texts if len(cells) == 1), key=len, default="")
    return longest if count_words(longest) >= _SHORTEST_TASK else ""
