"""A quiz's table, with a column or a row for each question: its questions, answers and marks."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from typing import NamedTuple

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import NO_QUESTION, Question
from aes_lightning.errors import InputError
from aes_lightning.intake.columns import (
    Columns,
    id_column,
    name_columns,
    named_column,
)
from aes_lightning.intake.grade_column import is_total, maxima_in
from aes_lightning.intake.grades import is_blank, plain_number
from aes_lightning.intake.model_answers import marks_at_end, read_model_answers
from aes_lightning.intake.quiz_columns import (
    CANVAS_NUMBER,
    Role,
    Slot,
    find_slots,
    is_long,
    is_quiz,
    is_text,
    passed_over,
    repeated_key,
    spare_columns,
)
from aes_lightning.intake.quiz_marks import (
    MARK,
    looks_marked,
    read_mark,
    with_plain_mark,
    with_zeros_settled,
)
from aes_lightning.intake.quiz_zeros import Zeros
from aes_lightning.intake.resubmissions import (
    has_only_name,
    order_submitted,
    with_students,
    with_times,
)
from aes_lightning.intake.students import key_columns
from aes_lightning.intake.tables import Intake, Layout, read_rows, text_in
from aes_lightning.io.headers import MODEL_ANSWER
from aes_lightning.io.limits import check_essay_count
from aes_lightning.io.platforms import matches
from aes_lightning.io.platforms.tables import ANY_TABLE, MAXIMUM
from aes_lightning.io.rows import Row, Table, distinct_names, is_number
from aes_lightning.text.phrases import counted, listed, name_key, quoted

DRAWN = "The students were set different questions, so a column of marks is not for one."
MARKED = "The platform marks this question itself, and its marks stand."


@dataclass(frozen=True)
class QuizQuestion:
    """One question of a quiz. Its `name` is the `prompt` of its answers."""

    name: str
    question: Question = NO_QUESTION
    """Its text, and the right answer, as far as the table has them."""
    highest: float | None = None
    """The marks that it is out of, if the table says. The lowest mark is 0."""
    is_marked: bool = False
    """Whether the platform has marked it itself, as it does multiple choice."""

    def __str__(self) -> str:
        return f"{self.name} {quoted(self.question.task)}" if self.question.task else self.name


class Quiz(NamedTuple):
    """The questions, and an essay for each student and each question that they were set."""

    questions: list[QuizQuestion]
    intake: Intake
    per_student: int
    """How many questions a student was set: all, unless the platform drew them at random."""
    columns: Sequence[str] = ()
    other_columns: Sequence[str] = ()
    """The headings of the columns of answers, and of the others that might be."""
    earlier: Sequence[Essay] = ()
    """The answers in the attempts that do not count."""
    without_marks: Sequence[Essay] = ()
    """The answers to the questions that are out of 0."""
    is_drawn: bool = False
    """Whether one column has different questions for different students."""

    @property
    def answers(self) -> list[Essay]:
        return self.intake.essays


@dataclass
class _Found:
    """What the cells say of one question."""

    label: str
    task: str
    right: list[str] = field(default_factory=list)
    highest: list[float] = field(default_factory=list)
    answers: list[Essay] = field(default_factory=list)
    earlier: list[Essay] = field(default_factory=list)
    columns: set[int] = field(default_factory=set)
    auto: list[Grade] = field(default_factory=list)
    """The platform's own mark for each answer, where it keeps that apart from a person's."""

    @property
    def has_auto_marks(self) -> bool:
        return any(grade.value for grade in self.auto)


def read_quiz(
    table: Table,
    zeros: Zeros | None = None,
    ids: str | None = None,
    known: Sequence[QuizQuestion] = (),
    chosen: Sequence[str] | None = None,
    *,
    is_meant: bool = False,
) -> Quiz | None:
    """Read a quiz, or give None for any other table, such as one with a column of essays.

    `ids` names the column of students' ids. `known` are the questions of an earlier file or of a
    scorer, which keep their names here. `chosen` names the columns of answers, if the user has.
    A table that `is_meant` as a quiz is one, though only one of its questions is written. Zeros
    that may be ungraded are a `ChoiceError`.
    """
    keys = [row for row in table.rows if _is_key(row)]
    maxima = [row for row in (*table.above, *table.not_students, *table.rows) if _has_maxima(row)]
    others = {row.number for row in (*keys, *maxima)}
    table = replace(table, rows=[row for row in table.rows if row.number not in others])
    slots = find_slots(table, None if chosen is None else [named_column(table, n) for n in chosen])
    if not (slots and table.rows) or not (is_meant or known or chosen or is_quiz(table, slots)):
        return None
    check_essay_count(len(table.rows) * len(slots), table.name)
    found = _read_slots(table, slots, _students(table, slots, ids), keys, maxima)
    without_marks: list[Essay] = []
    if chosen is None and any(set(each.highest) - {0} for each in found):
        for each in (each for each in found if set(each.highest) == {0}):
            table.notes.tell(f"{table.name}: {quoted(each.label or each.task)} earns no marks.")
            prompt = quoted(each.label or each.task)
            without_marks += (replace(a, prompt=prompt) for a in each.earlier + each.answers)
        found = [each for each in found if set(each.highest) != {0}]
    questions = list(_questions(found, known))
    answers: list[Essay] = []
    earlier: list[Essay] = []
    for question, each in zip(questions, found, strict=True):
        earlier += (replace(answer, prompt=question.name) for answer in each.earlier)
        for answer, auto in zip(each.answers, each.auto, strict=True):
            # A person's mark stands over the platform's.
            grades = (
                (auto,) if question.is_marked and not answer.grades[0].written else answer.grades
            )
            answers.append(replace(answer, prompt=question.name, grades=grades))
    intake = Intake(table.name, answers, (MARK,), (), table.name)
    marked = {question.name for question in questions if question.is_marked}
    intake = with_zeros_settled(intake, marked, table.export, zeros, table.notes)
    plain = [with_plain_mark(answer) for answer in intake.essays]
    most = max(Counter(answer.student for answer in plain).values(), default=0)
    per_student = len(questions) if table.export is ANY_TABLE else most
    headings = {column: heading for heading, column in distinct_names(table).items()}
    uses = Counter(column for each in found for column in each.columns)
    spare = spare_columns(table, [slot for slot in slots if slot.answer in uses])
    _tell_of(table, questions, [headings[column] for column in passed_over(table, slots)])
    return Quiz(
        questions,
        intake._replace(essays=plain),
        per_student,
        [headings[slot.answer] for slot in slots if slot.answer in uses],
        [headings[column] for column in spare],
        earlier,
        without_marks,
        is_drawn=not is_long(slots) and max(uses.values(), default=0) > 1,
    )


def without_other_attempts(marks: Table, responses: Sequence[Essay]) -> Table:
    """Keep of a student's several rows of marks the one handed in when their response was."""
    rows = with_times([Essay("", "") for _ in marks.rows], marks)
    if not any(row.origin.submitted for row in rows):
        return marks
    times = {name_key(response.id): response.origin.submitted for response in responses}
    columns = key_columns(marks, None)
    keys = ([name_key(row.get(column)) for column in columns] for row in marks.rows)
    ids = [next((key for key in its if key in times), "") for its in keys]
    uses = Counter(ids)
    kept = [
        row
        for row, its_id, attempt in zip(marks.rows, ids, rows, strict=True)
        if not its_id or uses[its_id] == 1 or attempt.origin.submitted == times[its_id]
    ]
    return replace(marks, rows=kept)


def _label_of(row: Row) -> str:
    return name_key(next(filter(None, row.cells), "")[:40]).rstrip(":")


def _is_key(row: Row) -> bool:
    return matches(f"{MODEL_ANSWER}|key", _label_of(row))


def _has_maxima(row: Row) -> bool:
    """Tell a row of maxima from that of a student called Max."""
    cells = list(filter(None, row.cells))[1:]
    return matches(MAXIMUM, _label_of(row)) and bool(cells) and all(map(is_number, cells))


def _students(table: Table, slots: Sequence[Slot], ids: str | None) -> list[Essay]:
    """Give an essay with no text for each row, with its student's key."""
    # Microsoft Forms has an empty Name for those who did not sign in, and who may be asked theirs.
    empty = [c for c in name_columns(table) if not any(row.get(c) for row in table.rows)]
    table = replace(table, columns=["" if c in empty else h for c, h in enumerate(table.columns)])
    taken = [column for slot in slots for column in (slot.answer, *slot.columns.values())]
    column = repeated_key(table, slots[0]) if is_long(slots) and ids is None else None
    if column is None:
        column = id_column(table, ids, taken)
    rows = with_times(read_rows(table, Columns(), Layout(None, column, [None] * 3)).essays, table)
    if is_long(slots):
        return [replace(row, student=f"{name_key(row.id)}|{name_key(row.name)}") for row in rows]
    return [replace(row, student=row.student or row.place) for row in with_students(rows, [])]


def _read_slots(
    table: Table,
    slots: Sequence[Slot],
    students: Sequence[Essay],
    keys: Sequence[Row],
    maxima: Sequence[Row],
) -> list[_Found]:
    """Gather the answers by question. One column may have several, where they are drawn."""
    found: dict[tuple[object, int], _Found] = {}
    identify = cache(_identity)
    last, others = _attempts(table, slots, students)
    for place, (row, student) in enumerate([*last, *others]):
        seen: Counter[object] = Counter()
        for slot in slots:
            cells = {role: table.label(row, column) for role, column in slot.columns.items()}
            text, (label, task) = text_in(table, row, slot.answer), _asked_in(table, slot, cells)
            if not (label or task):
                if text:
                    raise InputError(f"{student.place} has an answer, but no question.")
                continue
            # Canvas leaves both cells empty for a question that the student was not set.
            if table.export.platform == "Canvas" and not (text or cells.get("marks")):
                continue
            identity = identify(task) if task and "label" not in cells else name_key(label)
            seen[identity] += 1
            key = identity, seen[identity]
            if place >= len(last):
                # A question that only this attempt drew is no question of the quiz.
                its = found.get(key, next(iter(found.values())))
                its.earlier.append(replace(student, text=text))
                continue
            if key not in found:
                right = [row.get(slot.answer) for row in keys]
                found[key] = _Found(label, task, right, _stated_highest(table, slot, maxima))
            found[key].columns.add(slot.answer)
            _add_answer(found[key], replace(student, text=text), cells, table.columns[slot.answer])
    return list(found.values())


def _asked_in(table: Table, slot: Slot, cells: dict[Role, str]) -> tuple[str, str]:
    """Give a question's name and its text, of which the table may have only one."""
    heading = table.columns[slot.answer]
    if task := "" if is_blank(cells.get("task", "")) else cells["task"]:
        task = html.unescape(re.sub(r"</?[a-z][^<>]*>", " ", task)) if "</" in task else task
    if slot.number:
        is_set = task or "task" not in cells or table.export is ANY_TABLE
        return f"Q{slot.number}" if is_set else "", " ".join(task.split())
    if not is_long([slot]):
        task = CANVAS_NUMBER.sub("", heading) if table.export.platform == "Canvas" else heading
    return cells.get("label", ""), " ".join(task.split())


def _identity(task: str) -> tuple[str, ...]:
    """Know a question by its text. Moodle ends that with the choices, in each student's order."""
    asked, _, choices = name_key(task).rpartition(": ")
    return asked, *sorted(choice.strip() for choice in choices.split(";"))


def _stated_highest(table: Table, slot: Slot, maxima: Sequence[Row]) -> list[float]:
    columns = [slot.columns.get("marks", slot.answer), slot.answer]
    stated = [row.get(column) for row in maxima for column in columns]
    heading = table.columns[columns[0]]
    if is_number(heading) and slot.has_marks:
        stated.append(heading)
    elif slot.has_marks or slot.number:
        question = table.columns[slot.answer] if slot.has_marks else ""
        stated += maxima_in(heading.replace(question, "") if question else heading)
    numbers = [plain_number(cell) for cell in stated if is_number(cell)]
    return numbers or list(filter(None, [marks_at_end(table.columns[slot.answer])]))


def _add_answer(found: _Found, answer: Essay, cells: dict[Role, str], heading: str) -> None:
    place = f"{answer.place}: the mark for {quoted(heading)}"
    grade, highest = read_mark(cells.get("marks", ""), place)
    if is_number(cells.get("highest", "")):
        highest = plain_number(cells["highest"])
    if highest is not None:
        found.highest.append(highest)
    found.right.append(cells.get("right", ""))
    found.auto.append(read_mark(cells.get("auto", ""), place)[0])
    found.answers.append(replace(answer, grades=(grade,)))


def _attempts(
    table: Table, slots: Sequence[Slot], students: Sequence[Essay]
) -> tuple[list[tuple[Row, Essay]], list[tuple[Row, Essay]]]:
    """Give each student's last attempt, and the others. An empty or unfinished one is not last."""
    asked = [slots[0].columns.get(role) for role in ("label", "task")] if is_long(slots) else []
    attempts = defaultdict(list)
    for row, student in zip(table.rows, students, strict=True):
        has_answer = any(text_in(table, row, slot.answer) for slot in slots)
        if not is_total(row) or any(is_text(row.get(slot.answer)) for slot in slots):
            key = student.student, *(name_key(table.label(row, column)) for column in asked)
            attempts[key].append((row, student, has_answer))
    last, others, again, namesakes = [], [], {}, {}
    for every in attempts.values():
        first = every[0][1]
        answered = [each for each in every if each[2]] or every[-1:]
        if len(answered) > 1 and has_only_name(first):
            namesakes[first.student] = first.name or first.id
            for number, (row, student, _) in enumerate(answered):
                last.append((row, replace(student, student=f"{student.student}|{number}")))
            continue
        tries = [each for each in answered if each[1].origin.submitted] or answered
        counting = tries[order_submitted([each[1].origin for each in tries])[-1]]
        last.append(counting[:2])
        others += [each[:2] for each in answered if each is not counting]
        if len(every) > 1:
            again[first.student] = first.name or first.id
    if namesakes:
        table.notes.warn(
            f"{table.name} has several responses under one name, which are taken for different "
            f"students', so a gradebook gets none of them: {listed(namesakes.values(), 20)}."
        )
    if again:
        table.notes.warn(
            f"{table.name} has several attempts by {counted(len(again), 'student')}, and the last "
            f"counts: {listed(again.values(), 20)}."
        )
    return last, others


def _questions(found: Sequence[_Found], known: Sequence[QuizQuestion]) -> Iterator[QuizQuestion]:
    """Name the questions. One with no name of its own gets its number, or a known one's name."""
    left, taken = list(known), {name_key(question.name) for question in known}
    labels = {name_key(each.label) for each in found}
    for place, each in enumerate(found, start=1):
        twin = next((question for question in left if _is_same(each, question)), None)
        if twin is not None:
            left.remove(twin)
            name = twin.name
        elif each.label and name_key(each.label) not in taken:
            name = each.label
        else:
            names = (f"Q{number}" for number in count(place))
            name = next(name for name in names if name_key(name) not in taken | labels)
        taken.add(name_key(name))
        right = read_model_answers(cell for cell in each.right if not is_blank(cell))
        highest = max(each.highest, default=0) or marks_at_end(each.task)
        highest = highest or (twin.highest if twin else None)
        is_marked = (
            bool(twin and twin.is_marked) or each.has_auto_marks or looks_marked(each.answers)
        )
        yield QuizQuestion(name, replace(right, task=each.task), highest, is_marked)


def _is_same(found: _Found, known: QuizQuestion) -> bool:
    if found.task and known.question.task:
        return _identity(found.task) == _identity(known.question.task)
    return name_key(found.label or found.task) == name_key(known.name)


def _tell_of(table: Table, questions: Sequence[QuizQuestion], left: Sequence[str]) -> None:
    others = f" Not taken for questions: {listed(map(quoted, left), 20)}."
    table.notes.tell(
        f"{table.name}: reading a quiz of {counted(len(questions), 'question')}: "
        f"{listed(map(str, questions), 20)}.{others if left else ''}"
    )
