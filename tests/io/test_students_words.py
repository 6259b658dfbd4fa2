"""In every format, the student's words are read, and a note tells of the rest."""

import quopri

import pytest

from aes_lightning import InputError
from aes_lightning.io.documents import read_document
from aes_lightning.io.input_file import InputFile, load_file
from aes_lightning.text.asides import Aside
from aes_lightning.text.prose import find_prose
from tests.io.making import DOCUMENTS, words, zip_file

ESSAY, CHINESE, ARABIC = (
    (DOCUMENTS / f"reference-{name}.txt").read_text("utf-8")
    for name in ("essay", "chinese", "arabic")
)
WORD = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
)
ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "style", "draw", "form", "loext", "xlink")
)


def read(name, content):
    content = content.encode() if isinstance(content, str) else content
    document = read_document(InputFile(name, content))
    return words(document.text), {aside.name for aside in document.asides}


def docx(body, chunk=("chunk.html", "")):
    def link(kind, target):
        keys = f'Id="r" Type="/{kind}" Target="{target}"'
        return f"<Relationships><Relationship {keys}/></Relationships>"

    return zip_file(
        {
            "_rels/.rels": link("officeDocument", "word/document.xml"),
            "word/_rels/document.xml.rels": link("aFChunk", chunk[0]),
            "word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
            f"word/{chunk[0]}": chunk[1],
        }
    )


def odt(body, **parts):
    struck = '<style:text-properties style:text-line-through-style="solid"/>'
    styles = f'<style:style style:name="S" style:family="text">{struck}</style:style>'
    body = f"<office:body><office:text>{body}</office:text></office:body>"
    content = f"<office:document-content {ODF}>{styles}{body}</office:document-content>"
    return zip_file({"content.xml": content} | {f"{k}/content.xml": v for k, v in parts.items()})


def run(text, format=""):
    return f"<w:r><w:rPr>{format}</w:rPr><w:t>{text}</w:t></w:r>"


AROUND = {
    "docx": lambda inner: docx(f"<w:p>{run('We need ')}{inner}{run('a park.')}</w:p>"),
    "odt": lambda inner: odt(f"<text:p>We need {inner}a park.</text:p>"),
    "rtf": lambda inner: rf"{{\rtf1\ansi We need {inner}a park.}}",
    "html": lambda inner: f"<p>We need {inner}a park.</p>",
}


@pytest.mark.parametrize(
    ("name", "text", "aside"),
    [
        ("essay-in-form-field.pdf", ESSAY, Aside.FORM),
        ("template-never-filled-in.docx", "", Aside.PLACEHOLDERS),
        ("footnotes.pdf", ESSAY, Aside.FOOTNOTES),
        ("google-docs-comments.txt", ESSAY, Aside.COMMENTS),
        ("word-comments-in-margin.pdf", ESSAY, Aside.COMMENTS),
        ("turnitin-report.pdf", ESSAY, Aside.COVER),
        ("embedded-html-half.docx", ESSAY, None),
        ("embedded-html-whole.docx", ESSAY, None),
        ("strict.docx", ESSAY, None),
        ("drop-cap.docx", ESSAY, None),
        ("equation-fraction.docx", f"{ESSAY} About 3/4 of us ride.", None),
        ("line-numbers.pdf", ESSAY, Aside.LINE_NUMBERS),
        ("watermark.pdf", ESSAY, Aside.WATERMARK),
        ("tracked-changes-shown.pdf", ESSAY, Aside.STRUCK_OUT),
        ("pinyin-guides.docx", CHINESE, Aside.GUIDES),
        ("pinyin-guides.odt", CHINESE, Aside.GUIDES),
        ("arabic-lam-alef.pdf", ARABIC, None),
    ],
    ids=lambda value: value if str(value).isascii() and " " not in str(value) else "",
)
def test_files_as_people_bring_them(name, text, aside):
    document = read_document(load_file(DOCUMENTS / name))
    assert words(document.text) == text
    assert document.notes == ((aside.value,) if aside else ())


@pytest.mark.parametrize(
    ("suffix", "inner", "aside"),
    [
        ("docx", '<w:r><w:commentReference w:id="1"/></w:r>', "COMMENTS"),
        (
            "docx",
            '<w:r><w:endnoteReference w:customMarkFollows="1"/><w:t>*</w:t></w:r>',
            "FOOTNOTES",
        ),
        ("docx", run("no ", '<w:strike/><w:dstrike w:val="0"/>'), "STRUCK_OUT"),
        ("docx", "<w:del><w:r><w:delText>no </w:delText></w:r></w:del>", "STRUCK_OUT"),
        ("odt", "<office:annotation><text:p>Good</text:p></office:annotation>", "COMMENTS"),
        ("odt", "<text:note><text:p>Ibid.</text:p></text:note>", "FOOTNOTES"),
        ("odt", '<text:span text:style-name="S">no </text:span>', "STRUCK_OUT"),
        ("odt", "<text:placeholder>Type here</text:placeholder>", "PLACEHOLDERS"),
        (
            "odt",
            '<loext:content-control loext:showing-place-holder="true">Type</loext:content-control>',
            "PLACEHOLDERS",
        ),
        ("rtf", r"{\*\annotation{\*\atnref 1}\pard Good}", "COMMENTS"),
        ("rtf", r"{\super\chftn{\footnote\pard Ibid.}}", "FOOTNOTES"),
        ("rtf", r"{\strike no \'e9 }", "STRUCK_OUT"),
        ("html", '<a class="msocomanchor">[MT1]</a>', "COMMENTS"),
        ("html", '<a class="sdfootnoteanc"><sup>1</sup></a>', "FOOTNOTES"),
        ("html", "<del>no </del><s>no </s>", "STRUCK_OUT"),
        ("html", '<span style="text-decoration: line-through">no </span>', "STRUCK_OUT"),
        ("html", "<rp>(</rp><rt>wǒ</rt>", "GUIDES"),
    ],
)
def test_each_format_sets_the_same_kinds_aside(suffix, inner, aside):
    assert read(f"a.{suffix}", AROUND[suffix](inner)) == ("We need a park.", {aside})


def math(tag, *parts):
    inner = "".join(f"<m:e><m:r><m:t>{part}</m:t></m:r></m:e>" for part in parts)
    return f"<m:oMath><m:{tag}><m:{tag}Pr/>{inner}</m:{tag}></m:oMath>{run(' ')}"


FRACTION = "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>4</mn></mfrac></math>"


@pytest.mark.parametrize(
    ("suffix", "inner", "text"),
    [
        ("docx", f"<w:sdt><w:sdtPr/><w:sdtContent>{run('both ')}</w:sdtContent></w:sdt>", "both"),
        ("docx", f"<w:txbxContent><w:p>{run('both')}</w:p></w:txbxContent>", "both"),
        ("docx", run("both ", '<w:strike w:val="0"/>'), "both"),
        ("docx", math("f", "a+1", "4"), "(a+1)/4"),
        ("docx", math("sSup", "x", "2"), "x^2"),
        ("docx", math("rad", "", "2"), "√2"),
        ("docx", math("d", "1", "2"), "(1,2)"),
        (
            "odt",
            "<loext:content-control>bo<text:span>th </text:span></loext:content-control>",
            "both",
        ),
        ("rtf", r"{\shp{\*\shpinst{\sp{\sn x}}{\shptxt both\par}}{\shprslt both\par}}", "both"),
        ("html", f"{FRACTION} ", "(a+1)/4"),
    ],
)
def test_fields_boxes_and_equations_are_the_students(suffix, inner, text):
    assert read(f"a.{suffix}", AROUND[suffix](inner)) == (f"We need {text} a park.", set())


def test_an_odt_has_its_equations_and_fields_apart_from_its_text():
    field = '<form:textarea form:id="c" form:current-value="of it."/>'
    body = (
        '<text:p>We ate <draw:object xlink:href="./One"/><draw:control draw:control="c"/></text:p>'
    )
    assert read("a.odt", odt(field + body, One=FRACTION))[0] == "We ate (a+1)/4 of it."


def test_an_rtf_guide_is_a_field_and_a_box_in_its_header_is_not_read():
    guided = r"{\field{\*\fldinst EQ \\* jc2 \\o\\ad(\\s\\up 9(wo),{\u25105?})}{\fldrslt}}"
    header = r"{\header{\shp{\*\shpinst{\shptxt Draft}}}}"
    assert read("a.rtf", rf"{{\rtf1{header}{guided}\u26469?}}") == ("我来", {"GUIDES"})


@pytest.mark.parametrize(
    "chunk",
    [
        ("a.txt", "Café first."),
        ("a.rtf", r"{\rtf1\ansi Caf\'e9 first.}"),
        ("a.xhtml", "<p>Café first.</p>"),
        ("a.docx", docx(f"<w:p>{run('Café first.')}</w:p>")),
        (
            "a.mht",
            b"Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"
            + quopri.encodestring("<p>Café first.</p>".encode()),
        ),
    ],
    ids=lambda chunk: chunk[0],
)
def test_a_file_within_a_word_document(chunk):
    content = docx(f'<w:altChunk r:id="r"/><w:p>{run("Then us.")}</w:p>', chunk)
    assert read("a.docx", content)[0] == "Café first. Then us."
    with pytest.raises(InputError, match="documents within documents"):
        read("b.docx", docx('<w:altChunk r:id="r"/>', ("a.docx", content)))


def test_exports_with_their_notes_at_the_end():
    text = "We need[1] a park.[a][b]\n________________\n[1] Ibid.\n[a]Why?\nSay more.\n[b]Yes."
    assert read("a.txt", text) == ("We need a park.", {"COMMENTS", "FOOTNOTES"})
    page = (
        '<p>We need a park.<sup><a id="cmnt_ref1">[a]</a></sup></p>'
        '<div><p><a id="cmnt1">[a]</a><span>Why?</span></p><p>Say more.</p></div><p>Now.</p>'
    )
    assert read("a.html", page) == ("We need a park. Now.", {"COMMENTS"})
    assert find_prose(page).notes == (Aside.COMMENTS.value,)


@pytest.mark.parametrize(
    "text",
    [
        "Answer [a] and [b].\n[a] It melts.\n[b] It boils.",
        "[a]It melts.\n[a]It boils.",
        "Parks help [1].\n[1] Okafor, Parks.",
    ],
)
def test_a_students_own_brackets_stay(text):
    assert read("a.txt", text) == (words(text), set())
