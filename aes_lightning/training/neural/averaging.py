"""An epoch's result as the mean of the weights over its steps, after Izmailov et al. (2018).

At a steady learning rate the weights keep circling a good point, and dev QWK jumps from one epoch
to the next. Their mean is nearer that point, so it scores better and a short patience is enough.
"""

from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor


class EpochMean(Callback):
    """The module holds the mean while dev is scored. Training goes on from the last step."""

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.trained = [weights for weights in module.parameters() if weights.requires_grad]
        self.held = [weights.detach().clone() for weights in self.trained]

    @torch.no_grad()
    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, loss: Any, batch: Any, index: int
    ) -> None:
        for mean, weights in zip(self.held, self.trained, strict=True):
            mean.lerp_(weights, 1 / (index + 1))

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._swap()

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._swap()

    @torch.no_grad()
    def _swap(self) -> None:
        for held, weights in zip(self.held, self.trained, strict=True):
            before: Tensor = weights.clone()
            weights.copy_(held)
            held.copy_(before)
