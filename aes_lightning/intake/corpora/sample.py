"""The built-in sample: model-written, model-labelled essays. A demonstration, not a benchmark."""

import csv
from pathlib import Path
from typing import Literal

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.scale import ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.sources import Names, Source

SAMPLE_FILE = Path(__file__).with_name("sample.csv")
PROMPT = "1"
SCALES = {"overall": ScoreScale(1, 6), "ideas": ScoreScale(1, 4), "conventions": ScoreScale(1, 4)}


class SampleSource(Source):
    name: Literal["sample"]
    score: Names

    def read(self) -> Dataset:
        for trait in self.score:
            if trait not in SCALES:
                raise InputError(f"The sample has no score {trait!r}. It has {', '.join(SCALES)}.")
        with SAMPLE_FILE.open(encoding="utf-8", newline="") as file:
            essays = [
                Essay(
                    row["id"],
                    row["essay"],
                    tuple(Grade(t, float(row[t])) for t in self.score),
                    PROMPT,
                )
                for row in csv.DictReader(file)
            ]
        scales = {PROMPT: tuple(SCALES[trait] for trait in self.score)}
        return Dataset("the sample", essays, tuple(self.score), scales)
