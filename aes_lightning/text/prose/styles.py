"""As much of CSS as says whether an element's text can be seen."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_USED = frozenset(
    {"background", "background-color", "color", "display", "font-size", "opacity", "visibility"}
    | {"white-space"}
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|<!--|-->", re.DOTALL)
_TINY = re.compile(r"(?:0+\.?0*|\.0+)[a-z%]*|(?:0?\.\d+|1)p[tx]")
_WHITE = re.compile(r"white|#fff|#ffffff|rgba?\(255,255,255(?:,1)?\)")
_NO_COLOUR = ("transparent", "none", "inherit", "initial")


class StyleSheet:
    """The rules whose selector is one tag, class or id. Others hide nothing."""

    def __init__(self) -> None:
        self._rules: dict[str, dict[str, str]] = {}

    def add(self, css: str) -> None:
        depth = 0
        for rule in _COMMENT.sub("", css).split("}"):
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


class ElementStyle(NamedTuple):
    """What an element passes on to those inside it."""

    removed: bool = False
    invisible: bool = False
    tiny: bool = False
    colour: str = "black"
    background: str = "white"
    keeps_lines: bool = False

    @property
    def is_hidden(self) -> bool:
        white_on_white = bool(_WHITE.fullmatch(self.colour) and _WHITE.fullmatch(self.background))
        unseen = self.removed or self.invisible or self.tiny
        return unseen or white_on_white or self.colour == "transparent"

    def within(self, tag: str, attributes: Mapping[str, str], sheet: StyleSheet) -> "ElementStyle":
        """The look of an element inside this one."""
        style = sheet.style_of(tag, attributes)
        visibility, size = style.get("visibility"), style.get("font-size")
        background = style.get("background-color", style.get("background", "none"))
        return ElementStyle(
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
        )


def _declarations(css: str) -> dict[str, str]:
    css = "".join(css.lower().split()).replace("!important", "")
    pairs = (declaration.partition(":") for declaration in css.split(";"))
    return {name: value[:40] for name, _, value in pairs if name in _USED and value}
