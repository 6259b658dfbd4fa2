"""Bounds on what is read, far above real use, so that a wrong file is refused quickly."""

import io
import zipfile

from aes_lightning.errors import InputError

MAX_WORDS = 20_000
MAX_CHARACTERS = 200_000
MAX_LINE = 10 * MAX_CHARACTERS
MAX_ESSAYS = 250_000
MAX_CELLS = 20_000_000
MAX_FILE_MB = 500
# Word's markup is held in memory as a tree, at some thirty times its size.
MAX_DOCUMENT_MARKUP_MB = 20


class LimitError(InputError):
    """Input that may be sound, but is too large."""


def check_essay_length(text: str, place: str) -> None:
    """`place` says which essay it is, as in "Essay 3" or "essays.csv, line 4"."""
    if len(text.split(maxsplit=MAX_WORDS)) > MAX_WORDS:
        raise LimitError(f"{place} is past the limit of {MAX_WORDS:,} words in an essay.")
    if len(text) > MAX_CHARACTERS:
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


def check_file_size(size: int, name: str) -> None:
    _check_size(size, MAX_FILE_MB, name, "in a file")


def check_unpacked_size(content: bytes, name: str, *, is_document: bool = False) -> None:
    """For XLSX and DOCX. Unpacking stops at the sizes that an archive declares, so they hold."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
    _check_size(sum(part.file_size for part in parts), MAX_FILE_MB, name, "in a file, unpacked")
    if is_document:
        markup = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
        _check_size(markup, MAX_DOCUMENT_MARKUP_MB, name, "of text and markup in a document")


def _check_size(size: int, limit_mb: int, name: str, of_what: str) -> None:
    if size > limit_mb * 1_000_000:
        raise LimitError(f"{name} is past the limit of {limit_mb} MB {of_what}.")
