"""Whose essay it is, where a table's row or a platform states an id or a name."""

import re
from collections.abc import Sequence
from functools import lru_cache

from aes_lightning.data.grades.roster import EXTENSION, Found, Roster, is_id_column
from aes_lightning.data.grades.student_names import may_be_one, share_a_word
from aes_lightning.io.columns import distinct_names
from aes_lightning.io.entries import Entry, RowCells
from aes_lightning.io.folders.submissions import SUBMISSION_COLUMNS, sender
from aes_lightning.io.platforms import export_of
from aes_lightning.text.names import name_key

_OF_A_STUDENT = re.compile("student|pupil|candidate|roll|user")


def rows_by_cells(entries: Sequence[Entry], roster: Roster) -> list[Found]:
    book = roster.book
    columns = distinct_names(book)
    rows_at = {book.place(row): index for index, row in enumerate(book.rows)}
    by_id = [_with_ids(entry, roster) for entry in entries]
    # Once a column's ids are seen to be the essays' own, another id in it is another student.
    shared = {column for rows in by_id for _, column in rows}
    found = []
    for entry, rows in zip(entries, by_id, strict=True):
        own = rows_at.get(entry.place)
        if own is not None and entry.cells == RowCells(columns, book.rows[own]):
            found.append(Found({own}))  # The gradebook is the table of essays.
        else:
            found.append(_rows_of(entry, {row for row, _ in rows}, shared, roster))
    return found


def _rows_of(entry: Entry, by_id: set[int], shared: set[int], roster: Roster) -> Found:
    by_name = roster.with_name(entry.name) | roster.with_name(entry.id if entry.id_column else "")
    if by_id and by_name:
        return Found(by_id & by_name, "the id of one student and the name of another")
    if by_id:
        # Two systems may give one number to two students.
        agree = share_a_word if _is_from_its_platform(entry, roster) else may_be_one
        alike = {row for row in by_id if agree(entry.name, roster.names[row])}
        return Found(alike, "the id of a student with another name")
    ids = _ids_of(entry, roster).values()
    has_own_id = entry.name and any(own != entry.name and not EXTENSION.search(own) for own in ids)
    if len(by_name) == 1 and has_own_id and any(map(roster.book.rows[min(by_name)].get, shared)):
        return Found(set(), "the name of a student with another id")
    if entry.id_column and roster.may_count_rows(entry.id) and roster.with_id(entry.id):
        return Found(by_name, "only a number that may just count rows")
    return Found(by_name)


def _is_from_its_platform(entry: Entry, roster: Roster) -> bool:
    """Then the gradebook's number is the download's own, and Bob Smith may be Robert Smith."""
    sent = sender(entry.cells["file"]) if tuple(entry.cells) == SUBMISSION_COLUMNS else None
    return sent is not None and sent.download.platform == roster.book.export.platform


def _with_ids(entry: Entry, roster: Roster) -> set[tuple[int, int]]:
    """The rows that have one of its ids, each with the column in which it does."""
    # A platform's number is its student's, however small.
    is_trusted = roster.named is not None or tuple(entry.cells) == SUBMISSION_COLUMNS
    return {
        (row, column)
        for heading, cell in _ids_of(entry, roster).items()
        for row, columns in roster.with_id(cell).items()
        for column in columns
        if is_trusted
        or not roster.may_count_rows(cell)
        or _are_one_numbering(heading, roster.book.columns[column], roster.has_names)
    }


def _ids_of(entry: Entry, roster: Roster) -> dict[str, str]:
    """By their headings. A number that we or a form gave to its row is none."""
    headings = [entry.id_column] if entry.id_column else []
    if roster.named is None:
        counter = _row_counter(tuple(entry.cells))
        headings += filter(is_id_column, entry.cells)
        headings = [heading for heading in headings if name_key(heading) != counter]
    return {heading: entry.cells[heading] for heading in headings if entry.cells[heading]}


@lru_cache(maxsize=8)
def _row_counter(headings: tuple[str, ...]) -> str | None:
    return export_of(headings).row_counter


def _are_one_numbering(heading: str, other: str, book_has_names: bool) -> bool:
    """A plain `ID` beside names may be the place on a class's list."""
    heading, other = name_key(heading), name_key(other)
    if heading == other:
        return heading != "id" or not book_has_names
    return bool(_OF_A_STUDENT.search(heading) and _OF_A_STUDENT.search(other))
