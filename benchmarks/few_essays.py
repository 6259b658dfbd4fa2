"""Grade a few essays of a pool of 400, and judge the scorer on the rest.

    python benchmarks/few_essays.py DATA [--dev] [--draws N] [--cache-dir DIR] [-o FILE]
                                         [--methods NAME...] [--graded N...] [--corpora NAME...]

DATA has asap/training_set_rel3.tsv, ellipse/ellipse.csv and more/. It writes a row for each draw,
which `few_essays_docs.py` sums up. With --dev it takes the sets on which settings are chosen, among
them the short answers outside the pools, and by default only `hybrid`. Rows that the file already
has are not run again.
"""

import argparse
from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pools import POOL, asap_sets, ellipse_set, pool_from

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.errors import InputError
from aes_lightning.intake.corpora.asap import SCALES
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.grades import StatedScale
from aes_lightning.metrics import qwk
from aes_lightning.text.readings import READINGS
from aes_lightning.text.words import count_words
from aes_lightning.training.fitting import fit, held_out_predictions
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.task import make_task
from aes_lightning.training.ways_in import task_from

RESULTS = Path(__file__).with_name("results") / "few-essays.csv"
NOT_STATED = "no detector, scale not stated"
_BY_FREQUENCY = "encoder.parts.ngrams.presence=false"
_WITHOUT = f"model=hybrid {_BY_FREQUENCY} encoder.parts.frozen.detector=null"
# Each method's overrides, and the numbers of graded essays that it is tried with.
METHODS = {
    "hybrid": ("model=hybrid protocol=cv", (10, 20, 30, 50, 100, 200)),
    "no detector": (f"{_WITHOUT} protocol=cv", (10, 20, 30, 50, 100, 200)),
    NOT_STATED: (f"{_WITHOUT} protocol=cv", (30, 100)),
    "no detector, no prior": (f"{_WITHOUT} protocol=cv prior=none", (30, 100)),
    "ridge": ("model=ridge protocol=cv", (30, 100)),
    "length": ("model=length protocol=cv", (30, 100)),
    "no detector, holdout": (_WITHOUT, (30, 100)),
    "no presence": (f"model=hybrid protocol=cv {_BY_FREQUENCY}", (30, 100)),
}
# Enough to grade 100 and judge on the rest.
_FEWEST_FOR_DEV = 140
read = cache(READINGS["prose"])


def pools(data: Path, dev: bool) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for name, essays in asap_sets(data / "asap/training_set_rel3.tsv").items():
        if int(name) % 2 or not dev:
            yield "ASAP", name, pool_from(essays)
    if dev:
        yield "ZAEBUC", "all", pool_from(pd.read_csv(data / "more/zaebuc-english.csv"))
        # They are as short as answers, but are graded on their language.
        letters = pd.read_csv(data / "more/german.csv")
        yield "short letters", "all", pool_from(letters[letters["text"].map(count_words) < 75])
    else:
        yield "ELLIPSE", "all", pool_from(ellipse_set(data / "ellipse/ellipse.csv"))
    for question, answers in pd.read_csv(data / "more/short-answers.csv").groupby("prompt"):
        outside = pool_from(answers, len(answers))[POOL:].reset_index(drop=True)
        if not dev:
            yield "short answers", str(question), pool_from(answers)
        elif len(outside) >= _FEWEST_FOR_DEV:
            yield "short answers", str(question), outside


def scale_of(corpus: str, name: str, pool: pd.DataFrame) -> StatedScale:
    """Give the rubric's scale, which whoever grades the essays knows."""
    if corpus == "ASAP":
        return StatedScale(*astuple(SCALES[name]))
    if corpus == "ELLIPSE":
        return StatedScale(1, 5, 0.5)
    return StatedScale(float(pool["score"].min()), float(pool["score"].max()), 1)


def dataset_of(
    pool: pd.DataFrame, scale: StatedScale, graded: int, draw: int
) -> tuple[Dataset, list[Essay]]:
    """Give a dataset in which a random few are graded, and the rest with their true scores."""
    order = np.random.default_rng([graded, draw]).permutation(len(pool))
    essays = [
        Essay(str(n), pool["text"][n], (Grade("score", float(pool["score"][n])),)) for n in order
    ]
    ungraded = [replace(essay, grades=()) for essay in essays[graded:]]
    dataset = Dataset("the pool", essays[:graded], ("score",), {}, (scale,))
    return replace(dataset, ungraded=ungraded), essays[graded:]


def by_holdout(dataset: Dataset, rest: list[Essay], settings: Settings) -> dict[str, Any]:
    """Split the graded essays 60/20/20, and test on the rest in place of that test part."""
    task = make_task(settings.dataset, dataset, None, 0)
    task = replace(task, split=replace(task.split, test=rest))
    rows = held_out_predictions(task, settings, read)
    tested = [row for row in rows if row.split == "test"]
    return {"qwk": qwk([row.human for row in tested], [row.score for row in tested])}


def by_cv(dataset: Dataset, rest: list[Essay], settings: Settings) -> dict[str, Any]:
    fitted = fit(task_from(dataset, settings), settings)
    human = np.array([essay.scores[0] for essay in rest])
    score = np.array([result.score for result in fitted.ungraded], float)
    said, prior = fitted.agreement, fitted.details["prior"]
    assert said is not None
    return {
        "qwk": qwk(human, score),
        "reported": said.qwk,
        "reported_low": said.low,
        "reported_high": said.high,
        "reported_gain": said.gain_if_doubled,
        "prior_weight": prior and prior["weight"]["score"],
    }


def trials(
    pool: pd.DataFrame, scale: StatedScale, method: str, graded: int, chosen: argparse.Namespace
) -> Iterator[dict[str, Any]]:
    settings = compose_settings([*METHODS[method][0].split(), f"cache_dir={chosen.cache_dir}"])
    protocol = by_cv if settings.protocol == "cv" else by_holdout
    stated = StatedScale() if method == NOT_STATED else scale
    for draw in range(chosen.draws):
        try:
            yield {"draw": draw} | protocol(*dataset_of(pool, stated, graded, draw), settings)
        except InputError:
            yield {"draw": draw}  # Too few different scores were drawn. The summary counts these.


def main(chosen: argparse.Namespace) -> None:
    done = pd.read_csv(chosen.output, dtype={"set": str}) if chosen.output.exists() else None
    cases = [
        (method, graded)
        for method in chosen.methods or (["hybrid"] if chosen.dev else METHODS)
        for graded in METHODS[method][1]
        if not chosen.graded or graded in chosen.graded
    ]
    for corpus, name, pool in pools(chosen.data, chosen.dev):
        for method, graded in cases if not chosen.corpora or corpus in chosen.corpora else ():
            case = {"corpus": corpus, "set": name, "method": method, "graded": graded}
            is_done = done is not None and (done[list(case)] == pd.Series(case)).all(axis=1).any()
            if graded < len(pool) and not is_done:
                found = trials(pool, scale_of(corpus, name, pool), method, graded, chosen)
                rows = pd.DataFrame(case | trial for trial in found)
                done = pd.concat([done, rows])
                done.to_csv(chosen.output, index=False, float_format="%.4g")
                print(f"{corpus} {name}, {method}, {graded} graded", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--methods", nargs="+", choices=METHODS)
    parser.add_argument("--graded", nargs="+", type=int)
    parser.add_argument("--corpora", nargs="+")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    parser.add_argument("-o", "--output", type=Path, default=RESULTS)
    main(parser.parse_args())
