"""From a file's bytes to text, and from text as it was typed to text as a model reads it."""

from pathlib import Path

import ftfy

from aes_lightning.data.limits import check_file_size
from aes_lightning.errors import InputError


def read_text(path: Path) -> str:
    try:
        check_file_size(path)
        text, _ = ftfy.guess_bytes(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"Cannot read {path}: it is not text ({error}).") from error
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise InputError(f"Cannot read {path}: it is not plain text. Save it as UTF-8 text.")
    return text.removeprefix("\ufeff")


def clean(text: str) -> str:
    """Repair one essay's encoding faults, and even out its quotes and line ends."""
    return ftfy.fix_text(text).strip()


def count_words(text: str) -> int:
    return len(text.split())
