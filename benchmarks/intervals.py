"""How many test essays' human scores the intervals hold, and how wide they are.

    python benchmarks/intervals.py DIR...

It reads every finished run under the folders. A row is a model's runs on one set of prompts, with
their folds and seeds pooled. Widths are `high - low`, in the scale's points.
"""

import sys
from pathlib import Path

import pandas as pd

from aes_lightning.experiments.run_folder import PREDICTIONS, read_run
from aes_lightning.outputs import RUN_FILE
from aes_lightning.text.phrases import listed

MODEL = ["dataset", "split", "model", "variant", "trait"]


def rows_with_intervals(folder: Path) -> pd.DataFrame | None:
    run = read_run(folder)
    if not (run.finished and run.scores_test):
        return None
    rows = pd.read_csv(folder / PREDICTIONS, dtype={"trait": str})
    rows = rows[(rows["split"] == "test") & rows["human"].notna() & rows["low"].notna()]
    if rows.empty:
        print(f"No intervals in {folder}", file=sys.stderr)
        return None
    about = {key: getattr(run, key) for key in MODEL[:-1]}
    return rows.assign(
        **about,
        prompts=listed(run.prompts, 3),
        run=str(folder),
        held=100 * rows["human"].between(rows["low"], rows["high"]),
        width=rows["high"] - rows["low"],
    )


def main(roots: list[Path]) -> None:
    folders = sorted({file.parent.resolve() for root in roots for file in root.rglob(RUN_FILE)})
    runs = [rows for rows in map(rows_with_intervals, folders) if rows is not None]
    if not runs:
        sys.exit("There is no finished run with intervals on test essays in those folders.")
    for names, rows in pd.concat(runs).groupby(MODEL):
        table = rows.groupby("prompts").agg(
            runs=("run", "nunique"),
            essays=("held", "size"),
            coverage=("held", "mean"),
            width=("width", "mean"),
        )
        print(" ".join(map(str, filter(None, names))), table.round(2).to_string(), sep="\n")
        print(f"Mean coverage: {table['coverage'].mean():.1f}%\n")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
