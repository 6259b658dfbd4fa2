"""How many honest and gamed essays are flagged, on fold 0 of ASAP and of ELLIPSE.

    python benchmarks/flags.py ASAP_FILE ASAP_FOLDS ELLIPSE_FILE [--dev] [--most N] [-o FILE]

Flags depend on no model, so none is trained. They are fitted as a run fits them, and measured on
the test essays. With --dev they are fitted without the dev essays and measured on those, for
trying a change. Every honest essay is measured, and up to N of each ASAP set are gamed, as are all
of ELLIPSE's.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from random import Random

import fillers
import gaming
import pandas as pd

from aes_lightning.evaluation.probes import TRICKS
from aes_lightning.intake.corpora.asap import AsapSource
from aes_lightning.intake.sources import TableSource
from aes_lightning.scoring.flags.flagger import Flagger
from aes_lightning.text.readings import READINGS
from aes_lightning.training.task import Task, load_task, make_task

RESULTS = Path(__file__).with_name("results") / "flags.csv"
GROUPS = ["gender", "grade", "race_ethnicity", "SES"]


def load(asap_file: Path, folds: Path, ellipse_file: Path) -> dict[str, Task]:
    asap = AsapSource(name="asap", path=asap_file, folds=folds)
    dataset = asap.read()
    ellipse = TableSource(
        name="table", path=ellipse_file, text="full_text", score=["Overall"], groups=GROUPS
    )
    tasks = {prompt: make_task(asap, dataset, [prompt], 0) for prompt in dataset.prompts}
    return tasks | {"ELLIPSE": load_task(ellipse, None, 0)}


def read(essay: str) -> str:
    return READINGS["prose"](essay).with_repeats


def measure(tasks: dict[str, Task], part: str, most: int) -> pd.DataFrame:
    texts = {
        (name, which): [read(essay.text) for essay in getattr(task.split, which)]
        for name, task in tasks.items()
        for which in ("train", "dev", part)
    }
    flagged: dict[str, dict[str, float]] = defaultdict(dict)
    honest = []
    for name, task in tasks.items():
        started = time.process_time()
        flagger = Flagger.fit(texts[name, "train"], texts[name, "dev"] if part == "test" else [])
        fitted = time.process_time()
        judged = texts[name, part]
        flags = [flagger.flags(text) for text in judged]
        each = 1000 * (time.process_time() - fitted) / len(judged)
        print(f"{name}: fitted in {fitted - started:.1f} s; {len(judged)} essays at {each:.1f} ms")
        flagged["honest"][name] = sum(map(bool, flags)) / len(judged)
        for essay, found in zip(getattr(task.split, part), flags, strict=True):
            about = {"set": name, "score": essay.scores[0], "flags": found, "flagged": bool(found)}
            honest.append(about | dict(essay.extras))

        others = [
            t for other in tasks if other not in (name, "ELLIPSE") for t in texts[other, part]
        ]
        tricks = gaming.tricks(judged, others, fillers.TEST if part == "test" else fillers.DEV)
        size = len(judged) if name == "ELLIPSE" else min(most, len(judged))
        for trick_name, trick in (TRICKS | tricks).items():
            random = Random(0)
            gamed = [trick(text, random) for text in random.sample(judged, size)]
            flagged[trick_name][name] = sum(bool(flagger.flags(t)) for t in gamed) / len(gamed)

    table = 100 * pd.DataFrame(flagged).T
    table.insert(8, "ASAP", table.drop(columns="ELLIPSE").mean(axis=1))
    print(f"\nPercent flagged\n{table.round(1).to_string()}")
    print_honest(pd.DataFrame(honest))
    return table.round(1)


def print_honest(essays: pd.DataFrame) -> None:
    is_ellipse = essays["set"] == "ELLIPSE"
    print(
        f"\nHonest essays' flags\n{essays.explode('flags').groupby([is_ellipse, 'flags']).size()}"
    )
    essays["fifth"] = (5 * essays.groupby("set")["score"].rank(pct=True)).clip(upper=4.9) // 1 + 1
    views = [("ASAP by fifth of the set's scores", essays[~is_ellipse], "fifth")]
    views += [(f"ELLIPSE by {key}", essays[is_ellipse], key) for key in ("score", *GROUPS)]
    for title, rows, key in views:
        counts = rows.groupby(key)["flagged"].agg(essays="size", flagged="sum")
        print(f"\n{title}\n{counts.to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("paths", nargs=3, type=Path)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--most", type=int, default=100)
    parser.add_argument("-o", "--output", type=Path, default=RESULTS)
    chosen = parser.parse_args()
    rates = measure(load(*chosen.paths), "dev" if chosen.dev else "test", chosen.most)
    if not chosen.dev:
        rates.to_csv(chosen.output, index_label="essay")
