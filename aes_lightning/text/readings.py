"""The ways of turning an essay, as it was given, into the text that a model reads.

A scorer records its reading by name, and its scores depend on it: add one, and never change one.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from aes_lightning.text.cleaning import clean
from aes_lightning.text.prose import find_prose

ReadingName = Literal["plain", "prose"]


class Read(NamedTuple):
    text: str
    notes: tuple[str, ...] = ()
    """What was set aside."""


def _plain(essay: str) -> Read:
    return Read(clean(essay))


def _prose(essay: str) -> Read:
    """On one line, since files differ in which line ends and paragraph breaks they keep."""
    prose = find_prose(essay)
    return Read(" ".join(prose.text.split()), prose.notes)


READINGS: dict[ReadingName, Callable[[str], Read]] = {"plain": _plain, "prose": _prose}
