"""How every figure looks, and how it is written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aes_lightning.files import replacing

GREY = "#666666"
# Okabe and Ito's, which the colour-blind can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7")
_MARKERS = "os^Dv<>P"
_DASHES = ("-", "--", "-.")
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.2,
    "savefig.dpi": 200,
    # A prompt's name may have dollar signs.
    "text.parse_math": False,
    # With no random ids and no date, the same runs give the same file.
    "svg.hashsalt": "plot",
}
_METADATA: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]):
        yield


def panels(
    title: str, columns: int, rows: int = 1, height: float = 2.9
) -> tuple[Figure, list[Axes]]:
    """As wide as a page's text, or a column's for one panel. `height` is each row's, in inches."""
    figure = Figure(figsize=(7 if columns > 1 else 4.2, 0.3 + height * rows), layout="constrained")
    figure.suptitle(title, wrap=True)
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def line(number: int) -> dict[str, Any]:
    """The keywords of `plot` for one of several series."""
    return {
        "color": _COLOURS[number % len(_COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": _DASHES[number % len(_DASHES)],
    }


def legend_below(figure: Figure) -> None:
    """One entry for each label, whichever panels have it."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    columns = max(1, min(4, int(14 * figure.get_figwidth()) // (8 + max(map(len, entries)))))
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, handlelength=3
    )
    figure.set_figheight(figure.get_figheight() + 0.18 * (len(entries) // columns))


def save(figure: Figure, folder: Path, name: str) -> Iterator[Path]:
    for form, metadata in _METADATA.items():
        with replacing(path := folder / f"{name}.{form}") as scratch:
            figure.savefig(scratch, format=form, metadata=metadata)
        yield path
