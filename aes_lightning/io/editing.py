"""Filling cells of somebody's table, and leaving the rest of the file as it is."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING

import ftfy

from aes_lightning.errors import InputError
from aes_lightning.io.headers import SEPARATORS, TOP_ROWS
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Table, cell_text
from aes_lightning.io.writing import csv_cell

if TYPE_CHECKING:
    from aes_lightning.io.editing_xlsx import WorkbookEditor

EDITABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class DelimitedEditor:
    def __init__(self, file: InputFile, table: Table) -> None:
        self._name = file.name
        self._encoding = _UTF_16.get(file.content[:2]) or ftfy.guess_bytes(file.content)[1]
        self._text = file.content.decode(self._encoding)
        self._line_starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self._text))]
        self.separator = max(SEPARATORS, key=lambda mark: self._columns_found(table.columns, mark))

    def top_rows(self) -> list[list[str]]:
        """Give the first rows, whether or not they are students'."""
        return self._top_rows(self.separator)

    def shows_percent(self, column: int) -> bool:
        """Text has no formats."""
        return False

    def filled(self, column: int, cells: Mapping[int, str | float], decimal_mark: str) -> bytes:
        """Give the file with these cells in one column, by the number of their row."""
        pieces, done = [], 0
        for number, value in sorted(cells.items()):
            fields = list(islice(self._fields(number), column + 1))
            # A row may stop short of its last, empty cells.
            lacking, end = column + 1 - len(fields), fields[-1].end()
            start = end if lacking else fields[-1].start()
            text = self._written(value, decimal_mark, '"' in self._text[start:end])
            pieces += [self._text[done:start], self.separator * lacking, text]
            done = end
        try:
            return "".join([*pieces, self._text[done:]]).encode(self._encoding)
        except UnicodeError:
            raise InputError(
                f"The encoding of {self._name} cannot hold these grades. Save it as UTF-8."
            ) from None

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
        text = csv_cell(value)
        text = text if isinstance(value, str) else text.replace(".", decimal_mark)
        if is_quoted or any(mark in text for mark in (self.separator, '"', "\n")):
            return '"' + text.replace('"', '""') + '"'
        return text


def check_editable(file: InputFile) -> None:
    if file.suffix not in EDITABLE_SUFFIXES:
        raise InputError(f"Cannot fill in {file.name}: save it as CSV or XLSX.")


def editor_of(file: InputFile, table: Table) -> "DelimitedEditor | WorkbookEditor":
    """Open a file with one of `EDITABLE_SUFFIXES`. `table` is what was read from it."""
    if file.suffix in (".xlsx", ".xlsm"):
        # Imported here so that other files don't wait for openpyxl.
        from aes_lightning.io.editing_xlsx import WorkbookEditor

        return WorkbookEditor(file, table)
    return DelimitedEditor(file, table)
