"""ODS: one sheet of a LibreOffice workbook, as its cells are shown."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from lxml import etree

from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import (
    check_cell_count,
    check_file_size,
    check_row_number,
    check_unpacked_size,
    open_archive,
)
from aes_lightning.io.notes import Notes
from aes_lightning.io.open_document import PARAGRAPHS, UNSEEN, attributes_of, spacing_of, tag_of
from aes_lightning.io.rows import Row, Table, cell_text
from aes_lightning.io.tables.sheets import Sheet, read_sheet, shown

# Rows, each with the number of times that it stands. A sheet ends in a million empty ones.
_Runs = list[tuple[list[str], int]]


def read(file: InputFile, sheet: str | None, names: Sequence[str], notes: Notes) -> Table:
    check_unpacked_size(file.content, file.name)
    with open_archive(file.content, file.name) as archive, archive.open("content.xml") as markup:
        sheets = list(_sheets(markup, file.name))
    return read_sheet(sheets, file.name, sheet, names, notes)


def _sheets(markup: Any, name: str) -> Iterator[Sheet]:
    """A cell at a time, so that the markup is never held whole."""
    hidden_styles = set()
    runs: _Runs = []
    row: list[str] = []
    cells = characters = rows = blank_cells = blank_rows = 0
    wanted = ("table-properties", "table-cell", "covered-table-cell", "table-row", "table")
    tags = [f"{{*}}{tag}" for tag in wanted]
    for _, element in etree.iterparse(markup, tag=tags, resolve_entities=False):
        tag, own = tag_of(element), attributes_of(element)
        if tag == "table-properties":
            if own.get("display") == "false":
                hidden_styles.add(attributes_of(element.getparent()).get("name"))
            continue
        times = max(1, int(own.get("number-columns-repeated", own.get("number-rows-repeated", 1))))
        if tag == "table":
            is_visible = own.get("style-name", "") not in hidden_styles
            yield Sheet(own.get("name", ""), is_visible, partial(_rows, runs))
            runs, rows, blank_rows = [], 0, 0
        elif tag == "table-row" and row:
            cells += blank_rows + len(row) * times
            characters += sum(map(len, row)) * times
            check_cell_count(cells, name)
            check_file_size(characters, name)
            check_row_number(rows := rows + blank_rows + times, name)
            runs += [([], blank_rows), (row, times)]
            row, blank_cells, blank_rows = [], 0, 0
        elif tag == "table-row":
            blank_cells, blank_rows = 0, blank_rows + times
        elif text := _shown(element, own):
            check_cell_count(cells + len(row) + blank_cells + times, name)
            row += [""] * blank_cells + [text] * times
            blank_cells = 0
        else:
            blank_cells += times
        element.clear()
        while element.getprevious() is not None:
            del element.getparent()[0]


def _rows(runs: _Runs) -> Iterator[Row]:
    repeated = (cells for cells, times in runs for _ in range(times))
    return (Row(number, cells) for number, cells in enumerate(repeated, start=1))


def _shown(cell: Any, attributes: dict[str, str]) -> str:
    text = cell_text("\n".join(_text(own) for own in cell if tag_of(own) in PARAGRAPHS))
    kind = attributes.get("value-type")
    if kind in ("float", "currency", "percentage"):
        # The text is rounded, and has the separators of whoever saved it.
        padding = "0" * len(text) if text.isdigit() and text.startswith("0") else ""
        return shown(float(attributes["value"]), "0%" if kind == "percentage" else padding)
    if kind == "date":
        return shown(datetime.fromisoformat(attributes["date-value"]), "")
    return attributes["boolean-value"].upper() if kind == "boolean" else text


def _text(element: Any) -> str:
    inner = (
        ("" if tag_of(child) in UNSEEN else spacing_of(child) or _text(child)) + (child.tail or "")
        for child in element
    )
    return (element.text or "") + "".join(inner)
