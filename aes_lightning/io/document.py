"""DOCX: the text of a document's body, as it reads with its tracked changes accepted."""

import io
from collections.abc import Iterator
from typing import Any

import docx

from aes_lightning.errors import InputError
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import check_unpacked_size

# Deleted or moved text, the copy of a text box kept for old readers, and a paragraph's tab stops.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read_document(file: InputFile) -> str:
    try:
        check_unpacked_size(file.content, file.name, is_document=True)
        body = docx.Document(io.BytesIO(file.content)).element.body
    except (InputError, MemoryError):
        raise
    except Exception as error:  # python-docx has no error of its own for a damaged file.
        raise InputError(
            f"Cannot read {file.name}: it is damaged, has a password, or is not DOCX ({error})."
        ) from error
    return "".join(_text(body))


def _text(element: Any) -> Iterator[str]:
    """python-docx's own `paragraphs` would miss tables, form fields and tracked insertions."""
    for child in element.iterchildren("{*}*"):
        tag = child.tag.rpartition("}")[2]
        if tag == "t":
            yield child.text or ""
        elif tag in _CHARACTERS:
            yield _CHARACTERS[tag]
        elif tag not in _UNSEEN:
            yield from _text(child)
            if tag == "p":
                yield "\n"
