"""Files that hold one essay."""

from importlib import import_module

from aes_lightning.errors import InputError
from aes_lightning.io.documents.document import Document, only_pictures
from aes_lightning.io.input_file import InputFile, read_text, refusing_damage
from aes_lightning.io.limits import check_essay_length
from aes_lightning.io.rows import cell_text

# Each format's module, which is imported only when a file needs it.
_READERS = {
    ".docx": "word",
    ".odt": "odt",
    ".rtf": "rtf",
    ".pdf": "pdf",
    ".html": "html",
    ".htm": "html",
}
_PICTURES = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".gif", ".bmp", ".tif", ".tiff", ".webp")
_OTHER_DOCUMENTS = (".doc", ".docm", ".dotx", ".pages", ".wps", ".wpd", ".gdoc", ".xps", ".one")
# Those that cannot be read are among them, since each is still somebody's essay.
DOCUMENT_SUFFIXES = (".txt", *_READERS, *_PICTURES, *_OTHER_DOCUMENTS)


def read_document(file: InputFile) -> Document:
    if file.suffix in _PICTURES:
        raise only_pictures(file.name)
    if file.suffix == ".txt":
        document = Document(read_text(file))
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
