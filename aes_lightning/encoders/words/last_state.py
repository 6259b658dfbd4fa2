"""An LSTM's state once it has read the whole essay, with any two directions summed."""

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from aes_lightning.encoders.words.base import WordEncoder
from aes_lightning.encoders.words.recurrent import MOST_LAYERS, Flip, flip_order, in_autocast_type
from aes_lightning.schema import Schema
from aes_lightning.text.languages.codes import ENGLISH


class LastState(WordEncoder):
    name = "last_state"

    class Settings(Schema):
        hidden: PositiveInt
        layers: PositiveInt = Field(le=MOST_LAYERS)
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
