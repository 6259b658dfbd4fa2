"""Enter finished runs of Wang et al.'s models in the results of record.

    python benchmarks/wang_record.py RUNS

A result replaces the recorded one of its row, set and fold, and the others stay. `wang.csv` gets
its QWK, and `wang-scores.csv` the scores that the model gave the test essays, in the order of their
ids. With those and the ASAP file, anyone can check each figure and pair any two rows. It also gets
the precision of training, which a run must share to give the same figure.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import torch
import yaml

from aes_lightning.core.rubric import Trait
from aes_lightning.evaluation.table.grouping import rows_of_runs
from aes_lightning.evaluation.table.records import COLUMNS, find_inputs, record_lines
from aes_lightning.evaluation.table.rows import ModelRow
from aes_lightning.experiments.run_folder import CONFIG, METRICS, Run, read_run
from aes_lightning.heads import HeadOutput
from aes_lightning.intake.corpora.asap import SCALES
from aes_lightning.scoring.decoding import Decoder, Decoding

RESULTS = Path(__file__).with_name("results")
RECORDS, SCORES = "wang.csv", "wang-scores.csv"
PRESETS = {
    "B0": "regression_bilstm",
    "B1": "mixed_bilstm",
    "P0": "penalty_bilstm",
    "RL0": "rl_bilstm",
    "P1": "penalty_dilated",
    "RL1": "rl_dilated",
}
CELL = ["model", "variant", "prompt", "fold"]
# A run's own decoding has no name in the scores' file.
AS_TRAINED = ""
OTHER_DECODINGS = [name for name in get_args(Decoding) if name != "argmax"]


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def score_lines(row: ModelRow) -> Iterator[list[object]]:
    for place, result in row.results.items():
        predictions = pd.read_csv(result.source).sort_values("id")
        dev, test = (predictions[predictions.split == part] for part in ("dev", "test"))
        metrics = json.loads(result.source.with_name(METRICS).read_bytes())
        precision = metrics["trained_on"]["precision"]
        given = {AS_TRAINED: test.score.to_numpy()}
        if row.model == PRESETS["B1"]:
            trait = Trait(place.trait, SCALES[place.prompt])
            given |= {name: decoded(name, dev, test, trait) for name in OTHER_DECODINGS}
        for decoding, scores in given.items():
            joined = " ".join(f"{score:g}" for score in scores)
            yield [row.model, row.variant, place.prompt, place.fold, decoding, precision, joined]


def decoded(name: Decoding, dev: pd.DataFrame, test: pd.DataFrame, trait: Trait) -> np.ndarray:
    """Give the test scores of the same weights under another decoding, which is fitted on dev."""
    on_dev, on_test = (
        HeadOutput(torch.from_numpy(trait.scale.to_unit(part[["raw"]]))) for part in (dev, test)
    )
    decoder = Decoder.fit(name, on_dev, [trait], dev[["human"]].to_numpy(float))
    return decoder.decode(on_test, [trait]).score[:, 0]


def merge(path: Path, new: pd.DataFrame, key: Sequence[str]) -> None:
    lines = pd.concat([read(path) if path.exists() else None, new.astype(str)])
    lines = lines.drop_duplicates(key, keep="last").sort_values(list(key))
    lines.to_csv(path, index=False, lineterminator="\n")


def on_given_folds(run: Run) -> bool:
    dataset = yaml.safe_load((run.folder / CONFIG).read_bytes())["dataset"]
    return (run.dataset, run.split) == ("asap", "folds") and dataset["folds"] is not None


def record(folder: Path, results: Path) -> None:
    runs = [read_run(run) for run in find_inputs([folder]).runs]
    of_record = [
        run
        for run in runs
        if run.finished and run.scores_test and run.model in PRESETS.values()
        if (run.seed, len(run.prompts)) == (0, 1) and on_given_folds(run)
    ]
    if not of_record:
        sys.exit(f"{folder} has no finished run of these models on a published fold, with seed 0.")
    rows = [row for row in rows_of_runs(of_record) if not row.is_baseline]
    records = pd.DataFrame(record_lines(rows), columns=COLUMNS)
    merge(results / RECORDS, records.assign(qwk=records.qwk.map("{:.12g}".format)), CELL)
    lines = [line for row in rows for line in score_lines(row)]
    key = [*CELL, "decoding"]
    merge(results / SCORES, pd.DataFrame(lines, columns=[*key, "precision", "scores"]), key)
    print(f"Recorded {len(records)} results from {len(of_record)} of {len(runs)} runs.")
    if len(commits := sorted(set(read(results / RECORDS).commit))) > 1:
        print(f"The record has the commits {', '.join(commits)}. Check that they train alike.")


if __name__ == "__main__":
    record(Path(sys.argv[1]), RESULTS)
