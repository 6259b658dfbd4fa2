"""The one way in to a table, whatever its format."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from aes_lightning.errors import InputError, Notes
from aes_lightning.io.documents import DOCUMENT_SUFFIXES
from aes_lightning.io.input_file import InputFile, load_file, lone_member
from aes_lightning.io.rows import Table
from aes_lightning.io.tables.text import read_delimited, read_jsonl

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOKS, *_JSON)
_OTHER_TABLES = (".xlsb", ".numbers", ".parquet", ".xml", ".gsheet")
_OTHER_ARCHIVES = (".gz", ".tgz", ".tar", ".7z", ".rar")
_BINARY_STARTS = (b"\xd0\xcf\x11\xe0", b"\x09\x00", b"\x09\x02", b"\x09\x04", b"\x09\x08", b"PK")


def read_table(
    source: Path | InputFile,
    sheet: str | None = None,
    names: Iterable[str | None] = (),
    notes: Notes | None = None,
) -> Table:
    """Read a table. `names` are the columns that will be wanted, which help find the header.

    What is found on the way is added to `notes`, which become the table's.
    """
    if isinstance(source, Path) and source.is_dir():
        raise _not_a_table(str(source))
    file = load_file(source)
    # Forms and surveys come as a ZIP of one table.
    if file.suffix == ".zip" and (member := lone_member(file, TABLE_SUFFIXES)):
        file = member.load()
    named = [name for name in names if name]
    table = _read(file, sheet, named, Notes() if notes is None else notes)
    if not table.rows:
        raise InputError(f"There are no essays in {table.name}.")
    return table


def format_of(file: InputFile) -> str:
    """Give the extension of a file's real format."""
    # Blackboard and others give this extension to text, so that Excel opens it.
    if file.suffix == ".xls" and not file.content.startswith(_BINARY_STARTS):
        return ".xml" if file.content[:100].lstrip(b"\xef\xbb\xbf \r\n")[:1] == b"<" else ".tsv"
    return file.suffix


def _read(file: InputFile, sheet: str | None, names: Sequence[str], notes: Notes) -> Table:
    suffix = format_of(file)
    if suffix == ".zip" or (suffix in DOCUMENT_SUFFIXES and suffix != ".txt"):
        raise _not_a_table(file.name)
    if suffix in _OTHER_TABLES:
        raise InputError(f"Cannot read {file.name}: save it as XLSX or CSV.")
    if suffix in _OTHER_ARCHIVES:
        raise InputError(f"Cannot read {file.name}: unpack it first.")
    if suffix in WORKBOOKS:
        from aes_lightning.io.tables.workbooks import read_workbook  # Text does without it.

        return read_workbook(file, sheet, names, notes)
    if suffix in _JSON:
        return read_jsonl(file, notes)
    table = read_delimited(file, names, notes)
    # Any prose passes for a table of one column, with a paragraph for each essay.
    if len(table.columns) == 1 and not names and suffix not in (".csv", ".tsv", ".txt"):
        raise InputError(
            f"{file.name} may be one essay, or a column of them. End its name in .txt for one "
            "essay to score, or in .csv for a table."
        )
    return table


def _not_a_table(name: str) -> InputError:
    return InputError(f"{name} is not a table. A CSV, TSV, XLSX, ODS, XLS or JSONL file is needed.")
