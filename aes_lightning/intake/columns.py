"""Which column is which: the one that was named, or the only one that can be meant."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from aes_lightning.core.rubric import label_key
from aes_lightning.errors import Choice, ChoiceError, InputError, Note
from aes_lightning.intake.grades import RUNGS, USUAL_CODES, is_blank
from aes_lightning.io.headers import (
    FULL_NAMES,
    ID_NAMES,
    MODEL_ANSWER,
    PROMPT_NAMES,
    PROSE_WORDS,
    QUESTION_TEXT,
    SCORE_WORDS,
    SURE_SCORE_WORDS,
    TEXT_NAMES,
    USER_NAMES,
    USUAL_NAMES,
    WRITER_NAMES,
    plain_heading,
)
from aes_lightning.io.platforms import matches
from aes_lightning.io.platforms.tables import ANY_TABLE, MAXIMUM, MAXIMUM_IF_CONSTANT
from aes_lightning.io.rows import (
    Table,
    column_letter,
    distinct_names,
    is_letter,
    is_number,
    typical_words,
)
from aes_lightning.text.phrases import listed, name_key, quoted

# What the other numbers beside an essay tend to be, as in "Total words" or "essay_set".
_OTHER_WORDS = {"words", "count", "length", "possible", "prompt", "set", "age", "year", "id"}
_NO_GRADE_WORDS = {"comment", "comments", "feedback", "note", "notes", "graded", "class", "section"}
# A number by itself, in `4 / 5`, `80%` or `3 - Proficient`, or after a word, as in `Level 3`.
_NUMBERED = re.compile(r"(\D{1,20} )?-?\d{1,4}([.,]\d+)?( ?(/|(out )?of) ?[\d.,]+|\D{0,30})")
_FIRST_NAMES = (
    "first name",
    "firstname",
    "recipientfirstname",
    "given name",
    "forename",
    "vorname",
)
_LAST_NAMES = ("last name", "lastname", "family name", "surname", "recipientlastname", "nachname")
# Under a heading that says nothing, prose that stands so many times is no student's own.
_REPEATS_OF_A_QUESTION = 8
_DATE_OR_ADDRESS = re.compile(r"\d{1,4}[-./]\d\d?[-./]\d{1,4}|\S+@\S+$")


class Columns(NamedTuple):
    """The columns and the sheet that the user named. None leaves one to be found."""

    text: str | None = None
    id: str | None = None
    """The empty name means that the essays have no ids."""
    prompt: str | None = None
    sheet: str | None = None
    score: Sequence[str] | None = None
    """One for each trait, the main score first. An empty list means that there are no grades."""
    student: str | None = None
    split: str | None = None
    rater1: str | None = None
    rater2: str | None = None
    groups: Sequence[str] | None = None
    model_answer: str | None = None

    @property
    def details(self) -> list[str | None]:
        """The columns of the prompt, the student, the split and each group."""
        return [self.prompt, self.student, self.split, *(self.groups or ())]

    @property
    def raters(self) -> dict[str, str]:
        """The raters' columns that were named, by their role."""
        named = {"rater1": self.rater1, "rater2": self.rater2}
        return {role: name for role, name in named.items() if name is not None}

    @property
    def in_header(self) -> list[str | None]:
        """The names that help to find a table's header."""
        scores = [*(self.score or ()), *self.raters.values()]
        return [self.text, self.id, *self.details, *scores, self.model_answer]


def named_column(table: Table, name: str) -> int:
    """Find a column by its name, its letter, or a beginning that no other's name has."""
    meant = _meant(table, name)
    if not meant:
        raise InputError(f"{table.name} has no column {name!r}. It has: {_names(table)}.")
    if len(meant) > 1:
        raise InputError(
            f"{table.name} has {len(meant)} columns that {name!r} may mean: "
            f"{listed((f'{column_letter(c)} is {quoted(table.columns[c])}' for c in meant), 20)}. "
            "Name one by its letter."
        )
    said = f"{table.name}: taking {name!r} for the column {_shown(table, meant[0])}."
    if name_key(table.columns[meant[0]]) != name_key(name) and Note(said) not in table.notes:
        table.notes.tell(said)
    return meant[0]


def _meant(table: Table, name: str) -> list[int]:
    """List the columns that fit the name best."""
    key, name = name_key(name), name.strip()
    keys = {column: name_key(heading) for column, heading in enumerate(table.columns) if heading}
    lettered = [column for column in keys if column_letter(column) == name.upper()]
    # "Essay 1" is no beginning of "Essay 12" or "Essay 1.5", nor "Essay I" of "Essay II".
    ends_in_number = re.search(r"(\d| [ivx]+)$", key)
    beginning = re.compile(re.escape(key) + (r"(?![.,]\d|[^\W_])" if ends_in_number else ""))
    tiers = (
        [column for column in keys if table.columns[column] == name],
        [column for column in keys if keys[column] == key],
        [column for heading, column in distinct_names(table).items() if name_key(heading) == key],
        lettered if is_letter(name) else [],
        [column for column in keys if table.export.title_of(table.columns[column]) == key],
        sorted({c for c in keys if key and beginning.match(keys[c])} | set(lettered)),
    )
    return next(filter(None, tiers), [])


def text_column(table: Table, name: str | None, taken: Collection[int | None]) -> int:
    if name is not None:
        return named_column(table, name)
    free = _free(table, taken)
    if len(free) > 1:
        free = [column for column in free if not _is_of_the_question(table, column)]
    words = {column: typical_words(table.rows, column) for column in free}
    prose = [column for column in words if words[column] >= PROSE_WORDS]
    usual = [column for column in words if name_key(table.columns[column]) in TEXT_NAMES]
    if len(usual) == 1:
        # "Essay" may hold a number or a title, with the writing beside it.
        likely = usual + [c for c in prose if words[c] > 5 * words[usual[0]] > 0]
    else:
        # A quiz may repeat its question in every row.
        varied = [c for c in prose if len({row.get(c) for row in table.rows[:200]} - {""}) > 1]
        likely = usual or (varied if len(table.rows) > 3 else []) or prose or list(words)
    if len(likely) != 1:
        raise _which(table, "essays", "text")
    header = table.columns[likely[0]]
    if len(header.split()) >= PROSE_WORDS and not _is_surely_a_header(table, likely[0]):
        raise ChoiceError(
            f"{table.name} seems to have no header: it begins {quoted(header)}. Add a row that "
            "names the columns or, if that is a column's name, give it",
            _choice(table, "text"),
        )
    return _taking(table, likely[0], "essays")


def _is_of_the_question(table: Table, column: int) -> bool:
    """Tell whether it has the question or its model answer, which many rows repeat."""
    heading = name_key(table.columns[column])
    cells = [cell for row in table.rows[:200] if (cell := row.get(column))]
    if heading in TEXT_NAMES or matches(MODEL_ANSWER, heading):
        return heading not in TEXT_NAMES
    times = 2 if matches(QUESTION_TEXT, heading) else _REPEATS_OF_A_QUESTION
    return (
        len(cells) >= times * len(set(cells)) and typical_words(table.rows, column) >= PROSE_WORDS
    )


def has_essays(table: Table, name: str | None, *, by_name_only: bool) -> bool:
    """Tell whether it is more than a gradebook. `name` is the column of essays, if named."""
    if name is not None:
        return bool(_meant(table, name))
    free = _free(table, [])
    if any(name_key(table.columns[c]) in TEXT_NAMES and not _is_numeric(table, c) for c in free):
        return True
    return not by_name_only and any(typical_words(table.rows, c) >= PROSE_WORDS for c in free)


def score_column(table: Table, taken: Collection[int | None]) -> int | None:
    """Guess the main score's column, or give None if the essays have no scores."""
    if (points := _points_column(table, taken)) is not None:
        return _taking(table, points, "scores") if _is_filled(table, points) else None
    free = [c for c in _free(table, taken) if _is_filled(table, c)]
    words = {column: set(re.findall("[a-z]+", name_key(table.columns[column]))) for column in free}
    numeric = [column for column in free if _is_numeric(table, column)]
    usual = [column for column in free if words[column] & {*SCORE_WORDS, "grade"}]
    others = {c for c in free if words[c] & _OTHER_WORDS and not words[c] & SURE_SCORE_WORDS}
    if others.issuperset(usual + numeric):
        return None
    # A grade may be a school year, so it is taken only if no other column has numbers.
    is_clear = len(usual) == 1 and (words[usual[0]] & SCORE_WORDS or set(numeric) <= set(usual))
    if len(free) > 1 and (not is_clear or usual[0] in others):
        raise _which(table, "scores", "score")
    return _taking(table, (usual or free)[0], "scores")


def grade_columns(table: Table, taken: Collection[int | None] = ()) -> list[int]:
    """List the columns that may be for grades of any kind: they have some, or are empty."""

    def may_be(column: int) -> bool:
        words = set(re.findall("[a-z]+", name_key(table.columns[column])))
        if words & (_OTHER_WORDS | _NO_GRADE_WORDS) and not words & {*SURE_SCORE_WORDS, "grade"}:
            return False
        cells = [cell for row in table.rows if not is_blank(cell := row.get(column)[:100])]
        cells = [cell for cell in cells if label_key(cell) not in USUAL_CODES]
        grades = sum(bool(_NUMBERED.fullmatch(c)) or label_key(c) in RUNGS for c in cells)
        return 2 * grades >= len(cells) and not is_maximum(table, column)

    return list(filter(may_be, _free(table, [*taken, *name_columns(table)])))


def is_maximum(table: Table, column: int) -> bool:
    """Tell whether a column states what another's grades are out of."""
    heading = name_key(table.columns[column])
    if not matches(MAXIMUM_IF_CONSTANT, heading):
        return matches(MAXIMUM, heading)
    # A student who was not set the work has neither a grade nor a maximum.
    cells = {row.get(column) for row in table.rows if row.get(column) or row.get(column - 1)}
    return len(cells) == 1 and is_number(cells.pop())


def id_column(
    table: Table, name: str | None, taken: Collection[int | None], *, is_needed: bool = True
) -> int | None:
    """Find the column of ids. Unless ids are needed, a doubt means that there is none."""
    if name is not None:
        return named_column(table, name) if name else None
    keys = {column: name_key(table.columns[column]) for column in _free(table, taken)}
    tiers = [[column for column in keys if keys[column] in names] for names in ID_NAMES]
    # A class or a prompt has an id too, but many essays share it.
    varied = [c for c in keys if len({row.get(c) for row in table.rows}) > len(table.rows) / 2]
    tiers.append([c for c in varied if re.search(r"\bid\b|(student|essay) ?(id|n[ou])", keys[c])])
    tiers.append([column for column in keys if keys[column] in WRITER_NAMES])
    filled = [c for c in keys if keys[c] in table.export.ids and _is_filled(table, c)]
    tiers += [[column for column in filled if keys[column] == name] for name in table.export.ids]
    plain = {column: plain_heading(table.columns[column]) for column in keys}
    tiers += [[c for c in keys if plain[c] in names][:1] for names in (FULL_NAMES, USER_NAMES)]
    likely = next(filter(None, tiers), [])
    if len(likely) != 1 and not is_needed:
        return None
    if len(likely) > 1:
        raise _which(table, "ids", "id")
    if not likely:
        table.notes.tell(
            f"{table.name}: numbering the essays from 1. For ids of your own, name a column",
            _choice(table, "id"),
        )
        return None
    return _taking(table, likely[0], "ids")


def name_columns(table: Table) -> list[int]:
    """Find the columns that together give the student's name, if there are any."""
    column_of = {
        key(name): column
        for key in (plain_heading, name_key)
        for column, name in enumerate(table.columns)
    }
    full, first, last = (
        [column_of[name] for name in names if name in column_of][:1]
        for names in (FULL_NAMES, _FIRST_NAMES, _LAST_NAMES)
    )
    if first and last:
        return first + last
    # Beside "Surname" or "Vorname", "Name" may be only the other half.
    half = first or last
    top = table.rows[:20] if full and half else []
    lacking = sum(name_key(row.get(half[0])) not in name_key(row.get(full[0])) for row in top)
    return first + full + last if lacking > len(top) / 2 else full


def _points_column(table: Table, taken: Collection[int | None]) -> int | None:
    """Find a quiz's column for the essay's own points."""
    chosen = [column for column in taken if column is not None]
    essays = max(chosen, key=lambda column: typical_words(table.rows, column), default=None)
    if essays is None or typical_words(table.rows, essays) < PROSE_WORDS:
        return None
    # Any further column is another question's.
    following = [column for column in _free(table, []) if column > essays][:1]
    points = (c for c in following if matches(table.export.points, name_key(table.columns[c])))
    return next((column for column in points if column not in taken), None)


def _is_surely_a_header(table: Table, long_name: int) -> bool:
    """Tell whether a column's long name is a form's question, and not the first essay."""
    if table.export is not ANY_TABLE:
        return True
    asks = "?" in table.columns[long_name][-200:]
    for column in _free(table, [long_name]):
        name, cells = table.columns[column], [row.get(column) for row in table.rows[:200]]
        if name_key(name) in {*USUAL_NAMES, *_FIRST_NAMES, *_LAST_NAMES} - {"mark"}:
            return True
        # A word at the top of a column of times or addresses is its name.
        is_numbered = asks and all(map(is_number, cells))
        is_stamped = is_numbered or all(map(_DATE_OR_ADDRESS.match, cells))
        if is_stamped and len(name) > 3 and not re.search(r"[\d@]", name):
            return True
    return False


def _is_filled(table: Table, column: int) -> bool:
    return any(row.get(column) for row in table.rows)


def _is_numeric(table: Table, column: int) -> bool:
    cells = [cell for row in table.rows if (cell := row.get(column))]
    return sum(map(is_number, cells)) > len(cells) / 2


def _free(table: Table, taken: Collection[int | None]) -> list[int]:
    of_platform = table.export.own_columns
    named = ((column, name) for column, name in enumerate(table.columns) if name)
    return [
        column
        for column, name in named
        if column not in taken and not matches(of_platform, name_key(name))
    ]


def _taking(table: Table, column: int, content: str) -> int:
    table.notes.tell(f"{table.name}: taking the {content} from the column {_shown(table, column)}.")
    return column


def _shown(table: Table, column: int) -> str:
    name = table.columns[column]
    letter = f" ({column_letter(column)})" if table.columns.count(name) > 1 else ""
    return (repr(name) if len(name) <= 80 else quoted(name)) + letter


def _which(table: Table, content: str, role: str) -> ChoiceError:
    return ChoiceError(
        f"Which column of {table.name} holds the {content}? It has: {_names(table)}. Name one",
        _choice(table, role),
    )


def _choice(table: Table, role: str) -> Choice:
    return Choice(role, tuple(distinct_names(table)))


def _names(table: Table) -> str:
    return listed(map(quoted, distinct_names(table)), 40)


def find_column(table: Table, name: str | None) -> int | None:
    """Find a column by its whole name. A letter or a beginning may be meant for another table."""
    has_it = name is not None and name_key(name) in map(name_key, table.columns)
    return named_column(table, name) if name and has_it else None


def column_if_there(table: Table, name: str | None, others: Sequence[Table]) -> int | None:
    """Find a named column, which this table may lack so long as one of the others has it."""
    if name is None or any(find_column(other, name) is not None for other in others):
        return find_column(table, name)
    return named_column(table, name)


def heading_of(table: Table, column: int | None) -> str | None:
    """Give a column's name, with its letter if another column has that name too."""
    return next((name for name, at in distinct_names(table).items() if at == column), None)


def guess(table: Table, find: Callable[[], int | None]) -> int | None:
    """Find a column with no error and no note, for a page that shows which one was taken."""
    said = len(table.notes)
    try:
        return find()
    except InputError:
        return None
    finally:
        del table.notes[said:]


def prompt_column(names: Iterable[str]) -> str | None:
    return next((name for name in names if name_key(name) in PROMPT_NAMES), None)
