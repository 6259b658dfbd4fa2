"""From a file's bytes to text, and from text as it was typed to text as a model reads it."""

import logging
import re
from pathlib import Path

import ftfy

from aes_lightning.data.limits import check_file_size
from aes_lightning.errors import InputError

log = logging.getLogger(__name__)

# Pasted text has no-break spaces, zero-width ones and soft hyphens, none of which a rater sees.
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f]")
_UNSEEN = re.compile("[\u00ad\u200b\u2060]")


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


def clean(text: str) -> str:
    """Repair one essay's encoding faults, and even out its quotes, spaces and line ends."""
    return _UNSEEN.sub("", _ODD_SPACE.sub(" ", ftfy.fix_text(text))).strip()


def count_words(text: str) -> int:
    return len(text.split())
