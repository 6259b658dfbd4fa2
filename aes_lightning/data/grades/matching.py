"""Which row of a gradebook is whose essay. Keys match exactly, and a doubt is no match."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from aes_lightning.io.columns import name_columns, named_column
from aes_lightning.io.entries import Entry
from aes_lightning.io.rows import Table
from aes_lightning.text.names import name_key
from aes_lightning.text.phrases import listed

_ID_COLUMN = re.compile(
    r"(?!.*(section|course|class|group|prompt|school|teacher|rater|marker|assignment))"
    r"(.*\b(id|identifier|username|login|e-?mail)\b.*|(student|user|essay|orgdefined)id"
    r"|(student|candidate|pupil|roll) ?(no\.?|nr\.?|number|#)|file ?(name)?)"
)
# What people add to their name or number when they name a file.
_FILLER = re.compile(r"(essay|assignment|paper|final|draft|submission|homework|task)\d*|v\d")
_EXTENSION = re.compile(r"\.(docx?|txt|md|pdf|odt|rtf|html?|pages|jpe?g|png)$", re.IGNORECASE)
_MOST_NAME_WORDS = 8
# What more rows than this share, such as "Anonymous", tells no student from another.
_MOST_ALIKE = 50


class Matches(NamedTuple):
    rows: dict[int, int]
    """The row of each essay that has one, both by their place in the lists."""
    causes: dict[int, str]
    """Why each other essay has none."""
    spare: list[int]
    """The rows that no essay was given."""


class _Keys(NamedTuple):
    ids: set[str]
    names: set[str]
    stated_name: str
    """Its student's, where the source says so. A file's name may be anything."""
    has_own_id: bool
    """Whether the source gives an id beside that name."""


def find_column(table: Table, name: str | None) -> int | None:
    """By its whole name only. A letter or a beginning may have been meant for another table."""
    has_it = name is not None and name_key(name) in map(name_key, table.columns)
    return named_column(table, name) if name and has_it else None


def key_columns(book: Table, named: int | None = None) -> list[int]:
    """The columns that tell its students apart: ids first, and then names."""
    ids = [c for c, name in enumerate(book.columns) if _ID_COLUMN.fullmatch(name_key(name))]
    return list(dict.fromkeys([*(ids if named is None else [named]), *name_columns(book)])) or [0]


def student_of(book: Table, index: int, named: int | None = None) -> str:
    """What messages call a row's student."""
    row = book.rows[index]
    name = " ".join(map(row.get, name_columns(book))).strip()
    return name or next(filter(None, map(row.get, key_columns(book, named))), "")


def match_students(entries: Sequence[Entry], book: Table, named: int | None = None) -> Matches:
    """`named` is the gradebook's column of ids, if the user chose one."""
    roster = _Roster(book, named)
    columns = listed(repr(book.columns[column]) for column in key_columns(book, named))
    book.notes.tell(f"{book.name}: finding each essay's student by {columns}.")
    keys = [_keys_of(entry, id_is_named=named is not None) for entry in entries]
    by_id = [roster.with_id(own.ids) for own in keys]
    # Once a column's ids are seen to be the essays' own, another id in it is another student.
    shared = {column for found in by_id for column in found.values()}
    causes, claims = {}, defaultdict(list)
    for index, (own, found) in enumerate(zip(keys, by_id, strict=True)):
        rows, cause = roster.rows_of(own, set(found), shared)
        if len(rows) > 1:
            numbers = listed(str(book.rows[row].number) for row in sorted(rows))
            cause = f"more than one match, at {book.unit} {numbers}"
        if cause:
            causes[index] = cause
        else:
            claims[rows.pop()].append(index)
    for row, claimants in claims.items():
        if len(claimants) > 1:
            place = f"{book.unit} {book.rows[row].number}"
            causes |= dict.fromkeys(claimants, f"one of {len(claimants)} essays that match {place}")
    matched = {own[0]: row for row, own in claims.items() if len(own) == 1}
    spare = sorted(set(range(len(book.rows))) - set(matched.values()))
    return Matches(matched, dict(sorted(causes.items())), spare)


class _Roster:
    def __init__(self, book: Table, named: int | None) -> None:
        self.book, naming = book, name_columns(book)
        if not naming and _holds_names(book, first := key_columns(book, named)[0]):
            naming = [first]
        self.names = [" ".join(map(row.get, naming)).strip() for row in book.rows]
        self._by_id: dict[str, dict[int, int]] = defaultdict(dict)
        self._by_name: dict[str, set[int]] = defaultdict(set)
        columns = [c for c in key_columns(book, named) if c not in naming]
        for index, (row, name) in enumerate(zip(book.rows, self.names, strict=True)):
            for column in columns:
                for key in _row_ids(row.get(column)):
                    self._by_id[key][index] = column
            # "Mary Ann Smith" is also "Smith, Mary Ann", and in a file's name "smithmaryann".
            words = _words(name)
            for start in range(min(len(words), _MOST_NAME_WORDS)):
                self._by_name["".join(words[start:] + words[:start])].add(index)
        self._by_id = {key: own for key, own in self._by_id.items() if len(own) <= _MOST_ALIKE}
        self._by_name = {key: own for key, own in self._by_name.items() if len(own) <= _MOST_ALIKE}

    def with_id(self, ids: Iterable[str]) -> dict[int, int]:
        """The rows that have one of them, each with the column in which it does."""
        return {row: column for key in ids for row, column in self._by_id.get(key, {}).items()}

    def rows_of(self, keys: _Keys, by_id: set[int], shared: set[int]) -> tuple[set[int], str]:
        """The rows that may be an essay's, or why there are none."""
        by_name = {row for name in keys.names for row in self._by_name.get(name, ())}
        if by_id and by_name:
            both = by_id & by_name
            return both, "" if both else "the id of one student and the name of another"
        if by_id:
            alike = {row for row in by_id if _may_be_one(keys.stated_name, self.names[row])}
            return alike, "" if alike else "the id of a student with another name"
        if len(by_name) == 1 and keys.has_own_id:
            row = self.book.rows[min(by_name)]
            if any(map(row.get, shared)):
                return set(), "the name of a student with another id"
        return by_name, "" if by_name else "no match"


def _holds_names(book: Table, column: int) -> bool:
    """Under a heading that is not known, such as one in another language."""
    cells = [row.get(column) for row in book.rows]
    return sum(" " in cell and not re.search(r"[\d.]\w*$", cell) for cell in cells) > len(cells) / 2


def _keys_of(entry: Entry, *, id_is_named: bool) -> _Keys:
    if entry.cells:
        ids = [] if id_is_named else _ids_in(entry.cells)
        # An id that is in none of its cells is only the row's number.
        own = [entry.id] if entry.id in entry.cells.values() else []
        names = [entry.name, *own]
        ids += own
    else:
        path = PurePosixPath(entry.id)
        parts = [*path.parent.parts, _EXTENSION.sub("", path.name)]
        bare = [_without_filler(piece) for part in parts for piece in part.split(" - ")]
        # In "Essay 2.docx", so short a number may be the assignment's.
        ids = [entry.id, path.name, *parts, *(word for word in bare if len(word) > 2)]
        names = [entry.name, entry.id, *parts, *(own for own in bare if not own.isdigit())]
    squashed = {"".join(_words(name)) for name in names}
    has_own_id = bool(entry.name) and any(
        own not in ("", entry.name) and not _EXTENSION.search(own) for own in ids
    )
    return _Keys(set(map(_id_key, ids)) - {""}, squashed - {""}, entry.name, has_own_id)


def _ids_in(cells: Mapping[str, str]) -> list[str]:
    return [cells[name] for name in cells if _ID_COLUMN.fullmatch(name_key(name))]


def _row_ids(cell: str) -> set[str]:
    """An address stands for its user's name too, and a file's name for its stem."""
    key = _id_key(cell)
    return {key, key.partition("@")[0], _EXTENSION.sub("", key)} - {""}


def _id_key(cell: str) -> str:
    """Moodle's worksheet calls 501 "Participant 501", and Brightspace "#501"."""
    return re.sub(r"^(participant |#)(?=\w+$)", "", name_key(cell[:300]).removeprefix("'"))


def _words(name: str) -> list[str]:
    """Without case or accents, which names of files often lose."""
    plain = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", name[:300]))
    return "".join(
        c if unicodedata.category(c)[0] in "LMN" else " " for c in plain.casefold()
    ).split()


def _without_filler(name: str) -> str:
    words = _words(name)
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not _FILLER.fullmatch(word)
        and not (_FILLER.fullmatch(before) and word.isdigit() and len(word) <= 2)
    ]
    return " ".join(kept)


def _may_be_one(name: str, other: str) -> bool:
    """Bob Smith may be Robert Smith. Two systems may also give one number to two students."""
    words, others = _words(name), _words(other)
    if len(words) == 1:  # Canvas runs a name's words together.
        return not others or any(
            own in (words[0][: len(own)], words[0][-len(own) :]) for own in others
        )
    return not (words and others) or bool(set(words) & set(others))
