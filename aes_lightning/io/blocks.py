"""A file's paragraphs and tables, for a reader that needs their layout and not only their words."""

from collections.abc import Iterable
from typing import NamedTuple

from aes_lightning.io.limits import check_grid_size

BULLET = "• "


class Paragraph(NamedTuple):
    text: str
    """It begins with `BULLET` if it is an item of a list."""
    is_heading: bool = False


class Grid(NamedTuple):
    rows: list[list[str]]
    """A merged cell's text is in each place that it covers."""


Block = Paragraph | Grid


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def grid_of(rows: Iterable[Iterable[Cell]], name: str) -> Grid:
    """Lay out cells as HTML does: each in the next place that no merged cell covers."""
    table = list(rows)
    placed: list[dict[int, str]] = [{} for _ in table]
    size = 0
    for number, cells in enumerate(table):
        column = 0
        for cell in cells:
            while column in placed[number]:
                column += 1
            covered = placed[number : number + max(cell.rows, 1)]
            check_grid_size(size := size + len(covered) * max(cell.columns, 1), name)
            for row in covered:
                row.update(dict.fromkeys(range(column, column + max(cell.columns, 1)), cell.text))
    return Grid([[row.get(c, "") for c in range(max(row, default=-1) + 1)] for row in placed])


def text_of(blocks: Iterable[Block]) -> str:
    """Give the text of a cell's content, with a line for each paragraph or row."""
    return "\n".join(
        block.text if isinstance(block, Paragraph) else "\n".join(map(" ".join, block.rows))
        for block in blocks
    )
