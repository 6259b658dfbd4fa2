"""A linear layer and a sigmoid."""

import torch
from torch import Tensor

from aes_lightning.heads.base import HeadOutput
from aes_lightning.heads.linear import LinearHead


class RegressionHead(LinearHead):
    name = "regression"

    @torch.no_grad()
    def start_from(self, labels: Tensor) -> None:
        super().start_from(labels)
        self.linear.bias.logit_(eps=1e-3)

    def forward(self, vectors: Tensor) -> HeadOutput:
        position = self.linear(vectors).sigmoid()
        return HeadOutput(position, regression=position)
