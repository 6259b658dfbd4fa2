"""Filling cells of somebody's table, and leaving the rest of the file as it is."""

from typing import TYPE_CHECKING

from aes_lightning.errors import InputError
from aes_lightning.io.editing.delimited import DelimitedEditor
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Table

if TYPE_CHECKING:
    from aes_lightning.io.editing.workbook import WorkbookEditor


def editor_of(file: InputFile, table: Table) -> "DelimitedEditor | WorkbookEditor":
    """`table` is what was read from `file`."""
    if file.suffix in (".xlsx", ".xlsm"):
        # Imported here so that other files don't wait for openpyxl.
        from aes_lightning.io.editing.workbook import WorkbookEditor

        return WorkbookEditor(file, table)
    if file.suffix in (".csv", ".tsv", ".txt"):
        return DelimitedEditor(file, table)
    raise InputError(f"Cannot fill in {file.name}: save it as CSV or XLSX.")
