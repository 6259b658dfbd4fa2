"""Grade the five essays that a class of 30 is asked for, and judge the drafts of the other 25.

    python benchmarks/first_five.py DATA [--dev] [--draws N] [--corpora NAME...] [--cache-dir DIR]
                                         [-o FILE]

The classes are drawn from the pools of `few_essays.py`, and a fit sees only its own class. ELLIPSE
gets four times the draws of an ASAP set. Five equal grades give no scorer, and count as a QWK of 0.
"""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from few_essays import pools, scale_of

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.errors import InputError
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.grades import StatedScale
from aes_lightning.metrics import qwk
from aes_lightning.training.first_essays import first_to_grade
from aes_lightning.training.fitting import fit
from aes_lightning.training.pool import prior_ranking
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.ways_in import task_from

RESULTS = Path(__file__).with_name("results") / "first-five.csv"
CLASS = 30


def classes(pool: pd.DataFrame, draws: int) -> Iterator[pd.DataFrame]:
    """Deal the pool into classes again and again, so that each essay counts about as often."""
    for draw in range(draws):
        deal, place = divmod(draw, len(pool) // CLASS)
        order = np.random.default_rng([CLASS, deal]).permutation(len(pool))
        yield pool.iloc[order[place * CLASS :][:CLASS]]


def drafted(students: pd.DataFrame, scale: StatedScale, settings: Settings) -> float:
    """Give the drafts' QWK, or NaN if the five grades were refused."""
    essays = [
        Essay(str(number), text, (Grade("score", float(score)),))
        for number, text, score in students[["text", "score"]].itertuples()
    ]
    five = first_to_grade(prior_ranking(list(students["text"]), settings).tolist())
    rest = [essay for row, essay in enumerate(essays) if row not in five]
    dataset = Dataset("the class", [essays[row] for row in five], ("score",), {}, (scale,))
    dataset = replace(dataset, ungraded=[replace(essay, grades=()) for essay in rest])
    try:
        drafts = fit(task_from(dataset, settings), settings).ungraded
    except InputError:
        return np.nan
    return qwk([essay.scores[0] for essay in rest], np.array([d.score for d in drafts], float))


def main(chosen: argparse.Namespace) -> None:
    settings = compose_settings(["model=hybrid", "protocol=cv", f"cache_dir={chosen.cache_dir}"])
    rows = []
    for corpus, name, pool in pools(chosen.data, chosen.dev):
        if corpus in chosen.corpora:
            scale, draws = (
                scale_of(corpus, name, pool),
                chosen.draws * (1 if corpus == "ASAP" else 4),
            )
            for draw, students in enumerate(classes(pool, draws)):
                rows.append((corpus, name, draw, drafted(students, scale, settings)))
            found = pd.DataFrame(rows, columns=["corpus", "set", "draw", "qwk"])
            found.to_csv(chosen.output, index=False, float_format="%.4g")
    print("Classes that were refused:", found["qwk"].isna().sum())
    kappas = found.fillna({"qwk": 0})
    for by in (["corpus", "set"], ["corpus"]):
        print(kappas.groupby(by)["qwk"].agg(["size", "mean", "sem", "std"]).round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--draws", type=int, default=52)
    parser.add_argument("--corpora", nargs="+", default=["ASAP", "ELLIPSE", "ZAEBUC"])
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    parser.add_argument("-o", "--output", type=Path, default=RESULTS)
    logging.disable(logging.WARNING)  # Each fit would say that it has no intervals.
    main(parser.parse_args())
