"""Loss and QWK against a setting."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aes_lightning.evaluation.plot import style
from aes_lightning.evaluation.plot.columns import main_scores, on_prompts
from aes_lightning.evaluation.plot.series import Series, Varied
from aes_lightning.experiments.run_folder import (
    LENGTH,
    LENGTH_BY_PROMPT,
    NO_TEXT_PREDICTIONS,
    PREDICTIONS,
    Run,
)
from aes_lightning.metrics import qwk

_Measure = Callable[[pd.DataFrame], float]


def against(varied: Varied, lines: Sequence[Series]) -> Figure:
    """On test only if every run scored it, so that all the points are of the same essays."""
    runs = [run for line in lines for run in line.runs]
    part = "test" if all(run.scores_test for run in runs) else "dev"
    prompts = list({prompt: None for run in runs for prompt in run.prompts})
    measures: dict[str, _Measure] = {
        "Mean squared error": _squared_error,
        "QWK" + ", mean over prompts" * (len(prompts) > 1): _mean_qwk,
    }
    if is_pooled := _all_have(runs, NO_TEXT_PREDICTIONS):
        measures["Pooled QWK"] = _pooled_qwk
    count = len(next(iter(lines[0].points.values())))
    title = f"{runs[0].dataset}{on_prompts(prompts)}: {part} essays"
    figure, panels = style.panels(
        title + f", mean of {count} runs" * (count > 1), len(measures), height=2.5
    )
    drawn = dict(zip(panels, measures.values(), strict=True))

    for number, line in enumerate(lines):
        _draw(drawn, line.points, PREDICTIONS, part, label=line.label, **style.line(number))
    every_point = dict(
        sorted({x: of_x for line in lines for x, of_x in line.points.items()}.items())
    )
    length = LENGTH_BY_PROMPT if _all_have(runs, LENGTH_BY_PROMPT) else LENGTH
    if _all_have(runs, length):
        _draw(drawn, every_point, length, part, label="Word count", c=style.GREY, ls=":", lw=1.8)
    if is_pooled:
        # Within a prompt its QWK is zero, which would only squeeze the other panels.
        pooled = {panels[-1]: _pooled_qwk}
        _draw(pooled, every_point, NO_TEXT_PREDICTIONS, part, label="No text", c=style.GREY, lw=0.8)
    gaps = [right - left for left, right in pairwise(sorted(every_point))]
    has_room_for_labels = 5 * min(gaps) >= sum(gaps)
    for axes, name in zip(panels, measures, strict=True):
        axes.set(xlabel=varied.axis_label, ylabel=name)
        if has_room_for_labels:
            axes.set_xticks(list(every_point), [f"{x:g}" for x in every_point])
    style.legend_below(figure)
    return figure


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
    """In points, whatever loss the head was trained on, so that models can be compared."""
    return float(((rows["raw"] - rows["human"]) ** 2).mean())


def _pooled_qwk(rows: pd.DataFrame) -> float:
    return qwk(rows["human"].to_numpy(), rows["score"].to_numpy())


def _mean_qwk(rows: pd.DataFrame) -> float:
    return _mean([_pooled_qwk(of) for _, of in rows.groupby("prompt") if of["human"].nunique() > 1])


def _mean(values: Sequence[float]) -> float:
    """Of those that are defined."""
    return float(pd.Series(values, dtype=np.float64).mean())
