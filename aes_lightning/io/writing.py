"""Writing a table for a spreadsheet or a script."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Any, TextIO

from aes_lightning.errors import InputError, harmless
from aes_lightning.files import replacing

Cell = str | float | None

OUTPUT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
LONGEST_IN_XLSX = 32_767
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_table(
    path: Path | None,
    columns: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *,
    for_excel: bool = False,
) -> None:
    """Write XLSX, JSONL, TSV or else CSV, by the extension, and whole or not at all.

    With no path, write CSV to standard output. Excel misreads accents in a CSV with no byte-order
    mark, and scripts trip over one, so it is written only `for_excel` and where the text needs it.
    """
    if path is None:
        text = csv_text(columns, rows)
        sys.stdout.write(harmless(text) if sys.stdout.isatty() else text)
        return
    suffix, rows = path.suffix.lower(), list(rows)
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _write_xlsx(scratch, [columns, *rows])
            return
        with scratch.open("w", encoding="utf-8", newline="") as file:
            if suffix == ".jsonl":
                _write_jsonl(file, columns, rows)
                return
            if for_excel:
                file.write(_byte_order_mark(columns, rows))
            _write_delimited(file, columns, rows, "\t" if suffix == ".tsv" else ",")


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    _write_delimited(text := io.StringIO(), columns, rows, ",")
    return text.getvalue()


def csv_for_excel(columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    """Return what `write_table` would put in a CSV file `for_excel`."""
    return _byte_order_mark(columns, rows) + csv_text(columns, rows)


def csv_cell(cell: Cell) -> str:
    if cell is None:
        return ""
    if not isinstance(cell, str):
        return f"{cell:.12g}"
    # A spreadsheet would run such text as a formula.
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def xlsx_text(text: str) -> str:
    """Escape the characters that XML cannot hold, as a workbook does."""
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _byte_order_mark(columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    return "" if all(str(c).isascii() for row in (columns, *rows) for c in row) else "\ufeff"


def _write_xlsx(path: Path, rows: Sequence[Sequence[Cell]]) -> None:
    # openpyxl would cut a kept essay short, and say nothing.
    if any(isinstance(cell, str) and len(cell) > LONGEST_IN_XLSX for row in rows for cell in row):
        raise InputError(
            f"A cell is past the limit of {LONGEST_IN_XLSX:,} characters in XLSX. Write CSV, or "
            "do not keep the essays' column."
        )
    # Imported here so that other formats don't wait for it.
    from lxml.etree import SerialisationError
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def typed(cell: Cell) -> Any:
        if not isinstance(cell, str) or not cell:
            return None if cell == "" else _finite(cell)
        text = WriteOnlyCell(sheet, xlsx_text(cell))
        # The type keeps =1+1 from being run, and the format keeps it so when the cell is edited.
        text.data_type, text.number_format = "s", "@"
        return text

    try:
        for row in rows:
            sheet.append(list(map(typed, row)))
        # An archive that meets a full disk prints a traceback as it is collected.
        book.save(content := io.BytesIO())
    except SerialisationError as error:
        with suppress(Exception):  # Or the sheet would print one too.
            sheet.close()
        raise OSError(f"there is no room for its draft in {gettempdir()}") from error
    path.write_bytes(content.getbuffer())


def _write_jsonl(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    for row in rows:
        file.write(json.dumps(dict(zip(columns, map(_finite, row), strict=True))) + "\n")


def _finite(cell: Cell) -> Cell:
    """Turn NaN and infinity into None, since JSON and XLSX have neither."""
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _write_delimited(
    file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[Cell]], separator: str
) -> None:
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerow(map(csv_cell, columns))
    writer.writerows(map(csv_cell, row) for row in rows)
