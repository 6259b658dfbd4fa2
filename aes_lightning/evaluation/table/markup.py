"""Headings, grids and paragraphs of plain text, as Markdown or LaTeX."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Grid(NamedTuple):
    """The first row is the header. The first `labels` columns are text, and the rest figures."""

    rows: Sequence[Sequence[str]]
    labels: int


class Markup(NamedTuple):
    heading: Callable[[str], str]
    grid: Callable[[Grid], str]
    paragraph: Callable[[str], str]


# An underscore inside a word and a lone pair of brackets mean nothing, and are left bare so that
# a label can be copied from the terminal.
_MARKDOWN_SIGNS = re.compile(r"[\\`*|~$#&]|<(?! )|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])")
_LATEX_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # After a row's end these would be read as its options.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
    }
)


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)


def _markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX_SIGNS))


def _markdown_grid(grid: Grid) -> str:
    rows = [list(map(_markdown, row)) for row in grid.rows]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    # Flush left, so that the decimal points line up whatever follows a figure.
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _latex_grid(grid: Grid) -> str:
    header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in grid.rows)
    columns = "l" * grid.labels + "c" * (len(grid.rows[0]) - grid.labels)
    start = rf"\noindent\begin{{tabular}}{{{columns}}}"
    return "\n".join([start, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"])


MARKDOWN = Markup(lambda text: f"## {_markdown(text)}", _markdown_grid, _markdown)
LATEX = Markup(lambda text: rf"\subsection*{{{_latex(text)}}}", _latex_grid, _latex)
