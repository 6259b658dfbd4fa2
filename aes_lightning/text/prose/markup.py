"""The text that a reader sees of HTML, escapes and other markup."""

import json
import re
from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from lxml import etree

from aes_lightning.text.asides import Aside
from aes_lightning.text.cleaning import clean_in_pieces
from aes_lightning.text.equations import on_one_line

Unread = list[tuple[Aside, str]]
"""The passages that are not the student's words, each with its kind."""

_STYLE_PROPERTIES = frozenset(
    {"background", "background-color", "color", "display", "font-size", "opacity", "visibility"}
    | {"mso-element", "text-decoration", "text-decoration-line", "white-space"}
)
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|<!--|-->", re.DOTALL)
_TINY = re.compile(r"(?:0+\.?0*|\.0+)[a-z%]*|(?:0?\.\d+|1)p[tx]")
_WHITE = re.compile(r"white|#fff|#ffffff|rgba?\(255,255,255(?:,1)?\)")
_NO_COLOUR = ("transparent", "none", "inherit", "initial")

_BLOCKS = (
    "address|article|aside|blockquote|body|caption|center|dd|div|dl|dt|figcaption|figure|footer|"
    "h1|h2|h3|h4|h5|h6|header|hr|html|li|main|ol|p|pre|section|table|tr|ul"
)
_OTHER_TAGS = "a|b|br|code|em|font|head|i|img|link|meta|script|span|strong|style|sub|sup|title|u"
_BLOCK_TAGS = frozenset(_BLOCKS.split("|"))
_NEVER_SHOWN = frozenset(
    {"annotation", "head", "iframe", "noscript", "script", "style", "template", "title"}
)
_ASIDE_TAGS = dict.fromkeys(("del", "s", "strike"), Aside.STRUCK_OUT) | {
    "rp": Aside.GUIDES,
    "rt": Aside.GUIDES,
}
# The classes, ids and roles that Word, LibreOffice, Google Docs and Pandoc give their exports.
_ASIDE_NAMES = {
    Aside.COMMENTS: re.compile(r"msocomanchor|msocommentreference|comment-list|cmnt(_ref)?\d+"),
    Aside.FOOTNOTES: re.compile(
        r"(sd)?(foot|end)note(anc|-list|\d+)|mso(foot|end)notereference|ftnt(_ref)?\d+"
        r"|doc-(noteref|footnote|endnotes?)"
    ),
}
# Google Docs names only the link that begins a note, and not the block that holds it.
_OPENS_NOTE = re.compile(r"(cmnt|ftnt)\d+")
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
_HTML_PIECE = re.compile(r".{1,2000}[^<]*", re.DOTALL)

# HTML in a JSON cell is two layers, and an export may have escaped either once more.
_MOST_LAYERS = 4
# A workbook's XML writes a control character so, and an underscore before it as _x005F_.
_ESCAPED_CONTROL = re.compile("_(?:x005F_)?x(00[01][0-9A-F])_", re.IGNORECASE)
# Cleaning would drop these marks, and with them the sign that a word goes on or a line ends.
_SOFT_HYPHEN_AT_LINE_END = re.compile("\u00ad[ \t]*\r?\n[ \t]*")
_WORD_LINE_BREAK = "\v"
_TEXT_KEYS = ("parts", "text", "answer", "response", "essay", "content", "body")


def unpack(text: str) -> tuple[str, Unread]:
    """Return the cleaned text of the student's words, and the passages that are not."""
    unread: Unread = []
    for _ in range(_MOST_LAYERS):
        # Both are parsed before cleaning, which straightens quotes and reads entities.
        if (inner := _json_text(text)) is not None:
            text = inner
            continue
        text = _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), text)
        if _is_html(text):
            text, passages = read_html(text)
            unread += passages
        text = _clean(text)
        if not _is_html(text) and _json_text(text) is None:
            return text, unread
    return _clean(text), unread


def read_html(html: str) -> tuple[str, Unread]:
    """Return the student's words, with a blank line between paragraphs, and the other passages."""
    reader = _TextCollector()
    # Lines typed above the first tag are still lines.
    above, sign, rest = html.replace("\0", "").lstrip("\ufeff").partition("<")
    remaining = iter(_HTML_PIECE.findall(above.replace("\n", "<br>") + sign + rest))
    for first in remaining:
        parser = etree.HTMLParser(target=reader, encoding="utf-8", huge_tree=True)
        for piece in chain([first], remaining):
            parser.feed(piece.encode(errors="replace"))
            if reader.depth > _DEEPEST:
                break
        parser.close()
    lines = "\n".join(line.strip() for line in "".join(reader.shown).split("\n"))
    unread = ((aside, " ".join("".join(parts).split())) for aside, parts in reader.unread)
    return re.sub(r"\n{3,}", "\n\n", lines).strip(), [pair for pair in unread if pair[1]]


def _clean(text: str) -> str:
    return clean_in_pieces(_SOFT_HYPHEN_AT_LINE_END.sub("", text).replace(_WORD_LINE_BREAK, "\n"))


def _json_text(cell: str) -> str | None:
    """Return the answer in a JSON cell, or None: `[1, 2]` and `"No"` are answers as they stand."""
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
        under_text_keys = [part for key, part in value.items() if key.casefold() in _TEXT_KEYS]
        return _answer(under_text_keys) if under_text_keys else None
    if not isinstance(value, list):
        return None
    parts = [text for part in value if (text := _answer(part)) is not None]
    return "\n\n".join(parts) if len(parts) == len(value) else None


def _is_html(text: str) -> bool:
    """Say whether text is marked up. Text that mentions a tag, or says `x < y`, is not."""
    if "<" not in text:
        return False
    return bool((_OPENS_WITH_TAG.match(text) and _MARKUP.search(text)) or _TAG_IN_USE.search(text))


class _StyleSheet:
    """The CSS rules whose selector is one tag, class or id. Other rules hide nothing."""

    def __init__(self) -> None:
        self._rules: dict[str, dict[str, str]] = {}

    def add(self, css: str) -> None:
        depth = 0
        for rule in _CSS_COMMENT.sub("", css).split("}"):
            selectors, _, body = rule.partition("{")
            # A rule inside another, as in `@media print`, may not hold on a screen.
            if depth == 0 and "{" not in body:
                declared = _declarations(body)
                for selector in selectors.split(","):
                    self._rules.setdefault(selector.strip(), {}).update(declared)
            depth = max(0, depth + rule.count("{") - 1)

    def style_of(self, tag: str, attributes: Mapping[str, str]) -> dict[str, str]:
        classes = [f".{name}" for name in attributes.get("class", "").split()]
        selectors = [tag, *classes, *(tag + name for name in classes), f"#{attributes.get('id')}"]
        style = _declarations(
            f"color:{attributes.get('color', '')};background:{attributes.get('bgcolor', '')}"
        )
        for selector in selectors:
            style |= self._rules.get(selector, {})
        return style | _declarations(attributes.get("style", ""))


class _ElementStyle(NamedTuple):
    """The style that an element passes on to those inside it."""

    removed: bool = False
    invisible: bool = False
    tiny: bool = False
    colour: str = "black"
    background: str = "white"
    keeps_lines: bool = False
    part_of: Aside | None = None

    @property
    def aside(self) -> Aside | None:
        return self.part_of or (Aside.HIDDEN if self.is_hidden else None)

    @property
    def is_hidden(self) -> bool:
        white_on_white = bool(_WHITE.fullmatch(self.colour) and _WHITE.fullmatch(self.background))
        unseen = self.removed or self.invisible or self.tiny
        return unseen or white_on_white or self.colour == "transparent"

    def within(
        self, tag: str, attributes: Mapping[str, str], sheet: _StyleSheet
    ) -> "_ElementStyle":
        """Return the style of an element inside this one."""
        style = sheet.style_of(tag, attributes)
        visibility, size = style.get("visibility"), style.get("font-size")
        background = style.get("background-color", style.get("background", "none"))
        return _ElementStyle(
            removed=self.removed
            or "hidden" in attributes
            or style.get("display") == "none"
            or bool(_TINY.fullmatch(style.get("opacity", ""))),
            invisible=visibility in ("hidden", "collapse") if visibility else self.invisible,
            tiny=bool(_TINY.fullmatch(size)) if size else self.tiny,
            colour=style.get("color", self.colour),
            background=self.background if background in _NO_COLOUR else background,
            keeps_lines=self.keeps_lines
            or tag == "pre"
            or style.get("white-space", "").startswith("pre"),
            part_of=self.part_of or _aside_of(tag, attributes, style),
        )


def _aside_of(tag: str, attributes: Mapping[str, str], style: Mapping[str, str]) -> Aside | None:
    if "line-through" in style.get("text-decoration", "") + style.get("text-decoration-line", ""):
        return Aside.STRUCK_OUT
    if tag == "div" and attributes.get("title") in ("header", "footer"):
        return Aside.RUNNING_HEADS
    names = " ".join(attributes.get(key, "") for key in ("class", "id", "role"))
    for name in (*names.lower().split(), style.get("mso-element", "")):
        for aside, pattern in _ASIDE_NAMES.items():
            if pattern.fullmatch(name):
                return aside
    return _ASIDE_TAGS.get(tag)


def _declarations(css: str) -> dict[str, str]:
    css = "".join(css.lower().split()).replace("!important", "")
    pairs = (declaration.partition(":") for declaration in css.split(";"))
    return {name: value[:40] for name, _, value in pairs if name in _STYLE_PROPERTIES and value}


class _TextCollector:
    """A target for the parser's events, so that no tree is built."""

    def __init__(self) -> None:
        self.shown: list[str] = []
        self.unread: list[tuple[Aside, list[str]]] = []
        self._last_aside: Aside | None = None
        self._terms: list[list[int]] = []
        """For each open element of an equation, where in `shown` each of its parts starts."""
        self._sheet = _StyleSheet()
        self._style_text: list[str] = []
        self._open: list[tuple[str, _ElementStyle]] = [("", _ElementStyle())]
        self._never_shown = 0

    @property
    def depth(self) -> int:
        return len(self._open)

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        look = self._open[-1][1].within(tag, attributes, self._sheet)
        if look.part_of and _OPENS_NOTE.fullmatch(attributes.get("id", "")):
            for place in (-1, -2) if [t for t, _ in self._open[-2:]] == ["div", "p"] else ():
                name, outer = self._open[place]
                self._open[place] = name, outer._replace(part_of=look.part_of)
        self._open.append((tag, look))
        if self._terms:
            self._terms[-1].append(len(self.shown))
        if self._terms or tag == "math":
            self._terms.append([])
        self._never_shown += tag in _NEVER_SHOWN
        self._write("\n\n" if tag in _BLOCK_TAGS else {"br": "\n", "td": " ", "th": " "}.get(tag))

    def end(self, tag: str) -> None:
        self._write("\n\n" if tag in _BLOCK_TAGS else None)
        self._never_shown -= tag in _NEVER_SHOWN
        self._open.pop()
        if self._terms and (starts := self._terms.pop()):
            ends = [*starts[1:], len(self.shown)]
            parts = ["".join(self.shown[a:b]).strip() for a, b in zip(starts, ends, strict=True)]
            self.shown[starts[0] :] = [on_one_line(tag, parts)]
        if tag == "style":
            self._sheet.add("".join(self._style_text))
            self._style_text.clear()

    def data(self, text: str) -> None:
        tag, look = self._open[-1]
        if tag == "style":
            self._style_text.append(text)
        self._write(text if look.keeps_lines else _SPACES.sub(" ", text))

    def close(self) -> None:
        """Do nothing. The parser needs this method."""

    def _write(self, text: str | None) -> None:
        if not text or self._never_shown:
            return
        if aside := self._open[-1][1].aside:
            if aside is not self._last_aside:
                self.unread.append((aside, []))
            self.unread[-1][1].append(text)
            # Between two words that are read, even a white space is a space.
            has_space = aside is Aside.STRUCK_OUT and text != text.strip()
            text = " " if text.isspace() or has_space else ""
        self._last_aside = aside
        self.shown.append(text)
