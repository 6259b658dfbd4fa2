"""HTML: a page's paragraphs and tables."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from aes_lightning.io.blocks import BULLET, Block, Cell, Paragraph, grid_of
from aes_lightning.io.documents import markup_of
from aes_lightning.io.input_file import InputFile
from aes_lightning.text.prose.markup import read_html

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_ROWS = etree.XPath("tr | thead/tr | tbody/tr | tfoot/tr")


def read_blocks(file: InputFile) -> list[Block]:
    page = etree.fromstring(markup_of(file).encode(), etree.HTMLParser(encoding="utf-8"))
    if page is None or (body := page.find("body")) is None:
        return []
    for item in body.iter("li"):
        first = item[0] if len(item) and not (item.text or "").strip() else item
        first.text = BULLET + (first.text or "").lstrip()
    return list(_blocks(body, file.name))


def _blocks(element: Any, name: str) -> Iterator[Block]:
    if element.tag == "table" and len(rows := _ROWS(element)) > 1 and not _is_frame(element):
        yield from (Paragraph(_text(caption), True) for caption in element.findall("caption"))
        yield grid_of((list(_cells(row)) for row in rows), name)
    elif next(element.iterdescendants("table", *_HEADINGS), None) is None:
        yield from (
            Paragraph(line, element.tag in _HEADINGS) for line in _text(element).split("\n")
        )
    else:
        yield Paragraph(element.text or "")
        for child in element:
            if isinstance(child.tag, str):
                yield from _blocks(child, name)
            yield Paragraph(child.tail or "")


def _is_frame(table: Any) -> bool:
    """Say whether a table only lays out the page around another."""
    return any(len(_ROWS(inner)) > 1 for inner in table.iterdescendants("table"))


def _cells(row: Any) -> Iterator[Cell]:
    for cell in row.iterchildren("td", "th"):
        if (inner := cell.find(".//tr")) is not None:
            yield from _cells(inner)
        else:
            spans = (cell.get(span, "").strip() for span in ("colspan", "rowspan"))
            yield Cell(_text(cell), *(int(span) if span.isdecimal() else 1 for span in spans))


def _text(element: Any) -> str:
    markup = etree.tostring(element, encoding="unicode", method="html", with_tail=False)
    return read_html(markup)[0].replace("\n\n", "\n")
