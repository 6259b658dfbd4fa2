"""The ways of turning an essay, as it was given, into the text that a model reads.

A scorer records its reading by name, and its scores depend on it: add one, and never change one.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from aes_lightning.core.results import COPIED_SOURCE
from aes_lightning.core.rubric import Question
from aes_lightning.text.cleaning import clean
from aes_lightning.text.prose import find_prose
from aes_lightning.text.repeats import without_repeats
from aes_lightning.text.source_copying import Sources
from aes_lightning.text.words import FEWEST_ESSAY_WORDS, count_words

ReadingName = Literal["plain", "prose"]

_REPEATS_NOTE = "Passages that it repeats were counted once."
_SOURCE_NOTE = "Passages that it copies from the source or the task earned nothing."


class Read(NamedTuple):
    """An essay after a reading."""

    text: str
    """The text that the model reads."""
    with_repeats: str
    """The text with any repeated passages left in. The flags read this, and hashes are of it."""
    notes: tuple[str, ...] = ()
    """A sentence for each kind of thing that was set aside."""
    flags: tuple[str, ...] = ()
    """Those that the reading itself raises."""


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


def reader_for(reading: ReadingName, question: Question) -> Reader:
    """Give a reading for a question's answers, which sets aside what they copy from its texts."""
    read = READINGS[reading]
    if question.has_answer:
        read = partial(_whole_if_short, read)
    if question.sources or question.task:
        read = partial(_without_copied, read, Sources(question))
    return read


def _whole_if_short(read: Reader, essay: str) -> Read:
    """Keep a short answer's repeats. Cutting one may leave "X is so, and Y is not" as nonsense."""
    found = read(essay)
    if found.text == found.with_repeats or count_words(found.with_repeats) >= FEWEST_ESSAY_WORDS:
        return found
    notes = tuple(note for note in found.notes if note != _REPEATS_NOTE)
    return Read(found.with_repeats, found.with_repeats, notes)


def _without_copied(read: Reader, sources: Sources, essay: str) -> Read:
    whole = read(essay)
    text, is_mostly_copied = sources.own_words(whole.text)
    if text == whole.text:
        return whole
    flags = (COPIED_SOURCE,) if is_mostly_copied else ()
    return Read(text, whole.with_repeats, (*whole.notes, _SOURCE_NOTE), flags)
