"""The LSTM encoders: bidirectional, dilated (Chang et al., 2017), and read at the last state.

They run on padded batches, since packed sequences are ten times slower on a CPU. Padding at the end
cannot reach an essay's own states, so the backward direction reads each essay flipped by its own
length.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from aes_lightning.encoders.words import WordEncoder
from aes_lightning.registry import Schema
from aes_lightning.text.languages import ENGLISH

# Far more than can be trained. A stray number would take minutes to build.
_MOST_LAYERS = 100

# Every batch is padded to a multiple of its longest skip.
_LONGEST_SKIP = 10_000


class RecurrentSettings(Schema):
    hidden: PositiveInt
    """The number of units in each direction."""
    dropout: float = Field(ge=0, lt=1)
    """The dropout on the word vectors and on the essay vector."""
    memory: PositiveInt | None = None
    """The longest memory that a cell starts with, in tokens. None is PyTorch's own start."""


class RecurrentEncoder(WordEncoder):
    """Stacked bidirectional layers. The vector joins each layer's mean over the real tokens."""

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
        """Yield each layer's `[time, essays, 2 * hidden]` states. Those at padding mean nothing."""
        states = in_autocast_type(self.dropout(self.embedding(tokens)))
        flip = flip_order(lengths, len(tokens))
        for layer in self.layers:
            states = layer(states, flip)
            yield states


class LSTM(RecurrentEncoder):
    name = "lstm"

    class Settings(RecurrentSettings):
        layers: PositiveInt = Field(le=_MOST_LAYERS)

    def __init__(
        self, settings: Settings, words: list[str], vector_size: int, language: str = ENGLISH
    ) -> None:
        super().__init__(settings, words, vector_size, language, skips=[1] * settings.layers)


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


class LastState(WordEncoder):
    """LSTM layers that are read at the last token, with the two directions added together."""

    name = "last_state"

    class Settings(Schema):
        hidden: PositiveInt
        layers: PositiveInt = Field(le=_MOST_LAYERS)
        bidirectional: bool

    def __init__(
        self, settings: Settings, words: list[str], vector_size: int, language: str = ENGLISH
    ) -> None:
        super().__init__(settings, words, vector_size, language)
        self.width = settings.hidden
        inputs = [vector_size] + [settings.hidden] * (settings.layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, settings.hidden) for size in inputs)
        self.backwards = nn.ModuleList(
            nn.LSTM(size, settings.hidden) for size in inputs if settings.bidirectional
        )

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        states = in_autocast_type(self.embedding(tokens))
        last = (lengths - 1, torch.arange(len(lengths), device=lengths.device))
        if not self.backwards:
            for lstm in self.forwards:
                states, _ = lstm(states)
            return states[last]
        flip = flip_order(lengths, len(tokens))
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            (ahead, _), (flipped, _) = forwards(states), backwards(Flip.apply(states, flip))
            if forwards is not self.forwards[-1]:
                states = ahead + Flip.apply(flipped, flip)
        # Flipped, an essay's first token is its last.
        return ahead[last] + flipped[last]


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
        """Run one direction. Tokens `skip` apart are separate sequences, and join the batch."""
        time, essays, width = inputs.shape
        if spare := -time % self.skip:
            inputs = nn.functional.pad(inputs, (0, 0, 0, 0, 0, spare))
        states, _ = lstm(inputs.view(-1, self.skip * essays, width))
        states = states.view(-1, essays, lstm.hidden_size)
        return states[:time] if spare else states


def in_autocast_type(inputs: Tensor) -> Tensor:
    """Cast the inputs early: an LSTM chooses its kernel by their type, before autocast acts."""
    device = inputs.device.type
    if torch.is_autocast_enabled(device):
        return inputs.to(torch.get_autocast_dtype(device))
    return inputs


def flip_order(lengths: Tensor, time: int) -> Tensor:
    """Return the order of `time * essays` rows that reverses each essay but not its padding."""
    steps = torch.arange(time, device=lengths.device)[:, None]
    flipped = torch.where(steps < lengths, lengths - 1 - steps, steps)
    return (flipped * len(lengths) + torch.arange(len(lengths), device=lengths.device)).flatten()


class Flip(torch.autograd.Function):
    """A reversal of each essay. It is its own inverse, so its gradient needs no slow scatter."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, order: Tensor) -> Tensor:
        ctx.order = order
        return states.flatten(0, 1).index_select(0, order).view(states.shape)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return Flip.apply(gradient, ctx.order), None


@torch.no_grad()
def start_with_memory(module: nn.Module, steps: float) -> None:
    """Spread the cells' memories from one step to `steps`, evenly in the logarithm.

    These gate biases follow Tallec and Ollivier (2018). As PyTorch starts it, a cell forgets half
    of its state at each token. A mean over such states cannot tell a long essay from a short one,
    and several epochs go on learning to count.
    """
    for lstm in (inner for inner in module.modules() if isinstance(inner, nn.LSTM)):
        input_gate, forget_gate, candidate, _ = lstm.get_parameter("bias_ih_l0").chunk(4)
        lstm.get_parameter("bias_hh_l0")[: 2 * lstm.hidden_size] = 0
        forget_gate.uniform_(0, math.log(max(steps, 1)))
        # A cell with a long memory then fills steadily over an essay, whatever its words are.
        input_gate.copy_(-0.8 * forget_gate)
        candidate.uniform_(-1, 1)
