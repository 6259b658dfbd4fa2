"""The public essay sets that the package knows by name, and its own sample."""

import csv
from pathlib import Path
from typing import Literal, NamedTuple

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.intake.corpora.asap import POOLED_PROMPTS, RATERS
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.sources import Names, Source

SAMPLE_FILE = Path(__file__).with_name("sample.csv")
SAMPLE_PROMPT = "1"
SAMPLE_SCALES = {
    "overall": ScoreScale(1, 6),
    "ideas": ScoreScale(1, 4),
    "conventions": ScoreScale(1, 4),
}


class SampleSource(Source):
    """Model-written, model-labelled essays: a demonstration, and not a benchmark."""

    name: Literal["sample"]
    score: Names

    def read(self) -> Dataset:
        for trait in self.score:
            if trait not in SAMPLE_SCALES:
                raise InputError(
                    f"The sample has no score {trait!r}. It has {', '.join(SAMPLE_SCALES)}."
                )
        essays = []
        with SAMPLE_FILE.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                grades = tuple(Grade(trait, float(row[trait])) for trait in self.score)
                essays.append(Essay(row["id"], row["essay"], grades, SAMPLE_PROMPT))
        scales = {SAMPLE_PROMPT: tuple(SAMPLE_SCALES[trait] for trait in self.score)}
        return Dataset("the sample", essays, tuple(self.score), scales)


class Conventions(NamedTuple):
    raters: tuple[str, ...] = ()
    """The columns of the two raters whose scores stand behind the essay's score."""
    together: tuple[str, ...] = ()
    """The prompts that are usually trained as one model."""


_ASAP = Conventions(RATERS)
_BY_NAME = {"asap": _ASAP, "asap_pooled": _ASAP._replace(together=POOLED_PROMPTS)}


def conventions_of(dataset: str) -> Conventions:
    """Look up a corpus by a run's label for its data, whose further words tell splits apart."""
    return _BY_NAME.get(dataset.partition(" ")[0], Conventions())
