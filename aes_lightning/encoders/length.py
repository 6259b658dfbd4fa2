"""The word count alone: what a scorer must beat to show that it reads."""

import math

from aes_lightning.data.text import count_words
from aes_lightning.encoders.measures import MeasuringEncoder
from aes_lightning.schema import Schema


class Length(MeasuringEncoder):
    name = "length"
    Settings = Schema

    def measure(self, text: str) -> dict[str, float]:
        words = count_words(text)
        return {"log_words": math.log1p(words), "root_words": math.sqrt(words)}
