"""What was typed onto a PDF: into a form's fields, or in boxes of its own."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from pypdfium2 import raw

from aes_lightning.errors import InputError
from aes_lightning.io import limits
from aes_lightning.io.documents.pdf.pages import FEWEST_CHARACTERS, Box, Page, area
from aes_lightning.text.asides import Aside
from aes_lightning.text.prose.lines import is_title_case
from aes_lightning.text.words import count_words

# A name, a class or a date has fewer words.
_FEWEST_IN_ANSWER = 5
# In characters. A longer printed text may be the essay, and the box beside it a teacher's.
_LONGEST_QUESTION = 600
_TALLEST_LINE = 45
_MARKING = {
    *(raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_INK),
    *(raw.FPDF_ANNOT_SQUIGGLY, raw.FPDF_ANNOT_STRIKEOUT, raw.FPDF_ANNOT_CARET),
}


class Entry(NamedTuple):
    """A field of a form, a box typed onto the page, or a marker's note or highlight."""

    kind: Literal["field", "box", "marking"]
    page: int
    box: Box
    text: str
    has_room: bool = False
    """Whether it is a field that is made for an answer, and not for a name or a date."""


def read_entries(page: Any, number: int, name: str) -> Iterator[Entry]:
    """Yield a page's visible entries, in the order in which they were added."""
    form, (left, _, right, _) = page.formenv, page.get_bbox()
    limits.check_object_count(count := raw.FPDFPage_GetAnnotCount(page), name)
    for index in range(count):
        if not (annotation := raw.FPDFPage_GetAnnot(page, index)):
            continue
        try:
            entry = _entry(annotation, form, number, right - left)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
        if entry is not None:
            yield entry


def _entry(annotation: Any, form: Any, page: int, page_width: float) -> Entry | None:
    def value(key: bytes) -> str:
        return _string(partial(raw.FPDFAnnot_GetStringValue, annotation, key))

    kind, rect = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    box = rect.left, rect.bottom, rect.right, rect.top
    if raw.FPDFAnnot_GetFlags(annotation) & (
        raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
    ):
        return None
    if kind in _MARKING or value(b"IT") == "FreeTextCallout":
        return Entry("marking", page, box, value(b"Contents"))
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return Entry("box", page, box, value(b"Contents"))
    if kind != raw.FPDF_ANNOT_WIDGET:
        return None
    # A field may inherit these from another. A file that was merged may have lost its form.
    if form and raw.FPDFAnnot_GetFormFieldType(form, annotation) == raw.FPDF_FORMFIELD_TEXTFIELD:
        text = _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, annotation))
    elif value(b"FT") == "Tx":
        text = value(b"V")
    else:
        return None
    has_room = (
        abs(rect.top - rect.bottom) > _TALLEST_LINE
        or abs(rect.right - rect.left) > 0.7 * page_width
    )
    # A field's default text is the form's own.
    return Entry("field", page, box, "" if text == value(b"DV") else text, has_room)


def _string(read: Callable[[Any, int], int]) -> str:
    size = read(None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    read(buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", errors="replace").strip()


def typed_essay(
    entries: Sequence[Entry], pages: Sequence[Page], name: str
) -> tuple[str | None, set[Aside]]:
    """Give the essay if it was typed onto the pages, or None if the pages' own text is the essay.

    Raises:
        InputError: Either could be, as with a long question and a short answer, or an essay and a
            teacher's remarks.
    """
    boxes = [e for e in entries if e.kind == "field" or (e.kind == "box" and e.text)]
    answers = [e for e in boxes if e.has_room or count_words(e.text) >= _FEWEST_IN_ANSWER]
    is_marked = any(e.kind == "marking" for e in entries)
    asides = {Aside.COMMENTS} if any(e.kind == "marking" and e.text for e in entries) else set()
    printed = [sum(len(word.text) + 1 for word in page.kept) for page in pages]
    if sum(printed) > _LONGEST_QUESTION and len(answers) < 4 and all(map(_is_label, answers)):
        answers = []
    if not answers and (sum(printed) >= FEWEST_CHARACTERS or not boxes):
        return None, asides | ({Aside.DETAILS} if any(e.text for e in boxes) else set())

    typed = sum(len(e.text) for e in boxes)
    fields = [e for e in answers if e.kind == "field"]
    if answers and not fields and _are_remarks(answers, pages, is_marked) and typed < sum(printed):
        return None, asides | {Aside.COMMENTS}
    with_fields = {e.page for e in fields}
    elsewhere = sum(size for number, size in enumerate(printed) if number not in with_fields)
    room = sum(area(e.box) for e in fields)
    printed_room = sum((w.right - w.left) * w.size for page in pages for w in page.kept)
    # A page that leaves more room for answers than its own text takes is a form.
    is_form = room > printed_room and elsewhere < max(typed, FEWEST_CHARACTERS)
    is_form &= sum(printed) <= _LONGEST_QUESTION
    if is_form or sum(printed) < FEWEST_CHARACTERS or (typed >= sum(printed) and not is_marked):
        # From the top down. Those at one height stay in the order in which they were added.
        in_order = sorted(boxes, key=lambda e: (e.page, -round(max(e.box[1], e.box[3]) / 6)))
        text = "\n".join(e.text for e in in_order if e.text)
        return text, asides | ({Aside.FORM} if sum(printed) else set())
    raise InputError(
        f"Cannot read {name}: it has text of its own and boxes to type in, and either may be the "
        "essay. Ask for the essay alone, or paste it into a text file."
    )


def _is_label(entry: Entry) -> bool:
    """Say whether it is one line that reads as a name or a title."""
    is_line = abs(entry.box[3] - entry.box[1]) <= _TALLEST_LINE
    return is_line and bool(entry.text) and is_title_case(entry.text)


def _are_remarks(boxes: Sequence[Entry], pages: Sequence[Page], is_marked: bool) -> bool:
    """Say whether boxes are a marker's: the page is marked up, or one lies beside its text."""

    def is_beside(entry: Entry) -> bool:
        words, middle = pages[entry.page].kept, (entry.box[0] + entry.box[2]) / 2
        return bool(words) and (
            all(word.right < middle for word in words) or all(word.left > middle for word in words)
        )

    def is_narrow(entry: Entry) -> bool:
        left, _, right, _ = pages[entry.page].box
        return abs(entry.box[2] - entry.box[0]) < (right - left) / 3

    return (is_marked or any(map(is_beside, boxes[:50]))) and any(map(is_narrow, boxes))
