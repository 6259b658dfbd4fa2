"""PDF: the student's words on its pages, line by line, with a form feed between pages."""

import re
import threading
from contextlib import closing
from itertools import islice

import pypdfium2

from aes_lightning.errors import InputError
from aes_lightning.io import limits
from aes_lightning.io.documents import Document, only_pictures
from aes_lightning.io.documents.pdf import layout
from aes_lightning.io.documents.pdf.footnotes import find_footnotes
from aes_lightning.io.documents.pdf.pages import FEWEST_CHARACTERS, Page, Word, read_page
from aes_lightning.io.documents.pdf.reports import find_report
from aes_lightning.io.documents.pdf.typed import Entry, read_entries, typed_essay
from aes_lightning.io.input_file import InputFile
from aes_lightning.text.asides import Aside
from aes_lightning.text.phrases import listed
from aes_lightning.text.prose.lines import UNSPACED

# PDFium may be called by one thread at a time, and a server reads in several.
_PDFIUM = threading.Lock()
# What a font with no table of its letters gives.
_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")

# In this order, since each clears the page for the next.
_RULES = (
    layout.find_watermarks,
    layout.find_line_numbers,
    layout.find_repeated_heads,
    layout.find_margin_comments,
    layout.find_artifacts,
    layout.find_guides,
    find_footnotes,
    layout.find_lone_heads,
)


def read(file: InputFile) -> Document:
    pages, entries = _read_pages(file)
    find_report(pages, file.name)
    for rule in _RULES:
        rule(pages)
    typed, asides = typed_essay(entries, pages, file.name)
    pictures = [str(number) for number, page in enumerate(pages, start=1) if page.is_picture]
    if typed is not None:
        return Document(typed, frozenset(asides), has_pictures=bool(pictures))

    texts = (_text(page.words) for page in pages if not page.is_picture)
    text = "\n\f".join(filter(None, texts))
    in_notes = sum(len(w.text) for page in pages for w in page.words if w.aside is Aside.FOOTNOTES)
    if in_notes > 2 * len(text):
        raise InputError(
            f"Cannot read {file.name}: most of it looks like footnotes, and the essay cannot be "
            "told from them. Give the DOCX, or paste the essay into a text file."
        )
    if pictures and len(text) < FEWEST_CHARACTERS:
        raise only_pictures(file.name)
    _check_legible(text, file.name)
    for page in pages:
        asides |= page.asides | {word.aside for word in page.words if word.aside}
    remarks = []
    if pictures:
        remarks.append(f"A scan or a photo was not read, on page {listed(pictures)}.")
    if any(page.is_recognised for page in pages):
        remarks.append("This is a scan, and a program's reading of it, which may have errors.")
    return Document(text, frozenset(asides), tuple(remarks))


def _read_pages(file: InputFile) -> tuple[list[Page], list[Entry]]:
    limits.check_pdf_size(file.content, file.name)
    pages: list[Page] = []
    entries: list[Entry] = []
    count = characters = 0
    with _PDFIUM, closing(pypdfium2.PdfDocument(file.content)) as document:
        limits.check_page_count(len(document), file.name)
        if document.get_formtype() == pypdfium2.raw.FORMTYPE_ACRO_FORM:
            document.init_forms()
        for number, page in enumerate(document):
            with closing(page):
                objects = list(islice(page.get_objects(), limits.MAX_PDF_OBJECTS + 1))
                limits.check_object_count(count := count + len(objects), file.name)
                pages.append(read_page(page, objects, file.name))
                for entry in read_entries(page, number, file.name):
                    entries.append(entry)
                    characters += len(entry.text) + 1
                    limits.check_character_count(characters, file.name)
            characters += sum(len(word.text) for word in pages[-1].words)
            limits.check_character_count(characters, file.name)
    return pages, entries


def _check_legible(text: str, name: str) -> None:
    if len(_NO_LETTER.findall(text)) > len(text) / 5:
        raise InputError(
            f"Cannot read {name}: its fonts do not say which letters they draw. Ask for the file "
            "that was typed."
        )
    if layout.COMMENT_LABEL.search(text):
        raise InputError(
            f"Cannot read {name}: it was saved with its comments, which cannot be told from the "
            "essay. Save it without them, or give the DOCX."
        )


def _text(words: list[Word]) -> str:
    """Join the words that are kept, and close the gaps that the others leave."""
    pieces: list[str] = []
    last: Word | None = None
    passed: list[Word] = []
    for word in words:
        if word.aside is not None:
            passed.append(word)
            continue
        if last is not None:
            pieces.append(_across(last, passed, word) if passed else _between(last, word))
        pieces.append(word.text)
        last, passed = word, []
    return "".join(pieces)


def _between(last: Word, word: Word) -> str:
    """Give the white space between neighbours. PDFium may end a line at a raised letter."""
    gap = (word.left - last.right) / word.size
    if last.size != word.size and layout.is_level(last, word) and -0.1 < gap < 0.1:
        return ""
    return last.after


def _across(last: Word, passed: list[Word], word: Word) -> str:
    """Give the white space between two words that had others between them."""
    if not layout.is_level(last, word):
        return "\n"
    if UNSPACED.search(last.text[-1]) and UNSPACED.search(word.text[0]):
        return ""
    # A mark or a struck-out letter may stand in a word, or before its full stop.
    is_inline = all(other.aside in (Aside.STRUCK_OUT, Aside.FOOTNOTES) for other in passed)
    if is_inline and not last.after and not passed[-1].after:
        return ""
    return "" if is_inline and not passed[-1].after and word.text[0] in ".,;:!?" else " "
