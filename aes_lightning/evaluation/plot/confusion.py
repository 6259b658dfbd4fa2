"""Human scores against the model's, for each prompt."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aes_lightning.evaluation.plot import style
from aes_lightning.evaluation.plot.columns import main_scores, title_of
from aes_lightning.experiments.run_folder import PREDICTIONS, Run
from aes_lightning.metrics import qwk
from aes_lightning.text.phrases import natural_order

_MOST_PANELS = 9
_MOST_LABELS = 13


def confusion(run: Run) -> Figure:
    part = "test" if run.scores_test else "dev"
    rows = main_scores(run.folder / PREDICTIONS, part)
    prompts = sorted(set(rows["prompt"]), key=natural_order)
    if len(prompts) > _MOST_PANELS:
        groups = {f"{len(prompts)} prompts, pooled ": rows}
    else:
        groups = {
            f"Prompt {p[:16]}, " * (len(prompts) > 1): rows[rows["prompt"] == p] for p in prompts
        }
    columns = 2 if len(groups) == 4 else min(len(groups), 3)
    figure, panels = style.panels(
        f"{title_of(run)}: {part} essays",
        columns,
        math.ceil(len(groups) / columns),
        height=min(3.8, 7 / columns),
    )
    for axes, (name, its_rows) in zip(panels, groups.items(), strict=False):
        _matrix(axes, its_rows, run.scale.step if run.scale else _least_gap(rows))
        kappa = qwk(its_rows["human"].to_numpy(), its_rows["score"].to_numpy())
        axes.set_title(f"{name}QWK {'undefined' if math.isnan(kappa) else f'{kappa:.3f}'}")
    for axes in panels[len(groups) :]:
        axes.remove()
    return figure


def _least_gap(rows: pd.DataFrame) -> float:
    return float(min(np.diff(np.unique(rows[["human", "score"]])), default=1))


def _matrix(axes: Axes, rows: pd.DataFrame, step: float) -> None:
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
