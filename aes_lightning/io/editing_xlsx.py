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
from openpyxl.worksheet.cell_range import CellRange

from aes_lightning.errors import InputError
from aes_lightning.io.headers import TOP_ROWS
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Table, cell_text, column_letter
from aes_lightning.io.strict_xml import as_usual_workbook
from aes_lightning.io.tables.workbooks import is_percent_format
from aes_lightning.io.writing import LONGEST_IN_XLSX, xlsx_text

_MOST_COLUMNS = 16_384


class WorkbookEditor:
    separator = None
    is_unicode = True

    def __init__(self, file: InputFile, table: Table) -> None:
        self._content, self._table = file.content, table
        self._archive = zipfile.ZipFile(io.BytesIO(file.content))
        self._book = next(
            to for link, to in self._links("") if link.get("Type").endswith("/officeDocument")
        )
        self._students = {row.number for row in table.rows}
        self._parts = dict(self._sheet_parts())
        self._title = table.sheet if table.sheet in self._parts else next(iter(self._parts))
        self._part = self._parts[self._title]

    def top_rows(self) -> list[list[str]]:
        """Return the first rows, whether or not they are students'."""
        content = as_usual_workbook(self._content, self._table.name)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        book[self._title].reset_dimensions()
        rows = book[self._title].iter_rows(max_row=TOP_ROWS, values_only=True)
        return [list(map(cell_text, row)) for row in rows]

    def shows_percent(self, column: int) -> bool:
        """Say whether any student's cell in the column shows 0.8 as 80%."""
        return bool(self._percent_cells(column))

    def formula_rows(self, column: int) -> set[int]:
        """Return the numbers of the rows in which a formula gives this column's cell."""
        covering = (area for area in self._formulas() if area.min_col <= column + 1 <= area.max_col)
        last = max(self._students)
        return {n for area in covering for n in range(area.min_row, min(area.max_row, last) + 1)}

    def first_free_column(self) -> int:
        """Find where new columns go: after the last cell, formula or Table beside the students."""
        top, bottom = self._table.header_number, max(self._students)
        areas = (*self._formulas(), *(CellRange(xml.get("ref")) for _, xml in self._excel_tables()))
        beside = (area.max_col for area in areas if area.min_row <= bottom and area.max_row >= top)
        return max(self._table.filled_width, *beside, 0)

    def why_unwritable(self, text: str) -> str | None:
        """Say why a cell cannot hold this text, if it cannot."""
        is_long = len(text) > LONGEST_IN_XLSX
        return f"a cell holds {LONGEST_IN_XLSX:,} characters at most" if is_long else None

    def filled(self, edits: Mapping[int, Mapping[int, str | float]], decimal_mark: str) -> bytes:
        """Return the file with these cells written, by the number of their row and their column.

        In a column that shows percentages, 80 is saved as 0.8 and shown as 80%.
        """
        if not edits:
            return self._content
        columns, free = sorted({c for row in edits.values() for c in row}), self.first_free_column()
        if columns[-1] >= _MOST_COLUMNS:
            raise InputError(f"{self._table.name} has no room for another column.")
        changed = {self._part: self._xml(self._part)}
        # A sum may reach past the last column, but new words there change no result.
        has_numbers = any(not isinstance(v, str) for row in edits.values() for v in row.values())
        for part in self._parts.values() if has_numbers or columns[0] < free else ():
            if _drop_results(sheet := changed[part] if part in changed else self._xml(part)):
                changed[part] = sheet
        for column in columns:
            cells = {number: row[column] for number, row in edits.items() if column in row}
            self._fill(changed[self._part], column, cells)
        if headings := edits.get(self._table.header_number):
            changed |= self._take_in(changed[self._part], headings)
        for dimension in changed[self._part].iterfind("{*}dimension"):
            _widen(dimension, columns[-1] + 1)
        saved = {
            part: etree.tostring(xml, encoding="UTF-8", standalone=True)
            for part, xml in changed.items()
        }
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in self._archive.namelist():
                copy.writestr(name, saved.get(name) or self._archive.read(name))
        return output.getvalue()

    def _fill(self, sheet: Any, column: int, cells: Mapping[int, str | float]) -> None:
        has_numbers = not all(isinstance(value, str) for value in cells.values())
        percent = self._percent_cells(column) if has_numbers else {}
        for number, cell in _cells_in(sheet, column, cells.keys()):
            value = cells[number]
            if percent and not isinstance(value, str):
                cell.set("s", percent.get(number) or next(iter(percent.values())))
                value /= 100
            before = cell.getprevious()
            if number == self._table.header_number and before is not None and before.get("s"):
                cell.set("s", before.get("s"))
            _write(cell, value)

    def _take_in(self, sheet: Any, headings: Mapping[int, str | float]) -> dict[str, Any]:
        """Widen the Table or filter that the new columns adjoin, so that they sort with it.

        Return the Tables' parts that have changed.
        """

        def adjoins(element: Any) -> bool:
            area = CellRange(element.get("ref"))
            return (area.min_row, area.max_col) == (self._table.header_number, min(headings))

        for sheet_filter in filter(adjoins, sheet.iterfind("{*}autoFilter[@ref]")):
            _widen(sheet_filter, max(headings) + 1)
        tables = {part: xml for part, xml in self._excel_tables() if adjoins(xml)}
        for xml in tables.values():
            for element in (xml, *xml.iterfind("{*}autoFilter[@ref]")):
                _widen(element, max(headings) + 1)
            listed = xml.find("{*}tableColumns")
            first_id = max(int(column.get("id")) for column in listed) + 1
            for number, (_, name) in enumerate(sorted(headings.items()), start=first_id):
                etree.SubElement(listed, listed[0].tag, id=str(number), name=xlsx_text(str(name)))
            listed.set("count", str(len(listed)))
        return tables

    def _excel_tables(self) -> list[tuple[str, Any]]:
        """List the sheet's Tables, as Excel calls its ranges with a header, by their parts."""
        links = self._links(self._part)
        return [(to, self._xml(to)) for link, to in links if link.get("Type").endswith("/table")]

    def _formulas(self) -> Iterator[CellRange]:
        """Yield the cells that each formula gives. An array formula's reach past its own."""
        for number, row in _numbered(self._xml(self._part).iterfind("{*}sheetData/{*}row")):
            for column, cell in _placed(row):
                if (formula := cell.find("{*}f")) is not None:
                    spilt = formula.get("ref") if formula.get("t") != "shared" else None
                    yield CellRange(spilt or f"{column_letter(column)}{number}")

    def _percent_cells(self, column: int) -> dict[int, str]:
        """Return the style of each student's cell that shows a percentage, by row number."""
        percent = self._percent_styles()
        cells = _cells_in(self._xml(self._part), column, self._students) if percent else ()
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
        links = posixpath.join(folder, "_rels", f"{name}.rels")
        for link in self._xml(links) if links in self._archive.namelist() else ():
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


def _placed(row: Any) -> Iterator[tuple[int, Any]]:
    """Give each of a row's cells its column. One that states none follows the one before it."""
    column = -1
    for cell in row.iterfind("{*}c"):
        column = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else column + 1
        yield column, cell


def _widen(element: Any, width: int) -> None:
    """Make an element's range reach at least this many columns from the sheet's left edge."""
    area = CellRange(element.get("ref"))
    area.expand(right=max(0, width - area.max_col))
    element.set("ref", area.coord)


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
    before = 0
    for place, cell in _placed(row):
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
        text = etree.SubElement(etree.SubElement(cell, f"{namespace}is"), f"{namespace}t")
        text.text = xlsx_text(value)
        text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    else:
        cell.set("t", "n")
        etree.SubElement(cell, f"{namespace}v").text = f"{value:.12g}"
