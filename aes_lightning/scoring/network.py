"""An encoder and a head: all the weights of a model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from aes_lightning.data.batches import length_batches
from aes_lightning.encoders.base import Encoder
from aes_lightning.heads.base import Head, HeadOutput

PREDICTION_BATCH = 32


class Network(nn.Module):
    def __init__(self, encoder: Encoder, head: Head) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, inputs: dict[str, Tensor]) -> HeadOutput:
        vectors = self.encoder(**inputs)
        # Half precision is too coarse for a score on a wide scale, and saves nothing here.
        with torch.autocast(vectors.device.type, enabled=False):
            return self.head(vectors.float())

    @contextmanager
    def predicting(self) -> Iterator[None]:
        """No dropout, no gradients, and true fp32, so that scores are the same on any machine."""
        was_training = self.training
        self.eval()
        try:
            with (
                torch.no_grad(),
                torch.autocast(self.device.type, enabled=False),
                torch.backends.cudnn.flags(enabled=True, allow_tf32=False),
            ):
                yield
        finally:
            self.train(was_training)

    def predict(self, prepared: Sequence[Any]) -> HeadOutput:
        """The output for one or more prepared essays, in their order and on the CPU."""
        batches = length_batches([self.encoder.length(p) for p in prepared], PREDICTION_BATCH)
        outputs = []
        with self.predicting():
            for batch in batches:
                inputs = self.encoder.collate([prepared[index] for index in batch])
                outputs.append(self({key: x.to(self.device) for key, x in inputs.items()}))
        order = torch.tensor([index for batch in batches for index in batch]).argsort()
        fields: list[Any] = [
            None if parts[0] is None else torch.cat(parts).cpu()[order]
            for parts in zip(*outputs, strict=True)
        ]
        return HeadOutput(*fields)
