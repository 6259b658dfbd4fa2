"""Reading an uploaded file as `score` reads one, but from memory and into no log."""

import io
import zipfile
from contextlib import suppress

from aes_lightning.io.entries import Entry
from aes_lightning.io.essay_files import Choices, read_essays
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import LimitError
from aes_lightning.io.notes import Notes
from aes_lightning.web.limits import MAX_UNPACKED_MB, check_essays
from aes_lightning.web.refusals import in_field


def read_upload(name: str, content: bytes, choices: Choices) -> tuple[list[Entry], list[str]]:
    """The essays, and the notes on the file. They quote its cells, so are for the sender only."""
    _check_unpacked(name, content)
    notes = Notes()
    entries = read_essays([InputFile(name, content)], choices, notes, MAX_UNPACKED_MB)
    check_essays(len(entries), name)
    return entries, [note.worded(in_field) for note in notes]


def _check_unpacked(name: str, content: bytes) -> None:
    # What is no archive, or a damaged one, is left to its reader.
    with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_MB * 1_000_000:
            raise LimitError(f"{name} is past the limit of {MAX_UNPACKED_MB} MB, unpacked.")
