"""Each row's id and essay, read in the same way for training and for scoring."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from aes_lightning.core.essay import Entry
from aes_lightning.errors import InputError
from aes_lightning.intake.columns import name_columns
from aes_lightning.io.documents import DOCUMENT_SUFFIXES
from aes_lightning.io.limits import check_essay_length
from aes_lightning.io.notes import Notes
from aes_lightning.io.platforms import matches
from aes_lightning.io.rows import RowCells, Table, distinct_names
from aes_lightning.text.phrases import counted, listed, quoted

_SPREADSHEET_ERRORS = {"#NAME?", "#REF!", "#VALUE!", "#N/A", "#ERROR!"}
_FILE_OR_LINK = re.compile(
    rf"https?://\S+|.+({'|'.join(map(re.escape, DOCUMENT_SUFFIXES))})", re.IGNORECASE
)


def read_entries(table: Table, text: int, ids: int | None, prefix: str = "") -> list[Entry]:
    """One for each row. Essays without an id are numbered, after `prefix`."""
    _check_unbroken(table, text)
    columns, naming = distinct_names(table), name_columns(table)
    heading = next((name for name, column in columns.items() if column == ids), None)
    entries = []
    for number, row in enumerate(table.rows, start=1):
        place, essay = table.place(row), table.cell(row, text)
        essay = "" if matches(table.export.no_answer, essay) else essay
        check_essay_length(essay, place)
        if essay in _SPREADSHEET_ERRORS:
            raise InputError(
                f"{place}: the essay is {essay}, a spreadsheet's error. Put the text back, or "
                "empty the cell."
            )
        # The mark keeps a number that we give apart from the file's own.
        fallback = f"{prefix}{'' if ids is None else '#'}{number}"
        essay_id, name = table.cell(row, ids) or fallback, " ".join(map(row.get, naming)).strip()
        cells, id_column = RowCells(columns, row), heading if table.cell(row, ids) else None
        entries.append(Entry(place, essay_id, essay, name=name, cells=cells, id_column=id_column))
    _warn_of_file_names(table, text, entries)
    return entries


def _warn_of_file_names(table: Table, text: int, entries: Sequence[Entry]) -> None:
    """A form that asks for an upload has the file's name or address where the essay would be."""
    texts = [entry.text for entry in entries if entry.text]
    names = [own for own in texts if len(own) < 500 and _FILE_OR_LINK.fullmatch(own)]
    if len(names) > len(texts) / 2:
        table.notes.warn(
            f"{table.name}: {quoted(table.columns[text])} holds file names or links, such as "
            f"{quoted(names[0])}, and these are no essays. Give the folder of those files instead; "
            "to train, add this table as --grades (under Hydra, dataset.grades)."
        )


def report_repeated_ids(entries: Iterable[Entry], notes: Notes) -> None:
    places = defaultdict(list)
    for entry in entries:
        places[entry.id].append(entry.place)
    if repeated := [essay_id for essay_id in places if len(places[essay_id]) > 1]:
        first, second, *_ = places[repeated[0]]
        notes.warn(
            f"{counted(len(repeated), 'id')} repeated: {listed(map(quoted, repeated))}. The first "
            f"is at {first} and at {second}. Every row is kept."
        )


def _check_unbroken(table: Table, text: int) -> None:
    """A row may stop short of its last, empty cells. So does an essay broken over lines."""
    width = len(table.columns)
    for row, following in pairwise(table.rows):
        ends_in_essay = len(row.cells) == text + 1
        is_short = min(len(row.cells), len(following.cells)) < width
        is_prose = len(following.cells) <= max(text, 1) or " " in following.cells[0]
        if ends_in_essay and is_short and is_prose:
            raise InputError(
                f"{table.place(following)} may be the rest of the essay before it. Put quotes "
                f"around an essay that has line breaks, and give each row all {width} cells."
            )
