"""Other people's results, as their papers or later ones report them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aes_lightning.experiments.run_folder import read_columns, read_header

_FILE = Path(__file__).with_name("published.csv")
_FIRST_COLUMNS = ("dataset", "split", "trait", "model", "mean", "pooled")
PROMPTS = [name for name in read_header(_FILE) if name.isdigit()]


class Published(NamedTuple):
    model: str
    by_prompt: dict[str, float]
    mean: float | None
    """Over all of `PROMPTS`."""
    pooled: float | None
    """Over all the prompts of its data set."""


def published_rows(dataset: str, split: str, trait: str) -> Iterator[Published]:
    # Words after a data set's name tell its splits apart.
    wanted = (dataset.partition(" ")[0], split, trait)
    for _, cells in read_columns(_FILE, [*_FIRST_COLUMNS, *PROMPTS]):
        if cells[:3] == wanted:
            mean, pooled, *kappas = (float(cell) if cell else None for cell in cells[4:])
            by_prompt = {p: k for p, k in zip(PROMPTS, kappas, strict=True) if k is not None}
            yield Published(cells[3], by_prompt, mean, pooled)
