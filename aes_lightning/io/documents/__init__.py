"""Reading a file that holds one essay, with one rule for the student's words in any format."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from aes_lightning.errors import InputError
from aes_lightning.io.input_file import InputFile, read_text, refusing_damage
from aes_lightning.io.limits import check_essay_length, check_markup_size
from aes_lightning.io.rows import cell_text
from aes_lightning.text.asides import Aside, notes_on, without_appended_notes

# In points. Smaller letters look like a line or a speck.
_SMALLEST_LEGIBLE = 2.5
_NEARLY_WHITE = re.compile("#?(f[0-9a-f]){3}|white", re.IGNORECASE)
_EMBEDDED_PICTURE = re.compile(r";base64,[\w+/=\s]*")

# Each format's module, which is imported only when a file needs it.
_READERS = {".docx": "word", ".odt": "odt", ".rtf": "rtf", ".pdf": "pdf"}
_HTML = (".html", ".htm")
_PICTURES = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".gif", ".bmp", ".tif", ".tiff", ".webp")
_OTHER_DOCUMENTS = (".doc", ".docm", ".dotx", ".pages", ".wps", ".wpd", ".gdoc", ".xps", ".one")
# Those that cannot be read are among them, since each is still somebody's essay.
DOCUMENT_SUFFIXES = (".txt", *_READERS, *_HTML, *_PICTURES, *_OTHER_DOCUMENTS)


class Document(NamedTuple):
    text: str
    asides: frozenset[Aside] = frozenset()
    """The kinds of text that it has besides the student's words."""
    remarks: tuple[str, ...] = ()
    """A sentence on anything else that was not read."""
    has_pictures: bool = False

    @property
    def notes(self) -> tuple[str, ...]:
        return (*notes_on(self.asides), *self.remarks)


class Look(NamedTuple):
    """As much of a passage's format and place as says whether it is read."""

    is_marked_hidden: bool = False
    size: float = 12
    is_white: bool = False
    is_on_colour: bool = False
    is_struck_out: bool = False
    within: Aside | None = None
    """What it is a part of, if that is not the body."""

    @property
    def is_hidden(self) -> bool:
        is_blank = self.is_white and not self.is_on_colour
        return self.is_marked_hidden or self.size < _SMALLEST_LEGIBLE or is_blank

    @property
    def aside(self) -> Aside | None:
        """Why it is not read, if it is not."""
        if self.within is not None:
            return self.within
        if self.is_hidden:
            return Aside.HIDDEN
        return Aside.STRUCK_OUT if self.is_struck_out else None

    def left_by(self, text: str) -> str:
        """Give what is read of a passage that has this look."""
        if self.aside is None:
            return text
        if self.within is not None:
            return ""
        # Between two words that are read, even a white space is a space.
        if not text.strip():
            return text
        is_blank = self.aside is Aside.HIDDEN and not self.is_marked_hidden
        return " " if is_blank or text[0].isspace() or text[-1].isspace() else ""


Passage = tuple[str, Look]


def reference_to(aside: Aside) -> Passage:
    """Stand for a comment or a note whose text is kept elsewhere in the file."""
    return "*", Look(within=aside)


def read_document(file: InputFile) -> Document:
    """Read one essay from a file, by the format that its extension names."""
    if file.suffix in _PICTURES:
        raise only_pictures(file.name)
    if file.suffix == ".txt":
        text, asides = without_appended_notes(cell_text(read_text(file)))
        document = Document(text, frozenset(asides))
    elif file.suffix in _HTML:
        with refusing_damage(file):
            document = _read_html_file(file)
    elif file.suffix in _READERS:
        reader = import_module(f"{__name__}.{_READERS[file.suffix]}")
        with refusing_damage(file):
            document = reader.read(file)
    else:
        raise InputError(f"Cannot read {file.name}: save it as DOCX, PDF or plain text.")
    text = cell_text(document.text)
    if document.has_pictures and not text:
        raise only_pictures(file.name)
    check_essay_length(text, file.name)
    return document._replace(text=text)


def is_white(colour: str) -> bool:
    """Say whether a colour in hexadecimal, such as `FFFFFF`, is white or nearly."""
    return _NEARLY_WHITE.fullmatch(colour) is not None


def is_colour(fill: str | None) -> bool:
    """Say whether white text would show on this fill."""
    no_colour = ("", "auto", "none", "transparent")
    return fill is not None and fill not in no_colour and not is_white(fill)


def document_of(passages: Iterable[Passage], has_pictures: bool) -> Document:
    """Join the passages that are the student's words, and keep the kinds of the others."""
    kept, asides = [], set()
    for text, look in passages:
        kept.append(look.left_by(text))
        if look.aside is not None and text.strip():
            asides.add(look.aside)
    return Document("".join(kept), frozenset(asides), has_pictures=has_pictures)


def only_pictures(name: str) -> InputError:
    """Make the error for a file that has pictures and no text."""
    return InputError(
        f"Cannot read {name}: it is a scan or a photo, with no text in it. Ask for the file that "
        "was typed, or have it transcribed."
    )


def markup_of(file: InputFile) -> str:
    """Give an HTML file's markup, without the pictures that are written into it."""
    markup = _EMBEDDED_PICTURE.sub("", read_text(file))
    check_markup_size(len(markup), file.name)
    return markup


def _read_html_file(file: InputFile) -> Document:
    """Read the text that a browser would show, and refuse a page that is one large table."""
    from aes_lightning.text.prose.markup import read_html  # Other files do without lxml.

    markup = markup_of(file)
    text, unread = read_html(markup)
    if (table := _table_markup(markup)) and len(read_html(table)[0]) > 0.9 * len(text):
        raise InputError(f"Cannot read {file.name}: it is a table. Save it as XLSX or CSV.")
    has_pictures = bool(re.search(r"<img\b", markup, re.I))
    return Document(text, frozenset(aside for aside, _ in unread), has_pictures=has_pictures)


def _table_markup(markup: str) -> str:
    """Return the part of a page that is rows and columns, as a class's answers would be, or ""."""
    rows = [row.start() for row in re.finditer(r"<tr\b", markup, re.I)]
    if len(rows) < 3 or len(re.findall(r"<t[dh]\b", markup, re.I)) < 2 * len(rows):
        return ""
    end = max((table.end() for table in re.finditer("</table", markup, re.I)), default=len(markup))
    return markup[rows[0] : end]
