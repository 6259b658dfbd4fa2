"""An essay and its grades, from the reader to the result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

# The prompt of essays whose file names none.
ONLY_PROMPT = "all"


@dataclass(frozen=True)
class Essay:
    id: str
    text: str
    scores: tuple[float, ...]
    """One for each trait, the main score first. A further trait's may be missing, as NaN."""
    prompt: str = ONLY_PROMPT
    extras: Mapping[str, str] = field(default_factory=dict)
    """The raters' and groups' columns, which are passed on to the predictions."""
    student: str = ""
    part: str = ""
    """train, dev or test, where the file has a split of its own."""
    place: str = field(default="", compare=False)
    """The file and row, for messages."""
    mark: str = ""
    """What an ungraded essay has in place of a score, such as `-` or `Needs grading`."""


class Entry(NamedTuple):
    place: str
    id: str
    text: str
    prompt: str | None = None
    notes: tuple[str, ...] = ()
    """What went wrong, or was not read, for this essay."""
    unreadable: bool = False
    """Its file could not be read. It has no text, and the notes give the cause."""
    name: str = ""
    """The student's, where the source gives it."""
    cells: Mapping[str, str] = {}
    """The columns of its row."""
    id_column: str | None = None
    """Which of those cells is its id. None where the id is a path, or a number that we gave."""
    is_guess: bool = False
    """Its student sent several files, and another of them may be the essay."""
