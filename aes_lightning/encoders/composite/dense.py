"""Tanh layers over another encoder's vector."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PositiveInt
from torch import Tensor, nn

from aes_lightning.encoders import checked_config, fit_encoder, rebuild_encoder
from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.schema import Schema


class Dense(Encoder):
    name = "dense"

    class Settings(Schema):
        inner: Annotated[dict[str, Any], AfterValidator(checked_config)]
        units: list[PositiveInt] = Field(min_length=1)
        """How many units each layer has, from the first to the last."""

    def __init__(self, settings: Settings, inner: Encoder | Mapping[str, Any]) -> None:
        """`inner` is a fitted encoder, or what a saved one had as `fitted`."""
        super().__init__(settings)
        self.inner = inner if isinstance(inner, Encoder) else rebuild_encoder(settings.inner, inner)
        widths = [self.inner.width, *settings.units]
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.width = widths[-1]

    @classmethod
    def fit(cls, settings: Settings, corpus: Corpus) -> Self:
        return cls(settings, fit_encoder(settings.inner, corpus))

    @property
    def fitted(self) -> dict[str, Any]:
        return {"inner": self.inner.fitted}

    def prepare(self, text: str) -> Any:
        return self.inner.prepare(text)

    def prepare_many(self, texts: Sequence[str], corpus: Corpus) -> list[Any]:
        return corpus.prepare_all(self.inner, texts)

    def collate(self, prepared: Sequence[Any]) -> dict[str, Tensor]:
        return self.inner.collate(prepared)

    def length(self, prepared: Any) -> int:
        return self.inner.length(prepared)

    def forward(self, **inputs: Tensor) -> Tensor:
        vectors = self.inner(**inputs)
        for layer in self.layers:
            vectors = layer(vectors).tanh()
        return vectors
