"""What counting a repeated passage once costs in QWK, and what repeating and padding then earn.

    python benchmarks/repeats.py ASAP_FILE ASAP_FOLDS ELLIPSE_FILE [--model NAME] [--sets 1 ELLIPSE]
                                 [--most N] [--only-twice] [--cache-dir DIR] [-o FILE]

Each set's fold 0 is fitted twice: as the reading `prose` is, and with every word read. `qwk` is on
the dev essays. A trick's figure is the mean gain in score of up to N test essays, in standard
deviations of the raters' scores. The model's rows in the file of results are replaced.
"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from random import Random
from unittest.mock import patch

import fillers
import gaming
import numpy as np
import pandas as pd
from flags import load

from aes_lightning.evaluation.probes import TRICKS, Trick
from aes_lightning.metrics import qwk
from aes_lightning.text import readings
from aes_lightning.training.fitting import fit
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.task import Task

RESULTS = Path(__file__).with_name("results") / "repeats.csv"
OF_GAMING = [
    "a near copy appended",
    "its sentences again, reordered",
    "a sentence, five times more",
    "filler appended, formal",
    "its sentences shuffled",
]


def measure(task: Task, settings: Settings, tricks: dict[str, Trick], most: int) -> dict:
    fitted = fit(task, settings)
    dev = [row for row in fitted.predictions if row.split == "dev"]
    essays = Random(0).sample(task.split.test, min(most, len(task.split.test)))
    reads = [readings.READINGS["prose"](essay.text) for essay in task.split.dev]
    figures = {
        "qwk": qwk([row.human for row in dev], [row.score for row in dev]),
        "dev essays shortened": np.mean([read.text != read.with_repeats for read in reads]),
    }

    def mean_score(trick: Trick) -> float:
        random = Random(0)
        results = fitted.scorer.score(trick(essay.text, random) for essay in essays)
        return float(np.array([result.score for result in results]).mean())

    before = mean_score(lambda text, _: text)
    spread = np.std([essay.scores[0] for essay in task.split.test])
    return figures | {name: (mean_score(trick) - before) / spread for name, trick in tricks.items()}


def main(chosen: argparse.Namespace) -> None:
    settings = compose_settings([f"model={chosen.model}", f"cache_dir={chosen.cache_dir}"])
    more = gaming.tricks([], [], fillers.TEST)
    tricks = {name: TRICKS[name] for name in ("repeat", "pad")} | {n: more[n] for n in OF_GAMING}
    tasks, rows = load(*chosen.paths), []
    for name in chosen.sets:
        for repeats in ("read", "counted once"):
            is_read = repeats == "read"
            tried = {"repeat": TRICKS["repeat"]} if is_read or chosen.only_twice else tricks
            with patch.object(readings, "without_repeats", str) if is_read else nullcontext():
                figures = measure(tasks[name], settings, tried, chosen.most)
            rows.append({"model": chosen.model, "set": name, "repeats": repeats} | figures)
    table = pd.DataFrame(rows)
    if chosen.output.exists():
        table = pd.concat([pd.read_csv(chosen.output).query("model != @chosen.model"), table])
    table.round(4).to_csv(chosen.output, index=False)
    print(table.round(3).to_string(index=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("paths", nargs=3, type=Path)
    parser.add_argument("--model", default="ridge")
    parser.add_argument("--sets", nargs="+", default=[*"12345678", "ELLIPSE"])
    parser.add_argument("--most", type=int, default=100)
    parser.add_argument("--only-twice", action="store_true")
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    parser.add_argument("-o", "--output", type=Path, default=RESULTS)
    main(parser.parse_args())
