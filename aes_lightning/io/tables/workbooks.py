"""Workbooks in XLSX, ODS and XLS: which sheet is meant, and its cells as they are shown."""

import io
import re
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, time
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import xlrd
from lxml import etree
from xlrd import compdoc

from aes_lightning.errors import Choice, ChoiceError, InputError, Notes
from aes_lightning.io import limits
from aes_lightning.io.blocks import Block, Grid, Paragraph
from aes_lightning.io.documents.odt import (
    PARAGRAPHS,
    UNSEEN,
    attributes_of,
    spacing_of,
    spans_of,
    tag_of,
)
from aes_lightning.io.headers import (
    PROSE_WORDS,
    TEXT_NAMES,
    TOP_ROWS,
    Header,
    find_header,
    no_header,
)
from aes_lightning.io.input_file import InputFile, refusing_damage
from aes_lightning.io.rows import Merged, Row, Table, cell_text, gather, trimmed, typical_words
from aes_lightning.io.strict_xml import as_usual_workbook
from aes_lightning.text.phrases import listed, name_key

# The filters of warnings belong to the whole process, and a server reads in several threads.
_WARNING_FILTERS = threading.Lock()

# An ODS sheet's rows, each with how often it is repeated. A sheet ends in a million empty ones.
_Runs = list[tuple[list[str], int]]
# A merged cell's first column, the numbers of its first and last rows, and its last column.
_Merge = tuple[int, int, int, int]
_XLSX_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})"')


class _Sheet(NamedTuple):
    title: str
    is_visible: bool
    rows: Callable[[], Iterator[Row]]
    merges: Callable[[], Iterable[_Merge]]


def read_workbook(file: InputFile, sheet: str | None, names: Sequence[str], notes: Notes) -> Table:
    """Read the sheet that is named, or else the only one that can hold the essays."""
    unworked: list[str] = []
    with refusing_damage(file), _opened(file, unworked) as sheets:
        table = _read_sheet(sheets, file.name, sheet, names, notes)
    if unworked:
        notes.warn(
            f"{table.name}: the formulas in {listed(unworked)} have no saved result, and are read "
            "as text. To give them one, open the file in a spreadsheet and save it."
        )
    return table


def read_blocks(file: InputFile) -> list[Block]:
    """Read each sheet that can be seen, whole. Where there are several, each has its title."""
    blocks: list[Block] = []
    with _opened(file, []) as sheets:
        visible = _candidates(sheets, file.name, None)
        for sheet in visible:
            if len(visible) > 1:
                blocks.append(Paragraph(sheet.title, is_heading=True))
            blocks.append(_grid(sheet, file.name))
    return blocks


def _grid(sheet: _Sheet, name: str) -> Grid:
    rows: dict[int, list[str]] = {}
    size = 0
    for number, cells in sheet.rows():
        if filled := trimmed(cells):
            limits.check_grid_size(size := size + len(filled), name)
            rows[number] = filled
    width = max(map(len, rows.values()), default=0)
    limits.check_grid_size(size := width * len(rows), name)
    rows = {number: cells + [""] * (width - len(cells)) for number, cells in rows.items()}
    for left, first, last, right in sheet.merges():
        if first in rows and left < width and (text := rows[first][left]):
            for number in (number for number in rows if first <= number <= last):
                rows[number][left : right + 1] = [text] * (min(right + 1, width) - left)
    return Grid(list(rows.values()))


@contextmanager
def _opened(file: InputFile, unworked: list[str]) -> Iterator[list[_Sheet]]:
    if file.suffix == ".xls":
        yield _xls_sheets(file)
    elif file.suffix == ".ods":
        yield _read_ods(file)
    else:
        # openpyxl warns of styles and extensions that it drops, none of which we read.
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
            yield _xlsx_sheets(file, unworked)


def is_percent_format(number_format: str) -> bool:
    """Say whether a format shows 0.8 as 80%. A sign in quotes or after a backslash is text."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", number_format).partition(";")[0]


def _read_sheet(
    sheets: Sequence[_Sheet], file: str, wanted: str | None, names: Sequence[str], notes: Notes
) -> Table:
    candidates = {sheet.title: sheet for sheet in _candidates(sheets, file, wanted)}
    tops = {
        title: list(islice((row for row in sheet.rows() if any(row.cells)), TOP_ROWS))
        for title, sheet in candidates.items()
    }
    title, header = _choose_sheet(tops, file, names, notes)
    name = f"{file}, sheet {title}" if len(sheets) > 1 else file
    if header is None:
        raise no_header(name)
    width = len(trimmed(header.row.cells))
    # A sheet leaves out the empty cells that end a row, or has thousands that only hold a style.
    rows = ((number, trimmed(cells)) for number, cells in candidates[title].rows())
    full = (Row(n, c + [""] * (width - len(c)) if any(c) else []) for n, c in rows)
    table = gather(name, "row", full, header.row.number, notes)
    visible = tuple(sheet.title for sheet in sheets if sheet.is_visible)
    merged = _merged_in(table, candidates[title].merges())
    return replace(table, sheet=title, sheets=visible, merged=merged)


def _merged_in(table: Table, merges: Iterable[_Merge]) -> dict[int, list[Merged]]:
    row_of, merged = {row.number: row for row in table.rows}, defaultdict(list)
    for column, first, last, _ in sorted(merges):
        if first < last and first in row_of:
            merged[column].append(Merged(first, last, row_of[first].get(column)))
    return dict(merged)


def _shown(value: object, number_format: str) -> str:
    """Write a cell's value as its number format shows it, but never rounded."""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and is_percent_format(number_format):
        return f"{cell_text(round(value * 100.0, 9))}%"
    text = cell_text(value)
    # An id that is shown as 007 is often the number 7 with the format 000.
    is_padded = text.isdigit() and re.fullmatch("0+", number_format)
    return text.zfill(len(number_format)) if is_padded else text


def _candidates(sheets: Sequence[_Sheet], file: str, wanted: str | None) -> list[_Sheet]:
    if wanted is None:
        return [sheet for sheet in sheets if sheet.is_visible]
    matching = [sheet for sheet in sheets if name_key(sheet.title) == name_key(wanted)]
    if not matching:
        titles = listed((sheet.title for sheet in sheets), 30)
        raise InputError(f"{file} has no sheet {wanted!r}. It has: {titles}.")
    return [sheet for sheet in matching if sheet.title == wanted] or matching


def _choose_sheet(
    tops: dict[str, list[Row]], file: str, names: Sequence[str], notes: Notes
) -> tuple[str, Header | None]:
    """Choose the only sheet that can hold the essays, and find its header."""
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


def _xlsx_sheets(file: InputFile, unworked: list[str]) -> list[_Sheet]:
    import openpyxl  # It is slow to import, and the other formats do without it.

    limits.check_unpacked_size(file.content, file.name)
    content = as_usual_workbook(file.content, file.name)
    # Twice, since a formula with no saved result would otherwise pass for an empty cell.
    books = [
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=only)
        for only in (False, True)
    ]
    rows = partial(_xlsx_rows, books, file.name, unworked)
    return [
        _Sheet(s.title, s.sheet_state == "visible", partial(rows, s.title), partial(_merges, s))
        for s in books[0].worksheets
    ]


def _merges(sheet: Any) -> set[_Merge]:
    """Find an XLSX sheet's merged cells. openpyxl gives them only of a sheet held whole."""
    from openpyxl.utils import column_index_from_string

    found, tail = set(), b""
    with sheet._get_source() as markup:
        while piece := markup.read(1 << 20):
            for start, first, end, last in _XLSX_MERGE.findall(tail + piece):
                left, right = (column_index_from_string(c.decode()) - 1 for c in (start, end))
                found.add((left, int(first), int(last), right))
            tail = piece[-50:]
    return found


def _xlsx_rows(books: Sequence[Any], name: str, unworked: list[str], title: str) -> Iterator[Row]:
    """Yield a sheet's rows, and leave in `unworked` its cells whose formula has no result."""
    from openpyxl.utils.escape import unescape

    def text_of(cell: Any) -> str:
        if isinstance(cell.value, str):
            return cell_text(unescape(cell.value))
        return _shown(cell.value, cell.number_format)

    unworked.clear()
    for book in books:
        # A sheet's stated size may be wrong, or be stretched to billions of cells by a stray one.
        book[title].reset_dimensions()
    results = enumerate(books[1][title].iter_rows(), start=1)
    count = 0
    for number, typed in enumerate(books[0][title].iter_rows(), start=1):
        count += len(typed) or 1
        limits.check_cell_count(count, name)
        limits.check_row_number(number, name)
        cells = list(typed)
        if formulas := [column for column, cell in enumerate(cells) if cell.data_type == "f"]:
            worked = next(row for other, row in results if other == number)
            for column in formulas:
                if worked[column].value is None and worked[column].data_type != "str":
                    unworked.append(cells[column].coordinate)
                else:
                    cells[column] = worked[column]
        yield Row(number, ["" if cell.value is None else text_of(cell) for cell in cells])


def _read_ods(file: InputFile) -> list[_Sheet]:
    limits.check_unpacked_size(file.content, file.name)
    archive = limits.open_archive(file.content, file.name)
    with archive, archive.open("content.xml") as markup:
        return list(_ods_sheets(markup, file.name))


def _ods_sheets(markup: Any, name: str) -> Iterator[_Sheet]:
    """Read the sheets a cell at a time, so that the markup is never held whole."""
    hidden_styles = set()
    runs: _Runs = []
    merges: list[_Merge] = []
    row: list[str] = []
    cells = characters = rows = blank_cells = blank_rows = 0
    wanted = ("table-properties", "table-cell", "covered-table-cell", "table-row", "table")
    tags = [f"{{*}}{tag}" for tag in wanted]
    for _, element in etree.iterparse(markup, tag=tags, resolve_entities=False):
        tag, attributes = tag_of(element), attributes_of(element)
        if tag == "table-properties":
            if attributes.get("display") == "false":
                hidden_styles.add(attributes_of(element.getparent()).get("name"))
            continue
        repeats = attributes.get("number-rows-repeated", 1)
        times = max(1, int(attributes.get("number-columns-repeated", repeats)))
        if tag == "table":
            is_visible = attributes.get("style-name", "") not in hidden_styles
            yield _Sheet(
                attributes.get("name", ""), is_visible, partial(_ods_rows, runs), merges.copy
            )
            runs, merges, rows, blank_rows = [], [], 0, 0
        elif tag == "table-row" and row:
            cells += blank_rows + len(row) * times
            characters += sum(map(len, row)) * times
            limits.check_cell_count(cells, name)
            limits.check_file_size(characters, name)
            limits.check_row_number(rows := rows + blank_rows + times, name)
            runs += [([], blank_rows), (row, times)]
            row, blank_cells, blank_rows = [], 0, 0
        elif tag == "table-row":
            blank_cells, blank_rows = 0, blank_rows + times
        elif text := _ods_cell(element, attributes):
            limits.check_cell_count(cells + len(row) + blank_cells + times, name)
            if max(spans := spans_of(attributes)) > 1:
                left, above = len(row) + blank_cells, rows + blank_rows
                merges.append((left, above + 1, above + spans[1], left + spans[0] - 1))
            row += [""] * blank_cells + [text] * times
            blank_cells = 0
        else:
            blank_cells += times
        element.clear()
        while element.getprevious() is not None:
            del element.getparent()[0]


def _ods_rows(runs: _Runs) -> Iterator[Row]:
    repeated = (cells for cells, times in runs for _ in range(times))
    return (Row(number, cells) for number, cells in enumerate(repeated, start=1))


def _ods_cell(cell: Any, attributes: dict[str, str]) -> str:
    text = cell_text("\n".join(_ods_text(child) for child in cell if tag_of(child) in PARAGRAPHS))
    kind = attributes.get("value-type")
    if kind in ("float", "currency", "percentage"):
        # The text is rounded, and has the separators of whoever saved it.
        padding = "0" * len(text) if text.isdigit() and text.startswith("0") else ""
        return _shown(float(attributes["value"]), "0%" if kind == "percentage" else padding)
    if kind == "date":
        return _shown(datetime.fromisoformat(attributes["date-value"]), "")
    return attributes["boolean-value"].upper() if kind == "boolean" else text


def _ods_text(element: Any) -> str:
    inner = (
        ("" if tag_of(child) in UNSEEN else spacing_of(child) or _ods_text(child))
        + (child.tail or "")
        for child in element
    )
    return (element.text or "") + "".join(inner)


def _xls_sheets(file: InputFile) -> list[_Sheet]:
    book = xlrd.open_workbook(
        file_contents=_xls_stream(file.content),
        formatting_info=True,
        ragged_rows=True,
        on_demand=True,
        logfile=io.StringIO(),  # It would print its doubts among the scores.
    )
    sheets, cells = [], 0
    for worksheet in book:
        cells += sum(worksheet.row_len(index) or 1 for index in range(worksheet.nrows))
        limits.check_cell_count(cells, file.name)
        rows = partial(_xls_rows, book, worksheet)
        merges = [
            (left, top + 1, bottom, end - 1) for top, bottom, left, end in worksheet.merged_cells
        ]
        sheets.append(_Sheet(worksheet.name, worksheet.visibility == 0, rows, merges.copy))
    return sheets


class _XlsContainer(compdoc.CompDoc):
    """A container that refuses a circular chain of sectors. xlrd's follows it without end."""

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


def _xls_stream(content: bytes) -> bytes:
    """Take the workbook out of its container. The oldest ones are in none."""
    if content.startswith(compdoc.SIGNATURE):
        container = _XlsContainer(content, logfile=io.StringIO())
        content = container.get_named_stream("Workbook") or container.get_named_stream("Book")
        if not content or content.startswith(compdoc.SIGNATURE):
            raise ValueError("there is no workbook in it")
    return content


def _xls_rows(book: Any, sheet: Any) -> Iterator[Row]:
    for number, cells in enumerate(sheet.get_rows(), start=1):
        yield Row(number, [_xls_cell(book, cell) for cell in cells])


def _xls_cell(book: Any, cell: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_NUMBER:
        number_format = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        return _shown(cell.value, number_format or "")
    if cell.ctype == xlrd.XL_CELL_DATE:
        return _shown(xlrd.xldate_as_datetime(cell.value, book.datemode), "")
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code[cell.value])
    return cell_text(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)
