"""XLSX: one sheet of a workbook, as its cells are shown."""

import io
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from aes_lightning.errors import Choice, ChoiceError, InputError
from aes_lightning.io.cells import cell_text
from aes_lightning.io.columns import PROSE_WORDS, TEXT_NAMES, typical_words
from aes_lightning.io.headers import TOP_ROWS, Header, find_header, no_header
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import check_cell_count, check_unpacked_size
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Row, Table, gather
from aes_lightning.text.names import name_key
from aes_lightning.text.phrases import listed

# The filters of warnings belong to the whole process, and a server reads in several threads.
_FILTERS = threading.Lock()


def read_workbook(file: InputFile, sheet: str | None, names: Sequence[str], notes: Notes) -> Table:
    path = file.name
    try:
        check_unpacked_size(file.content, path)
        # openpyxl warns of styles and extensions that it drops, none of which we read.
        with _FILTERS, warnings.catch_warnings(action="ignore"):
            # Twice, since a formula with no saved result would otherwise pass for an empty cell.
            books = [
                openpyxl.load_workbook(io.BytesIO(file.content), True, data_only=only)
                for only in (False, True)
            ]
            tops = {s.title: _top(books, s.title, path) for s in _sheets(books[0], path, sheet)}
            title, header = _choose(tops, path, names, notes)
            name = f"{path}, sheet {title}" if len(books[0].sheetnames) > 1 else path
            if header is None:
                raise no_header(name)
            unworked: list[str] = []
            rows = _rows(books, title, name, unworked)
            width = len(header.row.cells)
            # A sheet leaves out the empty cells that end a row.
            full = (Row(n, c + [""] * (width - len(c)) if any(c) else []) for n, c in rows)
            table = gather(name, "row", full, header.row.number, notes)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise InputError(
            f"Cannot read {path}: it is damaged, has a password, or is not XLSX ({error})."
        ) from error
    if unworked:
        notes.warn(
            f"{name}: the formulas in {listed(unworked)} have no saved result, and are read as "
            "text. To give them one, open the file in a spreadsheet and save it."
        )
    return table


def _sheets(book: Any, path: str, wanted: str | None) -> list[Any]:
    if wanted is None:
        return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    matching = [sheet for sheet in book.worksheets if name_key(sheet.title) == name_key(wanted)]
    if not matching:
        raise InputError(f"{path} has no sheet {wanted!r}. It has: {listed(book.sheetnames, 30)}.")
    return [sheet for sheet in matching if sheet.title == wanted] or matching


def _top(books: Sequence[Any], title: str, path: str) -> list[Row]:
    rows = _rows(books, title, path, [])
    return list(islice((row for row in rows if any(row.cells)), TOP_ROWS))


def _choose(
    tops: dict[str, list[Row]], path: str, names: Sequence[str], notes: Notes
) -> tuple[str, Header | None]:
    """The only sheet that can hold the essays, and its header."""
    headers = {title: find_header(top, names) for title, top in tops.items() if top}
    if not headers:
        raise InputError(f"There are no essays in {path}: it is empty.")
    if len(headers) == 1:
        return next(iter(headers.items()))
    likely = [title for title, h in headers.items() if h and _may_hold_essays(h, tops[title])]
    if len(likely) != 1:
        raise ChoiceError(
            f"Which sheet of {path} holds the essays? It has: {listed(headers, 30)}. Name one",
            Choice("sheet", tuple(headers)),
        )
    notes.tell(f"{path}: reading the sheet {likely[0]!r}, of {listed(headers)}.")
    return likely[0], headers[likely[0]]


def _may_hold_essays(header: Header, top: Sequence[Row]) -> bool:
    if header.named or TEXT_NAMES & set(map(name_key, header.row.cells)):
        return True
    below = [row for row in top if row.number > header.row.number]
    columns = (column for column, name in enumerate(header.row.cells) if name)
    return header.width > 1 and any(typical_words(below, c) >= PROSE_WORDS for c in columns)


def _rows(books: Sequence[Any], title: str, name: str, unworked: list[str]) -> Iterator[Row]:
    """The sheet's rows. Cells whose formula has no result are added to `unworked`."""
    for book in books:
        # A sheet's stated size may be wrong, or be stretched to billions of cells by a stray one.
        book[title].reset_dimensions()
    results = enumerate(books[1][title].iter_rows(), start=1)
    count = 0
    for number, typed in enumerate(books[0][title].iter_rows(), start=1):
        count += len(typed) or 1
        check_cell_count(count, name)
        cells = list(typed)
        if formulas := [column for column, cell in enumerate(cells) if cell.data_type == "f"]:
            worked = next(row for other, row in results if other == number)
            for column in formulas:
                if worked[column].value is None and worked[column].data_type != "str":
                    unworked.append(cells[column].coordinate)
                else:
                    cells[column] = worked[column]
        yield Row(number, ["" if cell.value is None else _shown(cell) for cell in cells])


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return cell_text(unescape(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    text = cell_text(value)
    # An id that is shown as 007 is often the number 7 with the format 000.
    is_padded = text.isdigit() and re.fullmatch("0+", cell.number_format)
    return text.zfill(len(cell.number_format)) if is_padded else text
