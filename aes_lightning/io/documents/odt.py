"""ODT: the student's words in a document's body, with its tracked changes accepted.

The spreadsheets of LibreOffice (ODS) share some of its markup, and the functions that read it.
"""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

from aes_lightning.io.blocks import BULLET, Block, Cell, Paragraph, grid_of, text_of
from aes_lightning.io.documents import (
    Document,
    Look,
    Passage,
    document_of,
    is_colour,
    is_white,
    reference_to,
)
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import MAX_CHARACTERS, check_unpacked_size, open_archive
from aes_lightning.text.asides import Aside
from aes_lightning.text.equations import on_one_line

_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text"}
_POINTS = re.compile(r"(\d+\.?\d*)pt")
_LONGEST_STYLE_CHAIN = 20
# An attribute of our own, for the text that an element shows and does not hold.
_SHOWS = "shows"

# A style's properties, by its family and its name.
Styles = dict[tuple[str, str], dict[str, str]]

_ASIDES = {
    "annotation": Aside.COMMENTS,
    "note": Aside.FOOTNOTES,
    "change": Aside.STRUCK_OUT,
    "placeholder": Aside.PLACEHOLDERS,
    "ruby-text": Aside.GUIDES,
}
# With those: the record of changes, a list's own numbers, and a picture's description.
UNSEEN = {*_ASIDES, "tracked-changes", "number", "title", "desc", "binary-data"}
PARAGRAPHS = ("p", "h")


def read(file: InputFile) -> Document:
    body, look, styles = _body_of(file)
    has_pictures = body.find(".//{*}image") is not None
    return document_of(_passages(body, look, styles, is_text=False), has_pictures)


def read_blocks(file: InputFile) -> list[Block]:
    return list(_blocks(*_body_of(file), file.name))


def _body_of(file: InputFile) -> tuple[Any, Look, Styles]:
    check_unpacked_size(file.content, file.name, is_document=True)
    with open_archive(file.content, file.name) as archive:
        has_styles = "styles.xml" in archive.namelist()
        names = ["styles.xml", "content.xml"] if has_styles else ["content.xml"]
        parts = [_parsed(archive, name) for name in names]
        [body] = parts[-1].findall("{*}body/{*}text")
        _write_in_equations(body, archive)
    _write_in_fields(body)
    pages = (attributes_of(p) for part in parts for p in part.iter("{*}page-layout-properties"))
    look = Look(is_on_colour=any(is_colour(page.get("background-color")) for page in pages))
    return body, look, _styles(parts)


def _parsed(archive: zipfile.ZipFile, part: str) -> Any:
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False))


def _write_in_equations(body: Any, archive: zipfile.ZipFile) -> None:
    """Put each equation's text in the place of its link. It is kept in a part of its own."""
    unread = set(archive.namelist())
    for link in list(body.iter("{*}object")):
        part = f"{attributes_of(link).get('href', '').removeprefix('./').rstrip('/')}/content.xml"
        if part in unread:
            unread.remove(part)
            if tag_of(root := _parsed(archive, part)) == "math":
                link.set(_SHOWS, _equation(root))


def _equation(element: Any) -> str:
    if (tag := tag_of(element)) == "annotation":
        return ""
    parts = list(map(_equation, element.iterchildren("{*}*")))
    return on_one_line(tag, parts) if parts else (element.text or "").strip()


def _write_in_fields(body: Any) -> None:
    """Put what was typed into each of a form's fields where the page shows that field."""
    fields = map(attributes_of, body.iter("{*}textarea", "{*}text"))
    typed = {field.get("id"): field.get("current-value", "") for field in fields}
    for control in body.iter("{*}control"):
        if text := typed.pop(attributes_of(control).get("control", ""), ""):
            control.set(_SHOWS, f" {text}\n")


def tag_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def attributes_of(element: Any) -> dict[str, str]:
    """Return the attributes without their namespaces. Of two namesakes, the first counts."""
    return {name.rpartition("}")[2]: value for name, value in reversed(element.items())}


def spacing_of(element: Any) -> str:
    """Return the white space that an element stands for, if any."""
    if (tag := tag_of(element)) == "s":
        return " " * min(int(attributes_of(element).get("c", 1)), MAX_CHARACTERS // 1000)
    return {"tab": "\t", "line-break": "\n"}.get(tag, "")


def _styles(parts: list[Any]) -> Styles:
    declared: Styles = {}
    for style in (style for part in parts for style in part.iter("{*}style")):
        settings = attributes_of(style)
        for properties in style.iterchildren("{*}*"):
            found = attributes_of(properties)
            if is_colour(found.get("background-color")) or found.get("fill") == "solid":
                settings["is-on-colour"] = "true"
            if tag_of(properties) in ("text-properties", "section-properties"):
                settings |= found
        declared[settings.get("family", ""), settings.get("name", "")] = settings

    def inherited(family: str, name: str, depth: int) -> dict[str, str]:
        settings = declared.get((family, name), {})
        if "parent-style-name" not in settings or depth == _LONGEST_STYLE_CHAIN:
            return settings
        return inherited(family, settings["parent-style-name"], depth + 1) | settings

    return {key: inherited(*key, 0) for key in declared}


def _passages(element: Any, look: Look, styles: Styles, is_text: bool) -> Iterator[Passage]:
    """Yield each passage with its look. Space outside a paragraph only lays out the markup."""
    if is_text and element.text:
        yield element.text, look
    for child in element:
        tag = tag_of(child)
        if tag in _ASIDES:
            yield reference_to(_ASIDES[tag])
        elif isinstance(child.tag, str) and tag not in UNSEEN:
            inner = _look_within(child, tag, look, styles)
            is_inline = ":text:" in child.tag or tag == "content-control"
            yield spacing_of(child) + child.get(_SHOWS, ""), inner
            yield from _passages(child, inner, styles, tag in PARAGRAPHS or (is_text and is_inline))
            if tag in PARAGRAPHS:
                yield "\n", look
        if is_text and child.tail:
            yield child.tail, look


def _blocks(element: Any, look: Look, styles: Styles, name: str) -> Iterator[Block]:
    for child in element.iterchildren("{*}*"):
        tag = tag_of(child)
        inner = _look_within(child, tag, look, styles)
        # A table or a text box around a table only lays out the page.
        is_frame = child.find(".//{*}table") is not None
        if tag == "table" and not is_frame:
            rows = (row.iterchildren("{*}table-cell") for row in child.iter("{*}table-row"))
            yield grid_of(([_cell(c, inner, styles, name) for c in row] for row in rows), name)
        elif tag in PARAGRAPHS and not is_frame:
            text = document_of(_passages(child, inner, styles, is_text=True), False).text
            is_item = text.strip() and tag == "p" and tag_of(element) == "list-item"
            yield Paragraph(BULLET + text if is_item else text, tag == "h")
        elif tag not in UNSEEN:
            yield from _blocks(child, inner, styles, name)


def _cell(cell: Any, look: Look, styles: Styles, name: str) -> Cell:
    text = text_of(_blocks(cell, _look_within(cell, "table-cell", look, styles), styles, name))
    return Cell(text, *spans_of(attributes_of(cell)))


def spans_of(attributes: dict[str, str]) -> tuple[int, int]:
    """Give the number of columns and of rows that a cell covers."""
    columns, rows = (int(attributes.get(f"number-{way}-spanned", 1)) for way in ("columns", "rows"))
    return columns, rows


def _look_within(element: Any, tag: str, look: Look, styles: Styles) -> Look:
    attributes = attributes_of(element)
    style = styles.get((_FAMILIES.get(tag, tag), attributes.get("style-name", "")), {})
    of_section = attributes.get("display") if tag == "section" else None
    if display := of_section or style.get("display"):
        look = look._replace(is_marked_hidden=display == "none")
    if tag == "hidden-text" and attributes.get("is-hidden") == "true":
        look = look._replace(is_marked_hidden=True)
    if attributes.get("showing-place-holder") == "true":
        look = look._replace(within=Aside.PLACEHOLDERS)
    if line := style.get("text-line-through-style"):
        look = look._replace(is_struck_out=line != "none")
    if size := _POINTS.fullmatch(style.get("font-size", "")):
        look = look._replace(size=float(size[1]))
    if style.get("use-window-font-color") == "true":
        look = look._replace(is_white=False)
    elif "color" in style:
        look = look._replace(is_white=is_white(style["color"]))
    # A box may lie on a shape or a picture of any colour.
    if "is-on-colour" in style or tag in ("text-box", "custom-shape"):
        look = look._replace(is_on_colour=True)
    return look
