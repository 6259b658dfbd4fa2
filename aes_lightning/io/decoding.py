"""From a file's bytes to text."""

import logging
from pathlib import Path

import ftfy

from aes_lightning.errors import InputError
from aes_lightning.io.limits import check_file_size

log = logging.getLogger(__name__)


def read_text(path: Path, *, tell_of_guess: bool = False) -> str:
    try:
        check_file_size(path)
        text, encoding = ftfy.guess_bytes(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"Cannot read {path}: it is not text ({error}).") from error
    if text.startswith(("%PDF-", "{\\rtf", "PK\x03\x04")):
        raise InputError(f"Cannot read {path}: it is not plain text, whatever its name says.")
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise InputError(f"{path}, line {line} has a NUL character. Save the file as UTF-8 text.")
    if tell_of_guess and not encoding.startswith("utf"):
        log.info(
            f"{path} is not UTF-8, and is read as {encoding.removeprefix('sloppy-')}. If its "
            "accents or quotes are wrong that way, save it as UTF-8 or XLSX."
        )
    return text.removeprefix("\ufeff")
