"""Essays to score: tables, files of one essay, and folders of those."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from aes_lightning.errors import InputError
from aes_lightning.io.cells import cell_text
from aes_lightning.io.columns import id_column, named_column, text_column
from aes_lightning.io.decoding import read_text
from aes_lightning.io.delimited import has_delimited_header
from aes_lightning.io.entries import Entry, read_entries, report_repeated_ids
from aes_lightning.io.input_file import InputFile, load_file
from aes_lightning.io.limits import check_essay_count, check_essay_length
from aes_lightning.io.notes import Notes, logged
from aes_lightning.io.tables import read_table
from aes_lightning.text.names import natural_order
from aes_lightning.text.phrases import counted, listed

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
    """`read_essays` for a command, with the notes on the terminal."""
    with logged(Notes()) as notes:
        return read_essays(paths, choices, notes)


def read_essays(sources: Sequence[Path | InputFile], choices: Choices, notes: Notes) -> list[Entry]:
    """An entry for every row and every file, in order. It adds what it finds to `notes`."""
    entries: list[Entry] = []
    for source in sources:
        short = PurePath(source.name).name
        if is_table(source, choices):
            entries += _table_entries(source, choices, f"{short}:" * (len(sources) > 1), notes)
        elif choices.prompt is not None:
            name = source if isinstance(source, Path) else source.name
            raise InputError(f"{name} is not a table, so it has no column {choices.prompt!r}.")
        elif isinstance(source, Path) and source.is_dir():
            entries += _folder_entries(source, notes)
        else:
            entries.append(_file_entry(load_file(source), short))
    report_repeated_ids(entries, notes)
    return entries


def is_table(source: Path | InputFile, choices: Choices) -> bool:
    if isinstance(source, Path) and source.is_dir():
        return False
    if (suffix := source.suffix.lower()) == ".txt":
        return choices.text is not None or has_delimited_header(read_text(source), source.name)
    return suffix != ".docx"


def _table_entries(
    source: Path | InputFile, choices: Choices, prefix: str, notes: Notes
) -> list[Entry]:
    table = read_table(source, choices.sheet, [choices.text, choices.id, choices.prompt], notes)
    prompt = None if choices.prompt is None else named_column(table, choices.prompt)
    text = text_column(table, choices.text, [prompt])
    entries = read_entries(table, text, id_column(table, choices.id, [text, prompt]), prefix)
    if prompt is None:
        return entries
    pairs = zip(entries, table.rows, strict=True)
    return [entry._replace(prompt=table.cell(row, prompt)) for entry, row in pairs]


def _folder_entries(folder: Path, notes: Notes) -> list[Entry]:
    names = sorted(
        (path.relative_to(folder).as_posix() for path in _files(folder)), key=natural_order
    )
    essays = [name for name in names if name.lower().endswith(_ESSAY_SUFFIXES)]
    check_essay_count(len(essays), str(folder))
    if others := [name for name in names if not name.lower().endswith(_ESSAY_SUFFIXES)]:
        notes.warn(
            f"{folder}: only .txt and .docx files are read, which leaves out "
            f"{counted(len(others), 'file')}: {listed(others, 20)}."
        )
    if not essays:
        raise InputError(f"There are no .txt or .docx files in {folder}.")
    return [_file_entry(load_file(folder / name), name) for name in essays]


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if _LITTER.match(path.name):
            continue
        # A link may lead in a circle, and a Pages document may be a folder.
        if path.is_dir() and not path.is_symlink() and path.suffix != ".pages":
            yield from _files(path)
        else:
            yield path


def _file_entry(file: InputFile, name: str) -> Entry:
    if file.suffix == ".docx":
        # Imported here so that other files don't wait for python-docx.
        from aes_lightning.io.document import read_document

        text = cell_text(read_document(file))
    else:
        text = cell_text(read_text(file))
    check_essay_length(text, file.name)
    # A name out of an old archive may be in no encoding at all.
    return Entry(file.name, os.fsencode(name).decode(errors="replace"), text)
