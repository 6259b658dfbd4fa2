"""The files that say what students were asked, and what they were given to read."""

from pathlib import Path

from aes_lightning.errors import InputError, Notes
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.reader import read_essays
from aes_lightning.text.phrases import listed


def source_texts(path: Path, notes: Notes, what: str = "source") -> list[str]:
    """Read the texts that essays may quote from a file or a folder, all of which is needed."""
    sources = read_essays([path], Columns(), notes)
    if unread := [source.id for source in sources if source.origin.is_unreadable]:
        raise InputError(f"Cannot read all of the {what} {path}: {listed(unread)}.")
    if not any(source.text.strip() for source in sources):
        raise InputError(f"There is no text in the {what} {path}.")
    return [source.text for source in sources]


def task_text(path: Path, notes: Notes) -> str:
    return "\n\n".join(source_texts(path, notes, "task"))
