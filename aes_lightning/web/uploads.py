"""Reading an uploaded file as `score` reads one, but from memory and into no log."""

import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress

from aes_lightning.core.essay import Entry
from aes_lightning.intake.columns import name_columns
from aes_lightning.intake.outline import Outline, open_table, prompt_column
from aes_lightning.intake.reader import Choices, is_table, read_essays
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import LimitError
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Row, Table
from aes_lightning.text.phrases import listed, name_key, quoted
from aes_lightning.web.limits import MAX_UNPACKED_MB
from aes_lightning.web.refusals import in_field


def read_upload(name: str, content: bytes, choices: Choices) -> tuple[list[Entry], list[str]]:
    """The essays, and the notes on the file. They quote its cells, so are for the sender only."""
    _check_unpacked(name, content)
    notes = Notes()
    entries = read_essays([InputFile(name, content)], choices, notes, MAX_UNPACKED_MB)
    return entries, [note.worded(in_field) for note in notes]


def outline_of(name: str, content: bytes, sheet: str | None) -> Outline:
    """It is empty for what is no table."""
    _check_unpacked(name, content)
    file = InputFile(name, content)
    return open_table(file, sheet).outline if is_table(file, Choices()) else Outline()


def columns_with_names(entries: Sequence[Entry]) -> list[str]:
    """Those that name the students, unless the names are the ids."""
    if all(entry.name in ("", entry.id) for entry in entries):
        return []
    every = list(dict.fromkeys(name for entry in entries for name in entry.cells))
    rows = [Row(0, [entry.cells.get(name, "") for name in every]) for entry in entries[:20]]
    return [every[column] for column in name_columns(Table("", "row", every, rows))]


def unused_prompts(entries: Sequence[Entry]) -> list[str]:
    """A note, where the file has a column of prompts that the essays were not scored by."""
    if not entries or (column := prompt_column(entries[0].cells)) is None:
        return []
    prompts = dict.fromkeys(filter(None, (entry.cells.get(column) for entry in entries)))
    if not prompts or len({name_key(own) for own in (entries[0].prompt, *prompts) if own}) < 2:
        return []
    return [
        f"The column {quoted(column)} ({listed(map(quoted, prompts))}) was not used: all the "
        "essays were scored as answers to one prompt."
    ]


def _check_unpacked(name: str, content: bytes) -> None:
    # What is no archive, or a damaged one, is left to its reader.
    with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_MB * 1_000_000:
            raise LimitError(f"{name} is past the limit of {MAX_UNPACKED_MB} MB, unpacked.")
