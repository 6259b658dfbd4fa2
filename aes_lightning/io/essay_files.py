"""Essays to score: tables, files of one essay, and folders of those."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from aes_lightning.errors import InputError
from aes_lightning.io.cells import cell_text
from aes_lightning.io.columns import id_column, named_column, text_column
from aes_lightning.io.decoding import read_text
from aes_lightning.io.delimited import has_delimited_header
from aes_lightning.io.entries import Entry, read_entries, report_repeated_ids
from aes_lightning.io.limits import check_essay_count, check_essay_length
from aes_lightning.io.tables import read_table
from aes_lightning.text.names import natural_order
from aes_lightning.text.phrases import counted, listed

log = logging.getLogger(__name__)

_ESSAY_SUFFIXES = (".txt", ".docx")
# What Word, macOS and Windows leave in a folder.
_LITTER = re.compile(r"\.|~\$|__MACOSX$|Thumbs\.db$|desktop\.ini$", re.IGNORECASE)


class Choices(NamedTuple):
    """The columns and the sheet that the user named, for those inputs that are tables."""

    text: str | None = None
    id: str | None = None
    prompt: str | None = None
    sheet: str | None = None


def read_ungraded(paths: Sequence[Path], choices: Choices) -> list[Entry]:
    """An entry for every row and every file, in order."""
    entries: list[Entry] = []
    for path in paths:
        if is_table(path, choices):
            entries += _table_entries(path, choices, f"{path.name}:" if len(paths) > 1 else "")
        elif choices.prompt is not None:
            raise InputError(f"{path} is not a table, so it has no column {choices.prompt!r}.")
        elif path.is_dir():
            entries += _folder_entries(path)
        else:
            entries.append(_file_entry(path, path.name))
    report_repeated_ids(entries)
    return entries


def is_table(path: Path, choices: Choices) -> bool:
    suffix = path.suffix.lower()
    if suffix == ".txt" and path.is_file():
        return choices.text is not None or has_delimited_header(read_text(path), str(path))
    return not (path.is_dir() or (suffix == ".docx" and path.exists()))


def _table_entries(path: Path, choices: Choices, prefix: str) -> list[Entry]:
    table = read_table(path, choices.sheet, [choices.text, choices.id, choices.prompt])
    prompt = None if choices.prompt is None else named_column(table, choices.prompt)
    text = text_column(table, choices.text, [prompt])
    entries = read_entries(table, text, id_column(table, choices.id, [text, prompt]), prefix)
    if prompt is None:
        return entries
    pairs = zip(entries, table.rows, strict=True)
    return [entry._replace(prompt=table.cell(row, prompt)) for entry, row in pairs]


def _folder_entries(folder: Path) -> list[Entry]:
    names = sorted(
        (path.relative_to(folder).as_posix() for path in _files(folder)), key=natural_order
    )
    essays = [name for name in names if name.lower().endswith(_ESSAY_SUFFIXES)]
    check_essay_count(len(essays), str(folder))
    if others := [name for name in names if not name.lower().endswith(_ESSAY_SUFFIXES)]:
        log.warning(
            f"{folder}: only .txt and .docx files are read, which leaves out "
            f"{counted(len(others), 'file')}: {listed(others, 20)}."
        )
    if not essays:
        raise InputError(f"There are no .txt or .docx files in {folder}.")
    return [_file_entry(folder / name, name) for name in essays]


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if _LITTER.match(path.name):
            continue
        # A link may lead in a circle, and a Pages document may be a folder.
        if path.is_dir() and not path.is_symlink() and path.suffix != ".pages":
            yield from _files(path)
        else:
            yield path


def _file_entry(path: Path, name: str) -> Entry:
    if path.suffix.lower() == ".docx":
        # Imported here so that other files don't wait for python-docx.
        from aes_lightning.io.document import read_document

        text = cell_text(read_document(path))
    else:
        text = cell_text(read_text(path))
    check_essay_length(text, str(path))
    # A name out of an old archive may be in no encoding at all.
    return Entry(str(path), os.fsencode(name).decode(errors="replace"), text)
