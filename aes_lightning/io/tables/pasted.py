"""Plain text that may hold tables: cells pasted with tabs between them, or Markdown."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from aes_lightning.io.blocks import BULLET, Block, Grid, Paragraph

_ITEM = re.compile(r"^ *(?:[•◦▪●○■·\uf0b7\uf0a7][ \t]*|[-*+\u2013][ \t]+(?=\S)|o\t)", re.MULTILINE)
_NUMBERED_ITEM = re.compile(r"^( *\d+[.)])\t(?=[^\t\n]*$)", re.MULTILINE)
_EMPHASIS = re.compile(r"\*\*|(?<![\w_])__(?=[^\W_])|(?<=[^\W_])__(?![\w_])")
_HEADING = re.compile(r" *(?:#{1,6} +(.+)|\*\*([^*]+)\*\*:? *)")
_RULE = re.compile(r"[ |:+=-]*[-=]{2}[ |:+=-]*")
_BAR = re.compile(r"(?<!\\)\|")
# A spreadsheet wraps a cell in quotes if it has several lines. Word wraps none.
_QUOTED_CELL = re.compile(r'(?:^|(?<=\t))"(?:[^"\t]|"")*+"(?=\t|$)', re.MULTILINE)
_LINE_IN_CELL = "\v"
_MOST_TABS = 15


def blocks_in_text(text: str) -> list[Block]:
    """Find the tables, headings and items of lists in plain text."""
    text = re.sub(r"\r\n?|\f", "\n", text)
    if "\t" in text:
        text = _QUOTED_CELL.sub(_unquoted, text)
    text = re.sub("([•\uf0b7])\t", r"\1 ", _NUMBERED_ITEM.sub(r"\1 ", text))
    lines = [line for line in text.split("\n") if not _RULE.fullmatch(line[:500])]
    blocks: list[Block] = []
    for has_bars, run in groupby(lines, key=lambda line: "|" in line and "\t" not in line):
        group = list(run)
        if has_bars and len(group) > 1:
            blocks.append(Grid(list(map(_barred_cells, group))))
        else:
            blocks += _tabbed([line for line in group if line.strip()])
    return blocks


def _unquoted(cell: re.Match[str]) -> str:
    return next(csv.reader([cell[0].replace("\n", _LINE_IN_CELL)]))[0]


def _plain(text: str) -> str:
    return _EMPHASIS.sub("", _ITEM.sub(BULLET, text.replace(_LINE_IN_CELL, "\n")))


def _paragraph(line: str) -> Paragraph:
    heading = _HEADING.fullmatch(line)
    return Paragraph(_plain(heading[1] or heading[2] if heading else line.lstrip()), bool(heading))


def _barred_cells(line: str) -> list[str]:
    cells = _BAR.split(line.strip().removeprefix("|"))
    return [_plain(re.sub(r"<br */?>", "\n", cell).replace("\\|", "|")) for cell in cells]


def _tabbed(lines: Sequence[str]) -> Iterator[Block]:
    """Read the lines from the first that has several cells to the last as one table."""
    # Tabs at the start of a line may only indent it.
    if sum("\t" in _plain(line.lstrip("\t")) for line in lines) < 2:
        yield from map(_paragraph, lines)
        return
    tabbed = [number for number, line in enumerate(lines) if "\t" in line]
    start, end = tabbed[0], tabbed[-1] + 1
    while end < len(lines) and _ITEM.match(lines[end]):
        end += 1
    yield from map(_paragraph, lines[:start])
    yield Grid([list(map(_plain, row.split("\t"))) for row in _rows(lines[start:end])])
    yield from map(_paragraph, lines[end:])


def _rows(lines: Sequence[str]) -> list[str]:
    """Put together the rows that a cell of several paragraphs has broken."""
    tabs = [line.count("\t") for line in lines]
    widest = max(tabs)
    rows = _joined(lines, widest)
    if tabs.count(widest) > 1 and widest > 1:
        return rows
    # Every row may be broken, and then the width is the one that leaves no line over.
    for width in range(widest + 1, _MOST_TABS):
        wider = _joined(lines, width)
        is_even = len(wider) > 1 and all(row.count("\t") == width for row in wider)
        if is_even and (widest > 1 or len(tabs) > 2 * tabs.count(1)):
            return wider
    return rows


def _joined(lines: Sequence[str], width: int) -> list[str]:
    rows: list[str] = []
    start = 0
    while start < len(lines):
        end, tabs = start + 1, lines[start].count("\t")
        while 0 < tabs < width and end < min(len(lines), start + 100):
            tabs += lines[end].count("\t")
            end += 1
        end = end if tabs == width else start + 1
        row = "\n".join(lines[start:end])
        if rows and "\t" not in row and _goes_on(rows[-1], row):
            rows[-1] += f"\n{row}"
        else:
            rows.append(row)
        start = end
    return rows


def _goes_on(row: str, line: str) -> bool:
    """Say whether a line with no tab is the rest of the row's last cell, and not a title."""
    is_prose = line.rstrip().endswith(".") or line[0].islower() or len(line.split()) > 6
    is_points = re.match(r"\(?\d[\d\W]*(?:$|p[a-z]+\W*$)", line)
    return "\t" in row and bool(is_prose or is_points or _ITEM.match(line))
