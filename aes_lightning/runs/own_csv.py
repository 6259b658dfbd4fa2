"""Reading back a CSV that `write_table` wrote."""

import csv
import math
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from aes_lightning.errors import InputError


def read_columns(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row's line number, and its cells in the order of `columns`."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, strict=True)
            header = next(reader, [])
            if absent := [name for name in columns if name not in header]:
                raise InputError(f"{path} has no column {absent[0]!r}.")
            wanted = itemgetter(*map(header.index, columns))
            for row in filter(any, reader):
                if len(row) != len(header):
                    raise csv.Error("its fields do not match the header")
                yield reader.line_num, wanted(row)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"Cannot read {path}: it is not UTF-8 text.") from error
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from error


def read_header(path: Path) -> list[str]:
    """The file's columns. It has none if it cannot be read, which `read_columns` then explains."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            return next(csv.reader(file), [])
    except (OSError, csv.Error):
        return []


def as_text(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running the cell as a formula."""
    is_guarded = cell.startswith("'") and cell[1:].lstrip().startswith(("=", "+", "-", "@"))
    return cell[1:] if is_guarded else cell


def as_number(cell: str, column: str, path: Path, line: int) -> float:
    """NaN for an empty cell."""
    if not cell:
        return math.nan
    try:
        if math.isfinite(number := float(cell)):
            return number
    except ValueError:
        pass
    raise InputError(f"{path}, line {line}: {column} is {cell[:40]!r}, not a number.")
