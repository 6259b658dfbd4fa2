"""Taking text out of what a platform or a spreadsheet packed it in: escapes, JSON and HTML."""

import json
import re

from aes_lightning.text.cleaning import clean_in_pieces
from aes_lightning.text.prose.markup import is_html, read_html

# HTML in a JSON cell is two layers, and an export may have escaped either once more.
_MOST_LAYERS = 4
# A workbook's XML writes a control character so, and an underscore before it as _x005F_.
_ESCAPED_CONTROL = re.compile("_(?:x005F_)?x(00[01][0-9A-F])_", re.IGNORECASE)
# Cleaning would drop these marks, and with them the sign that a word goes on or a line ends.
_SOFT_HYPHEN_AT_LINE_END = re.compile("\u00ad[ \t]*\r?\n[ \t]*")
_WORD_LINE_BREAK = "\v"
_TEXT_KEYS = ("parts", "text", "answer", "response", "essay", "content", "body")


def unpack(text: str) -> tuple[str, list[str]]:
    """The cleaned text that a reader would see, and the passages that were hidden."""
    hidden: list[str] = []
    for _ in range(_MOST_LAYERS):
        # Both are parsed before cleaning, which straightens quotes and reads entities.
        if (inner := _json_text(text)) is not None:
            text = inner
            continue
        text = _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), text)
        if is_html(text):
            text, passages = read_html(text)
            hidden += passages
        text = _clean(text)
        if not is_html(text) and _json_text(text) is None:
            return text, hidden
    return _clean(text), hidden


def _clean(text: str) -> str:
    return clean_in_pieces(_SOFT_HYPHEN_AT_LINE_END.sub("", text).replace(_WORD_LINE_BREAK, "\n"))


def _json_text(cell: str) -> str | None:
    """The answer in a JSON cell, or None: `[1, 2]` and `"No"` are answers as they stand."""
    if not cell.lstrip().startswith(("{", "[")):
        return None
    try:
        value = json.loads(cell, strict=False)
        is_record = isinstance(value, dict) or (value and all(isinstance(v, dict) for v in value))
        return _answer(value) if is_record else None
    except (ValueError, RecursionError):
        return None


def _answer(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, dict):
        value = [part for key, part in value.items() if key.casefold() in _TEXT_KEYS] or False
    if not isinstance(value, list):
        return None
    parts = [text for part in value if (text := _answer(part)) is not None]
    return "\n\n".join(parts) if len(parts) == len(value) else None
