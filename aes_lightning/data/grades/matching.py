"""Which row of a gradebook is whose essay. Keys match exactly, and a doubt is no match."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from aes_lightning.data.grades.by_cells import rows_by_cells
from aes_lightning.data.grades.by_path import rows_by_path
from aes_lightning.data.grades.roster import Roster, key_columns
from aes_lightning.io.columns import name_columns, named_column
from aes_lightning.io.entries import Entry
from aes_lightning.io.rows import Table
from aes_lightning.text.names import name_key
from aes_lightning.text.phrases import listed


class Matches(NamedTuple):
    rows: dict[int, int]
    """The row of each essay that has one, both by their place in the lists."""
    causes: dict[int, str]
    """Why each other essay has none."""
    spare: list[int]
    """The rows that no essay was given."""


def find_column(table: Table, name: str | None) -> int | None:
    """By its whole name only. A letter or a beginning may have been meant for another table."""
    has_it = name is not None and name_key(name) in map(name_key, table.columns)
    return named_column(table, name) if name and has_it else None


def student_of(book: Table, index: int, named: int | None = None) -> str:
    """What messages call a row's student."""
    row = book.rows[index]
    name = " ".join(map(row.get, name_columns(book))).strip()
    return name or next(filter(None, map(row.get, key_columns(book, named))), "")


def match_students(entries: Sequence[Entry], book: Table, named: int | None = None) -> Matches:
    """`named` is the gradebook's column of ids, if the user chose one."""
    roster = Roster(book, named, len(entries))
    columns = listed(repr(book.columns[column]) for column in key_columns(book, named))
    book.notes.tell(f"{book.name}: finding each essay's student by {columns}.")
    by_cells = iter(rows_by_cells([entry for entry in entries if entry.cells], roster))
    by_path = iter(rows_by_path([entry.id for entry in entries if not entry.cells], roster))
    causes, claims = {}, defaultdict(list)
    for index, entry in enumerate(entries):
        rows, cause = next(by_cells if entry.cells else by_path)
        if len(rows) == 1:
            claims[min(rows)].append(index)
        elif rows:
            numbers = listed(str(book.rows[row].number) for row in sorted(rows))
            causes[index] = f"more than one match, at {book.unit} {numbers}"
        else:
            causes[index] = cause
    for row, claimants in claims.items():
        if len(claimants) > 1:
            place = f"{book.unit} {book.rows[row].number}"
            causes |= dict.fromkeys(claimants, f"one of {len(claimants)} essays that match {place}")
    matched = {own[0]: row for row, own in claims.items() if len(own) == 1}
    spare = sorted(set(range(len(book.rows))) - set(matched.values()))
    return Matches(matched, dict(sorted(causes.items())), spare)
