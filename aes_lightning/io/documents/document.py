"""What every reader of documents gives, and the one rule for which text is hidden."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from aes_lightning.errors import InputError

HIDDEN_NOTE = "Hidden text was not read."
# In points. Smaller letters look like a line or a speck.
_SMALLEST_LEGIBLE = 2.5
_NEARLY_WHITE = re.compile("#?(f[0-9a-f]){3}|white", re.IGNORECASE)


class Document(NamedTuple):
    text: str
    notes: tuple[str, ...] = ()
    has_pictures: bool = False


class Look(NamedTuple):
    """As much of a passage's format as says whether a reader sees it."""

    is_marked_hidden: bool = False
    size: float = 12
    is_white: bool = False
    is_on_colour: bool = False

    @property
    def is_hidden(self) -> bool:
        is_blank = self.is_white and not self.is_on_colour
        return self.is_marked_hidden or self.size < _SMALLEST_LEGIBLE or is_blank


def is_white(colour: str) -> bool:
    """`colour` is in hexadecimal, such as `FFFFFF`."""
    return _NEARLY_WHITE.fullmatch(colour) is not None


def is_colour(fill: str | None) -> bool:
    """Whether white text would show on it."""
    return (
        fill is not None and fill not in ("", "auto", "none", "transparent") and not is_white(fill)
    )


def shown_document(passages: Iterable[tuple[str, Look]], has_pictures: bool) -> Document:
    shown, has_hidden = [], False
    for text, look in passages:
        # Between two shown words, even a white space is a space.
        if not look.is_hidden or not text.strip():
            shown.append(text)
        else:
            has_hidden = True
            shown.append("" if look.is_marked_hidden else " ")
    return Document("".join(shown), (HIDDEN_NOTE,) * has_hidden, has_pictures)


def only_pictures(name: str) -> InputError:
    return InputError(
        f"Cannot read {name}: it is a scan or a photo, with no text in it. Ask for the file that "
        "was typed, or have it transcribed."
    )
