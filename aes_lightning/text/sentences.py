"""Where a text's sentences start and end, in any script.

Scorers for every language but English read by this, so it must stay as it is.
"""

import re
from itertools import pairwise

from aes_lightning.text.words import UNSPACED

Span = tuple[int, int]
"""A start and an end, in characters."""

_CLOSERS = r"""["')\]\u00bb\u300d\u300f]*"""
FULL_STOPS = "\u0589\u061f\u06d4\u0964\u104b\u1362\u17d4\u3002\uff01\uff1f"
"""The marks of other scripts that do nothing but end a sentence."""
# Those of Hebrew, Arabic, India, Korean and the scripts without spaces.
_WITHOUT_CAPITALS = f"[\u05d0-\u05ea\u0621-\u065f\u066e-\u06d3\u0900-\u0dff\uac00-\ud7a3{UNSPACED}]"
_THAI_OR_LAO = "[\u0e01-\u0e4e\u0e81-\u0ecd]"
_BREAK = re.compile(
    rf"(?<![.!?])(?P<mark>[.!?]++){_CLOSERS}\s+"
    rf"|[{FULL_STOPS}][{FULL_STOPS}.!?]*+{_CLOSERS}\s*"
    rf"|(?<![.!?])[.!?]++{_CLOSERS}(?={_WITHOUT_CAPITALS}{{2}})"
    # These have no full stop, and put spaces only between sentences and clauses.
    rf"|(?<={_THAI_OR_LAO})\s++(?={_THAI_OR_LAO})"
    # Learners often leave out the space.
    rf"|(?<=[a-z]{{2}}) ?[.!?]{_CLOSERS}(?=[A-Z][a-z ])"
    r"|\n\s*\n\s*"
)
_ABBREVIATION = re.compile(
    r"(?<![\w'])(Mrs?|Ms|Dra?|Sra?|Prof|Str?|Nr|Jr|vs|pp?|(?:[A-Za-z]\.)+[A-Za-z]|[A-HJ-Z])\Z"
)
_LONGEST_ABBREVIATION = 8


def sentence_spans(text: str) -> list[Span]:
    """In order, without the space between them. Every other character is in one.

    >>> text = 'Dr. Lee asked "why?" and left. we stayed.Then it rained'
    >>> [text[start:end] for start, end in sentence_spans(text)]
    ['Dr. Lee asked "why?" and left.', 'we stayed.', 'Then it rained']
    """
    cuts = [found.end() for found in _BREAK.finditer(text) if _ends_a_sentence(found)]
    spans = []
    for start, end in pairwise([0, *cuts, len(text)]):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def _ends_a_sentence(found: re.Match[str]) -> bool:
    text, start, mark = found.string, found.start(), found["mark"]
    if mark is None or found[0].count("\n") > 1:
        return True
    if mark == "." and _ABBREVIATION.search(text, max(start - _LONGEST_ABBREVIATION, 0), start):
        return False
    may_go_on = found[0].strip() != mark or ".." in mark or text.endswith(" etc", 0, start)
    return not (may_go_on and text[found.end() : found.end() + 1].islower())
