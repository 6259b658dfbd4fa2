"""Unicode's normal forms, in a time that is in proportion to the text."""

import unicodedata
from itertools import groupby
from typing import Literal

_PIECE = 1000


def normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Normalise text. `unicodedata` alone takes minutes over a long run of combining marks."""
    return unicodedata.normalize(form, with_marks_sorted(form, text))


def with_marks_sorted(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Sort a very long run of marks, keeping the normal form. Other text is returned as it is."""
    if len(text) <= _PIECE or text.isascii():
        return text
    apart: Literal["NFD", "NFKD"] = "NFD" if form == "NFC" else "NFKD"
    starts = range(0, len(text), _PIECE)
    pieces = [unicodedata.normalize(apart, text[start : start + _PIECE]) for start in starts]
    # A run that is twice as long as a piece must fill one.
    if not any(all(map(unicodedata.combining, piece)) for piece in pieces[:-1]):
        return text
    runs = groupby("".join(pieces), key=lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
