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
from aes_lightning.errors import ChoiceError, InputError
from aes_lightning.intake.columns import Columns, guess, id_column, name_columns, text_column
from aes_lightning.intake.grade_column import is_total, maxima_in
from aes_lightning.intake.grades import is_blank, plain_number, read_numbered
from aes_lightning.intake.model_answers import marks_at_end, read_model_answers
from aes_lightning.intake.quiz_columns import Role, Slot, find_slots, is_asked
from aes_lightning.intake.quiz_zeros import Zeros, is_quiz_zero, settle
from aes_lightning.intake.resubmissions import order_submitted, with_students, with_times
from aes_lightning.intake.students import key_columns
from aes_lightning.intake.tables import Intake, Layout, read_rows, text_in
from aes_lightning.io.headers import MODEL_ANSWER
from aes_lightning.io.limits import check_essay_count
from aes_lightning.io.platforms import matches
from aes_lightning.io.platforms.tables import ANY_TABLE, MAXIMUM
from aes_lightning.io.rows import Row, Table, is_number, typical_words
from aes_lightning.text.phrases import counted, listed, name_key, quoted

MARK = "score"
"""The name of the one trait that every question has."""
# A typical answer with so many words is an essay, beside which short answers are only details.
_ESSAY_WORDS = 50
_MOST_CHOICES, _LONGEST_KEYWORDS, _LONGEST_CODE = 6, 4, 3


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


class Quiz(NamedTuple):
    """The questions, and an essay for each student and each question that they were set."""

    questions: list[QuizQuestion]
    intake: Intake
    per_student: int
    """How many questions a student was set: all, unless the platform drew them at random."""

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
) -> Quiz | None:
    """Read a quiz, or give None for any other table, such as one with a column of essays.

    `ids` names the column of students' ids. `known` are the questions of an earlier file or of a
    scorer, which keep their names here. Zeros that may be ungraded are a `ChoiceError`.
    """
    keys = [row for row in table.rows if _is_key(row)]
    maxima = [row for row in (*table.above, *table.not_students, *table.rows) if _has_maxima(row)]
    others = {row.number for row in (*keys, *maxima)}
    table = replace(table, rows=[row for row in table.rows if row.number not in others])
    slots = find_slots(table)
    if not (slots and table.rows) or not (_is_quiz(table, slots) or known):
        return None
    check_essay_count(len(table.rows) * len(slots), table.name)
    found = _read_slots(table, slots, _students(table, slots, ids), keys, maxima)
    if any(set(each.highest) - {0} for each in found):
        for each in (each for each in found if set(each.highest) == {0}):
            table.notes.tell(f"{table.name}: {quoted(each.label or each.task)} earns no marks.")
        found = [each for each in found if set(each.highest) != {0}]
    questions = list(_questions(found, known))
    answers: list[Essay] = []
    doubtful: list[int] = []
    for question, each in zip(questions, found, strict=True):
        its = [replace(answer, prompt=question.name) for answer in each.answers]
        if question.is_marked:
            pairs = zip(its, each.auto, strict=True)
            its = [a if a.grades[0].written else replace(a, grades=(auto,)) for a, auto in pairs]
        its, its_zeros = _without_sure_placeholders(its, question, table, zeros)
        doubtful += [len(answers) + index for index in its_zeros]
        answers += its
    _tell_of(table, questions)
    intake = _settled(Intake(table.name, answers, (MARK,), (), table.name), doubtful, zeros)
    plain = [_with_plain_mark(answer) for answer in intake.essays]
    most = max(Counter(answer.student for answer in plain).values(), default=0)
    per_student = len(questions) if table.export is ANY_TABLE else most
    return Quiz(questions, intake._replace(essays=plain), per_student)


def read_mark(cell: str, place: str) -> tuple[Grade, float | None]:
    """Read one answer's mark, and what the cell says that it is out of."""
    # Google Forms has `-- / 2` until it is graded, and `0.00 / 0` where there are no marks to earn.
    if unmarked := re.fullmatch(r"[-\u2013\u2014]* ?/ ?([\d.,]+)|[\d.,]+ ?/ ?(0)[.,]?0*", cell):
        return Grade(MARK, None), plain_number(unmarked[1] or unmarked[2])
    if is_blank(cell):
        return Grade(MARK, None), None
    if (number := read_numbered(cell, place)) is None:
        return Grade(MARK, None, written=cell), None
    return Grade(MARK, number.score, written=cell), number.most


def _label_of(row: Row) -> str:
    return name_key(next(filter(None, row.cells), "")[:40]).rstrip(":")


def _is_key(row: Row) -> bool:
    return matches(f"{MODEL_ANSWER}|key", _label_of(row))


def _has_maxima(row: Row) -> bool:
    """Tell a row of maxima from that of a student called Max."""
    cells = list(filter(None, row.cells))[1:]
    return matches(MAXIMUM, _label_of(row)) and bool(cells) and all(map(is_number, cells))


def _is_long(slots: Sequence[Slot]) -> bool:
    """Tell whether the table has a row for each question."""
    return not slots[0].number and bool(slots[0].columns.keys() & {"label", "task"})


def _is_quiz(table: Table, slots: Sequence[Slot]) -> bool:
    """Tell whether it has several questions, of which no one is the essay."""
    if _is_long(slots):
        [slot] = slots
        asked = slot.columns.get("label", slot.columns.get("task", 0))
        by_question = defaultdict(list)
        for row in table.rows:
            by_question[row.get(asked)].append(row.get(slot.answer))
        has_students = _repeated_key(table, slot) is not None
        is_short = table.export is not ANY_TABLE or _words_in(table, slot) < _ESSAY_WORDS
        return has_students and is_short and sum(map(_are_written, by_question.values())) > 1
    if sum(is_asked(table, slot) for slot in slots) < 2:
        return False
    essays = guess(table, lambda: text_column(table, None, []))
    if essays is None:
        # A gradebook has long headings too.
        cells = ([c for row in table.rows if not is_blank(c := row.get(s.answer))] for s in slots)
        return any(2 * sum(map(_is_text, its)) > len(its) for its in cells)
    written = [s for s in slots if _are_written([row.get(s.answer) for row in table.rows])]
    is_one = any(slot.answer == essays for slot in written)
    return is_one and len(written) > 1 and typical_words(table.rows, essays) < _ESSAY_WORDS


def _words_in(table: Table, slot: Slot) -> float:
    return typical_words(table.rows, slot.answer)


def _are_written(cells: Sequence[str]) -> bool:
    """Tell whether students wrote these in their own words, and did not choose them."""
    texts = [cell for cell in cells if not is_blank(cell)]
    different = set(map(name_key, texts))
    is_varied = len(different) > min(_MOST_CHOICES, len(texts) / 2)
    return is_varied and 2 * sum(" " in text or not text.isascii() for text in texts) > len(texts)


def _repeated_key(table: Table, slot: Slot) -> int | None:
    """Find the column that tells students apart, where each has several rows."""
    asked = slot.columns.get("label", slot.columns.get("task", 0))
    for column in key_columns(table, None):
        cells = [row.get(column) for row in table.rows]
        pairs = {(row.get(column), row.get(asked)) for row in table.rows}
        is_key = column != slot.answer and column not in slot.columns.values() and all(cells)
        if is_key and 1.5 * len(set(cells)) <= len(pairs) and 2 * len(pairs) > len(cells):
            return column
    return None


def _students(table: Table, slots: Sequence[Slot], ids: str | None) -> list[Essay]:
    """Give an essay with no text for each row, with its student's key."""
    # Microsoft Forms has an empty Name for those who did not sign in, and who may be asked theirs.
    empty = [c for c in name_columns(table) if not any(row.get(c) for row in table.rows)]
    table = replace(table, columns=["" if c in empty else h for c, h in enumerate(table.columns)])
    taken = [column for slot in slots for column in (slot.answer, *slot.columns.values())]
    column = _repeated_key(table, slots[0]) if _is_long(slots) and ids is None else None
    if column is None:
        column = id_column(table, ids, taken)
    rows = with_times(read_rows(table, Columns(), Layout(None, column, [None] * 3)).essays, table)
    if _is_long(slots):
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
    for row, student in _last_attempts(table, slots, students):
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
            if (key := (identity, seen[identity])) not in found:
                right = [row.get(slot.answer) for row in keys]
                found[key] = _Found(label, task, right, _stated_highest(table, slot, maxima))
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
    if not _is_long([slot]):
        task = re.sub(r"^\d+: ", "", heading) if table.export.platform == "Canvas" else heading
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


def _last_attempts(
    table: Table, slots: Sequence[Slot], students: Sequence[Essay]
) -> list[tuple[Row, Essay]]:
    """Keep each student's last attempt. One that is empty or unfinished replaces no other."""
    asked = [slots[0].columns.get(role) for role in ("label", "task")] if _is_long(slots) else []
    attempts = defaultdict(list)
    for row, student in zip(table.rows, students, strict=True):
        has_answer = any(text_in(table, row, slot.answer) for slot in slots)
        if not is_total(row) or any(_is_text(row.get(slot.answer)) for slot in slots):
            key = student.student, *(name_key(table.label(row, column)) for column in asked)
            attempts[key].append((row, student, has_answer))
    last = []
    for tries in attempts.values():
        tries = [each for each in tries if each[2]] or tries
        tries = [each for each in tries if each[1].origin.submitted] or tries
        last.append(tries[order_submitted([each[1].origin for each in tries])[-1]][:2])
    again = {t[0][1].student: t[0][1].name or t[0][1].id for t in attempts.values() if len(t) > 1}
    if again:
        table.notes.warn(
            f"{table.name} has several attempts by {counted(len(again), 'student')}, and the last "
            f"counts: {listed(again.values(), 20)}."
        )
    return last


def _is_text(cell: str) -> bool:
    return sum(map(str.isalpha, cell[:200])) > _LONGEST_CODE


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
        is_marked = bool(twin and twin.is_marked) or _is_marked(each)
        yield QuizQuestion(name, replace(right, task=each.task), highest, is_marked)


def _is_same(found: _Found, known: QuizQuestion) -> bool:
    if found.task and known.question.task:
        return _identity(found.task) == _identity(known.question.task)
    return name_key(found.label or found.task) == name_key(known.name)


def _is_marked(found: _Found) -> bool:
    """Tell by its marks: all have one, few answers differ, and the same ones earn the same."""
    if found.has_auto_marks:
        return True
    marks = defaultdict(list)
    for answer in found.answers:
        if answer.text:
            marks[name_key(answer.text)].append(answer.grades[0].value)
    given = [mark for its in marks.values() for mark in its]
    if None in given or not any(given):
        return False
    are_choices = len(marks) <= _MOST_CHOICES or all(
        len(text.split()) <= _LONGEST_KEYWORDS and len(text) <= 40 for text in marks
    )
    repeated = sum(len(its) for its in marks.values() if len(its) > 1)
    is_consistent = all(len(set(its)) == 1 for its in marks.values())
    return are_choices and is_consistent and 2 * repeated >= len(given)


def _without_sure_placeholders(
    answers: list[Essay], question: QuizQuestion, table: Table, zeros: Zeros | None
) -> tuple[list[Essay], list[int]]:
    """Empty the zeros that cannot be marks, and list those that may or may not be."""
    written = {index: answer.grades[0] for index, answer in enumerate(answers) if answer.text}
    found = [index for index, grade in written.items() if is_quiz_zero(grade.written, table.export)]
    # Where some cells are empty, that is how this table shows an answer that awaits its mark.
    has_empty = any(not grade.written for grade in written.values())
    if question.is_marked or zeros == "scores" or (has_empty and zeros is None):
        return answers, []
    if any(grade.value for grade in written.values()):
        return answers, found
    return settle(Intake("", answers), found, "ungraded").essays, []


def _settled(intake: Intake, doubtful: Sequence[int], zeros: Zeros | None) -> Intake:
    try:
        return settle(intake, doubtful, zeros)
    except ChoiceError as error:
        names = listed(dict.fromkeys(intake.essays[index].prompt for index in doubtful))
        raise ChoiceError(
            f"{intake.source}: {counted(len(doubtful), 'answer')} to {names} have 0, which a quiz "
            "also shows until an answer is graded. If only some are graded, empty the others' "
            "cells. Or say whether all are 'scores' or 'ungraded'",
            error.choice,
        ) from None


def _with_plain_mark(answer: Essay) -> Essay:
    """Write `2.00 / 3` as 2, since the question has its maximum."""
    [grade] = answer.grades
    if grade.value is None:
        return answer
    return replace(answer, grades=(replace(grade, written=f"{grade.value:.12g}"),))


def _tell_of(table: Table, questions: Sequence[QuizQuestion]) -> None:
    shown = (f"{q.name} {quoted(q.question.task)}".removesuffix(" ''") for q in questions)
    table.notes.tell(
        f"{table.name}: reading a quiz of {counted(len(questions), 'question')}: "
        f"{listed(shown, 20)}."
    )
