"""PDF: the text that its pages show, line by line, with a form feed between pages."""

import ctypes
import re
import threading
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from aes_lightning.errors import InputError
from aes_lightning.io import limits
from aes_lightning.io.documents import HIDDEN_NOTE, Document, Look, is_white, only_pictures
from aes_lightning.io.input_file import InputFile
from aes_lightning.text.phrases import listed

# PDFium may be called by one thread at a time, and a server reads in several.
_PDFIUM = threading.Lock()
# A scanner's stamp or a page's head has fewer characters than this.
_FEWEST_CHARACTERS = 100
# What a font with no table of its letters gives.
_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_Box = tuple[float, float, float, float]
_EVERYWHERE = (-1e9, -1e9, 1e9, 1e9)


class _Page(NamedTuple):
    text: str
    has_hidden: bool = False
    is_picture: bool = False
    """Whether it shows a scan or a photo, or letters drawn as shapes, and next to no text."""
    is_recognised: bool = False
    """Whether it is a scan, with the unseen text that a program made of it."""


def read(file: InputFile) -> Document:
    limits.check_pdf_size(file.content, file.name)
    pages: list[_Page] = []
    count = 0
    with _PDFIUM, closing(pypdfium2.PdfDocument(file.content)) as document:
        limits.check_page_count(len(document), file.name)
        for page in document:
            with closing(page):
                objects = list(islice(page.get_objects(), limits.MAX_PDF_OBJECTS + 1))
                limits.check_object_count(count := count + len(objects), file.name)
                pages.append(_read_page(page, objects))
            limits.check_essay_length("\n".join(done.text for done in pages), file.name)
    text = "\n\f".join(page.text for page in pages if not page.is_picture)
    pictures = [str(number) for number, page in enumerate(pages, start=1) if page.is_picture]
    if pictures and len(text.strip()) < _FEWEST_CHARACTERS:
        raise only_pictures(file.name)
    if len(_NO_LETTER.findall(text)) > len(text) / 5:
        raise InputError(
            f"Cannot read {file.name}: its fonts do not say which letters they draw. Ask for the "
            "file that was typed."
        )
    notes = []
    if any(page.has_hidden for page in pages):
        notes.append(HIDDEN_NOTE)
    if pictures:
        notes.append(f"A scan or a photo was not read, on page {listed(pictures)}.")
    if any(page.is_recognised for page in pages):
        notes.append("This is a scan, and a program's reading of it, which may have errors.")
    return Document(text, tuple(notes))


def _read_page(page: Any, objects: list[Any]) -> _Page:
    texts = [item for item in objects if item.type == raw.FPDF_PAGEOBJ_TEXT]
    shapes = [
        item for item in objects if item.type not in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_FORM)
    ]
    pictured = sum(_area(_box(shape)) for shape in shapes if shape.type == raw.FPDF_PAGEOBJ_IMAGE)
    is_mostly_picture = pictured > _area(page.get_bbox()) / 4
    # Past a few, they are taken as one, so that the time stays in proportion.
    backdrops = [_box(shape) for shape in shapes if _is_backdrop(shape)]
    backdrops = backdrops if len(backdrops) <= 100 else [page.get_bbox()]

    whole = _text(page, _EVERYWHERE)
    hidden = [passage for passage in texts if _look(passage, backdrops).is_hidden]
    for passage in hidden:
        raw.FPDFPageObj_SetIsActive(passage, False)
    text = _text(page, page.get_bbox())
    is_bare = len(text.strip()) < _FEWEST_CHARACTERS
    if is_mostly_picture and is_bare and len(whole.strip()) >= _FEWEST_CHARACTERS:
        return _Page(whole, is_recognised=True)
    is_picture = is_bare and (is_mostly_picture or len(shapes) > 100)
    is_picture |= pictured > 0 and not whole.strip()
    return _Page(text, "".join(text.split()) != "".join(whole.split()), is_picture)


def _text(page: Any, within: _Box) -> str:
    with closing(page.get_textpage()) as letters:
        # PDFium gives a hyphen at a line's end as a mark of its own, and drops the line break.
        return re.sub("[\x02\ufffe]", "-\n", letters.get_text_bounded(*within))


def _look(text: Any, backdrops: list[_Box]) -> Look:
    colour, opacity = _fill(text)
    mode = raw.FPDFTextObj_GetTextRenderMode(text)
    size = ctypes.c_float()
    raw.FPDFTextObj_GetFontSize(text, size)
    matrix = _matrix(text, text.get_matrix())
    points = size.value * abs(matrix.a * matrix.d - matrix.b * matrix.c) ** 0.5
    is_unfilled = mode == raw.FPDF_TEXTRENDERMODE_FILL and is_white(colour)
    return Look(
        is_marked_hidden=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or opacity == 0,
        # A font that draws its own letters may have any size, so their height counts too.
        size=points if points > 4 else max(points, _height(text)),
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


def _matrix(shape: Any, matrix: Any) -> Any:
    """Multiply `matrix` by those of the groups that the shape lies in."""
    while (shape := shape.container) is not None:
        matrix = matrix.multiply(shape.get_matrix())
    return matrix


def _box(shape: Any) -> _Box:
    """Return a shape's left, bottom, right and top on the page."""
    return _matrix(shape, pypdfium2.PdfMatrix()).on_rect(*shape.get_bounds())


def _height(shape: Any) -> float:
    _, bottom, _, top = _box(shape)
    return top - bottom


def _area(box: _Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _holds(outer: _Box, inner: _Box) -> bool:
    across, up = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] <= across <= outer[2] and outer[1] <= up <= outer[3]
