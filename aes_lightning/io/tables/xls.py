"""XLS, of Excel 97 to 2003: one sheet of a workbook, as its cells are shown."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import xlrd
from xlrd import compdoc

from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import check_cell_count
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Row, Table, cell_text
from aes_lightning.io.tables.sheets import Sheet, read_sheet, shown


def read(file: InputFile, sheet: str | None, names: Sequence[str], notes: Notes) -> Table:
    book = xlrd.open_workbook(
        file_contents=_workbook_stream(file.content),
        formatting_info=True,
        ragged_rows=True,
        on_demand=True,
        logfile=io.StringIO(),  # It would print its doubts among the scores.
    )
    sheets, cells = [], 0
    for own in book:
        cells += sum(own.row_len(index) or 1 for index in range(own.nrows))
        check_cell_count(cells, file.name)
        sheets.append(Sheet(own.name, own.visibility == 0, partial(_rows, book, own)))
    return read_sheet(sheets, file.name, sheet, names, notes)


class _Container(compdoc.CompDoc):
    """xlrd's own follows a chain of sectors that runs in a circle until memory is full."""

    def _get_stream(
        self,
        mem: bytes,
        base: int,
        chain: Sequence[int],
        size: int,
        first: int,
        *more: Any,
        **named: Any,
    ) -> bytes:
        sector = first
        for _ in range(len(chain) + 1):
            if sector < 0:
                return super()._get_stream(mem, base, chain, size, first, *more, **named)
            sector = chain[sector]
        raise ValueError("its sectors run in a circle")


def _workbook_stream(content: bytes) -> bytes:
    """The oldest workbooks are in no container."""
    if content.startswith(compdoc.SIGNATURE):
        container = _Container(content, logfile=io.StringIO())
        content = container.get_named_stream("Workbook") or container.get_named_stream("Book")
        if not content or content.startswith(compdoc.SIGNATURE):
            raise ValueError("there is no workbook in it")
    return content


def _rows(book: Any, sheet: Any) -> Iterator[Row]:
    for number, cells in enumerate(sheet.get_rows(), start=1):
        yield Row(number, [_shown(book, cell) for cell in cells])


def _shown(book: Any, cell: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_NUMBER:
        number_format = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        return shown(cell.value, number_format or "")
    if cell.ctype == xlrd.XL_CELL_DATE:
        return shown(xlrd.xldate_as_datetime(cell.value, book.datemode), "")
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code[cell.value])
    return cell_text(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)
