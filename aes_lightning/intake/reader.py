"""Essays to score: tables, files of one essay, and folders and ZIP files of those."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path, PurePath
from typing import NamedTuple

from aes_lightning.core.essay import Entry
from aes_lightning.errors import InputError
from aes_lightning.intake.columns import has_essays, id_column, named_column, text_column
from aes_lightning.intake.submissions import by_student, sender, senders
from aes_lightning.intake.tables import read_entries, report_repeated_ids
from aes_lightning.io.archives import (
    ArchiveLimitError,
    Member,
    archive_members,
    folder_members,
    lone_member,
)
from aes_lightning.io.documents import DOCUMENT_SUFFIXES, read_document
from aes_lightning.io.input_file import InputFile, load_file, read_text
from aes_lightning.io.limits import MAX_FILE_MB, check_essay_count
from aes_lightning.io.notes import Notes, logged
from aes_lightning.io.rows import Table
from aes_lightning.io.tables import TABLE_SUFFIXES, read_table
from aes_lightning.io.tables.text import has_delimited_header
from aes_lightning.text.phrases import counted, listed

_MOST_WARNINGS = 20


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


def read_essays(
    sources: Sequence[Path | InputFile], choices: Choices, notes: Notes, most_mb: int = MAX_FILE_MB
) -> list[Entry]:
    """An entry for every row, and every file or student, in order.

    It adds what it finds to `notes`. `most_mb` bounds each ZIP, unpacked.
    """
    entries: list[Entry] = []
    for kind, alike in groupby(sources, partial(_kind, choices=choices)):
        group = list(alike)
        if kind != "table" and choices.prompt is not None:
            name = _place(group[0])
            raise InputError(f"{name} is not a table, so it has no column {choices.prompt!r}.")
        if kind == "document":
            entries += _document_entries(group)
            continue
        for source in group:
            if kind == "table":
                prefix = f"{PurePath(source.name).name}:" if len(sources) > 1 else ""
                entries += _table_entries(_table(source, choices, notes), choices, prefix)
            elif isinstance(source, Path) and source.is_dir():
                members = folder_members(source, most_mb)
                entries += _member_entries(members, str(source), False, choices, notes)
            else:
                members = iter(archive_members(load_file(source), most_mb))
                entries += _member_entries(members, _place(source), True, choices, notes)
    _report_entries_notes(entries, notes)
    report_repeated_ids(entries, notes)
    return entries


def is_table(source: Path | InputFile, choices: Choices) -> bool:
    return _kind(source, choices) == "table"


def _kind(source: Path | InputFile, choices: Choices) -> str:
    suffix = source.suffix.lower()
    if isinstance(source, Path) and source.is_dir() and suffix != ".pages":
        return "folder"
    if suffix == ".zip":
        return "table" if lone_member(load_file(source), TABLE_SUFFIXES) else "folder"
    if suffix == ".txt":
        has_header = choices.text is not None or has_delimited_header(
            read_text(source), source.name
        )
        return "table" if has_header else "document"
    return "document" if suffix in DOCUMENT_SUFFIXES else "table"


def _place(source: Path | InputFile) -> str:
    return str(source) if isinstance(source, Path) else source.name


def _table(source: Path | InputFile, choices: Choices, notes: Notes) -> Table:
    return read_table(source, choices.sheet, [choices.text, choices.id, choices.prompt], notes)


def _table_entries(table: Table, choices: Choices, prefix: str) -> list[Entry]:
    prompt = None if choices.prompt is None else named_column(table, choices.prompt)
    text = text_column(table, choices.text, [prompt])
    entries = read_entries(table, text, id_column(table, choices.id, [text, prompt]), prefix)
    if prompt is None:
        return entries
    pairs = zip(entries, table.rows, strict=True)
    return [entry._replace(prompt=table.cell(row, prompt)) for entry, row in pairs]


def _document_entries(sources: Sequence[Path | InputFile]) -> list[Entry]:
    """Files that were named one by one, so any that cannot be read is an error."""
    entries = []
    for file in map(load_file, sources):
        # A name out of an old archive may be in no encoding at all.
        name = os.fsencode(PurePath(file.name).name).decode(errors="replace")
        document = read_document(file)
        entries.append(Entry(file.name, name, document.text, notes=document.notes))
    return list(by_student(entries, senders([entry.id for entry in entries])))


def _member_entries(
    members: Iterable[Member], name: str, is_archive: bool, choices: Choices, notes: Notes
) -> list[Entry]:
    files, tables, others = [], [], []
    for member in members:
        if member.suffix in (*DOCUMENT_SUFFIXES, ".zip") or sender(member.path):
            files.append(_member_entry(member))
        elif member.suffix in TABLE_SUFFIXES:
            tables.append(member)
        else:
            others.append(member.path)
    sent = senders([file.id for file in files])
    # A ZIP of a folder gives the same ids as the folder.
    top = _common_folder([file.id for file in files]) if is_archive else ""
    entries = [e._replace(id=e.id.removeprefix(top)) for e in by_student(files, sent)]
    if platforms := sorted({own.download.platform for own in sent.values()}):
        notes.tell(
            f"{name}: reading a download from {listed(platforms)}, with a row for each student. "
            "Their names are in the column 'name'."
        )
    # Beside a folder's documents, a table is their gradebook or their scores.
    for member in tables:
        rows = _rows_of(member, choices, notes, bool(files)) if is_archive or not files else []
        entries += rows
        others += [] if rows else [member.path]
        check_essay_count(len(entries), name)
    if others:
        notes.warn(
            f"{name}: only essays are read, which leaves out {counted(len(others), 'file')}: "
            f"{listed(others, 20)}."
        )
    if not entries:
        raise InputError(f"There are no essays in {name}.")
    return entries


def _member_entry(member: Member) -> Entry:
    try:
        document = read_document(InputFile(member.path, member.load().content))
    except ArchiveLimitError as error:
        if member.suffix != ".zip":
            raise
        return _unreadable(member, error)
    except InputError as error:
        return _unreadable(member, error)
    return Entry(member.place, member.path, document.text, notes=document.notes)


def _unreadable(member: Member, error: InputError) -> Entry:
    return Entry(member.place, member.path, "", notes=(str(error),), unreadable=True)


def _rows_of(member: Member, choices: Choices, notes: Notes, among_documents: bool) -> list[Entry]:
    """None for a table with no essays in it, such as a gradebook."""
    own = Notes()
    try:
        table = _table(member.load(), choices, own)
        if not has_essays(table, choices.text, by_name_only=among_documents):
            return []
        entries = _table_entries(table, choices, f"{member.path}:")
    except ArchiveLimitError:
        raise
    except InputError as error:
        return [_unreadable(member, error)]
    notes += own
    return entries


def _common_folder(paths: Sequence[str]) -> str:
    tops = {path[: path.find("/") + 1] for path in paths}
    return tops.pop() if len(tops) == 1 else ""


def _report_entries_notes(entries: Sequence[Entry], notes: Notes) -> None:
    noted = sorted((entry for entry in entries if entry.notes), key=lambda e: not e.unreadable)
    for entry in noted[:_MOST_WARNINGS]:
        who = f"{entry.name} ({entry.id})" if entry.name else entry.id
        said = " ".join(entry.notes)
        notes.warn(said if who in said else f"{who}: {said}")
    if rest := noted[_MOST_WARNINGS:]:
        notes.warn(f"{len(rest):,} more have such notes: {listed((e.id for e in rest), 20)}.")
