"""Stacked bidirectional LSTM layers with skips, on padded batches.

Packed sequences are ten times slower on a CPU. Padding at the end cannot reach an essay's own
states, so the backward direction reads each essay flipped by its own length instead.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from aes_lightning.encoders.words.base import WordEncoder
from aes_lightning.encoders.words.gate_biases import start_with_memory
from aes_lightning.schema import Schema

# Far more than can be trained. A stray number would take minutes to build.
MOST_LAYERS = 100


class RecurrentSettings(Schema):
    hidden: PositiveInt
    """Units in each direction."""
    dropout: float = Field(ge=0, lt=1)
    """On the word vectors and on the essay vector."""
    memory: PositiveInt | None = None
    """The longest memory that a cell starts with, in tokens. None is PyTorch's own start."""


class RecurrentEncoder(WordEncoder):
    """The essay vector is each layer's mean state over the real tokens, concatenated."""

    def __init__(
        self,
        settings: RecurrentSettings,
        words: list[str],
        vector_size: int,
        language: str,
        skips: Sequence[int],
    ) -> None:
        super().__init__(settings, words, vector_size, language)
        self.dropout = nn.Dropout(settings.dropout)
        self.layers = nn.ModuleList(
            BidirectionalLayer(2 * settings.hidden if depth else vector_size, settings.hidden, skip)
            for depth, skip in enumerate(skips)
        )
        self.width = 2 * settings.hidden * len(skips)
        if settings.memory is not None:
            for layer, skip in zip(self.layers, skips, strict=True):
                start_with_memory(layer, settings.memory / skip)

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        real = torch.arange(len(tokens), device=tokens.device)[:, None] < lengths
        shares = (real / lengths)[..., None]
        means = [(states * shares).sum(0) for states in self.states(tokens, lengths)]
        return self.dropout(torch.cat(means, dim=-1))

    def states(self, tokens: Tensor, lengths: Tensor) -> Iterator[Tensor]:
        """Each layer's `[time, essays, 2 * hidden]` states. Those at padding mean nothing."""
        states = in_autocast_type(self.dropout(self.embedding(tokens)))
        flip = flip_order(lengths, len(tokens))
        for layer in self.layers:
            states = layer(states, flip)
            yield states


class BidirectionalLayer(nn.Module):
    """An LSTM in each direction, whose h and c both come from `skip` tokens back."""

    def __init__(self, inputs: int, hidden: int, skip: int) -> None:
        super().__init__()
        self.skip = skip
        self.forwards = nn.LSTM(inputs, hidden)
        self.backwards = nn.LSTM(inputs, hidden)

    def forward(self, inputs: Tensor, flip: Tensor) -> Tensor:
        forwards = self._run(self.forwards, inputs)
        backwards = self._run(self.backwards, Flip.apply(inputs, flip))
        return torch.cat([forwards, Flip.apply(backwards, flip)], dim=-1)

    def _run(self, lstm: nn.LSTM, inputs: Tensor) -> Tensor:
        """Tokens `skip` apart form independent sequences, so time folds into the batch."""
        time, essays, width = inputs.shape
        if spare := -time % self.skip:
            inputs = nn.functional.pad(inputs, (0, 0, 0, 0, 0, spare))
        states, _ = lstm(inputs.view(-1, self.skip * essays, width))
        states = states.view(-1, essays, lstm.hidden_size)
        return states[:time] if spare else states


def in_autocast_type(inputs: Tensor) -> Tensor:
    """An LSTM chooses its kernel by its input's type, before autocast has changed that."""
    device = inputs.device.type
    if torch.is_autocast_enabled(device):
        return inputs.to(torch.get_autocast_dtype(device))
    return inputs


def flip_order(lengths: Tensor, time: int) -> Tensor:
    """The order of `time * essays` rows that reverses each essay and leaves its padding be."""
    steps = torch.arange(time, device=lengths.device)[:, None]
    flipped = torch.where(steps < lengths, lengths - 1 - steps, steps)
    return (flipped * len(lengths) + torch.arange(len(lengths), device=lengths.device)).flatten()


class Flip(torch.autograd.Function):
    """A flip is its own inverse, so its gradient is the same gather, not a slower scatter."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, order: Tensor) -> Tensor:
        ctx.order = order
        return states.flatten(0, 1).index_select(0, order).view(states.shape)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return Flip.apply(gradient, ctx.order), None
