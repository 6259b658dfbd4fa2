"""Telling a PDF's body from what stands around it, by where the words are and how large.

A PDF does not say what is a comment or a line number. Each rule here needs more than one sign,
since a wrong one would cost the student a part of the essay.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median, mode

from aes_lightning.io.documents.pdf.pages import Page, Word
from aes_lightning.text.asides import Aside
from aes_lightning.text.prose.lines import ends_sentence

Line = list[Word]

# As Word labels a comment, in any language: "Commented [MT1]:".
COMMENT_LABEL = re.compile(r"^[^\W\da-z]\w+ \[[^\W\da-z]{1,5}\d+(R\d+)?\] ?:", re.MULTILINE)
_HAN = re.compile("[\u3400-\u9fff]")

# In points from the page's edge: where heads and feet lie, and where the body seldom does.
_MARGIN, _OUTER_MARGIN = 90, 62
_MOST_HEAD_LINES = 3


def lines_of(words: Iterable[Word]) -> list[Line]:
    """Group words into lines, in the order in which they were written."""
    lines: list[Line] = []
    for word in words:
        if lines and is_level(lines[-1][-1], word):
            lines[-1].append(word)
        else:
            lines.append([word])
    return lines


def is_level(one: Word, other: Word) -> bool:
    """Say whether two words are on one line, if perhaps raised or lowered."""
    return abs(one.baseline - other.baseline) < 0.6 * max(one.size, other.size)


def text_of(words: Iterable[Word]) -> str:
    return "".join(word.text + " " * bool(word.after) for word in words).strip()


def size_of(words: Sequence[Word]) -> float:
    """Give the size of most of the letters."""
    return median(word.size for word in words for _ in word.text)


def baseline_of(line: Line) -> float:
    return max(line, key=lambda word: word.size).baseline


def pitch_of(lines: Sequence[Line]) -> float:
    """Give the usual distance from one line to the next. Those between paragraphs are larger."""
    steps = (baseline_of(line) - baseline_of(below) for line, below in pairwise(lines))
    downward = sorted(step for step in steps if step > 0)
    if len(downward) < 2:
        return 2 * size_of(lines[0])
    return downward[len(downward) // 3]


def set_aside(words: Iterable[Word], aside: Aside) -> None:
    for word in words:
        word.aside = word.aside or aside


def find_watermarks(pages: Sequence[Page]) -> None:
    """Set aside large pale words. Slanted ones are gone already."""
    if dark := [word for page in pages for word in page.kept if not word.is_pale]:
        least = 2.5 * size_of(dark)
        large = (word for page in pages for word in page.kept if word.size >= least)
        set_aside((word for word in large if word.is_pale), Aside.WATERMARK)


def find_artifacts(pages: Sequence[Page]) -> None:
    """Set aside what the file's tags call no part of its content, unless they say so of most."""
    words = [word for page in pages for word in page.kept]
    if len(artifacts := [word for word in words if word.is_artifact]) < len(words) / 2:
        set_aside(artifacts, Aside.RUNNING_HEADS)


def find_repeated_heads(pages: Sequence[Page]) -> None:
    """Set aside the lines that most pages repeat at one place near an edge, but for a number."""
    pages = [page for page in pages if page.kept]
    repeats: dict[tuple[str, int], dict[int, Line]] = defaultdict(dict)
    for number, page in enumerate(pages):
        for edge, inward in _from_each_edge(page):
            for row in inward[:_MOST_HEAD_LINES]:
                text, height = text_of(row), baseline_of(row) - edge
                # Footnotes repeat too: "2 Ibid., 51."
                may_be_note = text[0].isdecimal() and (ends_sentence(text) or len(text) > 60)
                if abs(height) < _MARGIN and not may_be_note:
                    repeats[re.sub(r"\d+", "0", text), round(height)][number] = row
    often = (rows for rows in repeats.values() if len(rows) >= max(2, len(pages) / 2 - 1))
    _set_heads_aside([row for rows in often for row in rows.values()], pages)


def find_lone_heads(pages: Sequence[Page]) -> None:
    """Set aside short lines that are no prose, and lie nearer to an edge than the body does."""
    heads: list[Line] = []
    for page in pages:
        if not (words := page.kept):
            continue
        left, right = min(word.left for word in words), max(word.right for word in words)
        size = size_of(words)
        for edge, inward in _from_each_edge(page):
            pitch = pitch_of(sorted(inward, key=baseline_of, reverse=True))
            depths = [abs(baseline_of(row) - edge) for row in inward[: _MOST_HEAD_LINES + 1]]
            for count, (depth, next_depth) in enumerate(pairwise(depths), start=1):
                row = inward[count - 1]
                is_short = sum(word.right - word.left for word in row) < 0.6 * (right - left)
                text, is_title = text_of(row), size_of(row) > 1.1 * size
                is_prose = ends_sentence(text) or text[0].islower() or text[-1] in ",:"
                if depth > _OUTER_MARGIN or is_prose or is_title or not is_short:
                    break
                # The body's margins are much the same all round.
                is_outside = depth < left - page.box[0] - size_of(row) / 2
                gap = (next_depth - depth) / pitch
                if gap > 1.2 or (is_outside and abs(gap - 1) > 0.1):
                    heads += inward[:count]
    _set_heads_aside(heads, pages)


def _from_each_edge(page: Page) -> Iterator[tuple[float, list[Line]]]:
    """Yield the height of the page's top, then of its bottom, each with the rows from there in."""
    rows = lines_of(sorted(page.kept, key=lambda word: -word.baseline))
    rows = [sorted(row, key=lambda word: word.left) for row in rows]
    yield page.box[3], rows
    yield page.box[1], rows[::-1]


def _set_heads_aside(rows: Iterable[Line], pages: Sequence[Page]) -> None:
    words = {id(word): word for row in rows for word in row}
    # A page of a few words is all edge.
    if len(words) < sum(len(page.kept) for page in pages) / 2:
        set_aside(words.values(), Aside.RUNNING_HEADS)


def find_margin_comments(pages: Sequence[Page]) -> None:
    """Set aside a narrow column beside the body, if it has smaller letters or comments' labels."""
    for page in pages:
        left, _, right, _ = page.box
        side = (right - left) * 0.4
        columns = list(_columns(page.kept))
        for margin, body in _outer_columns(columns):
            start, end = min(w.left for w in margin), max(w.right for w in margin)
            if (start < right - side and end > left + side) or _are_numbers(margin):
                continue
            # An answer may stand in smaller letters beside its question, but not in less room.
            room = start - min(w.left for w in body), max(w.right for w in body) - end
            is_smaller = size_of(margin) <= 0.8 * size_of(body) and max(room) > end - start
            # A table's rules run under its narrow column and the others alike.
            middle = median(word.left for word in body)
            is_ruled = (
                sum(r[0] < min(start, middle) and r[2] > max(start, middle) for r in page.rules) > 1
            )
            labelled = "\n".join(map(text_of, lines_of(margin)))
            if (is_smaller and not is_ruled) or COMMENT_LABEL.search(labelled):
                set_aside(margin, Aside.COMMENTS)


def _columns(words: Sequence[Word]) -> Iterator[list[Word]]:
    """Part the words wherever a blank strip runs down the whole page."""
    column: list[Word] = []
    reach = 0.0
    for word in sorted(words, key=lambda word: word.left):
        if column and word.left - reach > 0.6 * word.size:
            yield sorted(column, key=lambda word: (-round(word.baseline), word.left))
            column = []
        reach = max(reach, word.right) if column else word.right
        column.append(word)
    if column:
        yield sorted(column, key=lambda word: (-round(word.baseline), word.left))


def _outer_columns(columns: list[list[Word]]) -> Iterator[tuple[list[Word], list[Word]]]:
    """Yield the last column and the first, each with the words of the others."""
    for outer, others in ((columns[-1:], columns[:-1]), (columns[:1], columns[1:])):
        if rest := [word for column in others for word in column if word.aside is None]:
            yield outer[0], rest


def _are_numbers(words: Iterable[Word]) -> bool:
    return all(word.text.isdecimal() and len(word.text) < 5 for word in words)


def find_line_numbers(pages: Sequence[Page]) -> None:
    """Set aside a column of numbers that count the lines beside them, by ones or by fives."""
    for side in (0, -1):
        columns = []
        for page in pages:
            found = list(_columns(page.kept))
            if len(found) > 1 and _are_numbers(found[side]):
                columns.append(found[side])
        numbers = [int(word.text) for column in columns for word in column]
        # Counting may start afresh on each page, and pass over blank lines.
        steps = [later - earlier for earlier, later in pairwise(numbers) if later > earlier]
        step = mode(steps) if steps else 5
        is_counting = steps.count(step) >= len(steps) / 2 and not any(n % step for n in numbers)
        if numbers and is_counting and step <= 10 and numbers[0] <= 10:
            set_aside((word for column in columns for word in column), Aside.LINE_NUMBERS)


def find_margin_numbers(page: Page) -> None:
    """Set aside any numbers in the margins, where a report points to its sources."""
    for margin, _ in _outer_columns(list(_columns(page.kept))):
        if _are_numbers(margin):
            set_aside(margin, Aside.COVER)


def find_guides(pages: Sequence[Page]) -> None:
    """Set aside the small words that stand just above Chinese or Japanese characters."""
    for page in pages:
        bases: dict[int, list[Word]] = defaultdict(list)
        for word in page.kept:
            if _HAN.search(word.text):
                bases[round(word.baseline)].append(word)
        if not bases:
            continue
        largest = 0.7 * size_of([word for row in bases.values() for word in row])
        for word in (w for w in page.kept if w.size < largest and not _HAN.search(w.text)):
            below = range(round(word.baseline - 3 * word.size), round(word.baseline))
            if any(_is_guide(word, base) for height in below for base in bases.get(height, ())):
                word.aside = Aside.GUIDES


def _is_guide(word: Word, base: Word) -> bool:
    is_above = 0.7 < (word.baseline - base.baseline) / base.size < 1.4
    overlaps = word.left < base.right and base.left < word.right
    return is_above and overlaps
