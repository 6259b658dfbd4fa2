"""A PDF's footnotes and endnotes: a raised mark in the body, and a later line that it begins."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from aes_lightning.io.documents.pdf.layout import (
    SMALLER,
    Line,
    baseline_of,
    lines_of,
    pitch_of,
    set_aside,
    size_of,
)
from aes_lightning.io.documents.pdf.pages import Box, Page, Word
from aes_lightning.text.asides import Aside

_MARK = r"\d{1,3}|[ivxl]{1,7}|[*†‡§]{1,3}"
_RAISED = re.compile(r"[\divxl*†‡§,)]+")
_OPENING = re.compile(rf"({_MARK})(?:[.)]?$|(?=[A-Z]))")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}


class _Block(NamedTuple):
    """The look of a page's notes."""

    size: float
    is_small: bool
    separator: Box | None


class _Notes:
    """The notes of one document, as they are found from page to page."""

    def __init__(self) -> None:
        self._waiting: dict[str, Word] = {}
        """The raised marks that have no note so far."""
        self._seen: set[tuple[bool, int]] = set()
        self._body_size = 0.0
        self._last_page: _Block | None = None
        """The last page's notes, which may run on to this one."""
        self._follows_break = False

    def find(self, page: Page) -> None:
        lines = lines_of(page.kept)
        block, self._last_page = self._last_page, None
        if block is not None:
            self._take(_carried_over(lines, block, page), block)
        for place, line in enumerate(lines):
            mark = self._awaited(line)
            is_among_notes = line[0].aside is not None
            if mark and (is_among_notes or self._stands_apart(lines, place, page, mark)):
                self._waiting.pop(mark).aside = Aside.FOOTNOTES
                self._seen.add(_place_in_series(mark))
                if not is_among_notes:
                    size = size_of(line[1:] or line)
                    is_small = size <= SMALLER * self._body_size
                    block = _Block(size, is_small, _separator(line, page))
                    self._take(_downward(lines[place:], size), block)
            elif not is_among_notes:
                self._await_marks(line)
        _, bottom, _, top = page.box
        self._follows_break = all(w.baseline > bottom + (top - bottom) / 4 for w in page.kept)

    def _await_marks(self, line: Line) -> None:
        size, baseline = max(word.size for word in line), baseline_of(line)
        for word in line:
            is_raised = word.size < 0.85 * size and word.baseline > baseline + 0.12 * size
            if is_raised and len(word.text) < 12 and _RAISED.fullmatch(word.text):
                self._waiting |= dict.fromkeys(re.findall(_MARK, word.text), word)
                for mark in _run_together(word.text):
                    self._waiting.setdefault(mark, word)
                self._body_size = size

    def _take(self, lines: Sequence[Line], block: _Block) -> None:
        set_aside((word for line in lines for word in line), Aside.FOOTNOTES)
        if lines:
            self._last_page = block

    def _awaited(self, line: Line) -> str | None:
        """Give the mark that begins this line, if its note is the next. `m²` has none before it."""
        if not (opening := _OPENING.match(line[0].text)) or opening[1] not in self._waiting:
            return None
        is_roman, number = _place_in_series(opening[1])
        return opening[1] if number <= 1 or (is_roman, number - 1) in self._seen else None

    def _stands_apart(self, lines: list[Line], place: int, page: Page, mark: str) -> bool:
        line = lines[place]
        if line[0].size <= SMALLER * self._body_size or _separator(line, page):
            return True
        if place == 0:
            return self._follows_break or line[0].text.removeprefix(mark)[:1].isupper()
        return baseline_of(lines[place - 1]) - baseline_of(line) > 3 * pitch_of(lines)


def find_footnotes(pages: Sequence[Page]) -> None:
    notes = _Notes()
    for page in pages:
        notes.find(page)


def _run_together(text: str) -> Iterator[str]:
    """Yield the marks of two notes in a row, which a raised word such as `34` may be."""
    for cut in range(1, len(text)):
        if _place_in_series(text[cut:])[1] == _place_in_series(text[:cut])[1] + 1:
            yield from (text[:cut], text[cut:])


def _place_in_series(mark: str) -> tuple[bool, int]:
    """Give whether a mark is a Roman numeral, and its number, which is 0 for a sign."""
    if mark.isdecimal():
        return False, int(mark)
    values = [_ROMAN.get(letter, 0) for letter in mark]
    return True, sum(-one if one < two else one for one, two in pairwise([*values, 0]))


def _downward(lines: Sequence[Line], size: float) -> list[Line]:
    """Take lines from the first for as long as they go down the page, and grow no larger."""
    top = baseline_of(lines[0]) + size

    def belongs(line: Line) -> bool:
        return baseline_of(line) <= top and SMALLER * size_of(line) < size

    return [lines[0], *takewhile(belongs, lines[1:])]


def _carried_over(lines: Sequence[Line], block: _Block, page: Page) -> list[Line]:
    """Find the rest of the last page's notes: a whole page of them, or those below a separator."""
    if block.is_small and all(SMALLER * size_of(line) < block.size for line in lines):
        return list(lines)
    for place, line in enumerate(lines):
        if SMALLER * size_of(line) < block.size and (rule := _separator(line, page)):
            is_same_rule = block.separator and abs(rule[2] - block.separator[2]) < 1
            if block.is_small or is_same_rule:
                return _downward(lines[place:], block.size)
    return []


def _separator(line: Line, page: Page) -> Box | None:
    """Find a rule that lies just above the line, from where it starts or ends."""
    size, baseline = max(word.size for word in line), baseline_of(line)
    start, end = min(word.left for word in line), max(word.right for word in line)
    for rule in page.rules:
        left, bottom, right, _ = rule
        is_above = 0.6 * size < bottom - baseline < 2.5 * size and right - left > 5 * size
        if is_above and min(abs(left - start), abs(right - end)) < 4 * size:
            return rule
    return None
