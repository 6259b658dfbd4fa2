"""What a reader says of a file, as values that the terminal and the page each put into words."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from aes_lightning.errors import Choice, Pointer, with_option

log = logging.getLogger(__name__)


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
            log.log(logging.WARNING if note.is_warning else logging.INFO, note.worded())
        notes.clear()
