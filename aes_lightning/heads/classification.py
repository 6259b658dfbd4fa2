"""A linear layer and a softmax over each trait's scores."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from aes_lightning.heads.base import MISSING, Head, HeadOutput

# A probability of exactly zero, but finite, so that zero times it is not NaN.
IMPOSSIBLE = -1e4


def category_positions(categories: Sequence[int]) -> Tensor:
    """`[traits, categories]`; above 1 where a trait has fewer categories than the widest."""
    return torch.arange(max(categories)) / (torch.tensor(categories)[:, None] - 1)


class ClassificationHead(Head):
    name = "classification"
    has_probabilities = True
    has_regression = False

    positions: Tensor

    def __init__(self, width: int, categories: Sequence[int]) -> None:
        super().__init__(width, categories)
        self.linear = nn.Linear(width, len(categories) * max(categories))
        self.register_buffer("positions", category_positions(categories), persistent=False)

    @torch.no_grad()
    def start_from(self, labels: Tensor) -> None:
        widest = max(self.categories)
        for bias, column in zip(self.linear.bias.view(-1, widest), labels.T, strict=True):
            # Smoothed, so that a score that no training essay has stays possible.
            counts = column[column != MISSING].bincount(minlength=widest) + 0.5
            bias.copy_((counts / counts.sum()).log())

    def forward(self, vectors: Tensor) -> HeadOutput:
        logits = self.linear(vectors).unflatten(1, self.positions.shape)
        log_probs = logits.masked_fill(self.positions > 1, IMPOSSIBLE).log_softmax(-1)
        return HeadOutput((log_probs.exp() * self.positions).sum(-1), log_probs)
