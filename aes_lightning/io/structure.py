"""The one way in to a short file's paragraphs and tables, whatever its format."""

from importlib import import_module

from aes_lightning.errors import InputError, Notes
from aes_lightning.io.blocks import Block
from aes_lightning.io.documents import DOCUMENT_SUFFIXES, read_document
from aes_lightning.io.input_file import InputFile, read_text, refusing_damage
from aes_lightning.io.limits import check_layout_length
from aes_lightning.io.tables import WORKBOOKS, format_of
from aes_lightning.io.tables.pasted import blocks_in_text
from aes_lightning.io.tables.text import read_grid

# Each format's module, which is imported only when a file needs it.
_READERS = {
    **{".docx": "documents.word", ".odt": "documents.odt", ".rtf": "documents.rtf"},
    **dict.fromkeys((".html", ".htm"), "documents.html"),
    **dict.fromkeys(WORKBOOKS, "tables.workbooks"),
}
_TEXT = (".txt", ".tsv", ".md", ".markdown", "")


def read_blocks(file: InputFile, notes: Notes) -> list[Block]:
    """Read a file's paragraphs and tables, in their order. A PDF has only lines."""
    suffix = format_of(file)
    if suffix in _READERS:
        reader = import_module(f"aes_lightning.io.{_READERS[suffix]}")
        with refusing_damage(file):
            return reader.read_blocks(file)
    if suffix in (".csv", *_TEXT):
        text = read_text(file, notes)
    elif suffix in DOCUMENT_SUFFIXES:
        text = read_document(file).text
    else:
        raise InputError(f"Cannot read {file.name}: save it as DOCX, XLSX, CSV or plain text.")
    check_layout_length(len(text), file.name)
    return [read_grid(text, file.name)] if suffix == ".csv" else blocks_in_text(text)
