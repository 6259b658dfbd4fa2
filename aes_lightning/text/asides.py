"""What a document holds besides the student's words. The rule is the same for every format.

The body counts, and so does what was typed into fields and boxes. The kinds here do not.
"""

import re
from collections.abc import Collection
from enum import Enum
from itertools import count, product
from string import ascii_lowercase


class Aside(Enum):
    """A kind of text that is not read, with the note that says so."""

    HIDDEN = "Hidden text was not read."
    COMMENTS = "Comments were not read."
    FOOTNOTES = "Footnotes or endnotes were not read."
    STRUCK_OUT = "Deleted or struck-out words were not read."
    PLACEHOLDERS = "A template's placeholders were not read."
    FORM = "Only what was typed into its boxes was read, and not the form's own words."
    DETAILS = "Short entries in boxes, such as a name, were not read."
    GUIDES = "Guides to pronunciation were not read."
    LINE_NUMBERS = "Line numbers were not read."
    WATERMARK = "A watermark was not read."
    RUNNING_HEADS = "Page numbers or running heads were set aside."
    COVER = "The pages that another program added were not read."


def notes_on(asides: Collection[Aside]) -> tuple[str, ...]:
    return tuple(aside.value for aside in Aside if aside in asides)


# As word processors export them to plain text: a mark in the essay, and the same mark before a
# line at its end. A list of references has such marks too, but no rule above it.
_FIRST_COMMENT = re.compile(r"\n\[a\](?=\S)")
_FIRST_FOOTNOTE = re.compile(r"\n_{8,40}\n{1,4}\[1\]")
_LETTER_MARK = re.compile(r"\[([a-z]{1,2})\]")
_NUMBER_MARK = re.compile(r"\[(\d{1,3})\]")


def without_appended_notes(text: str) -> tuple[str, set[Aside]]:
    """Take out the comments and footnotes that an export has put below the essay, with marks."""
    letters = ("".join(mark) for size in (1, 2) for mark in product(ascii_lowercase, repeat=size))
    found = set()
    for aside, first, mark, in_order in (
        (Aside.COMMENTS, _FIRST_COMMENT, _LETTER_MARK, letters),
        (Aside.FOOTNOTES, _FIRST_FOOTNOTE, _NUMBER_MARK, map(str, count(1))),
    ):
        if not (start := first.search(text)):
            continue
        body, below = text[: start.start()], text[start.start() :].split("\n")
        listed = [line[1] for line in map(mark.match, below) if line]
        in_body = {anchor[1] for line in body.split("\n") for anchor in mark.finditer(line, 1)}
        is_in_order = all(map(str.__eq__, listed, in_order))
        if is_in_order and len(in_body.intersection(listed)) * 2 >= len(listed):
            text = _without_marks(body, mark, set(listed))
            found.add(aside)
    return text, found


def _without_marks(text: str, mark: re.Pattern[str], names: Collection[str]) -> str:
    return mark.sub(lambda found: "" if found[1] in names else found[0], text)
