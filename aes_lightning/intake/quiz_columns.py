"""Whether a table is a quiz, which columns hold its answers, and which say more of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from aes_lightning.intake.columns import guess, name_columns, text_column
from aes_lightning.intake.grade_column import without_maximum
from aes_lightning.intake.grades import is_blank
from aes_lightning.intake.students import key_columns
from aes_lightning.io.headers import MODEL_ANSWER, plain_heading
from aes_lightning.io.platforms import NOTHING, matches
from aes_lightning.io.platforms.tables import ANY_TABLE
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
# Canvas puts its number for the question first.
CANVAS_NUMBER = re.compile(r"^\d+:\s")
# What a form or a sheet says of the student or of the whole attempt, in a few words.
_NO_QUESTION = re.compile(
    r"(?:(?:student|pupil|candidate|school|full|first|last|given|family|sur|user|nick|preferred"
    r"|teacher|tutor|class|form|year|grade|home|essay|sis|today|your|s|and|or) ?)*"
    r"(?:name|id|number|no|e ?mail|class|section|period|block|group|set|room|form|year|level|grade"
    r"|school|teacher|student|date|title|topic|attempt)(?: (?:address|number|id|name|\d))?"
    r"|(?:what|which) (?:class|section|period|group|set|form|year|grade)(?: \w+)? are you in"
    r"|who is your \w*\W?teacher|.*\b(?:title of your|your (?:\w+ (?:s )?)?title)\b.*"
    r"|(?:(?:quiz|test|final|grand|overall) )?(?:total|sum|overall|percent(?:age)?|result)s?"
    r"(?: (?:score|marks?|points|grade|for (?:the )?\w+))?(?: \d+)?"
    r"|(?!(?:define|describe|explain|what|why|how|name|give|state) )"
    r"(?:\w+ (?:s )?){0,2}(?:feedback|comments?|notes?|remarks?)"
)
# A heading or a typical cell with so many words is a sentence, and no label.
_SENTENCE_WORDS = 4
# A typical answer with so many words is an essay, beside which short answers are only details.
_ESSAY_WORDS = 50
MOST_CHOICES = 6
# In letters. A gradebook's cells have no more than a grade or a code.
_LONGEST_CODE = 3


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


def find_slots(table: Table, chosen: Sequence[int] | None = None) -> list[Slot]:
    """Find the columns of answers, or take those `chosen`. With a row for each question, one."""
    headings = _headings(table)
    for column in chosen or ():
        if headings[column].role != "answer":
            headings[column] = headings[column]._replace(role=None)
    of_answers = [c for c, heading in headings.items() if heading.role == "answer"]
    if len(of_answers) == 1 and headings[of_answers[0]] == _Heading("answer"):
        return _one_for_all(table, headings, of_answers[0])
    with_points = {headings[c].title or c - 1 for c in headings if _is_points(table, c)}
    slots = [Slot(column, headings[column].number) for column in of_answers]
    numbered, naming = {slot.number: slot for slot in slots}, name_columns(table)
    for column, (role, number, title) in headings.items():
        is_chosen = column in (chosen or ()) or _earns_points(table, column)
        if role is not None:
            continue
        if number and number in numbered and not is_chosen:
            numbered[number].columns["marks" if _has_marks(table, column) else "task"] = column
            continue
        # Where a platform gives points, it gives them to every question.
        lacks_points = with_points and not with_points & {column, title or column}
        if is_chosen or (not lacks_points and column not in naming and _may_ask(table, column)):
            slots.append(Slot(column, number))
            numbered.setdefault(number, slots[-1])
    slots.sort(key=lambda slot: slot.answer)
    _attach(table, headings, slots)
    if chosen is None:
        slots = _with_answers(table, headings, slots)
    else:
        slots = [slot for slot in slots if slot.answer in chosen]
    _attach_by_place(headings, slots)
    return slots


def is_quiz(table: Table, slots: Sequence[Slot]) -> bool:
    """Tell whether it has several questions, of which no one is the essay."""
    if is_long(slots):
        [slot] = slots
        asked = slot.columns.get("label", slot.columns.get("task", 0))
        by_question = defaultdict(list)
        for row in table.rows:
            by_question[row.get(asked)].append(row.get(slot.answer))
        has_students = repeated_key(table, slot) is not None
        is_short = (
            table.export is not ANY_TABLE or typical_words(table.rows, slot.answer) < _ESSAY_WORDS
        )
        return has_students and is_short and sum(map(_are_written, by_question.values())) > 1
    if sum(is_asked(table, slot) for slot in slots) < 2:
        return False
    essays = guess(table, lambda: text_column(table, None, []))
    if essays is None:
        # A gradebook has long headings too.
        cells = ([c for row in table.rows if not is_blank(c := row.get(s.answer))] for s in slots)
        return any(2 * sum(map(is_text, its)) > len(its) for its in cells)
    others = [slot.answer for slot in slots if slot.answer != essays]
    written = [c for c in others if _are_written([row.get(c) for row in table.rows])]
    is_short = len(others) < len(slots) and typical_words(table.rows, essays) < _ESSAY_WORDS
    return any(is_short or _earns_points(table, column) for column in written)


def is_long(slots: Sequence[Slot]) -> bool:
    """Tell whether the table has a row for each question."""
    return not slots[0].number and bool(slots[0].columns.keys() & {"label", "task"})


def repeated_key(table: Table, slot: Slot) -> int | None:
    """Find the column that tells students apart, where each has several rows."""
    asked = slot.columns.get("label", slot.columns.get("task", 0))
    for column in key_columns(table, None):
        cells = [row.get(column) for row in table.rows]
        pairs = {(row.get(column), row.get(asked)) for row in table.rows}
        is_filled = sum(map(bool, cells)) >= 0.8 * len(cells)
        is_key = is_filled and column != slot.answer and column not in slot.columns.values()
        if is_key and 1.5 * len(set(cells)) <= len(pairs) and 2 * len(pairs) > len(cells):
            return column
    return None


def _are_written(cells: Sequence[str]) -> bool:
    """Tell whether students wrote these in their own words, and did not choose them."""
    texts = [cell for cell in cells if not is_blank(cell)]
    different = set(map(name_key, texts))
    is_varied = len(different) > min(MOST_CHOICES, len(texts) / 2)
    return is_varied and 2 * sum(" " in text or not text.isascii() for text in texts) > len(texts)


def is_text(cell: str) -> bool:
    return sum(map(str.isalpha, cell[:200])) > _LONGEST_CODE


def spare_columns(table: Table, slots: Sequence[Slot]) -> list[int]:
    """List the further columns that a person might choose as questions."""
    used = {column for slot in slots for column in (slot.answer, *slot.columns.values())}
    return [
        column
        for column, heading in _headings(table).items()
        if heading.role in (None, "answer") and column not in used
        if not _is_platforms(table, column) and any(row.get(column) for row in table.rows)
    ]


def passed_over(table: Table, slots: Sequence[Slot]) -> list[int]:
    """List the columns that stand where questions do, and were not taken for any."""
    has_points = any(_is_before_its_points(table, slot.answer) for slot in slots)
    spare = [] if is_long(slots) else spare_columns(table, slots)
    if not has_points:
        return [column for column in spare if column > slots[0].answer]
    after = [c for c in spare if c > slots[0].answer and _is_before_its_points(table, c)]
    return sorted({*after, *(c for c in spare if CANVAS_NUMBER.match(table.columns[c]))})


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
    headings = {c: _read_heading(name, titles) for c, name in enumerate(table.columns) if name}
    for column, heading in headings.items():
        # A platform's points that name no question are for the column before them.
        if _is_points(table, column) and not (heading.role == "marks" and heading.title):
            headings[column] = _Heading("marks")
    for column in headings:
        # What a platform gives points for is a question, though it be headed `Time` or `Answer`.
        if _is_before_its_points(table, column) and not headings[column].number:
            title = _words(table.columns[column])
            headings[column] = _Heading(None, title=title)
            headings[column + 1] = _Heading("marks", title=title)
    return headings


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


def _is_points(table: Table, column: int) -> bool:
    """Tell whether it has the platform's points for the column before it."""
    key = name_key(table.columns[column])
    return matches(table.export.points, key) and not key.startswith("manual score")


def _is_before_its_points(table: Table, column: int) -> bool:
    """Tell whether the next column has the platform's points for this one."""
    heading, following = [*table.columns[column : column + 2], ""][:2]
    if not following or _is_points(table, column) or not _is_points(table, column + 1):
        return False
    about = re.sub(r"^points - | \[score\]$", "", name_key(following))
    return about == name_key(heading) or table.export.platform == "Canvas"


def _earns_points(table: Table, column: int) -> bool:
    """Tell whether the platform has given it points, or says that it is out of some."""
    if not _is_before_its_points(table, column):
        return False
    cells = [table.columns[column + 1], *(row.get(column + 1) for row in table.rows)]
    return any(matches(r"[-\d.,/ ]+", cell) and re.search("[1-9]", cell) for cell in cells)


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
    heading = CANVAS_NUMBER.sub("", table.columns[column])
    spellings = (plain_heading(heading), without_maximum(heading[:2000]), heading.partition("(")[0])
    is_named = any(_NO_QUESTION.fullmatch(_words(each)[:80]) for each in spellings)
    return not (is_named or _is_platforms(table, column))


def _attach(table: Table, headings: dict[int, _Heading], slots: Sequence[Slot]) -> None:
    """Give each slot the columns that name its question, or that follow its answers."""
    at, named = {slot.answer: slot for slot in slots}, defaultdict(list)
    for each in slots:
        named[headings[each.answer][1:]].append(each)
    first, last = min(at, default=0), max(at, default=0)
    uses = Counter(_kind(table.columns[column]) for column in headings if column > first)
    slot = None
    for column, (role, number, title) in headings.items():
        if role is None or role == "answer":
            slot = at.get(column)
            continue
        owner = slot
        if number or title:
            owner = next((s for s in named[number, title] if role not in s.columns), None)
        # After the last question, a column of marks that is the only one of its kind is the total.
        elif role == "marks" and column > last and uses[_kind(table.columns[column])] == 1:
            owner = slot if _is_points(table, column) else None
        if owner is not None and role not in ("label", "other"):
            owner.columns.setdefault(role, column)


def _kind(heading: str) -> str:
    """Give a heading's first word, which `Mark /2` shares with `Marks /3`."""
    return _words(heading).partition(" ")[0].removesuffix("s")


def _attach_by_place(headings: dict[int, _Heading], slots: Sequence[Slot]) -> None:
    """Take `Q2 mark` for the second question's, where the questions have no numbers."""
    if any(slot.number for slot in slots):
        return
    for column, (role, number, _) in headings.items():
        if role in ("marks", "highest", "right") and number.isdecimal():
            for slot in slots[int(number) - 1 : int(number)]:
                slot.columns.setdefault(role, column)


def _with_answers(table: Table, headings: dict[int, _Heading], slots: Sequence[Slot]) -> list[Slot]:
    """Keep the slots that hold answers. Details of the student stand before the questions."""
    sure = [
        slot.answer
        for slot in slots
        if headings[slot.answer].role == "answer" or _holds_answers(table, slot)
    ]
    # A form has only its fields, but a teacher's sheet may end with anything.
    end = len(table.columns) if table.export.points != NOTHING else max(sure, default=0)
    return [s for s in slots if s.answer in sure or (len(sure) > 1 and sure[0] < s.answer < end)]


def _holds_answers(table: Table, slot: Slot) -> bool:
    """Tell by its cells, where the heading may be in any language."""
    if _earns_points(table, slot.answer):
        return True
    cells = [cell for row in table.rows[:200] if (cell := row.get(slot.answer))]
    marks = [slot.columns[role] for role in ("marks", "auto") if role in slot.columns]
    if any(re.match(r"0?[.,]?0*[1-9]", row.get(c)) for row in table.rows for c in marks):
        return True
    if not is_asked(table, slot) and typical_words(table.rows, slot.answer) < _SENTENCE_WORDS:
        return False
    short = [cell for cell in cells if len(cell.split()) <= _SENTENCE_WORDS + 2]
    times = len(set(read_times(short)) - {None})
    addresses = sum(bool(re.fullmatch(r"\S+@\S+", cell)) for cell in short)
    # Answers that are names or dates repeat, and students' names and times don't.
    names = {cell for cell in short if " " in cell and all(w[0].isupper() for w in cell.split())}
    return len(cells) < 3 or max(times, addresses, len(names)) < 0.8 * len(cells)


def _has_marks(table: Table, column: int) -> bool:
    cells = [cell for row in table.rows if not is_blank(cell := row.get(column))]
    return 2 * sum(matches(r"[-\d.,/ ]+", cell) for cell in cells) >= len(cells)
