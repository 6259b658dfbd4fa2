"""Bounds on what is read, far above real use, so that a wrong file is refused quickly."""

import io
import re
import zipfile
import zlib
from contextlib import suppress

from aes_lightning.errors import InputError
from aes_lightning.text.words import count_words

MAX_WORDS = 20_000
MAX_CHARACTERS = 200_000
MAX_LINE = 10 * MAX_CHARACTERS
MAX_ESSAYS = 250_000
MAX_CELLS = 20_000_000
# Excel's own. A damaged workbook may put a cell after any number of empty rows.
MAX_SHEET_ROWS = 1_048_576
MAX_FILE_MB = 500
# Word's markup is held in memory as a tree, at some thirty times its size.
MAX_DOCUMENT_MARKUP_MB = 20
MAX_PAGES = 200
# Of a file that is read for its layout, as a rubric is.
MAX_GRID_CELLS = 20_000
# Some programs draw each letter of a PDF on its own.
MAX_PDF_OBJECTS = 300_000
MAX_ARCHIVE_FILES = 50_000
# A student's ZIP, in a platform's, in a teacher's.
MAX_ARCHIVE_DEPTH = 3
# Word's markup is up to 25 times the size of its file. Far more is a file made to take time.
MAX_EXPANSION = 100

# Python unpacks the others without regard to the size that they declare.
BOUNDED_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_PDF_STREAM = re.compile(rb">>\s{0,9}stream\r?\n")
_PDF_PICTURE_OR_FONT = re.compile(rb"/Subtype\s*/(Image|OpenType|\w+Type\dC)\b|/Length1\b")


class LimitError(InputError):
    """Input that may be sound, but is too large."""


def check_essay_length(text: str, place: str) -> None:
    """Refuse an essay that is too long. `place` names it, as in "essays.csv, line 4"."""
    if len(text) > MAX_WORDS and count_words(text[: MAX_CHARACTERS + 1]) > MAX_WORDS:
        raise LimitError(f"{place} is past the limit of {MAX_WORDS:,} words in an essay.")
    check_character_count(len(text), place)


def check_character_count(characters: int, place: str) -> None:
    if characters > MAX_CHARACTERS:
        raise LimitError(f"{place} is past the limit of {MAX_CHARACTERS:,} characters in an essay.")


def check_essay_count(essays: int, name: str) -> None:
    if essays > MAX_ESSAYS:
        raise LimitError(f"{name} is past the limit of {MAX_ESSAYS:,} essays. Divide it.")


def check_cell_count(cells: int, name: str) -> None:
    if cells > MAX_CELLS:
        raise LimitError(
            f"{name} is past the limit of {MAX_CELLS:,} cells, empty ones included. "
            "Delete the columns that are not needed."
        )


def check_grid_size(cells: int, name: str) -> None:
    if cells > MAX_GRID_CELLS:
        raise LimitError(f"{name} is past the limit of {MAX_GRID_CELLS:,} cells in a rubric.")


def check_layout_length(characters: int, name: str) -> None:
    if characters > MAX_CHARACTERS:
        raise LimitError(f"{name} is past the limit of {MAX_CHARACTERS:,} characters in a rubric.")


def check_row_number(number: int, name: str) -> None:
    if number > MAX_SHEET_ROWS:
        raise LimitError(f"{name} is past the limit of {MAX_SHEET_ROWS:,} rows in a sheet.")


def check_file_size(size: int, name: str) -> None:
    _check_size(size, MAX_FILE_MB, name, "in a file")


def check_page_count(pages: int, name: str) -> None:
    if pages > MAX_PAGES:
        raise LimitError(f"{name} has {pages:,} pages, past the limit of {MAX_PAGES} in an essay.")


def check_object_count(objects: int, name: str) -> None:
    if objects > MAX_PDF_OBJECTS:
        raise LimitError(
            f"{name} is past the limit of {MAX_PDF_OBJECTS:,} shapes and pieces of text."
        )


def check_markup_size(size: int, name: str) -> None:
    _check_size(size, MAX_DOCUMENT_MARKUP_MB, name, "of text and markup in a document")


def open_archive(content: bytes, name: str) -> zipfile.ZipFile:
    """Open a ZIP. Its files are counted first, since opening it makes an object of each."""
    check_file_count(content.count(b"PK\x01\x02", max(content.rfind(b"PK\x03\x04"), 0)), name)
    return zipfile.ZipFile(io.BytesIO(content))


def check_file_count(files: int, name: str) -> None:
    if files > MAX_ARCHIVE_FILES:
        raise LimitError(f"{name} is past the limit of {MAX_ARCHIVE_FILES:,} files. Divide it.")


def check_unpacked_size(content: bytes, name: str, *, is_document: bool = False) -> None:
    """Refuse an XLSX, ODS, DOCX or ODT file that is too large once it is unpacked."""
    with open_archive(content, name) as archive:
        parts = archive.infolist()
        size = sum(part.file_size for part in parts)
        _check_size(size, MAX_FILE_MB, name, "in a file, unpacked")
        if is_document:
            markup = (part for part in parts if part.filename.endswith((".xml", ".rels")))
            check_markup_size(sum(part.file_size for part in markup), name)
        # The test unpacks a little at a time, and fails a part that is larger than it declares.
        if any(p.compress_type not in BOUNDED_COMPRESSIONS for p in parts) or archive.testzip():
            raise zipfile.BadZipFile("a part of it cannot be unpacked")


def check_pdf_size(content: bytes, name: str) -> None:
    check_markup_size(_pdf_size(content), name)


def unpacked_size(content: bytes, name: str) -> int:
    """Estimate how much a reader would parse. What is damaged is left for it to refuse."""
    if content.startswith(b"%PDF"):
        return _pdf_size(content)
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError):
        if content.startswith(b"PK"):
            return sum(part.file_size for part in open_archive(content, name).infolist())
    return len(content)


def _pdf_size(content: bytes) -> int:
    """Add up the unpacked streams, other than pictures and fonts, until past the limit."""
    size, most = 0, MAX_DOCUMENT_MARKUP_MB * 1_000_000
    starts = [stream.end() for stream in _PDF_STREAM.finditer(content)]
    for start, end in zip(starts, [*starts[1:], len(content)], strict=False):
        described = content[max(0, start - 1000) : start].rpartition(b" obj")[2]
        if size <= most and not _PDF_PICTURE_OR_FONT.search(described):
            try:
                size += len(zlib.decompressobj().decompress(content[start:end], most - size + 1))
            except zlib.error:
                size += end - start
    return size


def _check_size(size: int, limit_mb: int, name: str, of_what: str) -> None:
    if size > limit_mb * 1_000_000:
        raise LimitError(f"{name} is past the limit of {limit_mb} MB {of_what}.")
