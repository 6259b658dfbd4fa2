"""Where a text's sentences start and end. No score depends on this, so it may be improved."""

import re
from itertools import pairwise

Span = tuple[int, int]
"""A start and an end, in characters."""

_CLOSERS = r"""["')\]\u00bb\u300d\u300f]*"""
_BREAK = re.compile(
    rf"(?<![.!?])(?P<mark>[.!?\u061f\u0964]++){_CLOSERS}\s+"
    rf"|[\u3002\uff01\uff1f]+{_CLOSERS}\s*"
    # Learners often leave out the space.
    rf"|(?<=[a-z]{{2}}) ?[.!?]{_CLOSERS}(?=[A-Z][a-z ])"
    r"|\n\s*\n\s*"
)
_ABBREVIATION = re.compile(
    r"(?<![\w'])(Mrs?|Ms|Dr|Prof|St|Jr|vs|pp?|(?:[A-Za-z]\.)+[A-Za-z]|[A-HJ-Z])\Z"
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
