"""A file as the readers take it, from a disk, an upload or an archive, and its text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple

import ftfy

from aes_lightning.errors import InputError
from aes_lightning.io.limits import check_file_size
from aes_lightning.io.notes import Notes


class InputFile(NamedTuple):
    name: str
    """What messages call it. Its extension tells its format."""
    content: bytes

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()


def load_file(source: Path | InputFile) -> InputFile:
    if isinstance(source, InputFile):
        return source
    try:
        check_file_size(source.stat().st_size, str(source))
        return InputFile(str(source), source.read_bytes())
    except FileNotFoundError:
        raise InputError(f"There is no file {source}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from error


@contextmanager
def refusing_damage(file: InputFile) -> Iterator[None]:
    """Turn any error in the block into a message: parsers have no one error for damage."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        kind = file.suffix.removeprefix(".").upper()
        cause = str(error)[:200].rstrip(".")
        raise InputError(
            f"Cannot read {file.name}: it is damaged, has a password, or is not {kind} ({cause})."
        ) from error


def read_text(source: Path | InputFile, notes: Notes | None = None) -> str:
    """Decode a text file. If the encoding is a guess, say so in `notes`."""
    name, content = load_file(source)
    try:
        text, encoding = ftfy.guess_bytes(content)
    except UnicodeError as error:
        raise InputError(f"Cannot read {name}: it is not text ({error}).") from error
    if text.startswith(("%PDF-", "{\\rtf", "PK\x03\x04")):
        raise InputError(f"Cannot read {name}: it is not plain text, whatever its name says.")
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise InputError(f"{name}, line {line} has a NUL character. Save the file as UTF-8 text.")
    if notes is not None and not encoding.startswith("utf"):
        notes.tell(
            f"{name} is not UTF-8, and is read as {encoding.removeprefix('sloppy-')}. If its "
            "accents or quotes are wrong that way, save it as UTF-8 or XLSX."
        )
    return text.removeprefix("\ufeff")
