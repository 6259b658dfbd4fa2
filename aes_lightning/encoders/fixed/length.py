"""The word count alone: what a scorer must beat to show that it reads."""

import math

from aes_lightning.encoders.fixed.measures import MeasuringEncoder
from aes_lightning.text.languages.codes import ENGLISH
from aes_lightning.text.words import count_words


class Length(MeasuringEncoder):
    name = "length"

    def measure(self, text: str) -> dict[str, float]:
        # The first release took every essay for English, and counted by spaces.
        words = len(text.split()) if self.language.code == ENGLISH else count_words(text)
        return {"log_words": math.log1p(words), "root_words": math.sqrt(words)}
