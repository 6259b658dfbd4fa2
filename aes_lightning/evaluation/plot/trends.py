"""Loss and QWK against a setting, from runs that differ in that setting alone."""

import copy
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aes_lightning.evaluation.plot.figures import (
    GREY,
    figure_with_panels,
    legend_below,
    line_style,
    main_scores,
    on_prompts,
)
from aes_lightning.evaluation.table.grouping import Named, distinguishing_suffixes, join_words
from aes_lightning.evaluation.table.rows import split_of
from aes_lightning.experiments.run_folder import (
    LENGTH,
    LENGTH_BY_PROMPT,
    NO_TEXT_PREDICTIONS,
    PREDICTIONS,
    Run,
)
from aes_lightning.files import fingerprint
from aes_lightning.metrics import qwk

_Place = tuple[tuple[str, ...], int, int]

_Measure = Callable[[pd.DataFrame], float]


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
    title = f"{runs[0].dataset}{on_prompts(prompts)}: {part} essays"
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
    scores = [[main_scores(run.folder / file, part) for run in runs] for runs in points.values()]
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
