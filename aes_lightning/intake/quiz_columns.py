"""Which columns of a table hold a quiz's answers, and which say more of each question."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from aes_lightning.intake.columns import name_columns
from aes_lightning.intake.grade_column import without_maximum
from aes_lightning.intake.grades import is_blank
from aes_lightning.io.headers import MODEL_ANSWER, plain_heading
from aes_lightning.io.platforms import matches
from aes_lightning.io.rows import Table, typical_words
from aes_lightning.io.times import read_times
from aes_lightning.text.phrases import name_key

Role = Literal["answer", "label", "task", "right", "highest", "auto", "marks", "other"]

_ROLES: dict[Role, str] = {
    "answer": r"(?:students? (?:s )?)?(?:answer|response)(?: text)?",
    "label": r"(?:question|item) (?:id|no|number|name)|item|q",
    "task": r"question(?: text)?",
    "right": MODEL_ANSWER,
    "highest": r"possible points|(?:points|marks) (?:possible|available)|out of"
    r"|max(?:imum)?(?: (?:marks?|points|score|grade))?",
    "auto": "auto score",
    "marks": r"(?:manual )?score|marks?|points|pts|grade|punkte|p[uo]ntos",
    "other": r"feedback|comments?|notes?|remarks?|graded by|status|time",
}
_NUMBERED = re.compile(r"(?:(?:for )?(?:q|qu|qn|question) ?)?0?(\d{1,3}) ?([a-h]?)")
# What a form or a sheet says of the student or of the whole attempt, in a few words.
_NO_QUESTION = re.compile(
    r"(?:(?:student|pupil|candidate|school|full|first|last|given|family|sur|user|nick|preferred"
    r"|teacher|tutor|class|form|year|grade|home|essay|sis|today|your|s|and|or) ?)*"
    r"(?:name|id|number|no|e ?mail|class|section|period|block|group|set|room|form|year|level|grade"
    r"|school|teacher|student|date|title|topic|attempt)(?: (?:address|number|id|name|\d))?"
    r"|(?:what|which) (?:class|section|period|group|set|form|year|grade)(?: \w+)? are you in"
    r"|who is your \w*\W?teacher"
    r"|(?:(?:quiz|test|final|grand|overall) )?(?:total|sum|overall|percent(?:age)?|result)s?"
    r"(?: (?:score|marks?|points|grade|for (?:the )?\w+))?(?: \d+)?"
    r"|(?:\w+ (?:s )?){0,2}(?:feedback|comments?|notes?|remarks?)"
)
# A heading or a typical cell with so many words is a sentence, and no label.
_SENTENCE_WORDS = 4


@dataclass
class Slot:
    """A column of answers, with the columns that belong to it."""

    answer: int
    number: str = ""
    """The question's number, such as `2a`, where the heading is no more than that."""
    columns: dict[Role, int] = field(default_factory=dict)

    @property
    def has_marks(self) -> bool:
        return "marks" in self.columns or "auto" in self.columns


class _Heading(NamedTuple):
    role: Role | None
    number: str = ""
    title: str = ""
    """The question that it is, or is about, where it has no number."""


def find_slots(table: Table) -> list[Slot]:
    """Find the columns of answers. A table with a row for each question has only one."""
    headings = _headings(table)
    of_answers = [c for c, heading in headings.items() if heading.role == "answer"]
    if len(of_answers) == 1 and headings[of_answers[0]] == _Heading("answer"):
        return _one_for_all(table, headings, of_answers[0])
    with_points = {c - 1 for c in headings if _is_points(table, c) and c - 1 in headings}
    slots = [Slot(column, headings[column].number) for column in of_answers]
    naming = name_columns(table)
    for column, heading in headings.items():
        if heading.role is not None:
            continue
        if heading.number and (slot := _numbered(slots, heading.number)):
            slot.columns["marks" if _has_marks(table, column) else "task"] = column
        # Where a platform gives points, it gives them to every question.
        elif with_points and column not in with_points:
            continue
        elif column not in naming and _may_ask(table, column):
            slots.append(Slot(column, heading.number))
    slots.sort(key=lambda slot: slot.answer)
    _attach(table, headings, slots)
    slots = [slot for slot in slots if _holds_answers(table, slot)]
    _attach_by_place(headings, slots)
    return slots


def marks_columns(book: Table, questions: Sequence[tuple[str, str]]) -> list[int | None]:
    """Find in a table of marks the column for each question, by its name or its text."""
    columns = {}
    for column, heading in _headings(book).items():
        if heading.role in (None, "marks") and _has_marks(book, column):
            columns[heading.number or heading.title] = column
    columns.pop("", None)
    return [columns.get(_words(task), columns.get(_number(name))) for name, task in questions]


def is_asked(table: Table, slot: Slot) -> bool:
    """Tell whether its heading or its marks show a question, and not only a column of text."""
    heading = table.columns[slot.answer]
    is_sentence = len(heading.split()) >= _SENTENCE_WORDS or re.search("[?\uff1f\u061f]", heading)
    return bool(slot.number or slot.has_marks or is_sentence)


def _headings(table: Table) -> dict[int, _Heading]:
    titles = {_words(heading) for heading in table.columns}
    return {
        column: _Heading("marks") if _is_points(table, column) else _read_heading(heading, titles)
        for column, heading in enumerate(table.columns)
        if heading
    }


def _read_heading(heading: str, titles: Collection[str]) -> _Heading:
    # pandas numbers the columns that share a name.
    bare = re.sub(r"(?<=\w\w)\.\d+$|[(\[]\d+[)\]]$", "", heading)
    bare = re.sub(r"(?i)(?<=\d) pts$", " points", bare[:2000])
    for words in dict.fromkeys(map(_words, (without_maximum(bare), bare))):
        if _NUMBERED.fullmatch(words):
            return _Heading(None, _number(words))
        for role, pattern in _ROLES.items():
            for form in (
                f"(?:{pattern})",
                rf"(?:{pattern})(?: |(?=\d))(.+)",
                f"(.+) (?:{pattern})",
            ):
                if found := re.fullmatch(form, words):
                    about = "".join(found.groups())
                    if _NUMBERED.fullmatch(about):
                        return _Heading(role, _number(about))
                    if not about or about in titles:
                        return _Heading(role, title=about)
    return _Heading(None, title=_words(heading))


def _words(heading: str) -> str:
    return " ".join(re.findall(r"\w+", name_key(heading[:2000])))


def _number(name: str) -> str:
    found = _NUMBERED.fullmatch(_words(name))
    return "".join(found.groups()) if found else _words(name)


def _numbered(slots: Sequence[Slot], number: str) -> Slot | None:
    return next((slot for slot in slots if slot.number == number), None)


def _is_points(table: Table, column: int) -> bool:
    """Tell whether it has the platform's points for the column before it."""
    key = name_key(table.columns[column])
    return matches(table.export.points, key) and not key.startswith("manual score")


def _one_for_all(table: Table, headings: dict[int, _Heading], answer: int) -> list[Slot]:
    slot = Slot(answer)
    for column, (role, number, title) in headings.items():
        if role == "task" and typical_words(table.rows, column) < _SENTENCE_WORDS:
            role = "task" if "label" in slot.columns else "label"
        if role not in (None, "answer", "other") and not (number or title):
            assert role is not None
            slot.columns.setdefault(role, column)
    # A platform's own label counts the student's questions, which may be drawn at random.
    label = slot.columns.get("label")
    if label is not None and "task" in slot.columns and _is_platforms(table, label):
        del slot.columns["label"]
    return [slot] if slot.columns.keys() & {"label", "task"} else []


def _is_platforms(table: Table, column: int) -> bool:
    return matches(table.export.own_columns, name_key(table.columns[column]))


def _may_ask(table: Table, column: int) -> bool:
    # Canvas puts its number for the question first.
    heading = re.sub(r"^\d+: ", "", table.columns[column])
    spellings = (plain_heading(heading), without_maximum(heading[:2000]), heading.partition("(")[0])
    is_named = any(_NO_QUESTION.fullmatch(_words(each)[:80]) for each in spellings)
    return not (is_named or _is_platforms(table, column))


def _attach(table: Table, headings: dict[int, _Heading], slots: Sequence[Slot]) -> None:
    """Give each slot the columns that name its question, or that follow its answers."""
    unnamed = [c for c, heading in headings.items() if heading == _Heading("marks")]
    slot, last = None, max((slot.answer for slot in slots), default=0)
    for column, (role, number, title) in headings.items():
        if role in (None, "answer"):
            slot = next((each for each in slots if each.answer == column), None)
            continue
        if number or title:
            named = (s for s in slots if headings[s.answer][1:] == (number, title))
            owner = next((s for s in named if role not in s.columns), None)
        else:
            # After the last question, the table's only column of marks is the total.
            others = [c for c in unnamed if c != column and c > slots[0].answer] if slots else []
            is_total = role == "marks" and column > last and not others
            owner = None if is_total and not _is_points(table, column) else slot
        if owner is not None and role not in ("label", "other"):
            assert role is not None
            owner.columns.setdefault(role, column)


def _attach_by_place(headings: dict[int, _Heading], slots: Sequence[Slot]) -> None:
    """Take `Q2 mark` for the second question's, where the questions have no numbers."""
    if any(slot.number for slot in slots):
        return
    for column, (role, number, _) in headings.items():
        if role in ("marks", "highest", "right") and number.isdecimal():
            for slot in slots[int(number) - 1 : int(number)]:
                slot.columns.setdefault(role, column)


def _holds_answers(table: Table, slot: Slot) -> bool:
    """Tell by its cells, where the heading may be in any language."""
    cells = [cell for row in table.rows[:200] if (cell := row.get(slot.answer))]
    marks = [slot.columns[role] for role in ("marks", "auto") if role in slot.columns]
    if any(re.match(r"0?[.,]?0*[1-9]", row.get(c)) for row in table.rows for c in marks):
        return True
    if not is_asked(table, slot) and typical_words(table.rows, slot.answer) < _SENTENCE_WORDS:
        return False
    short = [cell for cell in cells if len(cell.split()) <= _SENTENCE_WORDS + 2]
    times = sum(time is not None for time in read_times(short))
    addresses = sum(bool(re.fullmatch(r"\S+@\S+", cell)) for cell in short)
    # Answers that are names repeat, and students' names don't.
    names = {cell for cell in short if " " in cell and all(w[0].isupper() for w in cell.split())}
    return len(cells) < 3 or max(times, addresses, len(names)) < 0.8 * len(cells)


def _has_marks(table: Table, column: int) -> bool:
    cells = [cell for row in table.rows if not is_blank(cell := row.get(column))]
    return 2 * sum(matches(r"[-\d.,/ ]+", cell) for cell in cells) >= len(cells)
