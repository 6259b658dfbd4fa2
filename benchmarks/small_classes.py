"""Grade 30 or 100 essays of a class, and judge the intervals and decisions on the others.

    python benchmarks/small_classes.py DATA [--dev] [--draws N] [--cache-dir DIR] [-o FILE]

DATA has asap/, ellipse/ and more/. The model is `train`'s default. Settings are chosen on the
classes of --dev, which share no essay with the others. -o keeps a row for each draw, pass mark and
largest error. The draws are seeded, so two commits can be compared on them.
"""

import argparse
import logging
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from few_essays import dataset_of, scale_of
from numpy.typing import NDArray
from pools import POOL, ellipse_set, pool_from

from aes_lightning.core.essay import Essay
from aes_lightning.errors import InputError
from aes_lightning.intake.corpora.asap import read_asap
from aes_lightning.intake.grades import StatedScale
from aes_lightning.training.fitting import Fitted, fit
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_from

SMALLER_CLASS = 200
MAX_ERRORS = (0.02, 0.05, 0.1, 0.2)
# Each mark is the one that fails nearest to this share of the class.
FAILING = {"low": 0.15, "middle": 0.5, "high": 0.85}


def classes(data: Path, dev: bool) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Give each class's corpus, name and essays. ELLIPSE's first is the pool of few_essays.py."""
    ellipse = pool_from(ellipse_set(data / "ellipse/ellipse.csv"), 3 * POOL)
    for number in [1] if dev else [0, 2]:
        yield "ELLIPSE", str(number), pool_from(ellipse[number * POOL : (number + 1) * POOL])
    ids = set((data / f"asap/fold_0/{'dev' if dev else 'test'}_ids.txt").read_text().split())
    essays = read_asap(data / "asap/training_set_rel3.tsv").essays
    rows = [(essay.prompt, essay.text, essay.scores[0]) for essay in essays if essay.id in ids]
    for name, of_set in pd.DataFrame(rows, columns=["set", "text", "score"]).groupby("set"):
        if int(str(name)) % 2 or not dev:
            yield "ASAP", str(name), pool_from(of_set, SMALLER_CLASS)
    if dev:
        essays_of_learners = pd.read_csv(data / "more/zaebuc-english.csv")
        yield "ZAEBUC", "all", pool_from(essays_of_learners, SMALLER_CLASS)


def pass_marks(scores: NDArray) -> dict[str, float]:
    marks = np.unique(scores)[1:]
    failing = (scores < marks[:, None]).mean(1)
    return {name: marks[abs(failing - share).argmin()] for name, share in FAILING.items()}


def judged(
    fitted: Fitted, rest: Sequence[Essay], marks: dict[str, float]
) -> Iterator[dict[str, Any]]:
    human, scale = np.array([essay.scores[0] for essay in rest]), fitted.scorer.traits[0].scale
    low, high = np.array([(result.low, result.high) for result in fitted.ungraded], float).T
    intervals = {"held": np.mean((low <= human) & (human <= high)), "width": np.nanmean(high - low)}
    for (name, mark), max_error in product(marks.items(), MAX_ERRORS):
        # A mark that an inferred scale lacks is refused, which leaves every essay to a person.
        given, can_decide = np.full(len(rest), "review"), False
        if scale.low < mark and scale.holds(mark):
            rule = fitted.scorer.pass_rule(mark, max_error)
            given = np.array([rule.apply(result).decision for result in fitted.ungraded])
            can_decide = rule.obstacle is None
        decided = given != "review"
        yield intervals | {
            "mark": name,
            "max_error": max_error,
            "decided": decided.sum(),
            "wrong": ((given == "pass") != (human >= mark))[decided].sum(),
            "review": 1 - decided.mean(),
            "one_sided": not can_decide,
        }


def trials(chosen: argparse.Namespace) -> Iterator[dict[str, Any]]:
    settings = compose_settings(["model=hybrid", "protocol=cv", f"cache_dir={chosen.cache_dir}"])
    for corpus, name, pool in classes(chosen.data, chosen.dev):
        scales = {"stated": scale_of(corpus, name, pool), "inferred": StatedScale()}
        marks = pass_marks(pool["score"].to_numpy())
        # ELLIPSE has a quarter of ASAP's classes, and figures vary less with more grades.
        draws = chosen.draws * (4 if corpus == "ELLIPSE" else 1)
        for graded, count in ((30, draws), (100, draws // 3)):
            for draw, scale in product(range(count), scales):
                dataset, rest = dataset_of(pool, scales[scale], graded, draw)
                try:
                    fitted = fit(task_from(dataset, settings), settings)
                except InputError:
                    continue  # Only one score was drawn.
                about = {"corpus": corpus, "class": name, "graded": graded, "scale": scale}
                yield from (about | {"draw": draw} | row for row in judged(fitted, rest, marks))


def print_tables(rows: pd.DataFrame) -> None:
    keys = ["graded", "corpus", "scale"]
    intervals = rows.groupby(keys).agg(held=("held", "mean"), width=("width", "mean"))
    print(intervals.round(3).to_string(), end="\n\n")
    rows = rows.assign(error=rows["wrong"] / rows["decided"].clip(lower=1))
    groups = rows.groupby([*keys, "max_error", "mark"])
    decisions = groups[["error", "review", "one_sided"]].mean()
    # A draw that decides many essays counts for more here, and is likelier to be a lucky one.
    decisions.insert(1, "error_of_all", groups["wrong"].sum() / groups["decided"].sum())
    print((100 * decisions).round(1).unstack("mark").to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--draws", type=int, default=15)
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    parser.add_argument("-o", "--output", type=Path)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    found = pd.DataFrame(trials(arguments))
    if arguments.output:
        found.to_csv(arguments.output, index=False, float_format="%.4g")
    print_tables(found)
