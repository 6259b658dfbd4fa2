"""What a model answer or marking points add to a scorer of answers of a paragraph or more.

    python benchmarks/longer_answers.py DATA [--dev] [--draws N] [--cache-dir DIR]

These corpora have no model answers. So a set's is its top-scored answer of median length, which is
then in no pool. Four sets get marking points instead, which a language model wrote, knowing the
task or a few top-scored answers. Settings were chosen on the sets that --dev takes.
"""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
from few_essays import dataset_of, scale_of
from pools import asap_sets

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import CONTRADICTS
from aes_lightning.core.rubric import MarkingPoint, Question
from aes_lightning.intake.dataset import Dataset
from aes_lightning.metrics import qwk
from aes_lightning.text.words import count_words
from aes_lightning.training.fitting import fit
from aes_lightning.training.pool import read_answers
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.ways_in import task_from

POOL, GRADED = 100, (10, 30)
SHORT = "short answers"
DEV = [(SHORT, "5"), (SHORT, "3"), (SHORT, "7"), ("ASAP", "3"), ("ASAP", "5")]
REPORTED = [(SHORT, "1"), (SHORT, "6"), (SHORT, "8"), ("ASAP", "6"), ("ASAP", "2")]
POINTS = {
    (SHORT, "1"): (
        "We need to know how much vinegar was used.",
        "We need to know which materials the samples were.",
        "We need to know the size of the samples.",
        "We need to know what kind of container was used.",
        "We need to know how the samples were rinsed and dried.",
    ),
    (SHORT, "5"): (
        "The mRNA travels to a ribosome.",
        "tRNA brings amino acids.",
        "Codons are matched with anticodons.",
        "The amino acids are joined into a chain.",
        "It ends at a stop codon.",
    ),
    (SHORT, "6"): (
        "Osmosis moves water across the membrane.",
        "Active transport uses energy.",
        "Passive transport or diffusion needs no energy.",
        "The cell engulfs or expels particles, by endocytosis or exocytosis.",
    ),
    ("ASAP", "6"): (
        "The dirigible would add stress to the building's frame.",
        "Hydrogen is flammable, and unsafe over a city.",
        "The winds on top of the building were violent and shifting.",
        "A law forbade airships to fly low over urban areas.",
    ),
}


def sets(data: Path, dev: bool) -> Iterator[tuple[str, str, pd.DataFrame, Question]]:
    essays = asap_sets(data / "asap/training_set_rel3.tsv")
    answers = pd.read_csv(data / "more/short-answers.csv")
    for corpus, name in DEV if dev else REPORTED:
        rows = answers[answers["prompt"] == int(name)] if corpus == SHORT else essays[name]
        best = sorted(rows["text"][rows["score"] == rows["score"].max()], key=len)
        question = Question(model_answers=(best[len(best) // 2],))
        rows = rows[rows["text"] != question.model_answers[0]]
        if (corpus, name) in POINTS:
            question = Question(points=tuple(map(MarkingPoint, POINTS[corpus, name])))
        yield corpus, name, rows.sample(POOL, random_state=0).reset_index(drop=True), question


def kappa(dataset: Dataset, rest: list[Essay], settings: Settings) -> float:
    results = fit(task_from(dataset, settings), settings).ungraded
    return qwk([essay.scores[0] for essay in rest], np.array([r.score for r in results], float))


def figures(chosen: argparse.Namespace) -> Iterator[dict]:
    settings = compose_settings(["model=hybrid", "protocol=cv", f"cache_dir={chosen.cache_dir}"])
    for corpus, name, pool, question in sets(chosen.data, chosen.dev):
        results = read_answers(list(pool["text"]), settings.for_question(question))
        is_upper = (pool["score"] > pool["score"].mean()).to_numpy()
        found = {
            "set": f"{corpus} {name}",
            "words": pool["text"].map(count_words).median(),
            "upper flagged": np.mean([CONTRADICTS in r.flags for r in results], where=is_upper),
        }
        if question.points:
            found["r of points"] = pool["score"].corr(pd.Series([len(r.points) for r in results]))
        for graded in GRADED:
            draws = (dataset_of(pool, scale_of(corpus, name, pool), graded, n) for n in count())
            usable = (draw for draw in draws if len({e.scores[0] for e in draw[0].essays}) > 1)
            kappas = [
                [kappa(each, rest, settings) for each in (bare, replace(bare, question=question))]
                for bare, rest in islice(usable, chosen.draws)
            ]
            found[f"{graded} without"], found[f"{graded} with"] = np.mean(kappas, axis=0)
        yield found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    logging.disable(logging.WARNING)  # Each fit would say that it has no intervals.
    table = pd.DataFrame(figures(parser.parse_args())).set_index("set")
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())
