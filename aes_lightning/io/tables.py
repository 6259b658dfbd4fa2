"""The one way in to a table, whatever its format."""

from collections.abc import Iterable
from pathlib import Path

from aes_lightning.errors import InputError
from aes_lightning.io.delimited import read_delimited
from aes_lightning.io.input_file import InputFile, load_file
from aes_lightning.io.jsonl import read_jsonl
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Table

_SAVE_AS = {
    "XLSX or CSV": (".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".html", ".htm", ".xml"),
    "DOCX or plain text": (".doc", ".odt", ".rtf", ".pdf", ".pages"),
}


def read_table(
    source: Path | InputFile,
    sheet: str | None = None,
    names: Iterable[str | None] = (),
    notes: Notes | None = None,
) -> Table:
    """`names` are the columns that will be asked for, which help to find the header.

    What is found on the way is added to `notes`, which become the table's.
    """
    if isinstance(source, Path) and source.is_dir():
        raise _not_a_table(str(source))
    file, notes = load_file(source), Notes() if notes is None else notes
    path, suffix = file.name, file.suffix
    if suffix == ".docx":
        raise _not_a_table(path)
    for formats, suffixes in _SAVE_AS.items():
        if suffix in suffixes:
            raise InputError(f"Cannot read {path}: save it as {formats}.")
    if suffix in (".zip", ".gz"):
        raise InputError(f"Cannot read {path}: unpack it first.")

    named = [name for name in names if name]
    if suffix in (".xlsx", ".xlsm"):
        # Imported here so that other files don't wait for openpyxl.
        from aes_lightning.io.workbook import read_workbook

        table = read_workbook(file, sheet, named, notes)
    elif suffix in (".jsonl", ".ndjson", ".json"):
        table = read_jsonl(file, notes)
    else:
        table = read_delimited(file, named, notes)
        # Any prose passes for a table of one column, with a paragraph for each essay.
        if len(table.columns) == 1 and not named and suffix not in (".csv", ".tsv", ".txt"):
            raise InputError(
                f"{path} may be one essay, or a column of them. End its name in .txt for one "
                "essay to score, or in .csv for a table."
            )
    if not table.rows:
        raise InputError(f"There are no essays in {table.name}.")
    return table


def _not_a_table(name: str) -> InputError:
    return InputError(f"{name} is not a table. A CSV, TSV, XLSX or JSONL file is needed.")
