"""Figures from run folders, for print: no mark is told from another by colour alone."""

import copy
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aes_lightning.core.essay import ONLY_PROMPT
from aes_lightning.core.results import Prediction
from aes_lightning.core.rubric import ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.evaluation.table.grouping import Named, distinguishing_suffixes, join_words
from aes_lightning.evaluation.table.rows import CROSS_VALIDATED, split_of
from aes_lightning.experiments.run_folder import (
    CURVES,
    LENGTH,
    LENGTH_BY_PROMPT,
    NO_TEXT_PREDICTIONS,
    PREDICTIONS,
    PROJECTION,
    Run,
    read_header,
    read_predictions,
    read_values,
)
from aes_lightning.files import fingerprint, replacing
from aes_lightning.metrics import qwk
from aes_lightning.text.phrases import listed, natural_order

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

# In the confusion matrices. More prompts are pooled, and more scores get a colour bar.
_MOST_PANELS = 9
_MOST_LABELS = 13
# In the plot of essay vectors.
_MOST_POINTS_IN_GROUP = 100

_Place = tuple[tuple[str, ...], int, int]
_Measure = Callable[[pd.DataFrame], float]


def figures_of(runs: Sequence[Run], prompt: str | None) -> Iterator[tuple[str, Figure]]:
    """Yield every figure that these runs allow, with the name for its file."""
    for varied in (FRACTION, SIZE):
        groups = series_of([run for run in runs if run.has_results], varied)
        for number, lines in enumerate(groups, start=1):
            name = f"{varied.name}-{number}" if len(groups) > 1 else varied.name
            yield name, plot_trend(varied, lines)
    folders = Counter(run.folder.resolve().name for run in runs)
    for run in runs:
        name = run.folder.resolve().name
        if folders[name] > 1:
            name += f"-{run.id[:8]}"
        drawn = {"epochs": plot_epochs(run)}
        if run.has_results:
            drawn |= {"confusion": plot_confusion(run), "pca": plot_essay_vectors(run, prompt)}
        yield from ((f"{name}-{kind}", figure) for kind, figure in drawn.items() if figure)


# The figures of one run


def plot_epochs(run: Run) -> Figure | None:
    """Draw loss and QWK by epoch, if the run had epochs."""
    if "epoch" not in read_header(run.folder / CURVES):
        return None
    curves = _read_frame(
        run.folder / CURVES, ["phase"], ["epoch", "train/loss", "dev/loss", "dev/qwk"]
    )
    figure, (loss, kappa) = figure_with_panels(_title_of(run), columns=2)
    # Each phase has a loss of its own, and starts from the best weights: no line joins the two.
    for phase, rows in curves.groupby("phase", sort=False):
        loss.plot(rows["epoch"], rows["train/loss"], label="Training", **line_style(0))
        loss.plot(rows["epoch"], rows["dev/loss"], label="Dev", **line_style(1))
        kappa.plot(rows["epoch"], rows["dev/qwk"], **line_style(1))
        best = rows.dropna().sort_values(["dev/qwk", "dev/loss"], ascending=[False, True])[:1]
        kappa.plot(best["epoch"], best["dev/qwk"], "ko", ms=11, mfc="none", label="Best on dev")
        if phase == "rl":
            for axes in (loss, kappa):
                axes.axvline(
                    rows["epoch"].min() - 0.5, color=GREY, linestyle=":", label="Switch to RL"
                )
    loss.set_ylabel("Loss")
    kappa.set_ylabel("Dev QWK, mean over prompts" if len(run.prompts) > 1 else "Dev QWK")
    for axes in (loss, kappa):
        axes.set_xlabel("Epoch")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    legend_below(figure)
    return figure


def plot_confusion(run: Run) -> Figure:
    """Draw the human scores against the model's, for each prompt."""
    part = "test" if run.scores_test else "dev"
    rows = _main_scores(run.folder / PREDICTIONS, part)
    prompts = sorted(set(rows["prompt"]), key=natural_order)
    if len(prompts) > _MOST_PANELS:
        groups = {f"{len(prompts)} prompts, pooled ": rows}
    elif len(prompts) > 1:
        groups = {f"Prompt {prompt[:16]}, ": rows[rows["prompt"] == prompt] for prompt in prompts}
    else:
        groups = {"": rows}
    columns = 2 if len(groups) == 4 else min(len(groups), 3)
    figure, panels = figure_with_panels(
        f"{_title_of(run)}: {part} essays",
        columns,
        math.ceil(len(groups) / columns),
        height=min(3.8, 7 / columns),
    )
    for axes, (name, its_rows) in zip(panels, groups.items(), strict=False):
        _draw_matrix(axes, its_rows, run.scale.step if run.scale else _least_gap(rows))
        kappa = qwk(its_rows["human"].to_numpy(), its_rows["score"].to_numpy())
        axes.set_title(f"{name}QWK {'undefined' if math.isnan(kappa) else f'{kappa:.3f}'}")
    for axes in panels[len(groups) :]:
        axes.remove()
    return figure


def plot_essay_vectors(run: Run, prompt: str | None) -> Figure | None:
    """Draw the essay vectors' first two principal components.

    The second panel shows `prompt` or, if the run lacks it, the one with the most different scores.
    """
    if not (run.folder / PROJECTION).exists() or run.scale is None:
        return None
    rows = _read_frame(
        run.folder / PROJECTION, ["prompt"], ["human", "x", "y", "prompt_x", "prompt_y"]
    )
    variety = rows.groupby("prompt", sort=False)["human"].nunique()
    chosen = prompt if prompt in variety else variety.idxmax()
    figure, (left, right) = figure_with_panels(_title_of(run), columns=2, height=3.3)
    _draw_best_and_worst(left, rows, run.scale)
    _draw_by_score(right, rows[rows["prompt"] == chosen])
    right.set_title(f"Prompt {chosen}, by score" if len(variety) > 1 else "By score")
    for axes in (left, right):
        axes.set(xlabel="First component", ylabel="Second component")
    return figure


def _title_of(run: Run) -> str:
    model = f"{run.model} {run.variant}".strip()
    tested = "cross-validated" if split_of(run) == CROSS_VALIDATED else f"fold {run.fold}"
    return f"{model} on {run.dataset}{_on_prompts(run.prompts)}, {tested}"


def _least_gap(rows: pd.DataFrame) -> float:
    return float(min(np.diff(np.unique(rows[["human", "score"]])), default=1))


def _draw_matrix(axes: Axes, rows: pd.DataFrame, step: float) -> None:
    both = rows[["human", "score"]].to_numpy().T
    places = np.round((both - both.min()) / step).astype(int)
    size = places.max() + 1
    counts = np.zeros((size, size), dtype=int)
    np.add.at(counts, tuple(places), 1)
    image = axes.imshow(counts, cmap="Blues", origin="lower", vmin=0)
    if size <= _MOST_LABELS:
        for human, system in np.argwhere(counts):
            count = counts[human, system]
            ink = "white" if count > 0.6 * counts.max() else "black"
            axes.text(system, human, str(count), color=ink, ha="center", va="center", size=7)
    else:
        axes.figure.colorbar(image, ax=axes, label="Essays", shrink=0.8)
    ticks = range(0, size, math.ceil(size / _MOST_LABELS))
    labels = [f"{both.min() + tick * step:g}" for tick in ticks]
    axes.set_xticks(ticks, labels, size=7)
    axes.set_yticks(ticks, labels, size=7)
    axes.set(xlabel="Model's score", ylabel="Human score")
    axes.spines[:].set_visible(True)


def _draw_best_and_worst(axes: Axes, rows: pd.DataFrame, scale: ScoreScale) -> None:
    """Draw Nguyen and Dery's Figure 2: above 8 and below 1 of 12, or as far along any scale."""
    high, low = scale.from_unit([8 / 12, 1 / 12]).round(6)
    groups = {f"Above {high:.3g}": rows["human"] > high, f"Below {low:.3g}": rows["human"] < low}
    for number, (name, members) in enumerate(groups.items()):
        drawn = rows[members].sample(min(members.sum(), _MOST_POINTS_IN_GROUP), random_state=0)
        # Where the two groups are of different prompts, that is what the picture separates.
        prompts = sorted(set(drawn["prompt"]), key=natural_order)
        noun = "prompts" if len(prompts) > 1 else "prompt"
        source = f" of {noun} {listed((p[:10] for p in prompts), 4)}"
        says_source = prompts and rows["prompt"].nunique() > 1
        label = f"{name}: {len(drawn)}{source if says_source else ''}"
        marks: dict[str, Any] = line_style(number) | {
            "linestyle": "none",
            "mfc": "none" if number else None,
        }
        axes.plot(drawn["x"], drawn["y"], label=label, **marks)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2))
    axes.set_title("The highest and lowest scores")


def _draw_by_score(axes: Axes, rows: pd.DataFrame) -> None:
    # Viridis changes evenly in lightness, so it keeps its order in grey.
    points = axes.scatter(
        rows["prompt_x"],
        rows["prompt_y"],
        14,
        rows["human"],
        cmap="viridis_r",
        edgecolors="black",
        linewidths=0.2,
    )
    ticks = MaxNLocator(6, integer=bool((rows["human"] % 1 == 0).all()))
    axes.figure.colorbar(points, ax=axes, label="Human score", ticks=ticks)


# Loss and QWK against a setting, from runs that differ in that setting alone


@dataclass(frozen=True)
class Varied:
    """A setting that goes along the x axis."""

    name: str
    axis_label: str
    take: Callable[[dict[str, Any]], tuple[float | None, str]]
    """A function that pops it from a run's settings, with any remark for the line's label."""
    overrides: str
    """A pattern for the keys that are left out of a line's label."""


@dataclass(frozen=True)
class Series:
    """One line of a figure."""

    label: str
    points: dict[float, list[Run]]
    """The runs at each value, in rising order. All have the same prompts, folds and seeds."""

    @property
    def runs(self) -> list[Run]:
        return [run for runs in self.points.values() for run in runs]


def _take_fraction(settings: dict[str, Any]) -> tuple[float | None, str]:
    return settings.pop("train_fraction", None), ""


def _take_size(settings: dict[str, Any]) -> tuple[float | None, str]:
    embedding = settings.get("embedding") or {}
    size = embedding.pop("size", None)
    # Vectors of another size come from another file, or have another name.
    embedding.pop("content", None)
    if "model" in embedding:
        embedding["model"] = embedding["model"].removesuffix(str(size))
    return size, "(trained vectors)" if embedding.get("trainable") else "(fixed vectors)"


FRACTION = Varied("train-fraction", "Share of training essays", _take_fraction, "train_fraction")
SIZE = Varied("vector-size", "Word vector size", _take_size, r"embedding\.(size|trainable)")


def series_of(runs: Sequence[Run], varied: Varied) -> list[list[Series]]:
    """Group runs into each figure's lines, which share their data, prompts, folds and seeds."""
    groups: dict[str, dict[float, dict[_Place, Run]]] = defaultdict(lambda: defaultdict(dict))
    named: dict[str, Named] = {}
    # A run that scored test takes the place of its twin that did not.
    for run in sorted(runs, key=lambda run: (run.scores_test, -len(run.variant))):
        settings = copy.deepcopy(run.settings)
        settings.pop("score_test", None)
        value, remark = varied.take(settings)
        if value is not None:
            key = fingerprint([run.data, run.split, settings, len(run.prompts) > 1 and run.prompts])
            groups[key][value][tuple(run.prompts), run.fold, run.seed] = run
            variant = re.sub(rf"(?<!\S)(score_test|{varied.overrides})=\S*", "", run.variant)
            named[key] = Named(
                join_words(run.model, *variant.split(" "), remark), settings, key[:8]
            )

    figures: dict[str, dict[str, dict[float, list[Run]]]] = defaultdict(dict)
    for key, by_value in groups.items():
        places = sorted(set.intersection(*map(set, by_value.values())))
        if len(by_value) > 1 and places:
            points = {x: [by_value[x][place] for place in places] for x in sorted(by_value)}
            run = next(iter(points.values()))[0]
            figure = fingerprint([run.data, split_of(run), run.settings.get("dataset"), places])
            figures[figure][key] = points
    return [_labelled(lines, named) for _, lines in sorted(figures.items())]


def plot_trend(varied: Varied, lines: Sequence[Series]) -> Figure:
    """Draw the lines. Use test only if every run scored it, so that all have the same essays."""
    runs = [run for line in lines for run in line.runs]
    part = "test" if all(run.scores_test for run in runs) else "dev"
    prompts = list({prompt: None for run in runs for prompt in run.prompts})
    measures: dict[str, _Measure] = {
        "Mean squared error": _squared_error,
        "QWK, mean over prompts" if len(prompts) > 1 else "QWK": _mean_qwk,
    }
    if is_pooled := _all_have(runs, NO_TEXT_PREDICTIONS):
        measures["Pooled QWK"] = _pooled_qwk
    count = len(next(iter(lines[0].points.values())))
    title = f"{runs[0].dataset}{_on_prompts(prompts)}: {part} essays"
    if count > 1:
        title += f", mean of {count} runs"
    figure, panels = figure_with_panels(title, len(measures), height=2.5)
    drawn = dict(zip(panels, measures.values(), strict=True))

    for number, line in enumerate(lines):
        _draw(drawn, line.points, PREDICTIONS, part, label=line.label, **line_style(number))
    every_point = dict(
        sorted({x: of_x for line in lines for x, of_x in line.points.items()}.items())
    )
    length = LENGTH_BY_PROMPT if _all_have(runs, LENGTH_BY_PROMPT) else LENGTH
    if _all_have(runs, length):
        _draw(drawn, every_point, length, part, label="Word count", c=GREY, ls=":", lw=1.8)
    if is_pooled:
        # Within a prompt its QWK is zero, which would only squeeze the other panels.
        pooled = {panels[-1]: _pooled_qwk}
        _draw(pooled, every_point, NO_TEXT_PREDICTIONS, part, label="No text", c=GREY, lw=0.8)
    gaps = [right - left for left, right in pairwise(sorted(every_point))]
    has_room_for_labels = 5 * min(gaps) >= sum(gaps)
    for axes, name in zip(panels, measures, strict=True):
        axes.set(xlabel=varied.axis_label, ylabel=name)
        if has_room_for_labels:
            axes.set_xticks(list(every_point), [f"{x:g}" for x in every_point])
    legend_below(figure)
    return figure


def _labelled(lines: dict[str, dict[float, list[Run]]], named: dict[str, Named]) -> list[Series]:
    additions = distinguishing_suffixes([named[key] for key in lines])
    series = [
        Series(join_words(named[key].name, more), points)
        for (key, points), more in zip(lines.items(), additions, strict=True)
    ]
    return sorted(series, key=lambda line: line.label)


def _draw(
    panels: Mapping[Axes, _Measure],
    points: dict[float, list[Run]],
    file: str,
    part: str,
    **look: Any,
) -> None:
    scores = [[_main_scores(run.folder / file, part) for run in runs] for runs in points.values()]
    for axes, measure in panels.items():
        axes.plot(list(points), [_mean(list(map(measure, of_x))) for of_x in scores], **look)


def _all_have(runs: Sequence[Run], file: str) -> bool:
    return all((run.folder / file).exists() for run in runs)


def _squared_error(rows: pd.DataFrame) -> float:
    """Compute the error in points, whatever the head's loss was, so that models compare."""
    return float(((rows["raw"] - rows["human"]) ** 2).mean())


def _pooled_qwk(rows: pd.DataFrame) -> float:
    return qwk(rows["human"].to_numpy(), rows["score"].to_numpy())


def _mean_qwk(rows: pd.DataFrame) -> float:
    return _mean([_pooled_qwk(of) for _, of in rows.groupby("prompt") if of["human"].nunique() > 1])


def _mean(values: Sequence[float]) -> float:
    """Average the values that are not NaN."""
    return float(pd.Series(values, dtype=np.float64).mean())


# What all figures share


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]):
        yield


def figure_with_panels(
    title: str, columns: int, rows: int = 1, height: float = 2.9
) -> tuple[Figure, list[Axes]]:
    """Make a figure as wide as a page, or as a column for one panel.

    `height` is each row's, in inches.
    """
    figure = Figure(figsize=(7 if columns > 1 else 4.2, 0.3 + height * rows), layout="constrained")
    figure.suptitle(title, wrap=True)
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def line_style(number: int) -> dict[str, Any]:
    """Return the keywords of `plot` for one of several series."""
    return {
        "color": _COLOURS[number % len(_COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": _DASHES[number % len(_DASHES)],
    }


def legend_below(figure: Figure) -> None:
    """Add a legend with one entry for each label, whichever panels have it."""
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


def file_names(name: str) -> list[str]:
    return [f"{name}.{form}" for form in _METADATA]


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    """Save a figure as PNG and as SVG."""
    for file, (form, metadata) in zip(file_names(name), _METADATA.items(), strict=True):
        with replacing(folder / file) as scratch:
            figure.savefig(scratch, format=form, metadata=metadata)


def _main_scores(path: Path, part: str) -> pd.DataFrame:
    """Read the main scores of the scored essays in one part of the split."""
    rows = pd.DataFrame(read_predictions(path), columns=Prediction._fields)
    rows = rows[["split", "trait", "prompt", "human", "raw", "score"]]
    main = rows.groupby("prompt")["trait"].transform("first")
    rows = rows[(rows["trait"] == main) & (rows["split"] == part)].dropna()
    if rows.empty:
        raise InputError(f"{path} has no scored {part} essays.")
    return rows


def _on_prompts(prompts: Sequence[str]) -> str:
    """Name the prompts for a title, as in ", prompt 4"."""
    if list(prompts) == [ONLY_PROMPT]:
        return ""
    return f", prompt {prompts[0]}" if len(prompts) == 1 else f", {len(prompts)} prompts"


def _read_frame(path: Path, texts: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
    rows = list(read_values(path, [*texts, *numbers], numbers))
    if not rows:
        raise InputError(f"{path} has a header and no rows.")
    return pd.DataFrame(rows, columns=[*texts, *numbers])
