"""A quiz: its questions, and adding an export's answers to them.

The quiz is an assignment that has the files, the students and their responses, and its one grade
is the total. Each question is an assignment under it, which has the answers. So marking, learning
and review are those of any assignment, and so are gradebooks and finishing.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.core.rubric import MAX_CATEGORIES, ScoreScale, Trait, total_step
from aes_lightning.errors import InputError
from aes_lightning.intake.quiz import DRAWN
from aes_lightning.intake.resubmissions import has_only_name
from aes_lightning.text.phrases import counted, listed, quoted
from aes_lightning.workbench.file_grades import grades_to_take
from aes_lightning.workbench.ledger import Entry, Marks
from aes_lightning.workbench.quiz_exports import ROUNDING
from aes_lightning.workbench.records import (
    Assignment,
    ConflictError,
    QuizColumn,
    Staged,
    Upload,
)
from aes_lightning.workbench.review import Line, lines_of
from aes_lightning.workbench.setup import MAX_NAME, Criterion, Setup, check_answers
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction
from aes_lightning.workbench.students import Placed, add_placed, outcome_of, place

_TOTAL, _MARK = "Total", "Mark"


class _Answers(NamedTuple):
    """A column of an export, with its answers by the places of their responses."""

    column: QuizColumn
    essays: dict[int, Essay]


def shared_by_questions(setup: Setup) -> dict[str, Any]:
    """Give the settings that a quiz has for all of its questions."""
    return {"source": setup.source, "model": setup.model, "language": setup.language}


def check_question(setup: Setup) -> None:
    if len(setup.criteria) > 1 or setup.main.labels or setup.pass_mark:
        raise InputError("A question has one mark, which is a number, so that it can be added up.")


def add_up_scales(db: Transaction, quiz: int) -> None:
    """Give a quiz the scale that holds every sum of the marks for a student's questions."""
    marks = {each.id: replace(each.setup.main, weight=1) for each in db.questions(quiz)}
    sets = [[marks[number].scale for number in its] for its in db.questions_set(quiz) or [marks]]
    low = min(sum(scale.low for scale in scales) for scales in sets)
    high = max(sum(scale.high for scale in scales) for scales in sets)
    try:
        scale = ScoreScale(round(low, 9), round(high, 9), total_step(list(marks.values())))
    except InputError:
        raise InputError(
            f"With such small steps the total would have over {MAX_CATEGORIES:,} possible values. "
            "Give the questions rounder steps."
        ) from None
    old = db.assignment(quiz).setup
    new = old.changed(criteria=[Criterion(name=_TOTAL, **vars(scale))], pass_mark="")
    if new.scales != old.scales:
        db.save_setup(quiz, new)
        db.match_again(quiz)


def outcome_of_quiz(
    db: Transaction, quiz: Assignment, columns: Sequence[QuizColumn], found: Sequence[Staged]
) -> str:
    """Say what adding an export would bring, if its columns are as they were guessed."""
    responses, chosen = _unstaged(columns, found)
    return outcome_of(_place(db, quiz, responses, chosen), "response")


def add_export(
    store: Store, db: Transaction, quiz: Assignment, upload: Upload, columns: Sequence[QuizColumn]
) -> str:
    """Add an export's new questions, responses and marks, and say what it brought."""
    if not quiz.is_quiz:
        if db.counts(quiz.id).essays:
            raise ConflictError("This assignment has essays now. Start another for the quiz.")
        db.make_quiz(quiz.id)
        quiz = db.assignment(quiz.id)
    responses, chosen = _unstaged(columns, db.staged(upload.id))
    most_before = max(map(len, db.questions_set(quiz.id)), default=0)
    most = max(Counter(row for answers in chosen for row in answers.essays).values(), default=0)
    _check_columns(store, db, quiz, [answers.column for answers in chosen], most < most_before)
    placed = _place(db, quiz, responses, chosen)
    ids = add_placed(db, quiz, placed)
    for response, its in zip(ids, placed, strict=True):
        db.place_in_upload(upload.id, response, its.essay.origin.row)
    students = {stored.id: stored.student for stored in db.essays(quiz, brief=True)}
    check_answers(len(students) * most)
    if most > most_before and len(ids) < len(students):
        raise InputError(
            "A question can be added only from a file that has everyone's answers, since the "
            "others' totals would lack it."
        )
    taken = 0
    for column, essays in chosen:
        if column.question is None:
            column.question = store.add_assignment(db, _setup_of(column, quiz), quiz=quiz.id)
        question = db.assignment(column.question)
        rows = _add_answers(db, question, {ids[row]: essays[row] for row in essays}, students)
        taken += _take_marks(db, question, upload, column, rows)
    db.settle_responses(quiz.id)
    db.set_paused(quiz, quiz.is_paused)
    add_up_scales(db, quiz.id)
    said = f"{counted(len(chosen), 'question')}. {outcome_of(placed, 'response')}"
    return f"{said} {counted(taken, 'mark')} taken from it." if taken else said


def add_marks(
    db: Transaction, quiz: Assignment, upload: Upload, columns: Sequence[QuizColumn]
) -> str:
    """Take the marks of a table that has no answers, and say how many there were."""
    exports = (each.preview for each in db.uploads(quiz.id) if each.state == "added")
    is_drawn = any(column.is_drawn for each in exports if each for column in each.questions)
    if is_drawn or len(db.questions_set(quiz.id)) > 1:
        raise InputError(DRAWN)
    _, chosen = _unstaged(columns, db.staged(upload.id))
    questions, taken = {question.id: question for question in db.questions(quiz.id)}, 0
    for column, marks in chosen:
        if (question := questions.pop(column.question or 0, None)) is None:
            raise InputError(f"Choose a question of its own for the column {quoted(column.name)}.")
        answers = db.essays(question, brief=True)
        rows = {s.id: marks[s.response] for s in answers if s.response in marks}
        taken += _take_marks(db, question, upload, column, rows)
    return f"{counted(taken, 'mark')} taken from it."


def responses_with_text(db: Transaction, quiz: Assignment, only: int | None = None) -> list[Line]:
    """List a quiz's responses, or the one with this id, with the text of each answer."""
    lines = [line for line in lines_of(db, quiz) if only in (None, line.stored.id)]
    ids = None if only is None else [answer.stored.id for line in lines for answer in line.answers]
    whole = {s.id: s for question in db.questions(quiz.id) for s in db.essays(question, ids)}
    for answer in (answer for line in lines for answer in line.answers):
        answer.standing = answer.standing._replace(stored=whole[answer.stored.id])
    return lines


def _unstaged(
    columns: Sequence[QuizColumn], found: Sequence[Staged]
) -> tuple[list[Essay], list[_Answers]]:
    every = [_Answers(column, {}) for column in columns]
    for essay, row in found:
        if row is not None:
            every[int(essay.prompt)].essays[row] = essay
    responses = [essay for essay, row in found if row is None]
    return responses, [answers for answers in every if answers.column.is_question]


def _place(
    db: Transaction, quiz: Assignment, responses: Sequence[Essay], chosen: Sequence[_Answers]
) -> list[Placed]:
    """Know each response by its student, and by its answers to the questions that are here."""
    in_file = {answers.column.question: answers.essays for answers in chosen}
    questions = [question for question in db.questions(quiz.id) if question.id in in_file]
    texts: dict[int | None, dict[int, str]] = defaultdict(dict)
    for index, question in enumerate(questions):
        for stored in db.essays(question):
            texts[stored.response][index] = stored.essay.text
    here = [
        stored._replace(essay=replace(stored.essay, text=_as_one(texts[stored.id])))
        for stored in db.essays(quiz)
    ]
    columns = [in_file[q.id] for q in questions] if here else [answers.essays for answers in chosen]
    found = []
    for row, response in enumerate(responses):
        answers = {index: essays[row].text for index, essays in enumerate(columns) if row in essays}
        found.append(replace(response, text=_as_one(answers)))
    return _with_namesakes_apart(place(db, quiz, found, here))


def _with_namesakes_apart(placed: Sequence[Placed]) -> list[Placed]:
    """Take one file's responses under a bare name for two students', until the teacher says."""
    taken, apart = {its.essay.student for its in placed if its.same_as}, []
    for its in placed:
        if its.same_as is None and its.essay.student in taken and has_only_name(its.essay):
            essay = replace(its.essay, student=secrets.token_hex(8))
            apart.append(its._replace(essay=essay, is_second=False))
        else:
            apart.append(its)
        taken.add(its.essay.student)
    return apart


def _as_one(answers: Mapping[int, str]) -> str:
    return "\n\n".join(f"{index + 1}. {text}" for index, text in answers.items() if text)


def _check_columns(
    store: Store, db: Transaction, quiz: Assignment, columns: Sequence[QuizColumn], are_few: bool
) -> None:
    """Refuse a file that lacks a question. While the quiz has no answers, that question goes."""
    if not columns:
        raise InputError("Choose the columns that are questions.")
    questions = {question.id: question for question in db.questions(quiz.id)}
    named = [column.question for column in columns if column.question is not None]
    if not questions.keys() >= set(named):
        raise ConflictError("The quiz's questions have changed. Cancel, and add the file again.")
    if len(set(named)) < len(named):
        raise InputError("Two columns are for the same question.")
    missing = [question for question in questions.values() if question.id not in named]
    if not (sets := db.questions_set(quiz.id)):
        for question in missing:
            store.delete_assignment(db, question.id)
    # Where questions are drawn at random, a few students need not have had them all.
    elif missing and (are_few or len(sets) == 1):
        names = listed(quoted(each.setup.task or each.setup.name) for each in missing)
        raise InputError(f"Choose the column that has the answers to {names}.")


def _setup_of(column: QuizColumn, quiz: Assignment) -> Setup:
    called = quoted(column.task or column.name)
    if column.high is None:
        raise InputError(f"Say how many marks {called} is out of.")
    setup = Setup(
        name=column.name[:MAX_NAME],
        task=column.task,
        model_answer=column.model_answer,
        criteria=[Criterion(name=_MARK, low=0, high=column.high, step=column.step)],
        **shared_by_questions(quiz.setup),
    )
    try:
        setup.check()
    except InputError as error:
        raise InputError(f"{called}: {str(error).removeprefix(f'{_MARK}: ')}") from None
    return setup


def _add_answers(
    db: Transaction, question: Assignment, rows: Mapping[int, Essay], students: Mapping[int, int]
) -> dict[int, Essay]:
    """Add the new responses' answers, and give all the rows by their answers' ids."""
    here = db.essays(question)
    answers = {stored.response: stored.id for stored in here}
    new = {response: row for response, row in rows.items() if response not in answers}
    for response, row in new.items():
        essay = replace(row, prompt=ONLY_PROMPT)
        answers[response] = db.add_essay(question.id, students[response], essay, response)
    # A student who changes one answer sends the others again, and those keep their marks.
    marked = {(s.student, s.essay.text): s.marks for s in here if s.marks.last_marking}
    again = ((r, marked.get((students[r], row.text))) for r, row in new.items())
    db.add_entries(
        question, ((answers[r], e) for r, marks in again if marks for e in _again(marks))
    )
    return {answers[response]: row for response, row in rows.items()}


def _again(marks: Marks) -> Iterator[Entry]:
    """Repeat what the teacher decided, but as no second test of the scorer."""
    if marks.decision is not None and not marks.is_skipped:
        action, grades = marks.decision.action, marks.decision.grades
        yield Entry(action, grades=grades, comment=marks.comment, saw_scorer=True)


def _take_marks(
    db: Transaction,
    question: Assignment,
    upload: Upload,
    column: QuizColumn,
    rows: Mapping[int, Essay],
) -> int:
    """Enter the marks of a column, whose rows are by their answers' ids, and count them."""
    marked = {answer: _with_mark(row, column, question.setup.main) for answer, row in rows.items()}
    entries = grades_to_take(db, question, upload, marked).entries
    db.add_entries(question, entries)
    db.note_change(question.id, of_essays=True)
    return len(entries)


def _with_mark(row: Essay, column: QuizColumn, trait: Trait) -> Essay:
    """Keep the file's mark or code for an answer, if the teacher takes them and it fits."""
    if not (row.grades and column.takes_marks):
        return replace(row, grades=())
    mark = replace(row.grades[0], trait=trait.name)
    if mark.value is None:
        return replace(row, grades=(mark,))
    nearest = float(trait.scale.nearest(mark.value))
    if mark.value and column.out_of not in (None, trait.scale.high):
        fault = f"are out of {column.out_of:g}"
    elif abs(nearest - mark.value) > ROUNDING:
        fault = f"include {mark.value:g}"
    else:
        return replace(row, grades=(replace(mark, value=nearest),))
    raise InputError(
        f"The file's marks for {quoted(column.task or column.name)} {fault}, and its scale is "
        f"{trait.span}. Change the scale, or untick keeping those marks."
    )
