"""What PDFium finds on a page: its visible words, each with its place and size."""

import cmath
import ctypes
import math
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from aes_lightning.io import limits
from aes_lightning.io.documents import Look, is_white
from aes_lightning.text.asides import Aside

# A scanner's stamp or a page's head has fewer characters than this.
FEWEST_CHARACTERS = 100
# More lines than this on a page are a drawing.
_MOST_RULES = 1000
# PDFium gives a hyphen at a line's end as a mark of its own, and drops the line break.
_LAST_HYPHENS = "\x02\ufffe"

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in points from the page's lower left corner."""


@dataclass(slots=True)
class Word:
    """Letters of one size on one baseline, so a raised mark is a word of its own."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_pale: bool = False
    is_artifact: bool = False
    """Whether the file's own tags say that it is no part of the content."""
    after: str = ""
    """The white space that follows it."""
    aside: Aside | None = None


@dataclass
class Page:
    """A page, turned so that its text is upright."""

    box: Box
    words: list[Word]
    """In the order in which they were written."""
    rules: list[Box] = field(default_factory=list)
    """Its thin level lines."""
    asides: set[Aside] = field(default_factory=set)
    """What was left out of `words`."""
    is_picture: bool = False
    """Whether it shows a scan or a photo, or letters drawn as shapes, and next to no text."""
    is_recognised: bool = False
    """Whether it is a scan, with the unseen text that a program made of it."""

    @property
    def kept(self) -> list[Word]:
        return [word for word in self.words if word.aside is None]


class _Style(NamedTuple):
    size: float
    angle: int
    is_pale: bool
    is_artifact: bool


@dataclass(slots=True)
class _Letter:
    text: str
    left: float
    right: float
    baseline: float
    style: _Style
    after: str = ""
    is_spaced: bool = False
    """Whether the file itself has a space after it. PDFium adds others, by the gaps."""
    is_struck_out: bool = False


def read_page(page: Any, objects: list[Any], name: str) -> Page:
    """Read a page's words. `objects` are all its shapes and pieces of text."""
    texts = [item for item in objects if item.type == raw.FPDF_PAGEOBJ_TEXT]
    shapes = [
        item for item in objects if item.type not in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_FORM)
    ]
    whole_page = page.get_bbox()
    pictured = sum(area(_box(shape)) for shape in shapes if shape.type == raw.FPDF_PAGEOBJ_IMAGE)
    is_mostly_picture = pictured > area(whole_page) / 4
    # Past a few, they are taken as one, so that the time stays in proportion.
    backdrops = [_box(shape) for shape in shapes if _is_backdrop(shape)]
    backdrops = backdrops if len(backdrops) <= 100 else [whole_page]

    styles = {_address(text.raw): _style(text) for text in texts}
    angles = Counter(style.angle for style in styles.values() if not _is_slanted(style.angle))
    turn = (-1j) ** round(max(angles, key=angles.__getitem__, default=0) / 90)
    box = _turned(whole_page, turn)
    every = letters = _letters(page, styles, turn, name)
    unread = {}
    for text in texts:
        style = styles[_address(text.raw)]
        if _look(text, style.size, backdrops).is_hidden:
            unread[text] = Aside.HIDDEN
        elif _is_slanted(style.angle):
            unread[text] = Aside.WATERMARK
    # A hidden space is no hidden text.
    has_letters = {id(letter.style) for letter in every}
    asides = {aside for t, aside in unread.items() if id(styles[_address(t.raw)]) in has_letters}
    if unread:
        # Read again, since PDFium breaks lines and orders them around these too.
        for text in unread:
            raw.FPDFPageObj_SetIsActive(text, False)
        letters = _letters(page, styles, turn, name)
    shown = [letter for letter in letters if _is_on_page(letter, box)]
    if len(shown) < len(letters):
        asides.add(Aside.HIDDEN)

    is_bare = _length(shown) < FEWEST_CHARACTERS
    if is_mostly_picture and is_bare and _length(every) >= FEWEST_CHARACTERS:
        return Page(box, _words(every), is_recognised=True)
    is_picture = is_bare and (is_mostly_picture or len(shapes) > 100)
    is_picture |= pictured > 0 and not every
    paths = (_turned(_box(shape), turn) for shape in shapes if shape.type == raw.FPDF_PAGEOBJ_PATH)
    rules = [path for path in paths if path[3] - path[1] < min(3, path[2] - path[0])]
    rules = rules if len(rules) <= _MOST_RULES else []
    _strike_out(shown, rules)
    return Page(box, _words(shown), rules, asides, is_picture)


def area(box: Box) -> float:
    return abs((box[2] - box[0]) * (box[3] - box[1]))


def _letters(page: Any, styles: dict[int, _Style], turn: complex, name: str) -> list[_Letter]:
    letters: list[_Letter] = []
    rect, across, up = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    with closing(page.get_textpage()) as text_page:
        limits.check_essay_length(text_page.get_text_range(errors="replace"), name)
        found = text_page.raw
        for index in range(text_page.count_chars()):
            code = raw.FPDFText_GetUnicode(found, index)
            text = chr(code) if code <= 0x10FFFF else "\ufffd"
            if text.isspace():
                if letters:
                    letters[-1].after += text.strip("\r")
                    letters[-1].is_spaced |= not raw.FPDFText_IsGenerated(found, index)
                continue
            style = styles.get(_address(raw.FPDFText_GetTextObject(found, index)))
            if style is None or not code:
                continue
            raw.FPDFText_GetLooseCharBox(found, index, rect)
            raw.FPDFText_GetCharOrigin(found, index, across, up)
            left, _, right, _ = _turned((rect.left, rect.bottom, rect.right, rect.top), turn)
            letter = _Letter(
                text, left, right, (complex(across.value, up.value) * turn).imag, style
            )
            if text in _LAST_HYPHENS:
                letter.text, letter.after = "-", "\n"
            letters.append(letter)
    return letters


def _length(letters: list[_Letter]) -> int:
    return sum(1 + bool(letter.after) for letter in letters)


def _is_on_page(letter: _Letter, page: Box) -> bool:
    is_across = letter.right > page[0] and letter.left < page[2]
    return is_across and page[1] - letter.style.size < letter.baseline < page[3]


def _strike_out(letters: list[_Letter], rules: list[Box]) -> None:
    """Mark the letters that a line runs through. One of ruled paper runs on past the words."""
    rows = sorted(letters, key=lambda letter: letter.baseline) if rules else []
    baselines = [letter.baseline for letter in rows]
    for left, bottom, right, top in rules:
        height = (bottom + top) / 2
        near = rows[bisect_left(baselines, height - 20) : bisect_left(baselines, height)]
        crossed = [
            letter
            for letter in near
            if left < (letter.left + letter.right) / 2 < right
            and 0.15 < (height - letter.baseline) / letter.style.size < 0.55
        ]
        if not crossed:
            continue
        spare = min(c.left for c in crossed) - left, right - max(c.right for c in crossed)
        if max(spare) < crossed[0].style.size:
            for letter in crossed:
                letter.is_struck_out = True


def _words(letters: list[_Letter]) -> list[Word]:
    words = []
    for run in _runs(letters):
        last = run[-1]
        left, right = min(letter.left for letter in run), max(letter.right for letter in run)
        size, _, is_pale, is_artifact = last.style
        word = Word(_spelt(run), left, right, last.baseline, size, is_pale, is_artifact, last.after)
        word.aside = Aside.STRUCK_OUT if last.is_struck_out else None
        words.append(word)
    return words


def _runs(letters: list[_Letter]) -> Iterator[list[_Letter]]:
    """Group the letters into words."""
    run: list[_Letter] = []
    for letter in letters:
        if run and not _goes_on(run, letter):
            yield run
            run = []
        run.append(letter)
    if run:
        yield run


def _goes_on(run: list[_Letter], letter: _Letter) -> bool:
    last = run[-1]
    size = letter.style.size
    if len(run) == 1 and last.style.size > 2 * size and not last.is_spaced:
        # A large first letter stands beside the lines that it begins.
        is_beside = abs(letter.left - last.right) < last.style.size / 2
        if is_beside and 0 <= letter.baseline - last.baseline < last.style.size:
            return last.text.isupper()
    return (
        not last.after
        and last.is_struck_out == letter.is_struck_out
        and abs(last.style.size - size) < 0.1 * size
        and abs(last.baseline - letter.baseline) < 0.2 * size
    )


def _spelt(run: list[_Letter]) -> str:
    """Join a word's letters. PDFium reverses those that an Arabic font draws as one shape."""
    text = "".join(letter.text for letter in run)
    if text.isascii():
        return text
    shapes = [list(shape) for _, shape in groupby(run, lambda letter: (letter.left, letter.right))]
    directions = set(map(unicodedata.bidirectional, text))
    if directions & {"AL", "R"} and not directions & {"L", "EN", "AN"}:
        # Some programs draw such a word from its last letter, and PDFium keeps that order.
        shapes.sort(key=lambda shape: -shape[0].left - shape[0].right)
    pieces = ("".join(letter.text for letter in shape) for shape in shapes)
    return "".join(piece[::-1] if _is_reversed(piece) else piece for piece in pieces)


def _is_reversed(piece: str) -> bool:
    is_arabic = all(unicodedata.bidirectional(letter) == "AL" for letter in piece)
    return len(piece) > 1 and is_arabic and piece not in _arabic_ligatures()


@cache
def _arabic_ligatures() -> set[str]:
    """Give the ligatures that have characters of their own, which PDFium spells out in order."""
    return {unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB50, 0xFEFD)}


def _style(text: Any) -> _Style:
    size = ctypes.c_float()
    raw.FPDFTextObj_GetFontSize(text, size)
    matrix = _matrix(text, text.get_matrix())
    points = abs(size.value) * abs(matrix.a * matrix.d - matrix.b * matrix.c) ** 0.5
    angle = math.degrees(cmath.phase(complex(matrix.a, matrix.b)))
    colour, opacity = _fill(text)
    ink = (1 - sum(bytes.fromhex(colour)) / 765) * opacity / 255
    # A font that draws its own letters may have any size, so their height counts too.
    points = points if points > 4 else max(points, _height(text))
    points = points if 0.01 < points < math.inf else 0.01
    angle = round(angle) if math.isfinite(angle) else 0
    return _Style(points, angle, ink < 0.55, _is_artifact(text))


def _is_slanted(angle: int) -> bool:
    return 10 < angle % 90 < 80


def _is_artifact(text: Any) -> bool:
    for index in range(raw.FPDFPageObj_CountMarks(text)):
        name, length = (ctypes.c_ushort * 9)(), ctypes.c_ulong()
        raw.FPDFPageObjMark_GetName(raw.FPDFPageObj_GetMark(text, index), name, 18, length)
        if bytes(name) == "Artifact\0".encode("utf-16-le"):
            return True
    return False


def _look(text: Any, size: float, backdrops: list[Box]) -> Look:
    colour, opacity = _fill(text)
    mode = raw.FPDFTextObj_GetTextRenderMode(text)
    is_unfilled = mode == raw.FPDF_TEXTRENDERMODE_FILL and is_white(colour)
    return Look(
        is_marked_hidden=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or opacity == 0,
        size=size,
        is_white=is_unfilled,
        is_on_colour=is_unfilled and any(_holds(box, _box(text)) for box in backdrops),
    )


def _is_backdrop(shape: Any) -> bool:
    return shape.type != raw.FPDF_PAGEOBJ_PATH or not is_white(_fill(shape)[0])


def _fill(shape: Any) -> tuple[str, int]:
    """Return a shape's colour and opacity. A pattern counts as solid black."""
    *parts, opacity = (ctypes.c_uint() for _ in range(4))
    if not raw.FPDFPageObj_GetFillColor(shape, *parts, opacity):
        return "000000", 255
    return "".join(f"{part.value:02x}" for part in parts), opacity.value


def _address(pointer: Any) -> int:
    return ctypes.addressof(pointer.contents) if pointer else 0


def _matrix(shape: Any, matrix: Any) -> Any:
    """Multiply `matrix` by those of the groups that the shape lies in."""
    while (shape := shape.container) is not None:
        matrix = matrix.multiply(shape.get_matrix())
    return matrix


def _box(shape: Any) -> Box:
    return _matrix(shape, pypdfium2.PdfMatrix()).on_rect(*shape.get_bounds())


def _turned(box: Box, turn: complex) -> Box:
    """Turn a box about the origin, by a number of right angles."""
    if turn == 1:
        return box
    one, other = complex(*box[:2]) * turn, complex(*box[2:]) * turn
    (left, right), (bottom, top) = sorted((one.real, other.real)), sorted((one.imag, other.imag))
    return left, bottom, right, top


def _height(shape: Any) -> float:
    _, bottom, _, top = _box(shape)
    return top - bottom


def _holds(outer: Box, inner: Box) -> bool:
    across, up = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] <= across <= outer[2] and outer[1] <= up <= outer[3]
