"""Filling cells of an XLSX file in its XML, since openpyxl would drop charts, pictures and more."""

import io
import posixpath
import zipfile
from collections.abc import Container, Iterator, Mapping
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import coordinate_to_tuple

from aes_lightning.io.headers import TOP_ROWS
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Table, cell_text, column_letter
from aes_lightning.io.tables.workbooks import is_percent_format


class WorkbookEditor:
    separator = None

    def __init__(self, file: InputFile, table: Table) -> None:
        self._content = file.content
        self._archive = zipfile.ZipFile(io.BytesIO(file.content))
        self._book = next(
            to for link, to in self._links("") if link.get("Type").endswith("/officeDocument")
        )
        self._students = {row.number for row in table.rows}
        self._parts = dict(self._sheet_parts())
        named = (title for title in self._parts if table.name == f"{file.name}, sheet {title}")
        self._title = next(named, next(iter(self._parts)))

    def top_rows(self) -> list[list[str]]:
        """Return the first rows, whether or not they are students'."""
        book = openpyxl.load_workbook(io.BytesIO(self._content), read_only=True, data_only=True)
        book[self._title].reset_dimensions()
        rows = book[self._title].iter_rows(max_row=TOP_ROWS, values_only=True)
        return [list(map(cell_text, row)) for row in rows]

    def shows_percent(self, column: int) -> bool:
        """Say whether any student's cell in the column shows 0.8 as 80%."""
        return bool(self._percent_cells(column))

    def filled(self, column: int, cells: Mapping[int, str | float], decimal_mark: str) -> bytes:
        """Return the file with these cells in one column, by the number of their row.

        In a column that shows percentages, 80 is saved as 0.8 and shown as 80%.
        """
        changed = {}
        for title, part in self._parts.items() if cells else ():
            sheet = self._xml(part)
            had_results = _drop_results(sheet)
            if title == self._title:
                self._fill(sheet, column, cells)
            if had_results or title == self._title:
                changed[part] = etree.tostring(sheet, encoding="UTF-8", standalone=True)
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in self._archive.namelist():
                copy.writestr(name, changed.get(name) or self._archive.read(name))
        return output.getvalue()

    def _fill(self, sheet: Any, column: int, cells: Mapping[int, str | float]) -> None:
        percent = self._percent_cells(column)
        for number, cell in _cells_in(sheet, column, cells.keys()):
            value = cells[number]
            if percent and not isinstance(value, str):
                cell.set("s", percent.get(number) or next(iter(percent.values())))
                value /= 100
            _write(cell, value)

    def _percent_cells(self, column: int) -> dict[int, str]:
        """Return the style of each student's cell that shows a percentage, by row number."""
        percent = self._percent_styles()
        cells = _cells_in(self._xml(self._parts[self._title]), column, self._students)
        return {number: cell.get("s") for number, cell in cells if cell.get("s") in percent}

    def _percent_styles(self) -> set[str]:
        links = self._links(self._book)
        part = next((to for link, to in links if link.get("Type").endswith("/styles")), None)
        if part is None:
            return set()
        styles = self._xml(part)
        formats = BUILTIN_FORMATS | {
            int(custom.get("numFmtId")): custom.get("formatCode", "")
            for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            str(place)
            for place, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if is_percent_format(formats.get(int(style.get("numFmtId", 0)), ""))
        }

    def _xml(self, part: str) -> Any:
        return etree.fromstring(self._archive.read(part), etree.XMLParser(resolve_entities=False))

    def _links(self, part: str) -> Iterator[tuple[Any, str]]:
        """Yield a part's links to others, each with the name of the part that it leads to."""
        folder, name = posixpath.split(part)
        for link in self._xml(posixpath.join(folder, "_rels", f"{name}.rels")):
            yield link, posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/")

    def _sheet_parts(self) -> Iterator[tuple[str, str]]:
        parts = {link.get("Id"): to for link, to in self._links(self._book)}
        for sheet in self._xml(self._book).iterfind("{*}sheets/{*}sheet"):
            link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
            yield sheet.get("name"), parts[link_id]


def _drop_results(sheet: Any) -> bool:
    """Drop the saved results of formulas, so that a spreadsheet works them out again.

    Return whether there were any.
    """
    results = sheet.findall(".//{*}c/{*}f/../{*}v")
    for result in results:
        result.getparent().attrib.pop("t", None)
        result.getparent().remove(result)
    return bool(results)


def _numbered(rows: Iterator[Any]) -> Iterator[tuple[int, Any]]:
    """Number the rows. One that states no number follows the one before it."""
    number = 0
    for row in rows:
        number = int(row.get("r", number + 1))
        yield number, row


def _cells_in(sheet: Any, column: int, numbers: Container[int]) -> Iterator[tuple[int, Any]]:
    spans = sheet.iterfind("{*}cols/{*}col")
    covering = (
        span for span in spans if int(span.get("min")) <= column + 1 <= int(span.get("max"))
    )
    column_style = next((span.get("style") for span in covering), None)
    for number, row in _numbered(sheet.iterfind("{*}sheetData/{*}row")):
        if number in numbers:
            style = row.get("s") if row.get("customFormat") in ("1", "true") else column_style
            yield number, _cell_of(row, number, column, style)


def _cell_of(row: Any, number: int, column: int, style: str | None) -> Any:
    """Find a row's cell, or add it in its place and style, since a sheet omits empty cells."""
    place, before = -1, 0
    for cell in row.iterfind("{*}c"):
        place = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else place + 1
        if place == column:
            return cell
        before += place < column
    cell = row.makeelement(row.tag.removesuffix("row") + "c", r=f"{column_letter(column)}{number}")
    if style is not None:
        cell.set("s", style)
    row.insert(before, cell)
    row.attrib.pop("spans", None)
    return cell


def _write(cell: Any, value: str | float) -> None:
    namespace = cell.tag.removesuffix("c")
    cell[:] = []
    if value == "":
        cell.attrib.pop("t", None)
    elif isinstance(value, str):
        cell.set("t", "inlineStr")
        etree.SubElement(etree.SubElement(cell, f"{namespace}is"), f"{namespace}t").text = value
    else:
        cell.set("t", "n")
        etree.SubElement(cell, f"{namespace}v").text = f"{value:.12g}"
