"""Filling cells of somebody's table, and leaving the rest of the file as it is."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING

from aes_lightning.errors import InputError
from aes_lightning.io.headers import SEPARATORS, TOP_ROWS
from aes_lightning.io.input_file import InputFile, encoding_of
from aes_lightning.io.rows import Table, cell_text
from aes_lightning.io.tables import format_of
from aes_lightning.io.writing import csv_cell

if TYPE_CHECKING:
    from aes_lightning.io.editing_xlsx import WorkbookEditor

XLSX_SUFFIXES = (".xlsx", ".xlsm")

Edits = Mapping[int, Mapping[int, str | float]]
"""What is to be written: by the number of the row, and then by column."""


class DelimitedEditor:
    def __init__(self, file: InputFile, table: Table) -> None:
        self._name, self._table = file.name, table
        # Python's own UTF-16 would write it back in the other byte order.
        is_big_endian = file.content.startswith(codecs.BOM_UTF16_BE)
        self._encoding = "utf-16-be" if is_big_endian else encoding_of(file.content)
        self._text = file.content.decode(self._encoding)
        self._line_starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self._text))]
        self.separator = max(SEPARATORS, key=lambda mark: self._columns_found(table.columns, mark))
        self.is_unicode = self._encoding.startswith("utf")

    def top_rows(self) -> list[list[str]]:
        """Give the first rows, whether or not they are students'."""
        return self._top_rows(self.separator)

    def shows_percent(self, column: int) -> bool:
        """Text has no formats."""
        return False

    def formula_rows(self, column: int) -> set[int]:
        """Give the numbers of the rows that have a formula in this column."""
        return {row.number for row in self._table.rows if row.get(column).startswith("=")}

    def first_free_column(self) -> int:
        return self._table.filled_width

    def why_unwritable(self, text: str) -> str | None:
        """Say why a cell cannot hold this text, if it cannot."""
        try:
            text.encode(self._encoding)
        except UnicodeEncodeError as error:
            return f"the file's encoding has no {text[error.start]!r}; save it as UTF-8"
        return None

    def filled(self, edits: Edits, decimal_mark: str) -> bytes:
        """Give the file with these cells written."""
        pieces, done = [], 0
        for number, cells in sorted(edits.items()):
            found = list(self._fields(number))
            # A row may stop short of its last, empty cells.
            fields = [field[0] for field in found] + [""] * (max(cells) + 1 - len(found))
            for column, value in cells.items():
                fields[column] = self._written(value, decimal_mark, '"' in fields[column])
            pieces += [self._text[done : found[0].start()], self.separator.join(fields)]
            done = found[-1].end()
        text = "".join([*pieces, self._text[done:]])
        if cause := self.why_unwritable(text):
            raise InputError(f"Cannot write these grades into {self._name}: {cause}.")
        # Excel needs the mark to read the first accent in a file, and an importer may trip on it.
        if self._text.isascii() and not (text.isascii() or self._table.export.is_imported):
            text = f"\ufeff{text}" if self._encoding == "utf-8" else text
        return text.encode(self._encoding)

    def _fields(self, line: int) -> Iterator[re.Match[str]]:
        """Find the fields of the row that starts on this line."""
        rest = f"[^{re.escape(self.separator)}\r\n]*"
        field, start = re.compile(f'(?: *+"(?:[^"]++|"")*+")?{rest}'), self._line_starts[line - 1]
        while found := field.match(self._text, start):
            yield found
            if not self._text.startswith(self.separator, found.end()):
                return
            start = found.end() + 1

    def _top_rows(self, separator: str) -> list[list[str]]:
        lines = io.StringIO(self._text, newline="")
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [list(map(cell_text, row)) for row in islice(filter(any, rows), TOP_ROWS)]

    def _columns_found(self, columns: list[str], separator: str) -> int:
        """Count how many of the header's cells this separator gives."""
        return max(sum(map(str.__eq__, row, columns)) for row in self._top_rows(separator))

    def _written(self, value: str | float, decimal_mark: str, is_quoted: bool) -> str:
        text = gradebook_cell(value)
        text = text if isinstance(value, str) else text.replace(".", decimal_mark)
        if is_quoted or any(mark in text for mark in (self.separator, '"', "\n", "\r")):
            return '"' + text.replace('"', '""') + '"'
        return text


def gradebook_cell(value: str | float) -> str:
    """Write a CSV's cell. Signs alone, as in Moodle's `-`, are no formula and stay as they are."""
    return value if isinstance(value, str) and not value.strip("+-") else csv_cell(value)


def is_editable(file: InputFile) -> bool:
    return format_of(file) in (".csv", ".tsv", ".txt", *XLSX_SUFFIXES)


def editor_of(file: InputFile, table: Table) -> "DelimitedEditor | WorkbookEditor":
    """Open a file that `is_editable`. `table` is what was read from it."""
    if file.suffix in XLSX_SUFFIXES:
        # Imported here so that other files don't wait for openpyxl.
        from aes_lightning.io.editing_xlsx import WorkbookEditor

        return WorkbookEditor(file, table)
    return DelimitedEditor(file, table)
