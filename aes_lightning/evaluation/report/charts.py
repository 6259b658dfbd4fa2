"""The report's charts, as SVG images to embed. Of the user's text, only grades are in them."""

import base64
import io

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from aes_lightning.evaluation.report.figures import Confusion
from aes_lightning.evaluation.report.pass_fail import PassFail
from aes_lightning.evaluation.report.ratings import Section

# They differ in lightness too, for print in grey.
_HUMAN, _SYSTEM, _INK = "#a9b4c2", "#1f5fa8", "#4a5565"
_LENGTH_BANDS = 8


def distributions(confusion: Confusion) -> str:
    axes = _axes("Score", "Essays")
    places = np.arange(len(confusion.labels))
    axes.bar(places - 0.2, confusion.counts.sum(axis=1), 0.4, color=_HUMAN, label="Human")
    axes.bar(places + 0.2, confusion.counts.sum(axis=0), 0.4, color=_SYSTEM, label="System")
    stride = 2 if sum(map(len, confusion.labels)) > 40 else 1
    axes.set_xticks(places[::stride], confusion.labels[::stride], parse_math=False)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return _image(axes)


def by_length(section: Section) -> str:
    """Draw mean scores in bands of equally many essays, so that more make the file no larger."""
    scores = section.scores
    known = np.flatnonzero(scores.words > 0)
    bands = np.array_split(known[np.argsort(scores.words[known], kind="stable")], _LENGTH_BANDS)
    words, human, system = (
        [column[band].mean() for band in bands]
        for column in (scores.words, scores.human, scores.raw)
    )
    axes = _axes("Words", "Mean score")
    axes.plot(words, human, "s--", color="#7b8797", label="Human", markersize=4)
    axes.plot(words, system, "o-", color=_SYSTEM, label="System", markersize=4)
    axes.locator_params(nbins=5)
    return _image(axes)


def error_by_review(passing: PassFail) -> str:
    assert passing.curve is not None
    assert passing.mark.max_error is not None
    axes, counts = _axes("Read by a person", "Wrong, of the rest"), passing.everyone
    axes.plot(*passing.curve, color=_SYSTEM)
    axes.axhline(passing.mark.max_error, color="#7b8797", linestyle="--", label="The aim")
    if counts.decided:
        point = counts.review / counts.n, counts.decided_error.value
        axes.plot(*point, "o", color=_INK, label="As it decides", clip_on=False)
    axes.set_xlim(0, 1)
    axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _image(axes)


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(5.2, 2.9)).add_axes((0.14, 0.17, 0.82, 0.72))
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(_HUMAN)
    axes.tick_params(length=0, colors=_INK, labelsize=9)
    axes.grid(axis="y", color="#e5e9ef")
    axes.set_axisbelow(True)
    axes.set_xlabel(across, color=_INK)
    axes.set_ylabel(up, color=_INK)
    return axes


def _image(axes: Axes) -> str:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=3, frameon=False, fontsize=9)
    svg = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    # With no date and no random ids, the same scores give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "report"}):
        axes.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
