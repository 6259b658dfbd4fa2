"""XLSX: one sheet of a workbook, as its cells are shown."""

import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import check_cell_count, check_row_number, check_unpacked_size
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Row, Table, cell_text
from aes_lightning.io.tables.sheets import Sheet, read_sheet, shown
from aes_lightning.text.phrases import listed

# The filters of warnings belong to the whole process, and a server reads in several threads.
_FILTERS = threading.Lock()


def read(file: InputFile, sheet: str | None, names: Sequence[str], notes: Notes) -> Table:
    check_unpacked_size(file.content, file.name)
    unworked: list[str] = []
    # openpyxl warns of styles and extensions that it drops, none of which we read.
    with _FILTERS, warnings.catch_warnings(action="ignore"):
        # Twice, since a formula with no saved result would otherwise pass for an empty cell.
        books = [
            openpyxl.load_workbook(io.BytesIO(file.content), True, data_only=only)
            for only in (False, True)
        ]
        rows = partial(_rows, books, file.name, unworked)
        sheets = [
            Sheet(own.title, own.sheet_state == "visible", partial(rows, own.title))
            for own in books[0].worksheets
        ]
        table = read_sheet(sheets, file.name, sheet, names, notes)
    if unworked:
        notes.warn(
            f"{table.name}: the formulas in {listed(unworked)} have no saved result, and are read "
            "as text. To give them one, open the file in a spreadsheet and save it."
        )
    return table


def _rows(books: Sequence[Any], name: str, unworked: list[str], title: str) -> Iterator[Row]:
    """The sheet's rows. `unworked` is left with its cells whose formula has no result."""
    unworked.clear()
    for book in books:
        # A sheet's stated size may be wrong, or be stretched to billions of cells by a stray one.
        book[title].reset_dimensions()
    results = enumerate(books[1][title].iter_rows(), start=1)
    count = 0
    for number, typed in enumerate(books[0][title].iter_rows(), start=1):
        count += len(typed) or 1
        check_cell_count(count, name)
        check_row_number(number, name)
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
    if isinstance(cell.value, str):
        return cell_text(unescape(cell.value))
    return shown(cell.value, cell.number_format)
