"""DOCX: the student's words in a document's body, with its tracked changes accepted."""

import email
import email.policy
import posixpath
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from docx.oxml import parse_xml

from aes_lightning.io.blocks import BULLET, Block, Cell, Grid, Paragraph, grid_of, text_of
from aes_lightning.io.documents import (
    Document,
    Look,
    Passage,
    document_of,
    is_colour,
    is_white,
    read_document,
    reference_to,
)
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import (
    check_character_count,
    check_markup_size,
    check_unpacked_size,
    open_archive,
    unpacked_size,
)
from aes_lightning.io.strict_xml import in_usual_namespaces
from aes_lightning.text.asides import Aside
from aes_lightning.text.equations import on_one_line

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_LINK = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
# Moved text, the copy of a text box kept for old readers, and a paragraph's tab stops.
_UNSEEN = {"moveFrom", "Fallback", "pPr"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_ASIDES = {
    "commentReference": Aside.COMMENTS,
    "footnoteReference": Aside.FOOTNOTES,
    "endnoteReference": Aside.FOOTNOTES,
    "del": Aside.STRUCK_OUT,
    "rt": Aside.GUIDES,
}
_STYLE_TAGS = {"p": "pStyle", "r": "rStyle", "tbl": "tblStyle", "tc": None}
_OFF = ("0", "false", "off")
_LONGEST_STYLE_CHAIN = 20


class _Body(NamedTuple):
    element: Any
    look: Look
    styles: "_Styles"
    embedded: dict[str, Document]


def read(file: InputFile, *, is_embedded: bool = False) -> Document:
    body = _body_of(file, is_embedded)
    has_pictures = next(body.element.getparent().iter("{*}blip", "{*}imagedata"), None) is not None
    document = document_of(_passages(*body), has_pictures)
    remarks = (remark for inner in body.embedded.values() for remark in inner.remarks)
    return document._replace(remarks=tuple(dict.fromkeys(remarks)))


def read_blocks(file: InputFile) -> list[Block]:
    body = _body_of(file, is_embedded=False)
    return list(_blocks(body.element, body.look, body, file.name))


def _body_of(file: InputFile, is_embedded: bool) -> _Body:
    check_unpacked_size(file.content, file.name, is_document=True)
    with open_archive(file.content, file.name) as archive:
        main = _linked(_links(archive, ""), "/officeDocument")
        root = parse_xml(in_usual_namespaces(archive.read(main)))
        links = _links(archive, main)
        styles_part = _linked(links, "/styles")
        styles = _styles_in(archive.read(styles_part) if styles_part else b"<none/>")
        chunks = [chunk.get(_LINK) for chunk in root.iter(f"{_W}altChunk")]
        if chunks and is_embedded:
            raise ValueError("it has documents within documents")
        embedded = _read_embedded(archive, [(link, links[link][1]) for link in chunks], file.name)
    page = root.find(f"{_W}background")
    look = Look(is_on_colour=page is not None and is_colour(page.get(f"{_W}color")))
    if (body := root.find(f"{_W}body")) is None:
        raise ValueError("it has no text of Word's")
    return _Body(body, styles.by_default(look), styles, embedded)


def _links(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """Give the kind and the name of each part that `part` links to, by the link's id."""
    folder, name = posixpath.split(part)
    path = posixpath.join(folder, "_rels", f"{name}.rels")
    return {
        link.get("Id", ""): (
            link.get("Type", ""),
            posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
        )
        for link in (parse_xml(archive.read(path)) if path in archive.namelist() else ())
    }


def _linked(links: dict[str, tuple[str, str]], kind: str) -> str:
    return next((name for its_kind, name in links.values() if its_kind.endswith(kind)), "")


def _read_embedded(
    archive: zipfile.ZipFile, chunks: list[tuple[str, str]], name: str
) -> dict[str, Document]:
    """Read the files that a converter has put in the body's place, for Word to take in."""
    documents, size, characters = {}, 0, 0
    for link, part in chunks:
        inner = InputFile(f"{name}/{part}", archive.read(part))
        if inner.suffix in (".mht", ".mhtml"):
            message = email.message_from_bytes(inner.content, policy=email.policy.default)
            page: Any = message.get_body(("html",))
            inner = InputFile(f"{inner.name}.html", page.get_payload(decode=True))
        elif inner.suffix == ".xhtml":
            inner = inner._replace(name=f"{inner.name}.html")
        check_markup_size(size := size + unpacked_size(inner.content, name), name)
        is_word = inner.suffix == ".docx"
        documents[link] = read(inner, is_embedded=True) if is_word else read_document(inner)
        check_character_count(characters := characters + len(documents[link].text) + 1, name)
    return documents


# Styles can take ten times as long to parse as the text, and a class's files often share them.
@lru_cache(maxsize=1)
def _styles_in(content: bytes) -> "_Styles":
    return _Styles(parse_xml(in_usual_namespaces(content)))


class _Styles:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._by_id = {style.get(f"{_W}styleId"): style for style in root.iterfind(f"{_W}style")}
        self._applied: dict[tuple[str | None, Look], Look] = {}

    def by_default(self, look: Look) -> Look:
        look = _formatted(look, self._root.find(f"{_W}docDefaults/{_W}rPrDefault/{_W}rPr"))
        normal = self._root.find(f"{_W}style[@{_W}type='paragraph'][@{_W}default='1']")
        return look if normal is None else self.applied(normal.get(f"{_W}styleId"), look)

    def applied(self, name: str | None, look: Look) -> Look:
        if (name, look) not in self._applied:
            styled = look
            for style in reversed(self._chain(name)):
                styled = _formatted(styled, style.find(f"{_W}rPr"))
                if any(is_colour(shade.get(f"{_W}fill")) for shade in style.iter(f"{_W}shd")):
                    styled = styled._replace(is_on_colour=True)
            self._applied[name, look] = styled
        return self._applied[name, look]

    def has(self, paragraph: Any, setting: str) -> bool:
        """Say whether a paragraph has a setting, of its own or from its style."""
        properties = paragraph.find(f"{_W}pPr")
        chain = [] if properties is None else self._chain(_value(properties, "pStyle"))
        return any(each.find(f"{_W}pPr/{_W}{setting}") is not None for each in (paragraph, *chain))

    def _chain(self, name: str | None) -> list[Any]:
        """Return the style, and those that it is based on."""
        chain: list[Any] = []
        while name and name in self._by_id and len(chain) < _LONGEST_STYLE_CHAIN:
            chain.append(self._by_id[name])
            name = _value(chain[-1], "basedOn")
        return chain


def _passages(
    element: Any, look: Look, styles: _Styles, embedded: dict[str, Document]
) -> Iterator[Passage]:
    """Yield each passage with its look, from tables, fields and tracked insertions too.

    python-docx's own `paragraphs` would miss those.
    """
    for child in element.iterchildren("{*}*"):
        tag = child.tag.rpartition("}")[2]
        if tag == "t":
            yield child.text or "", look
        elif tag in _CHARACTERS:
            yield _CHARACTERS[tag], look
        elif tag in _ASIDES:
            yield reference_to(_ASIDES[tag])
            if child.get(f"{_W}customMarkFollows") not in (None, *_OFF):
                return
        elif tag == "oMath":
            yield _equation(child), look
        elif tag == "altChunk":
            inner = embedded[child.get(_LINK)]
            yield f"{inner.text}\n", look
            yield from map(reference_to, inner.asides)
        elif tag not in _UNSEEN:
            yield from _passages(child, _look_within(child, tag, look, styles), styles, embedded)
            if tag == "p" and not _is_drop_cap(child):
                yield "\n", look


def _blocks(element: Any, look: Look, body: _Body, name: str) -> Iterator[Block]:
    for child in element.iterchildren("{*}*"):
        tag = child.tag.rpartition("}")[2]
        inner = _look_within(child, tag, look, body.styles)
        # A table or a text box around a table only lays out the page.
        is_frame = child.find(f".//{_W}tbl") is not None
        if tag == "tbl" and not is_frame:
            yield _grid(child, inner, body, name)
        elif tag == "p" and not is_frame:
            text = document_of(_passages(child, inner, body.styles, body.embedded), False).text
            is_heading = body.styles.has(child, "outlineLvl")
            is_item = text.strip() and not is_heading and body.styles.has(child, "numPr")
            yield Paragraph(BULLET + text if is_item else text, is_heading)
        elif tag == "altChunk":
            yield Paragraph(body.embedded[child.get(_LINK)].text)
        elif tag not in _UNSEEN:
            yield from _blocks(child, inner, body, name)


def _grid(table: Any, look: Look, body: _Body, name: str) -> Grid:
    rows: list[list[Cell]] = []
    continued = []
    for row in table.iter(f"{_W}tr"):
        if row.find(f"{_W}trPr/{_W}del") is not None:
            continue
        column = int(_value(row, f"trPr/{_W}gridBefore") or 0)
        rows.append([Cell("", column)] if column else [])
        for cell in row.iter(f"{_W}tc"):
            text = text_of(_blocks(cell, _look_within(cell, "tc", look, body.styles), body, name))
            merge = cell.find(f"{_W}tcPr/{_W}vMerge")
            if merge is not None and merge.get(f"{_W}val") != "restart":
                continued.append((len(rows) - 1, column))
            rows[-1].append(Cell(text, max(1, int(_value(cell, f"tcPr/{_W}gridSpan") or 1))))
            column += rows[-1][-1].columns
    grid = grid_of(rows, name)
    for number, column in continued:
        if number and column < len(grid.rows[number - 1]):
            grid.rows[number][column] = grid.rows[number - 1][column]
    return grid


def _is_drop_cap(paragraph: Any) -> bool:
    """Say whether a paragraph is only the large first letter of the next."""
    frame = paragraph.find(f"{_W}pPr/{_W}framePr")
    return frame is not None and frame.get(f"{_W}dropCap", "none") != "none"


def _equation(element: Any) -> str:
    tag = element.tag.rpartition("}")[2]
    if tag == "t":
        return element.text or ""
    children = (child for child in element.iterchildren("{*}*") if child.tag != f"{_W}del")
    parts = [_equation(child) for child in children if not child.tag.endswith("Pr")]
    if tag == "nary" and len(parts) == 3:
        sign = element.find(f"{_M}naryPr/{_M}chr")
        operator = "∫" if sign is None else sign.get(f"{_M}val", "")
        return f"{operator}({parts[0]}..{parts[1]}) {parts[2]}".replace("(..)", "")
    if tag != "d":
        return on_one_line(tag, parts)
    brackets = (element.find(f"{_M}dPr/{_M}{end}Chr") for end in ("beg", "end"))
    opening, closing = (
        usual if stated is None else stated.get(f"{_M}val", "")
        for stated, usual in zip(brackets, "()", strict=True)
    )
    return opening + ",".join(parts) + closing


def _look_within(element: Any, tag: str, look: Look, styles: _Styles) -> Look:
    if tag == "txbxContent":
        # A box has its own format, and may lie on a shape or a picture of any colour.
        return Look(look.is_marked_hidden, is_on_colour=True, within=look.within)
    if tag == "sdt" and (shown := element.find(f"{_W}sdtPr/{_W}showingPlcHdr")) is not None:
        return look if shown.get(f"{_W}val") in _OFF else look._replace(within=Aside.PLACEHOLDERS)
    if tag not in _STYLE_TAGS or (properties := element.find(f"{_W}{tag}Pr")) is None:
        return look
    if style_tag := _STYLE_TAGS[tag]:
        look = styles.applied(_value(properties, style_tag), look)
    return _formatted(look, properties)


def _formatted(look: Look, properties: Any) -> Look:
    for setting in () if properties is None else properties.iterchildren(f"{_W}*"):
        tag, value = setting.tag.removeprefix(_W), setting.get(f"{_W}val", "")
        if tag == "vanish":
            look = look._replace(is_marked_hidden=value not in _OFF)
        elif tag in ("strike", "dstrike"):
            # Each is written as off beside the other.
            is_struck_out = any(
                line.get(f"{_W}val") not in _OFF
                for line in properties.iterchildren(f"{_W}strike", f"{_W}dstrike")
            )
            look = look._replace(is_struck_out=is_struck_out)
        elif tag == "sz" and value.isdecimal() and int(value):
            look = look._replace(size=int(value) / 2)
        elif tag == "color":
            look = look._replace(is_white=is_white(value))
        elif is_colour({"shd": setting.get(f"{_W}fill"), "highlight": value}.get(tag)):
            look = look._replace(is_on_colour=True)
    return look


def _value(element: Any, tag: str) -> str | None:
    child = element.find(f"{_W}{tag}")
    return None if child is None else child.get(f"{_W}val")
