"""A run's result files, as columns."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from aes_lightning.core.essay import ONLY_PROMPT
from aes_lightning.core.results import Prediction
from aes_lightning.errors import InputError
from aes_lightning.evaluation.table.rows import CROSS_VALIDATED, split_of
from aes_lightning.experiments.run_folder import (
    Run,
    as_number,
    as_text,
    read_columns,
    read_predictions,
)


def read_frame(path: Path, texts: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
    rows = [
        [
            as_number(cell, column, path, line) if column in numbers else as_text(cell)
            for column, cell in zip([*texts, *numbers], cells, strict=True)
        ]
        for line, cells in read_columns(path, [*texts, *numbers])
    ]
    if not rows:
        raise InputError(f"{path} has a header and no rows.")
    return pd.DataFrame(rows, columns=[*texts, *numbers])


def main_scores(path: Path, part: str) -> pd.DataFrame:
    """`prompt`, `human`, `raw` and `score` of the scored essays in one part of the split."""
    rows = pd.DataFrame(read_predictions(path), columns=Prediction._fields)
    rows = rows[["split", "trait", "prompt", "human", "raw", "score"]]
    main = rows.groupby("prompt")["trait"].transform("first")
    rows = rows[(rows["trait"] == main) & (rows["split"] == part)].dropna()
    if rows.empty:
        raise InputError(f"{path} has no scored {part} essays.")
    return rows


def on_prompts(prompts: Sequence[str]) -> str:
    if list(prompts) == [ONLY_PROMPT]:
        return ""
    return f", prompt {prompts[0]}" if len(prompts) == 1 else f", {len(prompts)} prompts"


def title_of(run: Run) -> str:
    model = f"{run.model} {run.variant}".strip()
    tested = "cross-validated" if split_of(run) == CROSS_VALIDATED else f"fold {run.fold}"
    return f"{model} on {run.dataset}{on_prompts(run.prompts)}, {tested}"
