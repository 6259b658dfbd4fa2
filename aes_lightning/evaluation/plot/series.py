"""Runs that differ in one setting alone, as the points of a line."""

import copy
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from aes_lightning.evaluation.table.labels import Named, joined, telling_apart
from aes_lightning.evaluation.table.rows import split_of
from aes_lightning.experiments.run_folder import Run
from aes_lightning.files import fingerprint

_Place = tuple[tuple[str, ...], int, int]


@dataclass(frozen=True)
class Varied:
    name: str
    axis_label: str
    take: Callable[[dict[str, Any]], tuple[float | None, str]]
    """Remove it from a run's settings, and give its value and any remark for the line's label."""
    overrides: str
    """A pattern for the keys that are left out of a line's label."""


@dataclass(frozen=True)
class Series:
    label: str
    points: dict[float, list[Run]]
    """In rising order. Each has runs of the same prompts, folds and seeds."""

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
    """The lines of each figure. A figure's lines share their data, prompts, folds and seeds."""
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
            named[key] = Named(joined(run.model, *variant.split(" "), remark), settings, key[:8])

    figures: dict[str, dict[str, dict[float, list[Run]]]] = defaultdict(dict)
    for key, by_value in groups.items():
        places = sorted(set.intersection(*map(set, by_value.values())))
        if len(by_value) > 1 and places:
            points = {x: [by_value[x][place] for place in places] for x in sorted(by_value)}
            run = next(iter(points.values()))[0]
            figure = fingerprint([run.data, split_of(run), run.settings.get("dataset"), places])
            figures[figure][key] = points
    return [_labelled(lines, named) for _, lines in sorted(figures.items())]


def _labelled(lines: dict[str, dict[float, list[Run]]], named: dict[str, Named]) -> list[Series]:
    additions = telling_apart([named[key] for key in lines])
    series = [
        Series(joined(named[key].name, more), points)
        for (key, points), more in zip(lines.items(), additions, strict=True)
    ]
    return sorted(series, key=lambda line: line.label)
