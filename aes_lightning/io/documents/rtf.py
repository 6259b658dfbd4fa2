"""RTF. striprtf decodes the text, and knows nothing of its look, so asides are taken out first."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from striprtf.striprtf import destinations, rtf_to_text

from aes_lightning.io.blocks import Block, Grid, Paragraph
from aes_lightning.io.documents import Document, Look, is_white
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import check_markup_size
from aes_lightning.text.asides import Aside

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+",
    re.DOTALL,
)
_COLOUR_TABLE = re.compile(r"\{\\colortbl([^}]*)")
_COLOUR = re.compile(r"\\red(\d+) ?\\green(\d+) ?\\blue(\d+)")
# Groups that hold no text of the body. striprtf needs the fonts for their encodings.
_NOT_BODY = (set(destinations) | {"listtext", "nonshppict", "mmath"}) - {"fonttbl"}
_CHARACTERS = {"u", "emdash", "endash", "lquote", "rquote", "ldblquote", "rdblquote", "bullet"}
_BACKGROUNDS = {"cb", "highlight", "chcbpat", "cbpat", "clcbpat"}
# As DOCX gives them: a table's cell is a paragraph, and a hyphen is a hyphen.
_RESPELT = {"\\cell": "\\par ", "\\nestcell": "\\par ", "\\row": "{}", "\\_": "-", "\\-": "{}"}
# Characters for private use, which keep a table's layout through the decoding.
_ROW_START, _CELL_END, _ROW_END = "\uf8f0", "\uf8f1", "\uf8f2"
_LAYOUT = {"\\trowd": _ROW_START, "\\cell": _CELL_END, "\\row": _ROW_END}
_ASIDES = {"annotation": Aside.COMMENTS, "footnote": Aside.FOOTNOTES}
# A field that draws a guide above its text: EQ \o\ad(\s\up 9(guide),text).
_GUIDED = re.compile(r"EQ\b.*\\o.*\\s\\up.*\)[,;](?P<text>.*)\)", re.DOTALL)


class _Group(NamedTuple):
    look: Look = Look()
    is_deleted: bool = False
    is_body: bool = True
    is_fonts: bool = False
    part: str = ""
    """The outermost group around it that is no text of the body, such as `header` or `shp`."""


def read(file: InputFile) -> Document:
    return _read(file, _RESPELT)


def read_blocks(file: InputFile) -> list[Block]:
    blocks: list[Block] = []
    for row in _read(file, _RESPELT | _LAYOUT).text.split(_ROW_END):
        above, _, cells = row.partition(_ROW_START)
        if above.strip():
            blocks.append(Paragraph(above))
        if cells:
            if not blocks or not isinstance(table := blocks[-1], Grid):
                blocks.append(table := Grid([]))
            table.rows.append(cells.replace(_ROW_START, "").split(_CELL_END))
    return blocks


def _read(file: InputFile, respelt: dict[str, str]) -> Document:
    markup = file.content.decode("cp1252", errors="replace").lstrip()
    if not markup.startswith("{\\rtf"):
        raise ValueError("it does not begin as RTF does")
    kept: list[str] = []
    instruction: list[str] = []
    asides, remarks = set(), set[str]()
    for token, group in _tokens(markup, file.name):
        is_text = token["word"] in _CHARACTERS if token["word"] else token[0] not in "{}"
        if instruction and group.part != "fldinst":
            if guided := _GUIDED.match(_decoded(f"{{{''.join(instruction)}}}")[:500].strip()):
                kept.append("".join(f"\\u{ord(letter)}?" for letter in guided["text"]).join("{}"))
                asides.add(Aside.GUIDES)
            instruction.clear()
        look = group.look._replace(within=Aside.STRUCK_OUT) if group.is_deleted else group.look
        if group.part in _ASIDES:
            asides.add(_ASIDES[group.part])
        elif group.part == "mmath":
            remarks.add("An equation was not read.")
        if not group.is_body and token[0] not in "{}":
            if group.part == "fldinst" and is_text:
                instruction.append(token[0])
        elif group.is_fonts or not is_text or look.aside is None:
            kept.append(respelt.get(token[0].rstrip(" "), token[0]))
        else:
            text = token[0].strip("\\\r\n")
            kept.append(f"{{{look.left_by(text)}}}")
            if text.strip():
                asides.add(look.aside)
    return Document(_decoded("".join(kept)), frozenset(asides), tuple(remarks), "\\pict" in markup)


def _decoded(markup: str) -> str:
    return rtf_to_text(markup, errors="replace")


def _tokens(markup: str, name: str) -> Iterator[tuple[re.Match[str], _Group]]:
    """Yield each token with its format and its place."""
    whites = _whites(markup)
    groups, position, size = [_Group()], 0, 0
    while token := _TOKEN.match(markup, position):
        position = token.end()
        word, number, group = token["word"], int(token["number"] or 1), groups[-1]
        # A picture is a few long tokens, and costs little.
        size += max(10, len(token[0])) if group.is_body else 10
        check_markup_size(size, name)
        if token[0] == "{":
            groups.append(group)
        elif token[0] == "}":
            groups.pop()
        elif word == "bin":
            position += max(number, 0)
        elif word == "shptxt" and group.part in ("shp", "shpinst", "shpgrp"):
            # A box has its own format, and may lie on a shape or a picture of any colour.
            groups[-1] = _Group(Look(is_on_colour=True))
            continue
        elif token[0] == "\\*" or word in _NOT_BODY:
            groups[-1] = group._replace(is_body=False, part=group.part or word or "")
        elif word and group.is_body:
            groups[-1] = _formatted(group, word, number, whites)
        yield token, groups[-1]
        if len(groups) == 1:
            return
    raise ValueError("it is cut short")


def _whites(markup: str) -> dict[int, bool]:
    """Say, for each colour of the document's table, whether it is white."""
    table = _COLOUR_TABLE.search(markup)
    colours = map(_COLOUR.search, table[1].split(";") if table else [])
    return {
        number: is_white("".join(f"{int(part):02x}" for part in colour.groups()))
        for number, colour in enumerate(colours)
        if colour
    }


def _formatted(group: _Group, word: str, number: int, whites: dict[int, bool]) -> _Group:
    look = group.look
    if word == "fonttbl":
        return group._replace(is_fonts=True)
    if word == "deleted":
        return group._replace(is_deleted=number != 0)
    if word == "plain":
        return group._replace(look=Look(is_on_colour=look.is_on_colour), is_deleted=False)
    if word == "v":
        look = look._replace(is_marked_hidden=number != 0)
    elif word in ("strike", "striked"):
        look = look._replace(is_struck_out=number != 0)
    elif word == "fs" and number > 0:
        look = look._replace(size=number / 2)
    elif word == "cf":
        look = look._replace(is_white=whites.get(number, False))
    elif word in _BACKGROUNDS and not whites.get(number, True):
        look = look._replace(is_on_colour=True)
    return group._replace(look=look)
