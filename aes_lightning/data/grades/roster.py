"""A gradebook's students, to be looked up by id or by name."""

import re
from collections import defaultdict
from typing import NamedTuple

from aes_lightning.data.grades.student_names import name_words, spellings
from aes_lightning.io.columns import name_columns
from aes_lightning.io.rows import Table
from aes_lightning.text.names import name_key

_ID_COLUMN = re.compile(
    r"(?!.*(section|course|class|group|prompt|school|teacher|rater|marker|assignment|question|quiz"
    r"|collector|survey|parent|guardian|tutor|instructor|partner))"
    r"(.*\b(id|identifier|username|login|e-?mail)\b.*|(student|user|essay|orgdefined)id"
    r"|(student|candidate|pupil|roll) ?(no\.?|nr\.?|number|#)|file ?(name)?)"
)
EXTENSION = re.compile(r"\.(docx?|txt|md|pdf|odt|rtf|html?|pages|jpe?g|png)$", re.IGNORECASE)
# What more rows than this share, such as "Anonymous", tells no student from another.
_MOST_ALIKE = 50


class Found(NamedTuple):
    rows: set[int]
    """The rows that may be an essay's."""
    cause: str = "no match"
    """Why there is none, if so."""


def is_id_column(heading: str) -> bool:
    return bool(_ID_COLUMN.fullmatch(name_key(heading)))


def key_columns(book: Table, named: int | None = None) -> list[int]:
    """The columns that tell its students apart: ids first, and then names."""
    ids = [
        column
        for column, heading in enumerate(book.columns)
        if is_id_column(heading) and name_key(heading) != book.export.row_counter
    ]
    return list(dict.fromkeys([*(ids if named is None else [named]), *name_columns(book)])) or [0]


class Roster:
    """`named` is the column of ids, if the user chose one, and `essays` counts those to match."""

    def __init__(self, book: Table, named: int | None, essays: int) -> None:
        self.book, self.named, naming = book, named, name_columns(book)
        self._most_rows = max(99, 2 * essays, 2 * len(book.rows))
        if not naming and _holds_names(book, first := key_columns(book, named)[0]):
            naming = [first]
        self.names = [" ".join(map(row.get, naming)).strip() for row in book.rows]
        self.has_names = any(self.names)
        self._by_id: dict[str, dict[int, set[int]]] = defaultdict(dict)
        self._by_name: dict[str, set[int]] = defaultdict(set)
        self._by_word: dict[str, set[int]] = defaultdict(set)
        for column in key_columns(book, named):
            if column not in naming:
                self._add_ids(column)
        for index, name in enumerate(self.names):
            for spelling in spellings(name):
                self._by_name[spelling].add(index)
            for word in name_words(name):
                self._by_word[word].add(index)

    def _add_ids(self, column: int) -> None:
        heading = self.book.columns[column]
        is_known = is_id_column(heading) and name_key(heading) != self.book.export.row_counter
        for index, row in enumerate(self.book.rows):
            key = _id_key(row.get(column))
            if is_known or column == self.named or not self.may_count_rows(key):
                # An address stands for its user's name too, and a file's name for its stem.
                for own in {key, key.partition("@")[0], EXTENSION.sub("", key)} - {""}:
                    self._by_id[own].setdefault(index, set()).add(column)

    def may_count_rows(self, text: str) -> bool:
        """Any two lists that are numbered from 1 share such numbers, whoever is on them."""
        number = re.fullmatch(r"(0|[1-9]\d{0,6})(\.0)?", text)
        return number is not None and int(number[1]) <= self._most_rows

    def with_id(self, text: str) -> dict[int, set[int]]:
        """The rows that have it, each with the columns in which it does."""
        rows = self._by_id.get(_id_key(text), {})
        return rows if len(rows) <= _MOST_ALIKE else {}

    def with_name(self, text: str) -> set[int]:
        rows = self._by_name.get("".join(name_words(text)), set())
        return self.with_namesakes(rows, text) if len(rows) <= _MOST_ALIKE else set()

    def with_namesakes(self, rows: set[int], text: str) -> set[int]:
        """One row may be called just `Sam`, or have sam@school.org. Any other Sam fits as well."""
        words = name_words(text)
        is_one_word = len(words) == 1 and words[0].isalpha()
        return rows | self._by_word.get(words[0], set()) if rows and is_one_word else rows


def _holds_names(book: Table, column: int) -> bool:
    """Under a heading that is not known, such as one in another language."""
    cells = [row.get(column) for row in book.rows]
    return sum(" " in cell and not re.search(r"[\d.]\w*$", cell) for cell in cells) > len(cells) / 2


def _id_key(cell: str) -> str:
    """Moodle's worksheet calls 501 "Participant 501", Brightspace "#501", and pandas 501.0."""
    key = re.sub(r"^(participant |#)(?=\w+$)", "", name_key(cell[:300]).removeprefix("'"))
    return re.sub(r"^(\d+)\.0$", r"\1", key)
