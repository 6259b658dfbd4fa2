"""The text that a browser shows of some HTML."""

import re
from collections.abc import Mapping
from itertools import chain

from lxml import etree

from aes_lightning.text.prose.styles import ElementStyle, StyleSheet

_BLOCKS = (
    "address|article|aside|blockquote|body|caption|center|dd|div|dl|dt|figcaption|figure|footer|"
    "h1|h2|h3|h4|h5|h6|header|hr|html|li|main|ol|p|pre|section|table|tr|ul"
)
_OTHER_TAGS = "a|b|br|code|em|font|head|i|img|link|meta|script|span|strong|style|sub|sup|title|u"
_BLOCK_TAGS = frozenset(_BLOCKS.split("|"))
_NEVER_SHOWN = frozenset({"head", "iframe", "noscript", "script", "style", "template", "title"})
# Attributes must have values, or `a<b and c>d` would be a tag.
_REST_OF_TAG = r"(?:\s[^<>=]*=[^<>]*|\s*/?)>"
_OPENS_WITH_TAG = re.compile(
    rf"[\s\ufeff]*<(?:!doctype html|\?xml|!--|(?:{_BLOCKS}|{_OTHER_TAGS}){_REST_OF_TAG})", re.I
)
_MARKUP = re.compile(rf"</(?:{_BLOCKS}|{_OTHER_TAGS})>|<br\s*/?>|/>|>\s*$", re.I)
_TAG_IN_USE = re.compile(
    rf"[.!?]\s{{0,4}}<(?:br|p|div){_REST_OF_TAG}(?! (?-i:[a-z]))"
    r"|[.!?]\s{0,4}</(?:p|div)>\s*(?:<|$)|<br\s*/?>\s*<br|<(?:div|p|span)\s+style=[\"']",
    re.I,
)
_SPACES = re.compile(r"[ \t\r\n\f]+")
# The parser looks through every open element for each stray end tag. Past this depth they are all
# closed and it starts afresh, so that the time stays in proportion.
_DEEPEST = 500
_PIECE = re.compile(r".{1,2000}[^<]*", re.DOTALL)


def is_html(text: str) -> bool:
    """Whether the text is marked up, which one that mentions a tag or says `x < y` is not."""
    if "<" not in text:
        return False
    return bool((_OPENS_WITH_TAG.match(text) and _MARKUP.search(text)) or _TAG_IN_USE.search(text))


def read_html(html: str) -> tuple[str, list[str]]:
    """The visible text, with a blank line between paragraphs, and each hidden passage."""
    reader = _Reader()
    # Lines typed above the first tag are still lines.
    above, sign, rest = html.replace("\0", "").lstrip("\ufeff").partition("<")
    remaining = iter(_PIECE.findall(above.replace("\n", "<br>") + sign + rest))
    for first in remaining:
        parser = etree.HTMLParser(target=reader, encoding="utf-8", huge_tree=True)
        for piece in chain([first], remaining):
            parser.feed(piece.encode(errors="replace"))
            if reader.depth > _DEEPEST:
                break
        parser.close()
    lines = "\n".join(line.strip() for line in "".join(reader.shown).split("\n"))
    hidden = (" ".join("".join(passage).split()) for passage in reader.hidden)
    return re.sub(r"\n{3,}", "\n\n", lines).strip(), [passage for passage in hidden if passage]


class _Reader:
    """Takes the parser's events, so that no tree is built."""

    def __init__(self) -> None:
        self.shown: list[str] = []
        self.hidden: list[list[str]] = [[]]
        self._sheet = StyleSheet()
        self._style_text: list[str] = []
        self._open: list[tuple[str, ElementStyle]] = [("", ElementStyle())]
        self._never_shown = 0

    @property
    def depth(self) -> int:
        return len(self._open)

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        look = self._open[-1][1].within(tag, attributes, self._sheet)
        self._open.append((tag, look))
        self._never_shown += tag in _NEVER_SHOWN
        self._write("\n\n" if tag in _BLOCK_TAGS else {"br": "\n", "td": " ", "th": " "}.get(tag))

    def end(self, tag: str) -> None:
        self._write("\n\n" if tag in _BLOCK_TAGS else None)
        self._never_shown -= tag in _NEVER_SHOWN
        self._open.pop()
        if tag == "style":
            self._sheet.add("".join(self._style_text))
            self._style_text.clear()

    def data(self, text: str) -> None:
        tag, look = self._open[-1]
        if tag == "style":
            self._style_text.append(text)
        self._write(text if look.keeps_lines else _SPACES.sub(" ", text))

    def close(self) -> None:
        """The parser asks for this."""

    def _write(self, text: str | None) -> None:
        if not text or self._never_shown:
            return
        if self._open[-1][1].is_hidden:
            self.hidden[-1].append(text)
            # Between two shown words, even a white space is a space.
            text = " " if text.isspace() else ""
        elif self.hidden[-1]:
            self.hidden.append([])
        self.shown.append(text)
