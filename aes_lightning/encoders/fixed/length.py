"""The word count alone: what a scorer must beat to show that it reads."""

import math

from aes_lightning.encoders.fixed.measures import MeasuringEncoder
from aes_lightning.text.cleaning import count_words


class Length(MeasuringEncoder):
    name = "length"

    def measure(self, text: str) -> dict[str, float]:
        words = count_words(text)
        return {"log_words": math.log1p(words), "root_words": math.sqrt(words)}
