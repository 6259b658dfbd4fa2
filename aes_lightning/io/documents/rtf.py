"""RTF. striprtf decodes the text, and knows nothing of hidden text, so that is taken out first."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from striprtf.striprtf import destinations, rtf_to_text

from aes_lightning.io.documents import HIDDEN_NOTE, Document, Look, is_white
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import check_markup_size

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+",
    re.DOTALL,
)
_COLOUR_TABLE = re.compile(r"\{\\colortbl([^}]*)")
_COLOUR = re.compile(r"\\red(\d+) ?\\green(\d+) ?\\blue(\d+)")
# Groups that hold no text of the body. striprtf needs the fonts for their encodings.
_NOT_BODY = (set(destinations) | {"listtext", "nonshppict"}) - {"fonttbl"}
_CHARACTERS = {"u", "emdash", "endash", "lquote", "rquote", "ldblquote", "rdblquote", "bullet"}
_BACKGROUNDS = {"cb", "highlight", "chcbpat", "cbpat", "clcbpat"}
# As DOCX gives them: a table's cell is a paragraph, and a hyphen is a hyphen.
_RESPELT = {"\\cell": "\\par ", "\\nestcell": "\\par ", "\\row": "{}", "\\_": "-", "\\-": "{}"}


class _Group(NamedTuple):
    look: Look = Look()
    is_deleted: bool = False
    is_body: bool = True
    is_fonts: bool = False


def read(file: InputFile) -> Document:
    markup = file.content.decode("cp1252", errors="replace").lstrip()
    if not markup.startswith("{\\rtf"):
        raise ValueError("it does not begin as RTF does")
    kept, has_hidden = [], False
    for token, group in _body_tokens(markup, file.name):
        is_text = token["word"] in _CHARACTERS if token["word"] else token[0] not in "{}"
        if group.is_fonts or not is_text or not (group.look.is_hidden or group.is_deleted):
            kept.append(_RESPELT.get(token[0].rstrip(" "), token[0]))
        elif not group.is_deleted:
            is_space = not token[0].strip("\\ \r\n")
            has_hidden |= not is_space
            kept.append(token[0] if is_space else "{}" if group.look.is_marked_hidden else "{ }")
    notes = [HIDDEN_NOTE] if has_hidden else []
    if "\\shptxt" in markup:
        notes.append("A text box was not read.")
    return Document(rtf_to_text("".join(kept), errors="replace"), tuple(notes), "\\pict" in markup)


def _body_tokens(markup: str, name: str) -> Iterator[tuple[re.Match[str], _Group]]:
    """Yield each token with its format. Of groups outside the body, only the braces come."""
    whites = _whites(markup)
    groups, position, size = [_Group()], 0, 0
    while token := _TOKEN.match(markup, position):
        position = token.end()
        word, number = token["word"], int(token["number"] or 1)
        # A picture is a few long tokens, and costs little.
        size += max(10, len(token[0])) if groups[-1].is_body else 10
        check_markup_size(size, name)
        if token[0] == "{":
            groups.append(groups[-1])
        elif token[0] == "}":
            groups.pop()
        elif word == "bin":
            position += max(number, 0)
        elif token[0] == "\\*" or word in _NOT_BODY:
            groups[-1] = groups[-1]._replace(is_body=False)
        elif word and groups[-1].is_body:
            groups[-1] = _formatted(groups[-1], word, number, whites)
        if groups[-1].is_body or token[0] in "{}":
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
    elif word == "fs" and number > 0:
        look = look._replace(size=number / 2)
    elif word == "cf":
        look = look._replace(is_white=whites.get(number, False))
    elif word in _BACKGROUNDS and not whites.get(number, True):
        look = look._replace(is_on_colour=True)
    return group._replace(look=look)
