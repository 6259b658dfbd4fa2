"""A text's lines, with what lay between them."""

import re
from typing import NamedTuple

_SENTENCE_END = re.compile("[.!?\u3002\u061f\u2026][\"')\\]\u300d\u300f]{0,3}$")


class Line(NamedTuple):
    """A line that is not blank, with single spaces."""

    text: str
    after_blank: bool = False
    starts_page: bool = False


def lines_of(text: str) -> list[Line]:
    """The lines of cleaned text, in which a form feed starts a page."""
    lines = []
    for page in text.split("\f"):
        after_blank, starts_page = False, True
        for line in page.split("\n"):
            if words := line.split():
                lines.append(Line(" ".join(words), after_blank, starts_page))
                starts_page = False
            after_blank = not words
    return lines


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-4:]))
