"""A PDF's footnotes and endnotes: a raised mark in the body, and a later line that it begins."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from aes_lightning.io.documents.pdf.layout import (
    Line,
    baseline_of,
    lines_of,
    pitch_of,
    set_aside,
    size_of,
    text_of,
)
from aes_lightning.io.documents.pdf.pages import Box, Page, Word
from aes_lightning.text.asides import Aside
from aes_lightning.text.prose.lines import ends_sentence

_MARK = r"\d{1,3}|[ivxl]{1,7}|[*†‡§]{1,3}"
_RAISED = re.compile(r"[\divxl*†‡§,)]+")
_OPENING = re.compile(rf"({_MARK})(?:[.)]?$|(?=[A-Z]))")
_PAGE_NUMBER = re.compile(r"\w+( ?(\||/|of) ?\w+)?")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}
# Text counts as smaller than other text up to this share of its size.
_SMALLER = 0.93


class _Block(NamedTuple):
    """A page's notes."""

    size: float
    is_unfinished: bool


class _Notes:
    """The notes of one document, as they are found from page to page."""

    def __init__(self, body_size: float) -> None:
        self._body_size = body_size
        self._waiting: dict[str, Word] = {}
        """The raised marks that have no note so far."""
        self._seen: set[tuple[bool, int]] = set()
        self._last_page: _Block | None = None
        """The last page's notes, which may run on to this one."""
        self._follows_break = False

    def find(self, page: Page) -> None:
        if not (lines := lines_of(page.kept)):
            return
        separators, pitch = _separators(page, lines), pitch_of(lines)
        block, self._last_page = self._last_page, None
        if block is not None and block.is_unfinished:
            self._take(self._carried_over(lines, block.size, separators), block.size)
        openings = list(map(_opening, lines))
        # A list or a table may have a line that begins with the same number, above the note.
        last_with = {found[1]: place for place, found in enumerate(openings) if found}
        for place, (line, opening) in enumerate(zip(lines, openings, strict=True)):
            is_among_notes, mark = line[0].aside is not None, opening[1] if opening else ""
            opens_note = last_with.get(mark) == place and self._is_awaited(mark)
            if opens_note and not is_among_notes:
                if place:
                    is_apart = _lies_at_foot(lines[place - 1], line, page, pitch)
                else:
                    is_apart = self._follows_break or line[0].text.removeprefix(mark)[:1].isupper()
                is_small = line[0].size <= _SMALLER * self._body_size
                if opens_note := is_apart or is_small or _is_below(line, separators):
                    size = size_of(line[1:] or line)
                    self._take(_downward(lines[place:], size), size)
            if opens_note:
                self._waiting.pop(mark).aside = Aside.FOOTNOTES
                self._seen.add(_place_in_series(mark))
            elif not is_among_notes:
                self._await_marks(line)
        self._follows_break = not any(_is_low(line, page) for line in lines)

    def _await_marks(self, line: Line) -> None:
        size, baseline = max(word.size for word in line), baseline_of(line)
        for word in line:
            is_raised = word.size < 0.85 * size and word.baseline > baseline + 0.12 * size
            if is_raised and len(word.text) < 12 and _RAISED.fullmatch(word.text):
                self._waiting |= dict.fromkeys(re.findall(_MARK, word.text), word)
                for mark in _run_together(word.text):
                    self._waiting.setdefault(mark, word)

    def _take(self, lines: Sequence[Line], size: float) -> None:
        set_aside((word for line in lines for word in line), Aside.FOOTNOTES)
        if lines:
            self._last_page = _Block(size, not ends_sentence(text_of(lines[-1])))

    def _is_awaited(self, mark: str) -> bool:
        """Say whether this mark's note is the next. The 2 of `m²` has no 1 before it."""
        if mark not in self._waiting:
            return False
        is_roman, number = _place_in_series(mark)
        return number <= 1 or (is_roman, number - 1) in self._seen

    def _carried_over(self, lines: list[Line], size: float, separators: list[Box]) -> list[Line]:
        """Find the rest of the last page's notes: a page of them, or those below a separator."""
        fits = [_SMALLER * size_of(line) < size for line in lines]
        if size <= _SMALLER * self._body_size and all(fits):
            return lines
        starts = (n for n, line in enumerate(lines) if fits[n] and _is_below(line, separators))
        return next((_downward(lines[start:], size) for start in starts), [])


def find_footnotes(pages: Sequence[Page]) -> None:
    if words := [word for page in pages for word in page.kept]:
        notes = _Notes(size_of(words))
        for page in pages:
            notes.find(page)


def _opening(line: Line) -> re.Match[str] | None:
    """Match the mark that begins a line, unless that is the page's number."""
    found = _OPENING.match(line[0].text)
    is_page_number = line[0].text.isdecimal() and _PAGE_NUMBER.fullmatch(text_of(line))
    return None if is_page_number else found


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
        return baseline_of(line) <= top and _SMALLER * size_of(line) < size

    return [lines[0], *takewhile(belongs, lines[1:])]


def _is_low(line: Line, page: Page) -> bool:
    _, bottom, _, top = page.box
    return baseline_of(line) < bottom + (top - bottom) / 4


def _lies_at_foot(above: Line, line: Line, page: Page, pitch: float) -> bool:
    return _is_low(line, page) and baseline_of(above) - baseline_of(line) > 3 * pitch


def _separators(page: Page, lines: Sequence[Line]) -> list[Box]:
    """List the rules that are no underlines, and are not among a table's, which end alike."""
    ends = Counter(round(right) for _, _, right, _ in page.rules)
    baselines = {round(baseline_of(line)) for line in lines}
    return [
        (left, bottom, right, top)
        for left, bottom, right, top in page.rules
        if ends[round(right)] == 1 and baselines.isdisjoint(range(round(top) - 1, round(top) + 3))
    ]


def _is_below(line: Line, separators: Sequence[Box]) -> bool:
    """Say whether one of them lies just above the line, from where it starts or ends."""
    size, baseline = max(word.size for word in line), baseline_of(line)
    start, end = min(word.left for word in line), max(word.right for word in line)
    return any(
        0.6 * size < bottom - baseline < 2.5 * size
        and right - left > 5 * size
        and min(abs(left - start), abs(right - end)) < 4 * size
        for left, bottom, right, _ in separators
    )
