"""The errors that users are meant to read."""

from collections.abc import Callable
from typing import NamedTuple

# A function that says where the user names a role: an option in a terminal, a field on a page.
Pointer = Callable[[str], str]


class InputError(ValueError):
    """A mistake in a file, a setting or an argument. The command line shows only its message."""


class NotInstalledError(InputError):
    """An optional package is missing. The message says how to install it."""


class DamageError(InputError):
    """A file that we wrote is missing, or no longer as we wrote it."""


class WriteError(InputError, OSError):
    """A file cannot be written, as on a full disk. The message names it."""


def message_of(error: BaseException) -> str:
    """Word an error for the user. The system's errors lose their number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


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
