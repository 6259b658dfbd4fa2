"""Pools of 400 graded essays, from which the prior is fitted and few-essay trials are drawn."""

from pathlib import Path

import numpy as np
import pandas as pd

from aes_lightning.intake.corpora.asap import read_asap

POOL = 400


def pool_from(essays: pd.DataFrame, size: int = POOL) -> pd.DataFrame:
    order = np.random.default_rng(0).permutation(len(essays))
    return essays.iloc[order[:size]].reset_index(drop=True)


def asap_sets(path: Path) -> dict[str, pd.DataFrame]:
    """Read each set's `text` and `score`."""
    rows = [(essay.prompt, essay.text, essay.scores[0]) for essay in read_asap(path).essays]
    essays = pd.DataFrame(rows, columns=["prompt", "text", "score"])
    return {str(prompt): group for prompt, group in essays.groupby("prompt")}


def ellipse_set(path: Path) -> pd.DataFrame:
    """Read ELLIPSE's `text` and overall `score`."""
    return pd.read_csv(path).rename(columns={"full_text": "text", "Overall": "score"})
