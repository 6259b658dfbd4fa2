"""What workbooks share, whatever their format: which sheet is meant, and how a cell is shown."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time
from itertools import islice
from typing import NamedTuple

from aes_lightning.errors import Choice, ChoiceError, InputError
from aes_lightning.io.headers import (
    PROSE_WORDS,
    TEXT_NAMES,
    TOP_ROWS,
    Header,
    find_header,
    no_header,
)
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Row, Table, cell_text, gather, typical_words
from aes_lightning.text.phrases import listed, name_key


class Sheet(NamedTuple):
    title: str
    is_visible: bool
    rows: Callable[[], Iterator[Row]]


def read_sheet(
    sheets: Sequence[Sheet], file: str, wanted: str | None, names: Sequence[str], notes: Notes
) -> Table:
    """The sheet that is `wanted`, or the only one that can hold the essays."""
    candidates = {sheet.title: sheet for sheet in _candidates(sheets, file, wanted)}
    tops = {
        title: list(islice((row for row in sheet.rows() if any(row.cells)), TOP_ROWS))
        for title, sheet in candidates.items()
    }
    title, header = _choose(tops, file, names, notes)
    name = f"{file}, sheet {title}" if len(sheets) > 1 else file
    if header is None:
        raise no_header(name)
    width = len(header.row.cells)
    # A sheet leaves out the empty cells that end a row.
    rows = candidates[title].rows()
    full = (Row(n, c + [""] * (width - len(c)) if any(c) else []) for n, c in rows)
    table = gather(name, "row", full, header.row.number, notes)
    return replace(table, sheet=title, sheets=tuple(own.title for own in sheets if own.is_visible))


def shown(value: object, number_format: str) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and is_percent_format(number_format):
        return f"{cell_text(round(value * 100.0, 9))}%"
    text = cell_text(value)
    # An id that is shown as 007 is often the number 7 with the format 000.
    is_padded = text.isdigit() and re.fullmatch("0+", number_format)
    return text.zfill(len(number_format)) if is_padded else text


def is_percent_format(number_format: str) -> bool:
    """Whether it shows 0.8 as 80%. A sign in quotes or after a backslash is only text."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", number_format).partition(";")[0]


def _candidates(sheets: Sequence[Sheet], file: str, wanted: str | None) -> list[Sheet]:
    if wanted is None:
        return [sheet for sheet in sheets if sheet.is_visible]
    matching = [sheet for sheet in sheets if name_key(sheet.title) == name_key(wanted)]
    if not matching:
        titles = listed((sheet.title for sheet in sheets), 30)
        raise InputError(f"{file} has no sheet {wanted!r}. It has: {titles}.")
    return [sheet for sheet in matching if sheet.title == wanted] or matching


def _choose(
    tops: dict[str, list[Row]], file: str, names: Sequence[str], notes: Notes
) -> tuple[str, Header | None]:
    """The only sheet that can hold the essays, and its header."""
    headers = {title: find_header(top, names) for title, top in tops.items() if top}
    if not headers:
        raise InputError(f"There are no essays in {file}: it is empty.")
    if len(headers) == 1:
        return next(iter(headers.items()))
    likely = [title for title, h in headers.items() if h and _may_hold_essays(h, tops[title])]
    # A gradebook has no essays, and its column may have been named by its beginning.
    beginnings = tuple(name_key(name) for name in names if len(name) > 2)
    likely = likely or [
        title
        for title, h in headers.items()
        if h and h.width > 1 and any(name_key(c).startswith(beginnings) for c in h.row.cells)
    ]
    if len(likely) != 1:
        raise ChoiceError(
            f"Which sheet of {file} holds the essays? It has: {listed(headers, 30)}. Name one",
            Choice("sheet", tuple(headers)),
        )
    notes.tell(f"{file}: reading the sheet {likely[0]!r}, of {listed(headers)}.")
    return likely[0], headers[likely[0]]


def _may_hold_essays(header: Header, top: Sequence[Row]) -> bool:
    if header.named or TEXT_NAMES & set(map(name_key, header.row.cells)):
        return True
    below = [row for row in top if row.number > header.row.number]
    columns = (column for column, name in enumerate(header.row.cells) if name)
    return header.width > 1 and any(typical_words(below, c) >= PROSE_WORDS for c in columns)
