"""Documents and archives to read."""

import io
import zipfile
import zlib

import docx

from aes_lightning.errors import Notes
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.reader import read_essays
from aes_lightning.io.input_file import InputFile
from tests.running import read_rows
from tests.tables import INPUTS

EXPORTS, DOCUMENTS = INPUTS / "exports", INPUTS / "documents"
ONE, TWO, THREE = (row["essay"] for row in read_rows(EXPORTS / "plain.csv"))
PAGE_PICTURE = "q 612 0 0 792 0 0 cm /Picture Do Q "


def reading(name, content, **choices):
    """Read a file's bytes, and give its essays and its notes as one text."""
    notes = Notes()
    content = content.encode() if isinstance(content, str) else content
    essays = read_essays([InputFile(name, content)], Columns(**choices), notes)
    return essays, "\n".join(note.worded() for note in notes)


def words(text):
    return " ".join(text.split())


def saved(document):
    document.save(content := io.BytesIO())
    return content.getvalue()


def word_file(text):
    document = docx.Document()
    for paragraph in text.split("\n\n"):
        document.add_paragraph(paragraph)
    return saved(document)


def zip_file(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression, compresslevel=1) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def line(text, height=700, style=""):
    """Give the PDF operators that draw a line of text."""
    return f"q BT /Font 11 Tf {style} 40 {height} Td ({text}) Tj ET Q "


def pdf_file(*pages, annotations=()):
    """Make a PDF from each page's operators, and the first page's annotations."""

    def stream(keys, content):
        packed = zlib.compress(content, 1)
        return b"<<%s/Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (
            keys,
            len(packed),
            packed,
        )

    kids = b" ".join(b"%d 0 R" % (5 + 2 * number) for number in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 612 792]" % (kids, len(pages))
        + b"/Resources<</Font<</Font 3 0 R>>/XObject<</Picture 4 0 R>>>>>>",
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        stream(b"/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8", b"a"),
    ]
    for drawing in pages:
        keys = b"/Contents %d 0 R/Annots[%s]" % (len(objects) + 2, "".join(annotations).encode())
        objects.append(b"<</Type/Page/Parent 2 0 R%s>>" % keys)
        annotations = ()
        objects.append(stream(b"", drawing.encode()))
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, start=1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF\n"
