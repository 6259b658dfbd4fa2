"""A policy that knows that scores are ordered: a discretised bell curve around a predicted score.

A classifier learns each score apart, from the few essays that have it. Here every essay moves one
centre, and the scores near a likely one are likely too, so sampled actions stay close to it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from aes_lightning.heads.base import MISSING, Head, HeadOutput
from aes_lightning.heads.classification import IMPOSSIBLE, category_positions

# A sigmoid's slope at its middle, so that the learning rate of the other heads suits this one.
_SLOPE = 0.25
# In steps of the scale. Any narrower, and one surprising score would swamp a batch's loss.
_NARROWEST = 0.25


class OrdinalHead(Head):
    name = "ordinal"
    has_probabilities = True

    positions: Tensor

    def __init__(self, width: int, categories: Sequence[int]) -> None:
        super().__init__(width, categories)
        self.centre = nn.Linear(width, len(categories))
        self.log_spread = nn.Linear(width, len(categories))
        self.register_buffer("positions", category_positions(categories), persistent=False)

    @torch.no_grad()
    def start_from(self, labels: Tensor) -> None:
        for trait, column in enumerate(labels.T):
            positions = self.positions[trait, column[column != MISSING]]
            self.centre.bias[trait] = positions.mean() / _SLOPE
            self.log_spread.bias[trait] = positions.std(correction=0).clamp(min=0.01).log() / _SLOPE

    def forward(self, vectors: Tensor) -> HeadOutput:
        centre = self.centre(vectors) * _SLOPE
        spread = (self.log_spread(vectors) * _SLOPE).clamp(max=2).exp()
        spread = spread + _NARROWEST * self.positions[:, 1]
        logits = -0.5 * ((self.positions - centre[..., None]) / spread[..., None]) ** 2
        logits = logits.masked_fill(self.positions > 1, -torch.inf)
        log_probs = logits.log_softmax(-1).masked_fill(self.positions > 1, IMPOSSIBLE)
        position = (log_probs.exp() * self.positions).sum(-1)
        return HeadOutput(position, log_probs, regression=position)
