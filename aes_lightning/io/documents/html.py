"""HTML: the text that a browser shows of a page."""

import re

from aes_lightning.errors import InputError
from aes_lightning.io.documents.document import HIDDEN_NOTE, Document
from aes_lightning.io.input_file import InputFile, read_text
from aes_lightning.io.limits import check_markup_size
from aes_lightning.text.prose.markup import read_html

_EMBEDDED_PICTURE = re.compile(r";base64,[\w+/=\s]*")


def read(file: InputFile) -> Document:
    markup = _EMBEDDED_PICTURE.sub("", read_text(file))
    check_markup_size(len(markup), file.name)
    text, hidden = read_html(markup)
    if _is_a_sheet(markup, text):
        raise InputError(f"Cannot read {file.name}: it is a table. Save it as XLSX or CSV.")
    return Document(text, (HIDDEN_NOTE,) * bool(hidden), bool(re.search(r"<img\b", markup, re.I)))


def _is_a_sheet(markup: str, text: str) -> bool:
    """Whether it is all rows and columns, as a class's answers would be."""
    rows = [row.start() for row in re.finditer(r"<tr\b", markup, re.I)]
    if len(rows) < 3 or len(re.findall(r"<t[dh]\b", markup, re.I)) < 2 * len(rows):
        return False
    end = max((table.end() for table in re.finditer("</table", markup, re.I)), default=len(markup))
    return len(read_html(markup[rows[0] : end])[0]) > 0.9 * len(text)
