"""Encoders that take a few measurements of an essay, such as its length."""

import math
import zlib
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from aes_lightning.encoders.base import Corpus, Encoder, Floats
from aes_lightning.errors import InputError
from aes_lightning.schema import Schema
from aes_lightning.text.languages import ENGLISH, language_for
from aes_lightning.text.words import count_words


class MeasuringEncoder(Encoder):
    """Gives the measurements standardised, and held within the training essays' range.

    Beyond that range a linear model knows nothing, and would reward any length at all.
    """

    lowest: Tensor
    highest: Tensor
    mean: Tensor
    spread: Tensor
    factor = 1.0

    def __init__(
        self, settings: Schema, measures: Sequence[str] | None = None, language: str = ENGLISH
    ) -> None:
        """A saved encoder names its measures, so later ones can be added without moving them."""
        super().__init__(settings)
        self.language = language_for(language)
        self.measures = list(measures or self.measure(""))
        if unknown := set(self.measures) - set(self.measure("")):
            raise InputError(f"There is no measure {min(unknown)!r}.")
        self.width = len(self.measures)
        for name in ("lowest", "highest", "mean", "spread"):
            self.register_buffer(name, torch.zeros(self.width))

    @abstractmethod
    def measure(self, text: str) -> dict[str, float]: ...

    @classmethod
    def fit(cls, settings: Schema, corpus: Corpus) -> Self:
        encoder = cls(settings, language=corpus.language)
        values = torch.stack([corpus.prepare(encoder, text) for text in corpus.texts])
        encoder.lowest, encoder.highest = values.aminmax(dim=0)
        encoder.mean = values.mean(0)
        varies = encoder.lowest < encoder.highest
        encoder.spread = torch.where(varies, values.std(0, correction=0), 1)
        return encoder

    @property
    def fitted(self) -> dict[str, Any]:
        return {"measures": self.measures, "language": self.language.code}

    @property
    def identity(self) -> dict[str, Any]:
        """English goes unnamed, as in the shipped prior."""
        code = self.language.code
        return super().identity | ({} if code == ENGLISH else {"language": code})

    def column_keys(self) -> Tensor:
        return torch.tensor([zlib.crc32(name.encode()) for name in self.measures])

    def prepare(self, text: str) -> Tensor:
        values = self.measure(text)
        return torch.tensor([values[name] for name in self.measures], dtype=torch.float32)

    def collate(self, prepared: Sequence[Tensor]) -> dict[str, Tensor]:
        return {"values": torch.stack(list(prepared))}

    def forward(self, values: Tensor) -> Tensor:
        return (values.clamp(self.lowest, self.highest) - self.mean) / self.spread * self.factor

    def measures_of(self, vectors: Floats) -> Floats:
        """The measurements that `forward` turns into these vectors."""
        return vectors / self.factor * self.spread.numpy() + self.mean.numpy()

    def prepare_omitting(self, pieces: Sequence[str], weights: Floats) -> tuple[Tensor, Floats]:
        products = self(torch.from_numpy(self.measure_without(pieces))).numpy() @ weights
        return self.prepare("".join(pieces)), products[0] - products[1:]

    def measure_without(self, pieces: Sequence[str]) -> Floats:
        """A row for the whole essay, and then one without each piece."""
        rests = ("".join([*pieces[:place], *pieces[place + 1 :]]) for place in range(len(pieces)))
        return np.stack([self.prepare(text) for text in ("".join(pieces), *rests)]).astype(float)


class Length(MeasuringEncoder):
    name = "length"

    def measure(self, text: str) -> dict[str, float]:
        # The first release took every essay for English, and counted by spaces.
        words = len(text.split()) if self.language.code == ENGLISH else count_words(text)
        return {"log_words": math.log1p(words), "root_words": math.sqrt(words)}
