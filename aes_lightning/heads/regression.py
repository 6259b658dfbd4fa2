"""A linear layer and a sigmoid."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from aes_lightning.heads.base import MISSING, Head, HeadOutput


class RegressionHead(Head):
    name = "regression"
    has_probabilities = False

    def __init__(self, width: int, categories: Sequence[int]) -> None:
        super().__init__(width, categories)
        self.linear = nn.Linear(width, len(categories))

    @torch.no_grad()
    def start_from(self, labels: Tensor) -> None:
        for trait, (column, count) in enumerate(zip(labels.T, self.categories, strict=True)):
            mean = column[column != MISSING].float().mean() / (count - 1)
            self.linear.bias[trait] = mean.logit(eps=1e-3)

    def forward(self, vectors: Tensor) -> HeadOutput:
        position = self.linear(vectors).sigmoid()
        return HeadOutput(position, regression=position)
