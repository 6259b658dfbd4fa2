"""DOCX: the text of a document's body, as it reads with its tracked changes accepted."""

import posixpath
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from docx.oxml import parse_xml

from aes_lightning.io.documents import Document, Look, is_colour, is_white, shown_document
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import check_unpacked_size, open_archive

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# Deleted or moved text, the copy of a text box kept for old readers, and a paragraph's tab stops.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_STYLE_TAGS = {"p": "pStyle", "r": "rStyle", "tbl": "tblStyle", "tc": None}
_LONGEST_STYLE_CHAIN = 20


def read(file: InputFile) -> Document:
    check_unpacked_size(file.content, file.name, is_document=True)
    with open_archive(file.content, file.name) as archive:
        main = _linked(archive, "", "/officeDocument")
        root, part = parse_xml(archive.read(main)), _linked(archive, main, "/styles")
        styles = _styles_in(archive.read(part) if part else b"<none/>")
    page = root.find(f"{_W}background")
    look = Look(is_on_colour=page is not None and is_colour(page.get(f"{_W}color")))
    has_pictures = next(root.iter("{*}blip", "{*}imagedata"), None) is not None
    if (body := root.find(f"{_W}body")) is None:
        raise ValueError("it has no text of Word's")
    return shown_document(_passages(body, styles.by_default(look), styles), has_pictures)


def _linked(archive: zipfile.ZipFile, part: str, kind: str) -> str:
    """Return the name of the part of this kind that `part` links to, or ""."""
    folder, name = posixpath.split(part)
    links = posixpath.join(folder, "_rels", f"{name}.rels")
    for link in parse_xml(archive.read(links)) if links in archive.namelist() else ():
        if link.get("Type", "").endswith(kind):
            return posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
    return ""


# Styles can take ten times as long to parse as the text, and a class's files often share them.
@lru_cache(maxsize=1)
def _styles_in(content: bytes) -> "_Styles":
    return _Styles(parse_xml(content))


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

    def _chain(self, name: str | None) -> list[Any]:
        """Return the style, and those that it is based on."""
        chain: list[Any] = []
        while name and name in self._by_id and len(chain) < _LONGEST_STYLE_CHAIN:
            chain.append(self._by_id[name])
            name = _value(chain[-1], "basedOn")
        return chain


def _passages(element: Any, look: Look, styles: _Styles) -> Iterator[tuple[str, Look]]:
    """Yield each passage with its look, from tables, fields and tracked insertions too.

    python-docx's own `paragraphs` would miss those.
    """
    for child in element.iterchildren("{*}*"):
        tag = child.tag.rpartition("}")[2]
        if tag == "t":
            yield child.text or "", look
        elif tag in _CHARACTERS:
            yield _CHARACTERS[tag], look
        elif tag not in _UNSEEN:
            yield from _passages(child, _look_within(child, tag, look, styles), styles)
            if tag == "p":
                yield "\n", look


def _look_within(element: Any, tag: str, look: Look, styles: _Styles) -> Look:
    if tag == "txbxContent":
        # A box has its own format, and may lie on a shape or a picture of any colour.
        return Look(look.is_marked_hidden, is_on_colour=True)
    if tag not in _STYLE_TAGS or (properties := element.find(f"{_W}{tag}Pr")) is None:
        return look
    if style_tag := _STYLE_TAGS[tag]:
        look = styles.applied(_value(properties, style_tag), look)
    return _formatted(look, properties)


def _formatted(look: Look, properties: Any) -> Look:
    for setting in () if properties is None else properties.iterchildren(f"{_W}*"):
        tag, value = setting.tag.removeprefix(_W), setting.get(f"{_W}val", "")
        if tag == "vanish":
            look = look._replace(is_marked_hidden=value not in ("0", "false", "off"))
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
