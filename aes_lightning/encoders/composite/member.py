"""A trained model as one member of an ensemble: its continuous scores are its vector."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import torch
from pydantic import AfterValidator
from torch import Tensor

from aes_lightning.encoders import checked_config, rebuild_encoder
from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.errors import InputError
from aes_lightning.heads import HEADS, HeadSettings
from aes_lightning.schema import Schema
from aes_lightning.text.readings import READINGS, ReadingName


class EnsembleMember(Encoder):
    name = "member"

    class Settings(Schema):
        encoder: Annotated[dict[str, Any], AfterValidator(checked_config)]
        head: HeadSettings
        reading: ReadingName | None = None
        """Its own way of reading, where that is not the ensemble's."""

    slope: Tensor
    shift: Tensor

    def __init__(self, settings: Settings, inner: dict[str, Any], categories: list[int]) -> None:
        super().__init__(settings)
        self.encoder = rebuild_encoder(settings.encoder, inner)
        self.head = HEADS[settings.head.name](self.encoder.width, categories)
        self.reading = settings.reading
        self.width = len(categories)
        # The member's own rescaling, on positions from 0 to 1.
        self.register_buffer("slope", torch.ones(self.width))
        self.register_buffer("shift", torch.zeros(self.width))

    @classmethod
    def fit(cls, settings: Settings, corpus: Corpus) -> Self:
        raise InputError("An ensemble is made from finished runs, by the verb combine.")

    @property
    def fitted(self) -> dict[str, Any]:
        return {"inner": self.encoder.fitted, "categories": self.head.categories}

    def prepare(self, text: str) -> Any:
        return self.encoder.prepare(self._read(text))

    def prepare_many(self, texts: Sequence[str], corpus: Corpus) -> list[Any]:
        return corpus.prepare_all(self.encoder, list(map(self._read, texts)))

    def collate(self, prepared: Sequence[Any]) -> dict[str, Tensor]:
        return self.encoder.collate(prepared)

    def length(self, prepared: Any) -> int:
        return self.encoder.length(prepared)

    def forward(self, **inputs: Tensor) -> Tensor:
        return (self.head(self.encoder(**inputs)).position * self.slope + self.shift).clamp(0, 1)

    def _read(self, text: str) -> str:
        return READINGS[self.reading](text).text if self.reading else text
