"""The essay vectors' first two principal components."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aes_lightning.core.scale import ScoreScale
from aes_lightning.evaluation.plot import style
from aes_lightning.evaluation.plot.columns import read_frame, title_of
from aes_lightning.experiments.run_folder import PROJECTION, Run
from aes_lightning.text.phrases import listed, natural_order

_MOST_OF_EACH = 100


def essay_vectors(run: Run, prompt: str | None) -> Figure | None:
    """With no `prompt`, or one that the run lacks, that with the most different scores."""
    if not (run.folder / PROJECTION).exists() or run.scale is None:
        return None
    rows = read_frame(
        run.folder / PROJECTION, ["prompt"], ["human", "x", "y", "prompt_x", "prompt_y"]
    )
    variety = rows.groupby("prompt", sort=False)["human"].nunique()
    chosen = prompt if prompt in variety else variety.idxmax()
    figure, (left, right) = style.panels(title_of(run), columns=2, height=3.3)
    _best_and_worst(left, rows, run.scale)
    _by_score(right, rows[rows["prompt"] == chosen])
    right.set_title(f"Prompt {chosen}, by score" if len(variety) > 1 else "By score")
    for axes in (left, right):
        axes.set(xlabel="First component", ylabel="Second component")
    return figure


def _best_and_worst(axes: Axes, rows: pd.DataFrame, scale: ScoreScale) -> None:
    """Nguyen and Dery's Figure 2: above 8 and below 1 of 12, or those shares of another scale."""
    high, low = scale.from_unit([8 / 12, 1 / 12]).round(6)
    groups = {f"Above {high:.3g}": rows["human"] > high, f"Below {low:.3g}": rows["human"] < low}
    for number, (name, members) in enumerate(groups.items()):
        drawn = rows[members].sample(min(members.sum(), _MOST_OF_EACH), random_state=0)
        # Where the two groups are of different prompts, that is what the picture separates.
        prompts = sorted(set(drawn["prompt"]), key=natural_order)
        source = f" of prompt{'s' * (len(prompts) > 1)} {listed((p[:10] for p in prompts), 4)}"
        says_source = prompts and rows["prompt"].nunique() > 1
        label = f"{name}: {len(drawn)}{source if says_source else ''}"
        marks: dict[str, Any] = style.line(number) | {
            "linestyle": "none",
            "mfc": "none" if number else None,
        }
        axes.plot(drawn["x"], drawn["y"], label=label, **marks)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2))
    axes.set_title("The highest and lowest scores")


def _by_score(axes: Axes, rows: pd.DataFrame) -> None:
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
