"""Reading an uploaded file as `score` reads one, but from memory and into no log."""

import io
import logging
import re
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import cast

import docx

from aes_lightning.errors import InputError
from aes_lightning.io import document
from aes_lightning.io.cells import cell_text
from aes_lightning.io.entries import Entry
from aes_lightning.io.essay_files import Choices, read_ungraded
from aes_lightning.io.limits import LimitError, check_essay_length, check_unpacked_size
from aes_lightning.web.limits import MAX_UNPACKED_MB, check_essays

# The readers' advice names an option of the command line, and the page has fields.
_OPTION = re.compile(r"with --(text|id|sheet) \(in training, dataset\.\w+\)")
_FIELDS = {"text": "Essay column", "id": "Id column", "sheet": "Sheet"}
# The readers' log and warning filters belong to the whole process.
_READING = threading.Lock()


class _Upload:
    """As much of a `Path` as the readers use. It is no real path, so it cannot reach the disk."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.suffix, self._content = name, PurePosixPath(name).suffix, content

    def __str__(self) -> str:
        return self.name

    def exists(self) -> bool:
        return True

    is_file = exists

    def is_dir(self) -> bool:
        return False

    def stat(self) -> SimpleNamespace:
        return SimpleNamespace(st_size=len(self._content))

    def read_bytes(self) -> bytes:
        return self._content

    def open(self, mode: str) -> io.BytesIO:
        return io.BytesIO(self._content)


def read_upload(name: str, content: bytes, choices: Choices) -> tuple[list[Entry], list[str]]:
    """The essays, and what the readers said of the file."""
    path = cast(Path, _Upload(name, content))
    _check_unpacked(path)
    with _READING, _readers_notes() as notes:
        try:
            if path.suffix.lower() == ".docx" and choices.prompt is None:
                entries = [_document_entry(path)]
            else:
                entries = read_ungraded([path], choices)
        except InputError as error:
            raise type(error)(_for_the_page(str(error))) from None
    check_essays(len(entries), name)
    return entries, notes


def _check_unpacked(path: Path) -> None:
    # What is no archive, or a damaged one, is left to its reader.
    with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError):
        parts = zipfile.ZipFile(path.open("rb")).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_MB * 1_000_000:
            raise LimitError(f"{path} is past the limit of {MAX_UNPACKED_MB} MB, unpacked.")


def _document_entry(path: Path) -> Entry:
    """`read_document` opens its file by name, which an upload cannot be."""
    try:
        check_unpacked_size(path, is_document=True)
        body = docx.Document(path.open("rb")).element.body
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{path} is damaged, has a password, or is not DOCX.") from error
    text = cell_text("".join(document._text(body)))
    check_essay_length(text, path.name)
    return Entry(path.name, path.name, text)


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.said: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.said.append(_for_the_page(record.getMessage()))


@contextmanager
def _readers_notes() -> Iterator[list[str]]:
    """They quote ids and cells, so they go to whoever sent the file and not to the log."""
    log, notes = logging.getLogger("aes_lightning.data"), _Notes()
    level, log.propagate = log.level, False
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        yield notes.said
    finally:
        log.removeHandler(notes)
        log.setLevel(level)
        log.propagate = True


def _for_the_page(message: str) -> str:
    return _OPTION.sub(lambda option: f'in the field "{_FIELDS[option[1]]}"', message)
