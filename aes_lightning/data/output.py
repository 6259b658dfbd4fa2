"""Writing a table that a spreadsheet will open."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from aes_lightning.files import replacing

Cell = str | float | None

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_table(path: Path | None, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """As CSV, whole or not at all. With no path, to standard output."""
    if path is None:
        _write_csv(sys.stdout, columns, rows)
        return
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        _write_csv(file, columns, rows)


def _write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(cell: Cell) -> str:
    if cell is None:
        return ""
    if not isinstance(cell, str):
        return f"{cell:.12g}"
    # A spreadsheet would run such text as a formula.
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
