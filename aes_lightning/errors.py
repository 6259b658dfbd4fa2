"""What users are meant to read: errors, and the notes that a reader makes on a file.

Both carry their facts, so that the terminal and the page can each put them into words.
"""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

# A function that says where the user names a role: an option in a terminal, a field on a page.
Pointer = Callable[[str], str]

# A terminal would take these for commands.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")

log = logging.getLogger(__name__)


class InputError(ValueError):
    """A mistake in a file, a setting or an argument. The command line shows only its message."""


class NotInstalledError(InputError):
    """An optional package is missing. The message says how to install it."""


class DownloadError(InputError):
    """A pretrained model is not on this computer, and cannot be fetched now."""


class DamageError(InputError):
    """A file that we wrote is missing, or no longer as we wrote it."""


class WriteError(InputError, OSError):
    """A file cannot be written, as on a full disk. The message names it."""


def harmless(text: str) -> str:
    """Spell out the control characters, which an id or a file's name may have."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def message_of(error: BaseException) -> str:
    """Word an error for the user. The system's errors lose their number."""
    if isinstance(error, OSError) and error.strerror:
        return harmless(f"{error.filename}: " if error.filename else "") + f"{error.strerror}."
    return harmless(str(error))


class Choice(NamedTuple):
    """A column or a sheet for the user to name."""

    role: str
    """The kind of thing to name, such as `text`, `score`, `id` or `sheet`."""
    among: tuple[str, ...]


def with_option(role: str) -> str:
    """Point to the command-line option for a role."""
    return f"with --{role} (in training, dataset.{role})"


class ChoiceError(InputError):
    """Reading needs the user's choice. `text` stops short of saying where to give it."""

    def __init__(self, text: str, choice: Choice) -> None:
        super().__init__(text, choice)
        self.text, self.choice = text, choice

    def worded(self, pointer: Pointer = with_option) -> str:
        """Finish the message with where the user gives the choice."""
        return f"{self.text} {pointer(self.choice.role)}."

    def __str__(self) -> str:
        return self.worded()


class Note(NamedTuple):
    text: str
    is_warning: bool = False
    choice: Choice | None = None
    """What the user may name. The text then stops short of saying where."""

    def worded(self, pointer: Pointer = with_option) -> str:
        return self.text if self.choice is None else f"{self.text} {pointer(self.choice.role)}."


class Notes(list[Note]):
    """Readers add to it as they go, so what they found is still there after an error."""

    def tell(self, text: str, choice: Choice | None = None) -> None:
        self.append(Note(text, choice=choice))

    def warn(self, text: str) -> None:
        self.append(Note(text, is_warning=True))


@contextmanager
def logged(notes: Notes) -> Iterator[Notes]:
    """Move the notes to the terminal's log when the block ends, even in an error."""
    try:
        yield notes
    finally:
        # Two readers may find one thing, such as an id that a folder repeats.
        for note in dict.fromkeys(notes):
            log.log(logging.WARNING if note.is_warning else logging.INFO, harmless(note.worded()))
        notes.clear()
