"""The mean of an essay's word vectors."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from aes_lightning.encoders.words.base import WordEncoder, end_to_end
from aes_lightning.schema import Schema
from aes_lightning.text.languages.codes import ENGLISH


class Bag(WordEncoder):
    name = "bag"

    class Settings(Schema):
        distinct: bool = False
        """Whether a word counts once, however often it is used. The few words that are in every
        essay then weigh less in a longer one, so the mean shows length."""

    def __init__(
        self, settings: Settings, words: list[str], vector_size: int, language: str = ENGLISH
    ) -> None:
        super().__init__(settings, words, vector_size, language)
        self.distinct = settings.distinct
        self.width = vector_size

    def prepare(self, text: str) -> Tensor:
        """`[2, words]`: the row of each different word, and how often it counts."""
        rows, counts = super().prepare(text).unique(return_counts=True)
        return torch.stack([rows, torch.ones_like(counts) if self.distinct else counts])

    def collate(self, prepared: Sequence[Tensor]) -> dict[str, Tensor]:
        return end_to_end([(rows, counts / counts.sum()) for rows, counts in prepared])

    def length(self, prepared: Tensor) -> int:
        """Nothing is padded, so batches need not be of like length."""
        return 1

    def forward(self, rows: Tensor, starts: Tensor, weights: Tensor) -> Tensor:
        return nn.functional.embedding_bag(
            rows, self.embedding.weight, starts, mode="sum", per_sample_weights=weights
        )
