"""A bidirectional dilated LSTM (Chang et al., 2017) with mean pooling."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, PositiveInt
from torch import Tensor, nn

from aes_lightning.encoders.words.recurrent import RecurrentEncoder, RecurrentSettings
from aes_lightning.text.languages.codes import ENGLISH

# Every batch is padded to a multiple of its longest skip.
_LONGEST_SKIP = 10_000


class DilatedLSTM(RecurrentEncoder):
    name = "dilated"

    class Settings(RecurrentSettings):
        skips: list[Annotated[PositiveInt, Field(le=_LONGEST_SKIP)]] = Field(min_length=1)
        """For each layer, how many tokens back its state comes from."""

    def __init__(
        self, settings: Settings, words: list[str], vector_size: int, language: str = ENGLISH
    ) -> None:
        super().__init__(settings, words, vector_size, language, settings.skips)
        self.widest_skip = max(settings.skips)

    def collate(self, prepared: Sequence[Tensor]) -> dict[str, Tensor]:
        # Padding the tokens once spares each layer a padded copy of its states.
        batch = super().collate(prepared)
        spare = -len(batch["tokens"]) % self.widest_skip
        return batch | {"tokens": nn.functional.pad(batch["tokens"], (0, 0, 0, spare))}
