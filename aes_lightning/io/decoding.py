"""From a file's bytes to text."""

from pathlib import Path

import ftfy

from aes_lightning.errors import InputError
from aes_lightning.io.input_file import InputFile, load_file
from aes_lightning.io.notes import Notes


def read_text(source: Path | InputFile, notes: Notes | None = None) -> str:
    """`notes`, if given, are told where the encoding is a guess."""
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
