"""A document gives the text that a reader sees, or the reason why it has none."""

import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from aes_lightning import InputError
from aes_lightning.text.asides import Aside
from tests.io.making import (
    PAGE_PICTURE,
    line,
    pdf_file,
    reading,
    saved,
    word_file,
    words,
    zip_file,
)

HIDDEN = ("Hidden text was not read.",)
LONG = (
    "Libraries should stay open late, because many of us have no quiet place to study at home " * 2
)


def read(name, content):
    [essay], _ = reading(name, content)
    return words(essay.text), essay.notes


def hiding_document():
    """Make a Word document in which every "Unseen" is hidden in another way."""
    document = docx.Document()
    paragraph = document.add_paragraph("Zoë’s café ")
    paragraph.add_run("Unseen ").font.hidden = True
    paragraph.add_run("Unseen ").font.color.rgb = RGBColor(255, 255, 255)
    paragraph.add_run("Unseen ").font.size = Pt(1)
    document.styles.add_style("Secret", 2).font.hidden = True
    document.styles.add_style("Heir", 2).base_style = document.styles["Secret"]
    paragraph.add_run("Unseen ", "Heir")
    paragraph.add_run("is open").font.hidden = False
    lit = document.add_paragraph().add_run("until six.")
    lit.font.color.rgb = RGBColor(255, 255, 255)
    lit._r.rPr.append(parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:fill="000080"/>'))
    return document


SHOWN = "Zoë’s café is open until six."


def test_hidden_text_in_docx():
    assert read("a.docx", saved(hiding_document())) == (SHOWN, HIDDEN)


@pytest.mark.parametrize(
    "unseen",
    [
        r"{\v Unseen \u233?\'e9\emdash }",
        r"\v Unseen\v0 ",
        r"\cf2 Unseen\plain ",
        r"{\fs2 {\b Unseen}}",
    ],
)
def test_hidden_text_in_rtf(unseen):
    markup = (
        r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}"
        r"{\colortbl;\red0\green0\blue0;\red255\green255\blue255;}{\header Ann Lee}"
        rf"Zo\u235?\rquote s caf\'e9 {unseen}{{\deleted was }}is "
        r'{\field{\*\fldinst{HYPERLINK "http://example.org"}}{\fldrslt open}}\par '
        r"{\cf2\highlight1 until}\cell six.\cell\row}"
    )
    assert read("a.rtf", markup) == (SHOWN, (*HIDDEN, Aside.STRUCK_OUT.value))


def test_hidden_text_in_html():
    page = "<title>Ann</title><p>Zo&euml;’s café <b hidden>Unseen</b> is open<p>until six."
    assert read("a.HTM", page.encode("cp1252")) == (SHOWN, HIDDEN)


def test_odt_without_its_comments_notes_and_hidden_sections():
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "text")
    )
    markup = (
        f"<office:document-content {spaces}><office:body><office:text>"
        "<text:tracked-changes><text:p>was</text:p></text:tracked-changes>"
        "<text:h>Zoë’s<text:s/>café<text:note><text:p>A note</text:p></text:note> is</text:h>"
        '<text:section text:display="none"><text:p>Unseen</text:p></text:section>'
        "<text:p>open<office:annotation><text:p>Good!</text:p></office:annotation>"
        "<text:line-break/>until six.</text:p>"
        "</office:text></office:body></office:document-content>"
    )
    notes = (*HIDDEN, Aside.COMMENTS.value, Aside.FOOTNOTES.value)
    assert read("a.odt", zip_file({"content.xml": markup})) == (SHOWN, notes)


@pytest.mark.parametrize(
    "style", ["1 g", "3 Tr", "/Font 1 Tf", "0.05 0 0 0.05 40 300 Tm", "0 500 Td"]
)
def test_hidden_text_in_pdf(style):
    banner = "q 0 0 0.5 rg 30 590 200 30 re f Q " + line("on blue", 600, "1 g")
    drawing = line("Seen") + line("Unseen", 650, style) + banner
    assert read("a.pdf", pdf_file(drawing)) == ("Seen on blue", HIDDEN)


def test_a_pdf_keeps_its_lines_hyphens_and_pages():
    [essay], _ = reading("a.pdf", pdf_file(line("A well-") + line("known fact", 686), line("ends")))
    assert (essay.text, essay.notes) == ("A well-\nknown fact\n\fends", ())


def photo():
    Image.new("L", (8, 8)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def pasted_photo():
    document = docx.Document()
    document.add_picture(io.BytesIO(photo()))
    return saved(document)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.PNG", photo()),
        ("a.heic", b""),
        ("a.pdf", pdf_file(PAGE_PICTURE, PAGE_PICTURE)),
        ("a.pdf", pdf_file(*[PAGE_PICTURE + line("Scanned with a telephone")] * 9)),
        ("a.docx", pasted_photo()),
        ("a.html", '<p><img src="page.jpg"></p>'),
        ("a.rtf", r"{\rtf1{\pict\bin3 }}}}\par}"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_scan_or_a_photo_is_named_as_one(name, content):
    with pytest.raises(InputError, match=f"{name}: it is a scan or a photo"):
        reading(name, content)


def test_a_pdf_that_is_partly_or_once_a_scan_says_so():
    typed = line(LONG[:89]) + line(LONG[89:], 680)
    assert read("a.pdf", pdf_file(typed, PAGE_PICTURE)) == (
        words(LONG),
        ("A scan or a photo was not read, on page 2.",),
    )
    text, [note] = read("a.pdf", pdf_file(PAGE_PICTURE + typed.replace("Tf", "Tf 3 Tr")))
    assert text == words(LONG)
    assert "may have errors" in note


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *((f"a.{kind.lower()}", "Text", f"is not {kind}") for kind in ("PDF", "ODT", "RTF", "ZIP")),
        ("a.rtf", r"{\rtf1 It stops", "cut short"),
        ("a.doc", "Text", "save it as DOCX"),
        ("a.html", "<table>" + f"<tr><td>Ann<td>{LONG}" * 3 + "</table>", "it is a table"),
    ],
)
def test_other_refusals(name, content, message):
    with pytest.raises(InputError, match=message):
        reading(name, content)


WHOLE = {
    "a.docx": word_file(LONG),
    "a.pdf": pdf_file(line(LONG)),
    "a.rtf": rb"{\rtf1\ansi{\colortbl;\red0\green0\blue0;}\uc1 Caf\u233?\'e9 {\v x}\par}",
    "a.zip": zip_file({"a.txt": LONG, "b.zip": zip_file({"c.txt": LONG})}),
}


@given(name=st.sampled_from(sorted(WHOLE)), data=st.data())
def test_a_damaged_file_gives_essays_or_a_message(name, data):
    content = bytearray(WHOLE[name])
    for _ in range(3):
        content[-data.draw(st.integers(1, min(len(content), 1500)))] = data.draw(
            st.integers(0, 255)
        )
    try:
        essays, _ = reading(name, bytes(content))
    except InputError as error:
        message = str(error)
    else:
        message = essays[0].place
    assert name in message
