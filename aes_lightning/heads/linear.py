"""A linear layer alone: what the closed-form fit gives."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from aes_lightning.heads.base import MISSING, Head, HeadOutput


class LinearHead(Head):
    """Its positions can fall outside 0 to 1; decoding brings them back to the scale."""

    name = "linear"
    has_probabilities = False

    def __init__(self, width: int, categories: Sequence[int]) -> None:
        super().__init__(width, categories)
        self.linear = nn.Linear(width, len(categories))

    @torch.no_grad()
    def start_from(self, labels: Tensor) -> None:
        for trait, (column, count) in enumerate(zip(labels.T, self.categories, strict=True)):
            self.linear.bias[trait] = column[column != MISSING].float().mean() / (count - 1)

    def forward(self, vectors: Tensor) -> HeadOutput:
        position = self.linear(vectors)
        return HeadOutput(position, regression=position)
