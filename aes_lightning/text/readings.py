"""The ways of turning an essay, as it was given, into the text that a model reads.

A scorer records its reading by name, and its scores depend on it: add one, and never change one.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from aes_lightning.text.cleaning import clean
from aes_lightning.text.prose import find_prose
from aes_lightning.text.repeats import without_repeats

ReadingName = Literal["plain", "prose"]

_REPEATS_NOTE = "Passages that it repeats were counted once."


class Read(NamedTuple):
    """An essay after a reading."""

    text: str
    """The text that the model reads."""
    with_repeats: str
    """The text with any repeated passages left in. The flags read this, and hashes are of it."""
    notes: tuple[str, ...] = ()
    """A sentence for each kind of thing that was set aside."""


Reader = Callable[[str], Read]


def _plain(essay: str) -> Read:
    text = clean(essay)
    return Read(text, text)


def _prose(essay: str) -> Read:
    """Read the prose as one line, since files differ in which line breaks they keep."""
    prose = find_prose(essay)
    whole = " ".join(prose.text.split())
    text = without_repeats(whole)
    return Read(text, whole, prose.notes + (() if text == whole else (_REPEATS_NOTE,)))


READINGS: dict[ReadingName, Reader] = {"plain": _plain, "prose": _prose}
