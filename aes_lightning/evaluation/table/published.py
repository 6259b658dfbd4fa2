"""Other people's results on ASAP's overall score, as their papers or later ones report them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aes_lightning.data.asap import SCALES, SCORE
from aes_lightning.evaluation.own_csv import read_columns

PROMPTS = list(SCALES)
_FILE = Path(__file__).with_name("published.csv")


class Published(NamedTuple):
    model: str
    by_prompt: dict[str, float]
    mean: float
    """Over all of `PROMPTS`."""


def published_rows(dataset: str, split: str, trait: str) -> Iterator[Published]:
    # Words after a data set's name tell its splits apart.
    if dataset.partition(" ")[0] != "asap" or trait != SCORE:
        return
    for _, cells in read_columns(_FILE, ["split", "model", "mean", *PROMPTS]):
        its_split, model, mean, *kappas = cells
        if its_split == split:
            by_prompt = {p: float(kappa) for p, kappa in zip(PROMPTS, kappas, strict=True) if kappa}
            yield Published(model, by_prompt, float(mean))
